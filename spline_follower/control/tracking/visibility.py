"""How far the detector really sees, from where standing objects first appear.

An object that comes out of cover says nothing of that, and nor does one that is seen too briefly to be believed.
"""

import cmath
import math
from collections.abc import Sequence

from .scene import Scene
from .target import Target

WITNESSES = 4  # objects in a row that must appear at about the same distance
AGREEMENT = 0.7  # the least ratio of the nearest of them to the farthest
FIELD_OF_VIEW = 0.5  # rad each side of straight ahead; what appears farther aside says nothing of the lane
MIN_RANGE = 4.0  # wheelbases; what appears nearer has more likely been overlooked than out of range


class Visibility:
    """`range` is in metres ahead of the bumper, and infinite until there is evidence."""

    def __init__(self) -> None:
        self.range = math.inf
        self._appearances: list[float] = []  # the distances of the latest

    def note_appearance(self, target: Target, others: Sequence[Target], scene: Scene) -> None:
        """Of an object that appeared while we were watching, and has just become established."""
        distance = abs(target.first_sight) - target.length / 2 - scene.vehicle.nose
        if distance > MIN_RANGE * scene.vehicle.wheelbase and _was_in_the_open(target, others, scene):
            self._appearances = [*self._appearances[1 - WITNESSES :], distance]
            farthest = max(self._appearances)
            if len(self._appearances) == WITNESSES and min(self._appearances) > AGREEMENT * farthest:
                self.range = farthest

    def note_seen(self, seen: Sequence[Target], scene: Scene) -> None:
        """The detector sees at least as far as anything that is established in its frame."""
        if not self._appearances:
            return
        ahead = (scene.local(one.motion.position).real - one.length / 2 for one in seen if one.established)
        farthest = max(ahead, default=0.0) - scene.vehicle.nose
        if AGREEMENT * farthest > max(self._appearances):
            self._appearances, self.range = [], math.inf  # the fog has lifted, or there was none
        else:
            self.range = max(self.range, farthest)


def _was_in_the_open(target: Target, others: Sequence[Target], scene: Scene) -> bool:
    """Whether an object stands ahead, where nothing but distance can have hidden it until we came nearer."""
    sight, viewpoint, vehicle = target.first_sight, target.first_viewpoint, scene.vehicle
    stands = not target.is_bump and not target.moves
    aside = abs(cmath.phase(sight * cmath.rect(1.0, -scene.heading)))
    if not stands or aside > FIELD_OF_VIEW or abs(scene.viewpoint - viewpoint) < vehicle.wheelbase / 2:
        return False

    # In a bend, the line of sight cuts across the verge, where anything may stand.
    start = scene.road.project(viewpoint.real, viewpoint.imag, scene.place.station).station
    first, middle, last = (complex(*scene.road.pose(start + share * abs(sight))[:2]) for share in (0, 0.5, 1))
    if abs(middle - (first + last) / 2) > vehicle.width:
        return False

    elapsed, direction = scene.frame_time - target.first_time, sight / abs(sight)
    for other in others:
        local = (other.motion.position - other.motion.velocity * elapsed - viewpoint) / direction
        between = vehicle.nose < local.real < abs(sight) - target.length / 2
        if between and other is not target and not other.is_bump and abs(local.imag) < other.length / 2:
            return False
    return True
