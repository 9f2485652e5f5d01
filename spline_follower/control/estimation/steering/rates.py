"""The acceleration that the measured speed shows, and how far the measured yaw rate can be believed."""

import math

from ....geometry import angle_between
from ....values.single_track import within
from ..sampler import Measurement

TYPICAL_JERK = 12.0  # m/s^3
MAX_ACCELERATION = 10.0  # m/s^2
SPEED_NOISE_FLOOR = 0.004  # m/s
MAX_RATE_BIAS = 0.03  # rad/s
RATE_MEMORY = 4.0  # s over which the yaw rate is held against the yaw
SMALL_RATE = 0.01  # rad/s; a smaller yaw rate is mostly noise, and shows no mismatch
USUAL_MISMATCH = 0.003  # rad/s that noise and jumps in the yaw can cause
RATE_DISTRUST = 10.0  # times its mismatch, by which a yaw rate is taken to be wrong


class SpeedFilter:
    """An alpha-beta filter, as quick as the speed's noise allows, because the tyres feel a change of load at once."""

    def __init__(self, speed: float) -> None:
        self.speed, self.acceleration, self._noise = speed, 0.0, SPEED_NOISE_FLOOR

    def update(self, measured: float, dt: float) -> None:
        residual = measured - self.speed - self.acceleration * dt
        self._noise += (abs(residual) - self._noise) * dt / (dt + 2.0)
        pole = math.exp(-dt * math.sqrt(TYPICAL_JERK / (self._noise / 1.5 + SPEED_NOISE_FLOOR)))
        self.speed = measured - pole**2 * residual
        acceleration = self.acceleration + (1 - pole) ** 2 * residual / dt
        self.acceleration = within(acceleration, MAX_ACCELERATION)


class YawRateCheck:
    """Takes out the yaw rate's bias, and distrusts a rate that the yaw does not bear out: in degrees, or reversed.

    Only the part of the mismatch that goes with the rate counts against it, so noise and jumps in the yaw do not.
    """

    def __init__(self) -> None:
        self.bias = self._memory = 0.0
        self._square = self._product = 0.0  # running means of rate², and of rate × mismatch

    @property
    def deviation(self) -> float:
        """How wrong the yaw rate is taken to be, in rad/s. A gross error grows with the rate, so this outgrows it."""
        excess = max(abs(self._product) / math.sqrt(self._square + SMALL_RATE**2) - USUAL_MISMATCH, 0.0)
        return RATE_DISTRUST * excess * (1 + excess / SMALL_RATE)

    def update(self, before: Measurement, after: Measurement) -> None:
        dt = after.time - before.time
        self._memory = min(self._memory + dt, RATE_MEMORY)
        if after.yaw_rate is None:
            return
        rate, share = ((before.yaw_rate or 0.0) + after.yaw_rate) / 2 - self.bias, dt / (dt + self._memory)
        mismatch = rate - angle_between(before.yaw, after.yaw) / dt
        self.bias = within(self.bias + mismatch * dt / (dt + RATE_MEMORY), MAX_RATE_BIAS)
        self._square += (rate * rate - self._square) * share
        self._product += (rate * mismatch - self._product) * share
