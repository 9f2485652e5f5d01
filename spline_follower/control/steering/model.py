"""The vehicle as the steering sees it: a delay, a lag, and a single-track body on tyres that slip.

The body's mass is taken to sit on its two axles, which is near the truth for road vehicles and leaves no mass, inertia
or centre of gravity to know. An axle is described by its compliance: its slip angle for each m/s^2 that it carries.
"""

import math
from typing import NamedTuple

from ...parameters import Vehicle
from ...values import Learned
from ..scalars import within

MOST_LOAD = 10.0  # m/s^2; the tyre model says nothing beyond this
LAG_KNEE = 0.1  # s
RIGID = 1e-6  # the compliance of an axle that does not slip, kept above 0 so that it can divide


def slowness_of(lag: float) -> float:
    """A short lag adds to the delay, and a long one divides the gain. On this scale both are straight lines."""
    return math.log(lag + LAG_KNEE)


class Model(NamedTuple):
    """All that is estimated besides the motion."""

    push: float  # rad at the wheels, from wind, camber and whatever else the rest leaves out; it fades
    crab: float  # rad from odometry's yaw to the direction of travel on a straight
    offset: float
    gain: float
    front: float  # compliance
    rear: float
    delay: float
    slowness: float  # the lag, on the scale of `slowness_of`
    saturation: float  # compliance grows by this share for each (m/s^2)^2 that the axle carries
    transfer: float  # and moves from the rear to the front by this share for each m/s^2 of acceleration
    linkage: float  # the wheels aim at angle + linkage × angle^3, which is the angle's tangent at 1/3

    @classmethod
    def starting_from(cls, given: Vehicle | Learned) -> "Model":
        front = max(given.side_slip + given.understeer, 0.0)
        steering = given.steering_offset, given.steering_gain
        times = given.steering_delay, slowness_of(given.steering_lag)
        return cls(0.0, 0.0, *steering, front, given.side_slip, *times, 0.002, 0.03, 1 / 3)

    @property
    def lag(self) -> float:
        return math.exp(self.slowness) - LAG_KNEE

    def as_learned(self) -> Learned:
        understeer = max(self.front - self.rear, -0.05)
        return Learned(self.offset, self.gain, understeer, self.rear, self.delay, self.lag)

    def compliances(self, acceleration: float) -> tuple[float, float]:
        """Of the front and the rear axle, in gentle cornering."""
        shift = within(self.transfer * acceleration, 0.4)
        return self.front / (1.0 - shift) + RIGID, self.rear / (1.0 + shift) + RIGID


def wheel_angle_for_one_m_s2(wheelbase: float, speed: float) -> float:
    """The yardstick for wheel angles. It levels off at low speed, where the angle itself is what counts."""
    return wheelbase / (speed * speed + 9.0 * wheelbase)
