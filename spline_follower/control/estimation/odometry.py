"""Checks odometry against itself, and moves it to the rear axle."""

import cmath
import math
from numbers import Real

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...values import VehicleState
from ...values.estimate import OdometryHealth
from ...values.freshness import MAX_VALUE, is_number
from .twist import SPEED_TOLERANCE, TwistCheck

# Lengths are a car's, and scale with the vehicle.
INITIAL_SCATTER = 0.4  # m; a pose is taken to be this noisy until its noise has been measured
SCATTER_WEIGHT = 0.15  # of one review in that measure
OUTLIER_SCATTERS = 6.0  # Gaussian noise is over six times its mean magnitude in under one sample in 100,000
MIN_OUTLIER = 0.05  # m; lets the measured noise grow from 0
STAMP_JITTER = 0.15  # s by which a pose may be older or newer than its stamp
MAX_ACCELERATION = 10.0  # m/s^2 that the vehicle may have had between two samples
JUMP_TIME = 0.25  # s for which a pose must stay where it has jumped to; until then it is an outlier, and left out
YAW_JUMP = 0.6  # rad
MAX_YAW_RATE = 3.0  # rad/s, of a small car at full lock
COURSE_WHEELBASES = 5.0  # the direction of travel is averaged over this way
MAX_SLIP_ANGLE = 0.08  # rad; a rear axle that has grip slips by less
STEADY_TIMEOUTS = 2.0  # odometry that stays fresh for this many timeouts comes often enough
SPIKE_SHOWN = 3.0  # s, long enough to be read


def is_sound(sample: object) -> bool:
    """False for a sample that holds NaN, infinity, text, or a value that no vehicle on Earth has."""
    if not isinstance(sample, VehicleState):
        return False
    try:
        return math.hypot(sample.x, sample.y, sample.yaw, sample.speed, sample.yaw_rate or 0.0) < MAX_VALUE
    except (TypeError, OverflowError):  # text or None, and an integer that no float holds
        return False


