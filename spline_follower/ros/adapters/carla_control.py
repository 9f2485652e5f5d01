"""The follower's commands as the two inputs of CARLA's bridge take them. Messages are duck-typed."""

import math
from typing import Any, NamedTuple

from ...geometry import clamp

USUAL_LOCK = math.radians(70)  # the wheel angle at a steer of 1, until the bridge has reported it

SPEED_LOOP_BELOW = 1.0  # m/s^2: carla_ackermann_control's min_accel
MAX_ACCELERATION, MAX_BRAKING = 3.0, 8.0  # m/s^2; it clips at these
CREEP_SPEED = 0.1  # m/s
ERROR_GAIN = 3.0  # its acceleration loop takes over a second, so each error is shown to it this many times larger
SMOOTHING, MAX_GAP = 0.1, 0.5  # s: the filter on the measured acceleration, and the gap in odometry that resets it

# What each input needs beyond the preset: the Ackermann controller takes most of a second to reach full braking.
SETTINGS: dict[str, dict[str, float]] = {"pedals": {}, "ackermann": {"vehicle.brake_delay": 0.8}}


class PairedCommand(NamedTuple):
    """One tick's `drive` and `pedals` together. `acceleration` is a magnitude, as on the wire."""

    steering_angle: float
    speed: float
    acceleration: float
    throttle: float
    brake: float
    reverse: bool = False
    steering_rate: float = 0.0  # above 0 while the wheels are to be turned at rest


class CommandPairing:
    """Pairs each tick's `drive` and `pedals`, and brakes when they cease."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._received_at, self._steering_angle = timeout, -math.inf, 0.0
        self._drive = self._pedals = None
        self._reverse = False

    @property
    def stop(self) -> PairedCommand:
        return PairedCommand(self._steering_angle, 0.0, MAX_BRAKING, 0.0, 1.0, self._reverse)

    def is_silent(self, now: float) -> bool:
        return not 0 <= now - self._received_at <= self._timeout

    def receive(self, now: float, drive: Any = None, pedals: Any = None) -> PairedCommand | None:
        """What to send, once both messages of a tick are here. A pair that is not finite counts as silence."""
        drive, pedals = self._drive, self._pedals = drive or self._drive, pedals or self._pedals
        if drive is None or pedals is None or drive.header.stamp != pedals.header.stamp:
            return None
        self._drive = self._pedals = None
        asked = drive.drive
        effort = asked.speed, asked.acceleration, pedals.throttle, pedals.brake
        command = PairedCommand(asked.steering_angle, *effort, pedals.reverse, asked.steering_angle_velocity)
        if not math.isfinite(sum(command)):
            return None
        self._received_at, self._steering_angle, self._reverse = now, command.steering_angle, command.reverse
        return command


def full_lock(info: Any) -> float:
    """From a CarlaEgoVehicleInfo, whose rear wheels report 0."""
    return min((wheel.max_steer_angle for wheel in info.wheels if wheel.max_steer_angle > 0), default=USUAL_LOCK)


def fill_control(message: Any, command: PairedCommand, lock: float) -> None:
    """Into a CarlaEgoVehicleControl, which steers right for a positive value."""
    message.throttle, message.brake, message.reverse = float(command.throttle), float(command.brake), command.reverse
    message.steer = clamp(-command.steering_angle / lock, -1.0, 1.0)


class AckermannInput:
    """Feeds carla_ackermann_control, which takes `acceleration` as signed and a speed of 0 as full braking.

    Under 1 m/s^2 it changes over to a slow speed loop that caps braking. So it is kept on its acceleration loop:
    a small acceleration is sent as a mix of +1 and -1, which that loop's integrator evens out.
    """

    def __init__(self) -> None:
        self._time = -math.inf
        self._speed = self._acceleration = self._residual = 0.0

    def note_speed(self, time: float, speed: float) -> None:
        if not math.isfinite(speed) or time == self._time:
            return
        if 0 < (elapsed := time - self._time) < MAX_GAP:
            self._acceleration += ((speed - self._speed) / elapsed - self._acceleration) * min(elapsed / SMOOTHING, 1)
        else:
            self._acceleration = 0.0
        self._time, self._speed = time, speed

    def fill(self, message: Any, command: PairedCommand) -> None:
        """Into an AckermannDrive."""
        gear = -1.0 if command.reverse else 1.0
        # The pedals tell the sign, except inside their dead zone.
        wanted = math.copysign(
            command.acceleration, command.throttle - command.brake or gear * (command.speed - self._speed)
        )
        message.steering_angle = float(command.steering_angle)
        if command.steering_rate:  # at a speed of 0 it would pass nothing on, the steering included
            message.speed, message.acceleration = gear * CREEP_SPEED, -SPEED_LOOP_BELOW
            return
        if command.speed == 0 and (abs(self._speed) < 3 * CREEP_SPEED or command.brake == 1):
            message.speed, message.acceleration, self._residual = 0.0, -MAX_BRAKING, 0.0
            return
        asked = clamp(wanted + (ERROR_GAIN - 1) * (wanted - gear * self._acceleration), -MAX_BRAKING, MAX_ACCELERATION)
        if abs(asked) < SPEED_LOOP_BELOW:
            asked, self._residual = math.copysign(SPEED_LOOP_BELOW, asked + self._residual), self._residual + asked
            self._residual -= asked
        message.speed, message.acceleration = gear * max(abs(float(command.speed)), CREEP_SPEED), asked
