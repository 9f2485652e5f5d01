"""Ackermann commands as a speed and a yaw rate, for vehicles that take a Twist and obey it at once and for ever."""

import math

from ...geometry import clamp
from ...parameters import Vehicle
from ...values import VehicleState

CREEP = 0.015  # m/s for a car. A Twist holds no steering angle at a speed of 0, so the wheels are turned at this one.
MAX_CREEP_TIME = 5.0  # s; other sources of commands may give a steering rate all the time


def plausible_speed(before: VehicleState | None, state: VehicleState) -> float:
    """The speed, limited to what the distance since the last sample allows.

    Gazebo's first samples of a model give it the speed of a leap from the world's origin.
    """
    if before is None or state.time <= before.time or not math.isfinite(state.speed):
        return 0.0
    travelled = math.hypot(state.x - before.x, state.y - before.y) / (state.time - before.time)
    return clamp(state.speed, -travelled, travelled) if math.isfinite(travelled) else 0.0


class TwistDriver:
    """Ramps the speed as `AckermannDrive` defines, and brakes to a stop when the commands cease."""

    def __init__(self, vehicle: Vehicle, timeout: float) -> None:
        self.vehicle, self._timeout = vehicle, timeout
        self._received_at = self._time = -math.inf
        self._speed = self._target = self._rate = self._curvature = 0.0
        self._creep, self._crept = CREEP * vehicle.speed_scale, 0.0
        self._state: VehicleState | None = None

    def note_state(self, state: VehicleState) -> None:
        """Until the first command the ramp starts from the measured speed, so a restart does not lock the wheels."""
        if self._received_at == -math.inf:
            self._speed, self._state = plausible_speed(self._state, state), state

    def command(
        self, now: float, steering_angle: float, speed: float, acceleration: float, steering_rate: float = 0.0
    ) -> None:
        """Take a command. One that is not finite counts as silence. A steering rate asks to steer at rest."""
        self._follow_clock(now)
        if math.isfinite(steering_angle + speed + acceleration):
            lock = self.vehicle.max_steering_angle
            self._curvature = math.tan(clamp(steering_angle, -lock, lock)) / self.vehicle.wheelbase
            if speed:
                self._crept = 0.0
                self._creep = -math.copysign(CREEP * self.vehicle.speed_scale, speed)  # along the leg after a cusp
            elif steering_rate > 0 and self._crept < MAX_CREEP_TIME:
                self._crept += min(now - self._received_at, self._timeout)
                speed = self._creep
            self._received_at, self._target, self._rate = now, speed, abs(acceleration) or math.inf

    def is_silent(self, now: float) -> bool:
        return not 0 <= now - self._received_at <= self._timeout

    def twist(self, now: float) -> tuple[float, float]:
        """The speed and yaw rate to send now."""
        self._follow_clock(now)
        elapsed, self._time = min(now - self._time, self._timeout), now
        hardest = self.vehicle.max_deceleration
        if self.is_silent(now):
            # Cornering keeps its share of the grip, or the stop would be a skid.
            cornering = self._speed**2 * self._curvature
            target, rate = 0.0, math.sqrt(max(hardest**2 - cornering**2, hardest**2 / 4))
        else:
            slowing = (self._target - self._speed) * self._speed < 0
            target, rate = self._target, min(self._rate, hardest if slowing else self.vehicle.max_acceleration)
        self._speed = clamp(target, self._speed - rate * elapsed, self._speed + rate * elapsed)
        # A yaw rate at speed 0 would mean full lock; as a product with the speed there is none.
        return self._speed, self._speed * self._curvature

    def _follow_clock(self, now: float) -> None:
        if now < self._time:  # the world was reset, and the vehicle stands at its start
            self._received_at, self._speed, self._curvature = -math.inf, 0.0, 0.0
        if not -math.inf < self._time <= now:
            self._time = now
