"""Notices a steering that does not reach `vehicle.max_steering_angle`, as when its driver clips the command."""

import math

from ...geometry import angle_between
from ...parameters import Parameters
from ...values import VehicleState
from ...values.estimate import ShortLock
from ...values.lateral import LateralEstimate

FULL_LOCK = 0.95  # of the stated lock, from which a command asks for all of it
SHORT = 0.85  # of the stated lock, under which it has not been reached
SETTLING_LAGS = 2.0  # time constants that the wheels are given to get there, beyond their delay
MEASURED_WAY = 1.0  # wheelbases over which the turn is measured
STEADY = 0.1  # of the angle, within which two such measures must agree; slow wheels are still on their way
SLIDING = 0.8  # of the grip, beyond which it is the tyres that limit the turn


class LockMonitor:
    """`short` stays until that side has reached its lock, or the parameter has changed."""

    def __init__(self, parameters: Parameters) -> None:
        self._vehicle = parameters.vehicle
        self.short: ShortLock | None = None
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        if parameters.vehicle.max_steering_angle != self._vehicle.max_steering_angle:
            self.short = None
        self._vehicle = parameters.vehicle

    def restart(self) -> None:
        self._side, self._settled_at = 0.0, math.inf
        self._start: VehicleState | None = None
        self._angle = 0.0  # the last measure

    def review(self, now: float, state: VehicleState, command: float, lateral: LateralEstimate) -> None:
        lock, wheelbase, known = self._vehicle.max_steering_angle, self._vehicle.wheelbase, lateral.proven
        side = math.copysign(1.0, command) if abs(command) > FULL_LOCK * lock else 0.0
        if side != self._side:
            self._side, self._start, self._angle = side, None, 0.0
            self._settled_at = now + known.steering_delay + SETTLING_LAGS * known.steering_lag
        if not side or state.time < self._settled_at:
            return
        start = self._start = self._start or state
        chord = math.hypot(state.x - start.x, state.y - start.y)
        if chord < MEASURED_WAY * wheelbase:
            return
        self._start = state
        curvature = 2 * math.sin(angle_between(start.yaw, state.yaw) / 2) / chord
        angle = math.atan(wheelbase * curvature) * side * math.copysign(1.0, state.speed)
        steady, self._angle = abs(angle - self._angle) < STEADY * angle, angle
        if angle >= SHORT * lock:
            self.short = None if self.short and self.short.left == (side > 0) else self.short
        elif steady and self.short is None and state.speed**2 * abs(curvature) < SLIDING * lateral.grip:
            self.short = ShortLock(left=side > 0, angle=angle)