class OdometryCheck:
    """`update` takes every sample, and checks what cannot wait. `review` checks the rest, over the samples since."""

    def __init__(self, parameters: Parameters) -> None:
        self._twist = TwistCheck(parameters)
        self._mounting = 0.0  # rad from odometry's yaw to the vehicle's axis, as far as slip cannot explain it
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._vehicle, self._timeout = parameters.vehicle, parameters.control.odometry_timeout
        self._min_jump = min(parameters.path.max_deviation, parameters.vehicle.wheelbase)
        self._use_covariance = parameters.control.use_pose_covariance
        self._twist.configure(parameters)

    def set_reverse(self, reverse: bool) -> None:
        self._twist.direction = -1.0 if reverse else 1.0
        self._travel = 0j  # the ways of two legs would cancel, and leave only their slip

    def restart(self) -> None:
        self.jumped_from: VehicleState | None = None  # where the last sample should have been, if it has jumped
        self._last: VehicleState | None = None
        self._offered_at, self._outliers_since = -math.inf, math.inf
        self._reviewed: VehicleState | None = None  # the last at the last review
        self._last_position = (math.nan, math.nan)  # as it was reported
        self._scatter = 0.0  # the mean distance from a pose to where it was expected
        self._prior_scatter = INITIAL_SCATTER * self._vehicle.scale  # gives way to that
        self._travel = 0j  # lately, in the vehicle's frame
        self._variance = 0.0  # of the position, as it is stated
        self._interval, self._too_seldom = 0.0, False
        self._steady_at = -math.inf  # when the pose will have been fresh for long enough
        self._twist.restart()

    def update(self, sample: VehicleState, was_stale: bool) -> VehicleState | None:
        """A sound, newer sample at the rear axle, with a speed that never lies far below what the pose shows.

        None for an outlier, and if it only repeats the position of a moving vehicle.
        """
        # NumPy's floats would slow every later stage, and its float32 would coarsen them.
        time, x, y, yaw, twist = map(float, sample[:5])
        last, vehicle, variance = self._last, self._vehicle, sample.position_variance
        self._variance = float(min(variance, MAX_VALUE)) if isinstance(variance, Real) and variance > 0.0 else 0.0
        if last and (x, y) == self._last_position and abs(twist) > SPEED_TOLERANCE * vehicle.speed_scale:
            self._too_seldom |= time - last.time > self._timeout
            return None
        self._last_position, self.jumped_from, axis = (x, y), None, yaw + self._mounting
        x, y = x - vehicle.odometry_offset * math.cos(axis), y - vehicle.odometry_offset * math.sin(axis)

        if last is not None:
            if was_stale:  # one lapse is an outage; another straight after it is a source that is too slow
                self._too_seldom |= last.time < self._steady_at
                self._steady_at = time + STEADY_TIMEOUTS * self._timeout
            dt, self._interval = time - last.time, time - self._offered_at
            moved, turn = _motion(last, x, y, yaw)
            if self._is_jump(moved - last.speed * dt, turn, last.speed, self._interval):
                self._offered_at, self._outliers_since = time, min(self._outliers_since, time)
                if time - self._outliers_since < min(JUMP_TIME, self._timeout / 2):
                    return None
                self.jumped_from = _extrapolated(last, time)
        self._offered_at, self._outliers_since = time, math.inf
        afresh = last is None or self.jumped_from is not None
        speed = self._twist.start(time, twist) if afresh else self._twist.update(time, twist, moved.real, dt)
        yaw_rate = None if sample.yaw_rate is None else float(sample.yaw_rate)
        z = None if sample.z is None or not is_number(sample.z) else sample.z
        self._last = VehicleState(time=time, x=x, y=y, yaw=yaw, speed=speed, yaw_rate=yaw_rate, z=z)
        if afresh:
            self._reviewed = self._last
        return self._last

    def review(self, now: float, yaw_bias: float) -> OdometryHealth:
        self._mounting = yaw_bias - clamp(yaw_bias, -MAX_SLIP_ANGLE, MAX_SLIP_ANGLE)
        if self._last and self._reviewed and self._last.time > self._reviewed.time:
            self._compare(self._reviewed, self._last)
            self._too_seldom &= self._last.time < self._steady_at
            self._reviewed = self._last
        forward, sideways = max(abs(self._travel.real), self._vehicle.wheelbase), abs(self._travel.imag)
        return OdometryHealth(
            twist_contradicted=self._twist.contradicted,
            twist_spiked=now - self._twist.spiked_at < SPIKE_SHOWN,
            wrong_heading=sideways > MAX_SLIP_ANGLE * forward + self._noise_bound / 2,
            too_seldom=self._too_seldom,
            interval=self._interval,
            position_deviation=math.sqrt(self._variance) if self._use_covariance else 0.0,
        )

    @property
    def _noise_bound(self) -> float:
        return OUTLIER_SCATTERS * (self._scatter + self._prior_scatter)

    def _compare(self, before: VehicleState, state: VehicleState) -> None:
        """Compare the pose's motion with the twist's."""
        dt, way, floor = state.time - before.time, self._twist.way, MIN_OUTLIER * self._vehicle.scale
        moved, _ = _motion(before, state.x, state.y, state.yaw)
        # One correction of the pose is no evidence against the twist, so it counts only as far as measured noise goes.
        outlier = floor + OUTLIER_SCATTERS * self._scatter
        self._twist.compare(clamp(moved.real - way, -outlier, outlier), dt)
        self._scatter += (min(abs(moved - way), floor + self._noise_bound) - self._scatter) * SCATTER_WEIGHT
        self._prior_scatter *= 1 - SCATTER_WEIGHT
        self._travel = self._travel * math.exp(-abs(way) / (COURSE_WHEELBASES * self._vehicle.wheelbase)) + moved

    def _is_jump(self, innovation: complex, turn: float, speed: float, dt: float) -> bool:
        if abs(innovation) < self._min_jump and abs(turn) < YAW_JUMP:
            return False
        tolerance = max(self._min_jump, self._noise_bound) + MAX_ACCELERATION * dt * dt / 2
        return (
            abs(innovation.imag) > tolerance
            or abs(innovation.real) > tolerance + abs(speed) * STAMP_JITTER
            or abs(turn) > YAW_JUMP + MAX_YAW_RATE * dt
        )


def _motion(start: VehicleState, x: float, y: float, yaw: float) -> tuple[complex, float]:
    """The way to a pose in the vehicle's frame, as forward + i × left, and the turn."""
    turn = angle_between(start.yaw, yaw)
    return complex(x - start.x, y - start.y) * cmath.rect(1.0, -start.yaw - turn / 2), turn


def _extrapolated(state: VehicleState, time: float) -> VehicleState:
    """At a constant speed and yaw rate."""
    dt = time - state.time
    turn = (state.yaw_rate or 0.0) * dt
    way = cmath.rect(state.speed * dt, state.yaw + turn / 2)
    return state._replace(time=time, x=state.x + way.real, y=state.y + way.imag, yaw=state.yaw + turn)
