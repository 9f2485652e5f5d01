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
SENSOR_FLOOR = 1.1  # m/s under which a wheel's sensor may read exactly 0
SENSOR_LAG = 0.55  # s by which a filtered or seldom updated speed may be late
CONFIRM_TIME = 0.3  # s for which a contradiction must last, for a car,
CONFIRM_WAY = 0.3  # and the m that it must add up to; wheelspin and a localiser's corrections are less, at any size
CLEAR_TIME = 2.0  # s for which it must be gone


class TwistCheck:
    """The mismatch is how much faster the pose moves than the twist says."""

    def __init__(self, parameters: Parameters) -> None:
        self.direction = 1.0  # −1 in reverse gear
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._speed_scale = parameters.vehicle.speed_scale
        self._confirm_time = CONFIRM_TIME * parameters.vehicle.time_scale

    def restart(self) -> None:
        self.contradicted = False
        self.spiked_at = -math.inf
        self._noise = self._evidence = 0.0
        self.start(0.0, 0.0)

    def start(self, time: float, twist: float) -> float:
        """Take a twist that has nothing to be compared with, and give the speed to use."""
        self._twist = twist if abs(twist) < MAX_SPEED else 0.0  # the last that was no spike
        self._accepted_at = time
        self.way = 0.0  # that the twist has covered since the last comparison
        self._fast_mismatch = self._mismatch = self._correction = self._acceleration = 0.0
        self._compared = self._twist
        return self._twist

    def update(self, time: float, twist: float, moved: float, dt: float) -> float:
        """The speed to use, given how far the pose has moved forward in `dt`."""
        step = abs(twist - self._twist)
        if step > SPIKE_STEP * self._speed_scale and self._is_spike(time, twist, step, moved / dt):
            twist, self.spiked_at = self._twist, time
        else:
            self._accepted_at = time
        self.way += (twist + self._twist) / 2 * dt
        self._twist = twist
        return twist + self._correction

    def compare(self, excess: float, dt: float) -> None:
        """In `dt` the pose has moved this much farther than `way`."""
        weight, self.way = min(dt / FILTER_TIME, 1.0), 0.0
        self._fast_mismatch += (excess / dt - self._fast_mismatch) * weight
        self._mismatch += (self._fast_mismatch - self._mismatch) * weight
        self._noise += (abs(self._fast_mismatch - self._mismatch) - self._noise) * min(dt / NOISE_TIME, 1.0)
        self._acceleration += ((self._twist - self._compared) / dt - self._acceleration) * weight
        self._compared = self._twist

        # Evidence runs from 0 to 1, and the verdict changes only at those ends.
        growth = min(1 / self._confirm_time, abs(self._mismatch) / CONFIRM_WAY)
        change = dt * (growth if abs(self._mismatch) > self._tolerance() else -1 / CLEAR_TIME)
        self._evidence = clamp(self._evidence + change, 0.0, 1.0)
        self.contradicted = self._evidence == 1.0 or (self.contradicted and self._evidence > 0.0)

        # A twist that reads low must not make the vehicle speed up. Doubled, since the filters lag a growing error.
        shortfall = 2 * max(self.direction * self._mismatch - DEAD_BAND * self._speed_scale - 2 * self._noise, 0.0)
        self._correction = self._mismatch if self.contradicted else self.direction * shortfall

    def _tolerance(self) -> float:
        """The largest mismatch of this sign that a sound sensor explains: by its error, its floor or its lag."""
        error = SPEED_TOLERANCE * self._speed_scale + RELATIVE_TOLERANCE * abs(self._twist)
        floor = SENSOR_FLOOR * self._speed_scale if self._twist == 0.0 else 0.0
        lag = SENSOR_LAG * self._acceleration * math.copysign(1.0, self._mismatch)
        return max(error, floor, lag) + self._noise

    def _is_spike(self, time: float, twist: float, step: float, pose_speed: float) -> bool:
        since = time - self._accepted_at
        sudden = step > SPIKE_STEP * self._speed_scale + SPIKE_ACCELERATION * min(since, SPIKE_TIME / 3)
        supported = abs(twist - pose_speed) < (1 - SPIKE_SUPPORT) * step
        return abs(twist) > MAX_SPEED or (sudden and not supported and since < SPIKE_TIME)
