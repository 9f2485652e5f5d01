"""Checks odometry against itself, and moves it to the rear axle."""

import cmath
import math

from ...geometry import angle_between
from ...parameters import Parameters
from ...values import VehicleState
from ...values.freshness import is_number
from .twist import SPEED_TOLERANCE, TwistCheck

# Lengths are a car's, and scale with the vehicle.
INITIAL_SCATTER = 0.4  # m; a pose is taken to be this noisy until its noise has been measured
SCATTER_TIME = 0.5  # s over which it is measured
MAX_SCATTER_WEIGHT = 0.2  # of one sample in that average, however seldom they come
OUTLIER_SCATTERS = 6.0  # Gaussian noise is over six times its mean magnitude in under one sample in 100,000
MIN_OUTLIER = 0.05  # m; lets the measured noise grow from 0
STAMP_JITTER = 0.15  # s by which a pose may be older or newer than its stamp
MAX_ACCELERATION = 10.0  # m/s^2 that the vehicle may have had between two samples
YAW_JUMP = 0.6  # rad
MAX_YAW_RATE = 3.0  # rad/s, of a small car at full lock
COURSE_WHEELBASES = 5.0  # the direction of travel is averaged over this way
MAX_SLIP_ANGLE = 0.08  # rad; a rear axle that has grip slips by less
STEADY_TIMEOUTS = 2.0  # odometry that stays fresh for this many timeouts comes often enough


def is_sound(sample: object) -> bool:
    """False for a sample that holds NaN, infinity, text, or a value that no vehicle on Earth has."""
    return (
        isinstance(sample, VehicleState)
        and all(map(is_number, (sample.x, sample.y, sample.yaw, sample.speed)))
        and (sample.yaw_rate is None or is_number(sample.yaw_rate))
    )


class OdometryCheck:
    """Gives each sample at the rear axle, with a speed that never lies far below what the pose shows."""

    def __init__(self, parameters: Parameters) -> None:
        self.twist_check = TwistCheck(parameters)
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._vehicle, self._timeout = parameters.vehicle, parameters.control.odometry_timeout
        self._min_jump = min(parameters.path.max_deviation, parameters.vehicle.wheelbase)
        self.twist_check.configure(parameters)

    def restart(self) -> None:
        self.jumped_from: VehicleState | None = None  # where the last sample should have been, if it has jumped
        self.wrong_heading = self.too_seldom = False
        self.interval = 0.0  # s between the last two poses
        self._last: VehicleState | None = None
        self._last_position = (math.nan, math.nan)  # as it was reported
        self._scatter = 0.0  # the mean distance from a pose to where it was expected
        self._prior_scatter = INITIAL_SCATTER * self._vehicle.scale  # gives way to that
        self._travel = 0j  # lately, in the vehicle's frame: forward + i × left
        self._resumed_at = -math.inf  # when the pose last came back from being stale
        self.twist_check.restart()

    def update(self, sample: VehicleState, was_stale: bool) -> VehicleState | None:
        """Take a sound sample that is newer than the last. None if it only repeats the position of a moving vehicle."""
        last, position = self._last, (sample.x, sample.y)
        moving = abs(sample.speed) > SPEED_TOLERANCE * self._vehicle.speed_scale
        if last is not None and position == self._last_position and moving:
            self.too_seldom |= sample.time - last.time > self._timeout
            return None
        self._last_position = position
        state, self.jumped_from = self._at_rear_axle(sample), None
        if last is None:
            speed = self.twist_check.start(state.time, state.speed)
        else:
            self._watch_rate(last.time, state.time, was_stale)
            speed = self._compare(last, state)
        self._last = state if speed == state.speed else state._replace(speed=speed)
        return self._last

    def _at_rear_axle(self, sample: VehicleState) -> VehicleState:
        """And in plain floats, since NumPy's would slow every later stage, and its float32 would coarsen them."""
        time, x, y, yaw, speed = map(float, sample[:5])
        yaw_rate = None if sample.yaw_rate is None else float(sample.yaw_rate)
        z = sample.z if sample.z is not None and is_number(sample.z) else None
        offset = self._vehicle.odometry_offset
        return VehicleState(time, x - offset * math.cos(yaw), y - offset * math.sin(yaw), yaw, speed, yaw_rate, z)

    def _watch_rate(self, last_time: float, time: float, was_stale: bool) -> None:
        """One lapse is an outage. Another straight after it is a source that is too slow."""
        self.interval, steady_at = time - last_time, self._resumed_at + STEADY_TIMEOUTS * self._timeout
        if was_stale:
            self.too_seldom |= last_time < steady_at
            self._resumed_at = time
        elif time > steady_at:
            self.too_seldom = False

    def _compare(self, last: VehicleState, state: VehicleState) -> float:
        """Compare the pose's motion since the last sample with the twist's, and give the speed to use."""
        dt, turn = state.time - last.time, angle_between(last.yaw, state.yaw)
        moved = complex(state.x - last.x, state.y - last.y) * cmath.rect(1.0, -last.yaw - turn / 2)
        innovation, noise = (
            moved - self.twist_check.twist * dt,
            OUTLIER_SCATTERS * (self._scatter + self._prior_scatter),
        )
        if self._is_jump(innovation, noise, turn, last.speed, dt):
            self.jumped_from = _extrapolated(last, state.time)
            return self.twist_check.start(state.time, state.speed)
        floor, weight = MIN_OUTLIER * self._vehicle.scale, min(dt / SCATTER_TIME, MAX_SCATTER_WEIGHT)
        # One correction of the pose is no evidence against the twist, so it counts only as far as measured noise goes.
        speed = self.twist_check.update(
            state.time, state.speed, moved.real, dt, floor + OUTLIER_SCATTERS * self._scatter
        )
        self._scatter += (min(abs(innovation), floor + noise) - self._scatter) * weight
        self._prior_scatter *= 1 - weight
        self._watch_course(moved, abs(last.speed) * dt, noise)
        return speed

    def _watch_course(self, moved: complex, way: float, noise: float) -> None:
        wheelbase = self._vehicle.wheelbase
        self._travel = travel = self._travel * math.exp(-way / (COURSE_WHEELBASES * wheelbase)) + moved
        self.wrong_heading = abs(travel.imag) > MAX_SLIP_ANGLE * max(abs(travel.real), wheelbase) + noise / 2

    def _is_jump(self, innovation: complex, noise: float, turn: float, speed: float, dt: float) -> bool:
        tolerance = max(self._min_jump, noise) + MAX_ACCELERATION * dt * dt / 2
        return (
            abs(innovation.imag) > tolerance
            or abs(innovation.real) > tolerance + abs(speed) * STAMP_JITTER
            or abs(turn) > YAW_JUMP + MAX_YAW_RATE * dt
        )


def _extrapolated(state: VehicleState, time: float) -> VehicleState:
    """At a constant speed and yaw rate."""
    dt = time - state.time
    turn = (state.yaw_rate or 0.0) * dt
    way = cmath.rect(state.speed * dt, state.yaw + turn / 2)
    return state._replace(time=time, x=state.x + way.real, y=state.y + way.imag, yaw=state.yaw + turn)
