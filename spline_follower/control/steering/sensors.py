"""How far odometry can be believed. Its covariances are seldom filled in, so they are measured from the samples."""

import math

from ...values import VehicleState
from ..progress import angle_between
from ..scalars import most, within

OUTLIER = 25.0  # variances
JERK = 12.0  # m/s^3, typical


# x, y and yaw as the mean of some samples, then the mean and the mean square of their ages.
Pose = tuple[float, float, float, float, float]


def mean_pose(samples: list[VehicleState]) -> Pose:
    """The filter runs less often than most odometry, but the samples in between still take noise out."""
    now, last_x, last_y, last_yaw, _, _, _ = samples[-1]
    x = y = yaw = ages = squares = 0.0
    for sample in samples[:-1]:
        age = now - sample.time
        x += sample.x - last_x
        y += sample.y - last_y
        yaw += math.remainder(sample.yaw - last_yaw, math.tau)
        ages += age
        squares += age * age
    share = 1.0 / len(samples)
    return last_x + x * share, last_y + y * share, last_yaw + yaw * share, ages * share, squares * share


class Channel:
    """The noise of one measurement, from how its residual changes: a wrong model leaves that smooth."""

    __slots__ = ("_count", "_floor", "_last", "_outliers", "surprise", "variance")

    def __init__(self, guess: float, floor: float) -> None:
        self.variance, self._floor, self._count = guess * guess, floor * floor, 1.0
        self.restart()

    def restart(self) -> None:
        self._last, self._outliers = 0.0, 0
        self.surprise = 1.0  # the recent squared residuals over their expected variance

    def jumped(self, residual: float, predicted_variance: float, dt: float) -> bool:
        """Take a residual. True if it is a jump or a spike; a third in a row is taken for real motion."""
        step, self._last, variance = residual - self._last, residual, self.variance
        change, wild = 0.5 * step * step, OUTLIER * variance
        self._count += 1.0
        share = dt / 3.0 if self._count * dt > 3.0 else 1.0 / self._count
        self.variance += ((change + self._floor if change < wild else wild) - variance) * share
        size = residual * residual / (predicted_variance + variance)
        self._outliers = self._outliers + 1 if size > OUTLIER else 0
        if self._outliers in (1, 2) and change > 0.5 * wild:
            return True
        self.surprise += ((size if size < 1e4 else 1e4) - self.surprise) * dt / (dt + 0.25)
        return False


class YawRateCheck:
    """Distrusts a yaw rate that the yaw does not bear out: biased, late, in degrees or of the wrong sign."""

    __slots__ = ("_apart", "variance")

    def __init__(self) -> None:
        self._apart = 0.0  # rad, between the yaw and the summed rate of the last second
        self.variance = 0.0

    def update(self, last: VehicleState, state: VehicleState, yaw_variance: float) -> None:
        dt = state.time - last.time
        turned = 0.5 * ((last.yaw_rate or 0.0) + (state.yaw_rate or 0.0)) * dt
        self._apart = self._apart * (1.0 - dt) + angle_between(last.yaw, state.yaw) - turned
        excess = self._apart * self._apart - 16.0 * yaw_variance
        self.variance = most(self.variance * (1.0 - dt / 3.0), excess * (30.0 + 9e4 * excess))


class SpeedFilter:
    """Speed and acceleration, as quick as the speed's noise allows: the tyres feel a change of load at once."""

    __slots__ = ("_noise", "acceleration", "speed")

    def __init__(self, speed: float) -> None:
        self.speed, self.acceleration, self._noise = speed, 0.0, 0.03

    @property
    def sure_braking(self) -> float:
        """As much deceleration as the noise cannot explain."""
        return -self.acceleration - 8.0 * self._noise

    def update(self, measured: float, dt: float) -> None:
        miss = measured - self.speed - self.acceleration * dt
        self._noise += (abs(miss) - self._noise) * 0.5 * dt
        kept = math.exp(-dt * math.sqrt(JERK / (self._noise / 1.5 + 0.004)))
        self.speed = measured - kept * kept * miss
        self.acceleration = within(self.acceleration + (1.0 - kept) * (1.0 - kept) * miss / dt, 10.0)
