"""How far the detector really sees, from where standing objects first appear.

An object that comes out of cover says nothing of that, and nor does one that is seen too briefly to be believed.
"""

import cmath
import math

import numpy as np

from ...parameters import Vehicle
from .filters import POSITION, VELOCITY, Rows
from .relevance import SIGNIFICANT, STANDING, Scene

WITNESSES = 4  # objects in a row that must appear at about the same distance
AGREEMENT = 0.7  # the least ratio of the nearest of them to the farthest
FIELD_OF_VIEW = 0.5  # rad each side of straight ahead; what appears farther aside says nothing of the lane
MIN_RANGE = 4.0  # wheelbases; a detector that sees less is of no use, and its objects are more likely to be late


class Visibility:
    """`range` is in metres ahead of the bumper, and infinite until there is evidence."""

    def __init__(self) -> None:
        self.range = math.inf
        self._appearances: list[float] = []  # the distances of the latest

    def update(self, rows: Rows, confirmed: Rows, scene: Scene, vehicle: Vehicle) -> None:
        """`confirmed` are the rows that this frame has established, of those that appeared while we were watching."""
        for row in confirmed:
            if (distance := _first_distance(row, rows, scene, vehicle)) is not None:
                self._appearances = [*self._appearances[1 - WITNESSES :], distance]
                farthest = max(self._appearances)
                if len(self._appearances) == WITNESSES and min(self._appearances) > AGREEMENT * farthest:
                    self.range = farthest
        if not self._appearances:
            return
        seen = rows[rows["established"] & (rows["last_time"] == scene.frame_time)]
        here = complex(scene.state.x, scene.state.y)
        ahead = ((seen["state"][:, POSITION] - here) * cmath.rect(1.0, -scene.heading)).real - seen["length"] / 2
        farthest = float(ahead.max(initial=0.0)) - vehicle.nose
        if AGREEMENT * farthest > max(self._appearances):
            self._appearances, self.range = [], math.inf  # the fog has lifted, or there was none
        else:
            self.range = max(self.range, farthest)


def _first_distance(row: np.void, rows: Rows, scene: Scene, vehicle: Vehicle) -> float | None:
    """From the bumper to where an object first appeared, if it stands and nothing but distance can have hidden it."""
    deviation = math.sqrt(row["covariance"][VELOCITY, VELOCITY])
    if row["is_bump"] or abs(row["state"][VELOCITY]) > STANDING + SIGNIFICANT * deviation:
        return None
    sight, viewpoint = complex(row["first_sight"]), complex(row["first_viewpoint"])
    distance = abs(sight) - float(row["length"]) / 2 - vehicle.nose
    aside = abs(cmath.phase(sight * cmath.rect(1.0, -scene.heading)))
    approached = abs(complex(scene.state.x, scene.state.y) - viewpoint) > vehicle.wheelbase / 2
    if not approached or aside > FIELD_OF_VIEW or distance < MIN_RANGE * vehicle.wheelbase:
        return None

    # In a bend, the line of sight cuts across the verge, where anything may stand.
    start = scene.road.project(viewpoint.real, viewpoint.imag, scene.place.station).station
    first, middle, last = (complex(*scene.road.pose(start + share * abs(sight))[:2]) for share in (0, 0.5, 1))
    if abs(middle - (first + last) / 2) > vehicle.width:
        return None

    # The other objects, along that line and across it, where they then were.
    elapsed = scene.frame_time - row["first_time"]
    others = rows["state"][:, POSITION] - rows["state"][:, VELOCITY] * elapsed
    local = (others - viewpoint) * (abs(sight) / sight)
    between = (local.real > vehicle.nose) & (local.real < abs(sight) - row["length"] / 2 - vehicle.wheelbase / 2)
    covered = between & ~rows["is_bump"] & (np.abs(local.imag) < rows["length"] / 2)
    return None if covered.any() else distance
