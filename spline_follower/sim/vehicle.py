"""The built-in vehicle: a single-track model with side-slip, a grip limit, imperfect actuators, drag and slope."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..geometry import clamp
from ..parameters import GRAVITY, Parameters
from .delay import DelayLine

MAX_STEP = 0.0201  # s
KINEMATIC_SPEED = 0.05  # m/s, below which the tyres do not slip
PARKED_SPEED = 0.02  # m/s, below which a command of speed 0 holds the brake
MIN_SIDE_GRIP = 0.2  # the share of the grip that braking always leaves for cornering, as an ABS does
REAR_GRIP = 1.15  # times the front's, so that at the limit the vehicle ploughs on
WIND_ON_FRONT = 0.65  # the share of a side wind that the front axle bears


@dataclass(frozen=True)
class Chassis:
    """What the vehicle really is, which need not be what the follower is told."""

    wheelbase: float
    max_steering_angle: float
    max_steering_rate: float
    max_acceleration: float
    max_deceleration: float
    brake_delay: float
    steering_delay: float
    steering_lag: float
    steering_gain: float = 1.0
    steering_offset: float = 0.0
    steering_play: float = 0.0  # rad at the wheels, from one side of the backlash to the other
    steering_dead_zone: float = 0.0  # rad of command each side of the centre that do nothing
    steering_step: float = 0.0  # rad to which a command is rounded
    throttle_gain: float = 1.0  # the share of max_acceleration, and of a commanded acceleration, that it gives
    brake_gain: float = 1.0  # likewise
    pedal_lag: float = 0.0  # s, the time constant of both, after brake_delay
    min_speed: float = 0.0  # m/s; the motor does not turn for a lower commanded speed
    friction: float = 0.9
    front_stiffness: float = 150.0  # m/s^2 of cornering for each radian of slip
    rear_stiffness: float = 200.0
    rolling_resistance: float = 0.12  # m/s^2
    drag: float = 0.0004  # m/s^2 for each (m/s)^2
    speed_lag: float = 0.1  # s, of its own speed controller

    @classmethod
    def described_by(cls, parameters: Parameters, **differences: Any) -> "Chassis":
        vehicle = parameters.vehicle
        described = cls(
            wheelbase=vehicle.wheelbase,
            max_steering_angle=vehicle.max_steering_angle,
            max_steering_rate=vehicle.max_steering_rate,
            max_acceleration=vehicle.max_acceleration,
            max_deceleration=vehicle.max_deceleration,
            brake_delay=vehicle.brake_delay,
            steering_delay=vehicle.steering_delay,
            steering_lag=vehicle.steering_lag,
            speed_lag=0.1 * vehicle.time_scale,
        )
        return replace(described, **differences)


class _Pedals(NamedTuple):
    throttle: float
    brake: float
    reverse: bool


class _SpeedRequest(NamedTuple):
    speed: float
    acceleration: float  # a magnitude; 0 is as fast as possible


class Vehicle:
    """`x`, `y` and `speed` are the rear axle's. Until its first command it keeps its speed."""

    def __init__(self, chassis: Chassis, x: float = 0.0, y: float = 0.0, yaw: float = 0.0, speed: float = 0.0) -> None:
        self.chassis, self.x, self.y, self.yaw, self.speed = chassis, x, y, yaw, speed
        self.time = self.yaw_rate = self.wheel_angle = self.acceleration = self.lateral_acceleration = 0.0
        self.wind = 0.0  # m/s^2 to the left; a camber acts in the same way
        self._gear = 1.0  # −1 in reverse
        self._rack = 0.0  # the wheel angle, but for the play
        self._engine = self._brakes = 0.0  # m/s^2 that the pedals give
        self._front_drift = self._rear_drift = 0.0  # each axle's sideways speed
        self._steering = DelayLine(chassis.steering_delay, 0.0)
        self._effort = DelayLine[_Pedals | _SpeedRequest](chassis.brake_delay, _SpeedRequest(speed, 0.0))

    def drive(self, steering_angle: float, speed: float, acceleration: float = 0.0) -> None:
        """As AckermannDrive means it: reach the speed at this magnitude of acceleration; 0 is as fast as possible."""
        self._steering.send(self.time, steering_angle)
        self._effort.send(self.time, _SpeedRequest(speed, abs(acceleration)))

    def press(self, steering_angle: float, throttle: float, brake: float, reverse: bool = False) -> None:
        self._steering.send(self.time, steering_angle)
        self._effort.send(self.time, _Pedals(throttle, brake, reverse))

    def command_for(self, curvature: float) -> float:
        """The steering command that holds a curvature at this speed, as someone who knows the vehicle would give it."""
        chassis = self.chassis
        understeer = 1 / chassis.front_stiffness - 1 / chassis.rear_stiffness
        angle = math.atan((chassis.wheelbase + understeer * self.speed**2) * curvature)
        return (angle - chassis.steering_offset) / (chassis.steering_gain or 1.0)

    def advance(self, dt: float, grade: float = 0.0) -> None:
        """`grade` is the rise over the run."""
        parts = math.ceil(dt / MAX_STEP)
        for _ in range(parts):
            self._steer(dt / parts)
            self._move(dt / parts, grip_used=self._accelerate(dt / parts, grade))
            self.time += dt / parts

    def _steer(self, dt: float) -> None:
        chassis = self.chassis
        command = clamp(self._steering.at(self.time), -chassis.max_steering_angle, chassis.max_steering_angle)
        if chassis.steering_step:
            command = round(command / chassis.steering_step) * chassis.steering_step
        command -= clamp(command, -chassis.steering_dead_zone, chassis.steering_dead_zone)
        wanted = command * chassis.steering_gain + chassis.steering_offset
        change, max_change = (wanted - self._rack) * _lag(dt, chassis.steering_lag), chassis.max_steering_rate * dt
        self._rack += clamp(change, -max_change, max_change)
        slack = chassis.steering_play / 2
        self.wheel_angle = clamp(self.wheel_angle, self._rack - slack, self._rack + slack)

    def _accelerate(self, dt: float, grade: float) -> float:
        """Change the speed, and return how much of the tyres' grip that took."""
        chassis, speed = self.chassis, self.speed
        gravity = -GRAVITY * grade / math.hypot(1, grade)
        resistance = chassis.rolling_resistance + chassis.drag * speed * speed
        effort = self._effort.at(self.time)
        full_engine = chassis.max_acceleration * chassis.throttle_gain
        full_brakes = chassis.max_deceleration * chassis.brake_gain
        if isinstance(effort, _Pedals):
            share, self._gear = _lag(dt, chassis.pedal_lag), -1.0 if effort.reverse else 1.0
            self._engine += (effort.throttle * full_engine - self._engine) * share
            self._brakes += (effort.brake * full_brakes - self._brakes) * share
        else:
            self._gear = math.copysign(1.0, effort.speed or self._gear)
            force = self._speed_controller(effort, dt, load=resistance - self._gear * gravity)
            self._engine, self._brakes = clamp(force, 0.0, full_engine), clamp(-force, 0.0, full_brakes)
        grip = chassis.friction * GRAVITY
        engine, brakes = min(self._engine, grip), min(self._brakes, grip)
        # Brakes and drag oppose the motion, and cannot reverse it.
        free = speed + (self._gear * engine + gravity) * dt
        self.speed = math.copysign(max(abs(free) - (brakes + resistance) * dt, 0.0), free)
        self.acceleration = (self.speed - speed) / dt
        return abs(engine - brakes) if self.speed else 0.0

    def _speed_controller(self, request: _SpeedRequest, dt: float, load: float) -> float:
        """The force for each kilogram that the vehicle's own controller asks for, in the direction of the gear."""
        target = request.speed if abs(request.speed) >= self.chassis.min_speed else 0.0
        if target == 0 and abs(self.speed) < PARKED_SPEED:
            return -math.inf
        wanted, limit = (target - self.speed) / max(self.chassis.speed_lag, dt), request.acceleration or math.inf
        return self._gear * clamp(wanted, -limit, limit) + load

    def _move(self, dt: float, grip_used: float) -> None:
        aimed = self.speed * math.tan(self.wheel_angle)
        front, rear = (aimed, 0.0) if self._gear * self.speed < KINEMATIC_SPEED else self._slide(dt, aimed, grip_used)
        yaw_rate = (front - rear) / self.chassis.wheelbase
        drifting = (front + rear - self._front_drift - self._rear_drift) / (2 * dt)
        self.lateral_acceleration = self.speed * yaw_rate + drifting
        turned = (self.yaw_rate + yaw_rate) / 2 * dt
        forward, sideways = self.speed - self.acceleration * dt / 2, (self._rear_drift + rear) / 2
        cos, sin = math.cos(self.yaw + turned / 2), math.sin(self.yaw + turned / 2)
        self.x += (forward * cos - sideways * sin) * dt
        self.y += (forward * sin + sideways * cos) * dt
        self.yaw += turned
        self._front_drift, self._rear_drift, self.yaw_rate = front, rear, yaw_rate

    def _slide(self, dt: float, aimed: float, grip_used: float) -> tuple[float, float]:
        """Each axle's sideways speed after one implicit Euler step, which is stable at any speed.

        With half the mass on each axle, f and r their sideways speeds, c the tyres' secant stiffness and w the wind:
            df/dt = −c_f (f − aimed) − speed (f − r) / wheelbase + w_f
            dr/dt = −c_r r           − speed (f − r) / wheelbase + w_r
        """
        chassis, speed = self.chassis, self.speed
        grip = chassis.friction * GRAVITY
        side_grip = math.sqrt(max(grip**2 - grip_used**2, (MIN_SIDE_GRIP * grip) ** 2))
        front_pull = dt * _secant(chassis.front_stiffness / abs(speed), self._front_drift - aimed, side_grip)
        rear_pull = dt * _secant(chassis.rear_stiffness / abs(speed), self._rear_drift, REAR_GRIP * side_grip)
        turn = dt * speed / chassis.wheelbase
        front = self._front_drift + front_pull * aimed + 2 * WIND_ON_FRONT * self.wind * dt
        rear = self._rear_drift + 2 * (1 - WIND_ON_FRONT) * self.wind * dt
        determinant = (1 + front_pull + turn) * (1 + rear_pull - turn) + turn * turn
        return (
            (front * (1 + rear_pull - turn) + turn * rear) / determinant,
            (rear * (1 + front_pull + turn) - turn * front) / determinant,
        )


def _lag(dt: float, time_constant: float) -> float:
    """The share of a step that a first-order lag makes up in `dt`."""
    return 1 - math.exp(-dt / time_constant) if time_constant else 1.0


def _secant(stiffness: float, sliding: float, limit: float) -> float:
    """A tyre's force over its sliding speed: linear at first, and never more than the limit."""
    return stiffness / (1 + (stiffness * sliding / limit) ** 4) ** 0.25
