"""How far a sensor sees. What was not looked at is not clear.

A range that is not stated is a short one, or the farthest that the sensor has shown. Any range is lowered when standing
objects keep appearing at a shorter one, as in fog. An object that comes out of cover says nothing of that.
"""

import cmath
import math
from typing import Any

import numpy as np

from ...parameters import Parameters, Vehicle
from ...values.frames import Frame, Kind, Table
from .imm import STANDING

UNSTATED_RANGE = 40.0  # m, for a car
WITNESSES = 4  # objects in a row that must appear at about the same distance
AGREEMENT = 0.7  # the least ratio of the nearest of them to the farthest
FIELD_OF_VIEW = 0.5  # rad each side of the vehicle's axis; what is seen farther aside says nothing of the lane
MIN_RANGE = 4.0  # wheelbases; what appears nearer has more likely been overlooked than out of range
STRAIGHT = 0.1  # rad by which we may have turned, on the way that an object's first sight is compared with


class Visibility:
    """Each range is in metres beyond a bumper. Ahead and behind are those of the vehicle, whatever its gear."""

    def __init__(self) -> None:
        self._stated: tuple[float | None, float | None] = None, None
        self._shown = self._shown_behind = 0.0
        self._fog = math.inf
        self._appearances: list[float] = []  # the distances of the latest

    @property
    def sees_everything(self) -> bool:
        return self._stated[0] == math.inf

    def range(self, parameters: Parameters, reverse: bool) -> float:
        """Of the parameter and the sensor's own word, the lesser."""
        rules = parameters.objects
        given = rules.rear_range if reverse else rules.range
        stated = [each for each in (given or None, self._stated[reverse]) if each is not None]
        if reverse:
            return min(stated, default=self._shown_behind)
        unstated = max(UNSTATED_RANGE * min(parameters.vehicle.scale, 1.0), self._shown)
        return min(min(stated, default=unstated), self._fog)

    def note_frame(self, frame: Frame, seen: Table, yaw: float, vehicle: Vehicle) -> None:
        """`seen` are the rows of the established objects in it. `vehicle` and `yaw` are not mirrored."""
        self._stated = frame.range, frame.rear_range
        if self.sees_everything or not len(seen):
            return
        local = (seen["box"]["position"] - frame.viewpoint) * cmath.rect(1.0, -yaw)
        along = np.where(abs(local.imag) < FIELD_OF_VIEW * abs(local.real), local.real, 0.0)
        half_length = seen["box"]["length"] / 2
        farthest = (along - half_length).max() - vehicle.nose
        self._shown = max(self._shown, farthest)
        self._shown_behind = max(self._shown_behind, (-along - half_length).max() - vehicle.rear_overhang)
        if AGREEMENT * farthest > max(self._appearances, default=math.inf):
            self._appearances, self._fog = [], math.inf  # the fog has lifted, or there was none
        else:
            self._fog = max(self._fog, farthest)

    def note_appearance(self, row: Any, others: Table, frame: Frame, yaw: float, vehicle: Vehicle) -> None:
        """Of an object that appeared while we were watching, and has just become established."""
        sight, travel = row["first_position"] - row["first_viewpoint"], frame.viewpoint - row["first_viewpoint"]
        distance, axis = abs(sight) - row["box"]["length"] / 2 - vehicle.nose, cmath.rect(1.0, yaw)
        stands = row["box"]["kind"] == Kind.THING and row["modes"][STANDING] > 0.5
        if self.sees_everything or not stands or distance < MIN_RANGE * vehicle.wheelbase:
            return
        # In a bend, the line of sight cuts across the verge, where anything may stand.
        straight = abs(travel) > vehicle.wheelbase / 2 and abs(cmath.phase(travel / axis)) < STRAIGHT / 4
        if straight and abs(cmath.phase(sight / axis)) < FIELD_OF_VIEW and not _was_covered(row, others, vehicle):
            self._appearances = [*self._appearances[1 - WITNESSES :], distance]
            farthest = max(self._appearances)
            if len(self._appearances) == WITNESSES and min(self._appearances) > AGREEMENT * farthest:
                self._fog = farthest


def _was_covered(row: Any, others: Table, vehicle: Vehicle) -> bool:
    """Whether another object lies by the line along which this one was first seen."""
    sight, boxes = row["first_position"] - row["first_viewpoint"], others["box"]
    local = (boxes["position"] - row["first_viewpoint"]) * abs(sight) / sight
    between = (local.real > vehicle.nose) & (local.real < abs(sight) - row["box"]["length"] / 2 - vehicle.width / 2)
    return bool((between & (abs(local.imag) < boxes["length"] / 2) & (boxes["kind"] != Kind.BUMP)).any())
