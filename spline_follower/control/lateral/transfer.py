"""Bumpless transfer: the steering moves over gradually from a road to its replacement."""

import math

from ...geometry import angle_between, clamp
from ...parameters import Vehicle
from ...road.spline import Place

FADING = 1.1  # s, the time constant of the move
MAX_OFFSET = 1.0  # m, for a car; what a step has beyond this is not hidden from the feedback
MAX_ANGLE = 0.05  # rad, likewise


class BumplessTransfer:
    """The offset and the angle from the road in use to the line that is still being followed."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle, self.offset, self.angle = vehicle, 0.0, 0.0

    def begin(self, old: Place, new: Place) -> None:
        """These are one point's places on the two roads."""
        most = MAX_OFFSET * self._vehicle.scale
        self.offset = clamp(self.offset + new.offset - old.offset, -most, most)
        self.angle = clamp(self.angle + angle_between(new.heading, old.heading), -MAX_ANGLE, MAX_ANGLE)

    def fade(self, speed: float, dt: float) -> None:
        """Critically damped, along the way driven."""
        if self.offset or self.angle:
            length, travel = max(FADING * speed, self._vehicle.wheelbase), speed * dt
            kept, slope = math.exp(-travel / length), self.angle + self.offset / length
            self.offset = kept * (self.offset + slope * travel)
            self.angle = kept * (self.angle - slope * travel / length)
