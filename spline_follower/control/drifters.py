"""Tells an object that is heading for our lane from one whose velocity is only noisy."""

import math

from ..parameters import Vehicle
from ..values import DetectedObject


class Drifters:
    """Adds up each object's sideways travel beyond what noise could give. Objects are matched by place."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.noise = 0.5 * vehicle.speed_scale  # m/s
        self._enough, self._gate, self._period = 0.1 * vehicle.scale, 0.4 * vehicle.wheelbase, 0.1 * vehicle.speed_scale
        self._known: list[tuple[DetectedObject, float, float]] = []  # with its time and its travel so far

    def is_coming(self, item: DetectedObject, inward: float, time: float) -> bool:
        """Call once a frame for each object outside the lane that moves inward faster than `noise`."""
        known = self._known = [entry for entry in self._known[-20:] if 0 <= time - entry[1] < 5 * self._period]
        travel, elapsed = 0.0, self._period
        for index, (last, then, so_far) in enumerate(known):
            since = time - then
            if math.hypot(last.x + last.vx * since - item.x, last.y + last.vy * since - item.y) < self._gate:
                # Frames between, in which it did not move inward, count against it.
                elapsed = min(since, self._period)
                travel = max(so_far - (since - elapsed) * self.noise / 2, 0.0)
                del known[index]
                break
        travel = min(travel + (inward - self.noise) * elapsed, 3 * self._enough)
        known.append((item, time, travel))
        return travel >= self._enough
