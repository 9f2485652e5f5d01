"""Checks odometry's speed against the motion of its pose."""

import math

from ...geometry import clamp
from ...parameters import Parameters

# Speeds are a car's, and scale with the vehicle.
MAX_SPEED = 150.0  # m/s
SPIKE_STEP = 1.0  # m/s from one sample to the next, beyond what SPIKE_ACCELERATION explains
SPIKE_ACCELERATION = 30.0  # m/s^2; no tyre gives this much
SPIKE_TIME = 0.3  # s; a new speed that lasts longer is no spike
SPIKE_SUPPORT = 0.8  # a step of which the pose shows this share is real, as in a collision
FILTER_TIME = 0.25  # s, of each of the two low-pass filters of the mismatch
NOISE_TIME = 3.0  # s over which the noise of the filtered mismatch is measured
DEAD_BAND = 0.05  # m/s of mismatch that is never corrected
SPEED_TOLERANCE = 0.5  # m/s of mismatch that is no contradiction,
RELATIVE_TOLERANCE = 0.12  # and this share of the speed, for worn tyres and longitudinal slip
CONFIRM_TIME = 0.3  # s for which a contradiction must last
CLEAR_TIME = 2.0  # s for which it must be gone


class TwistCheck:
    """The mismatch is how much faster the pose moves than the twist says."""

    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._speed_scale = parameters.vehicle.speed_scale

    def restart(self) -> None:
        self.contradicted = False
        self.spiked_at = -math.inf
        self._noise = self._evidence = 0.0
        self.start(0.0, 0.0)

    def start(self, time: float, twist: float) -> float:
        """Take a twist that has nothing to be compared with, and give the speed to use."""
        self.twist = twist if abs(twist) < MAX_SPEED else 0.0  # the last that was no spike
        self._accepted_at = time
        self._fast_mismatch = self._mismatch = 0.0
        return self.twist

    def update(self, time: float, twist: float, moved: float, dt: float, outlier: float) -> float:
        """The speed to use, given how far the pose has moved forward in `dt`, and the most that noise adds to that."""
        if self._is_spike(time, twist, moved / dt):
            twist, self.spiked_at = self.twist, time
        else:
            self._accepted_at = time
        unexplained = moved - (twist + self.twist) / 2 * dt
        self.twist = twist
        self._filter(clamp(unexplained, -outlier, outlier) / dt, dt)
        self._weigh(dt)
        if self.contradicted:
            return twist + self._mismatch
        # A twist that reads low must not make the vehicle speed up. Doubled, since the filters lag a growing error.
        return twist + 2 * max(self._mismatch - DEAD_BAND * self._speed_scale - 2 * self._noise, 0.0)

    def _is_spike(self, time: float, twist: float, pose_speed: float) -> bool:
        since, step = time - self._accepted_at, abs(twist - self.twist)
        sudden = step > SPIKE_STEP * self._speed_scale + SPIKE_ACCELERATION * min(since, SPIKE_TIME / 3)
        supported = abs(twist - pose_speed) < (1 - SPIKE_SUPPORT) * step
        return abs(twist) > MAX_SPEED or (sudden and not supported and since < SPIKE_TIME)

    def _filter(self, mismatch: float, dt: float) -> None:
        weight = min(dt / FILTER_TIME, 1.0)
        self._fast_mismatch += (mismatch - self._fast_mismatch) * weight
        self._mismatch += (self._fast_mismatch - self._mismatch) * weight
        self._noise += (abs(self._fast_mismatch - self._mismatch) - self._noise) * min(dt / NOISE_TIME, 1.0)

    def _weigh(self, dt: float) -> None:
        """Evidence runs from 0 to 1, and the verdict changes only at those ends."""
        tolerance = SPEED_TOLERANCE * self._speed_scale + RELATIVE_TOLERANCE * abs(self.twist) + self._noise
        change = dt / CONFIRM_TIME if abs(self._mismatch) > tolerance else -dt / CLEAR_TIME
        self._evidence = clamp(self._evidence + change, 0.0, 1.0)
        self.contradicted = self._evidence == 1.0 or (self.contradicted and self._evidence > 0.0)
