"""The built-in vehicle: a single-track model with side-slip, a grip limit, late actuators, drag and slope."""

import math
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from ..parameters import GRAVITY, Parameters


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
            vehicle.wheelbase,
            vehicle.max_steering_angle,
            vehicle.max_steering_rate,
            vehicle.max_acceleration,
            vehicle.max_deceleration,
            vehicle.brake_delay,
            vehicle.steering_delay,
            vehicle.steering_lag,
            speed_lag=0.1 * min(vehicle.speed_scale, 1.0),
        )
        return replace(described, **differences)


class _Late:
    """A signal that arrives after a delay."""

    def __init__(self, delay: float, value: Any) -> None:
        self._delay, self._value = delay, value
        self._queue: deque[tuple[float, Any]] = deque()

    def send(self, time: float, value: Any) -> None:
        self._queue.append((time + self._delay - 1e-9, value))

    def at(self, time: float) -> Any:
        while self._queue and self._queue[0][0] <= time:
            self._value = self._queue.popleft()[1]
        return self._value


class Vehicle:
    """`x`, `y` and `speed` are the rear axle's. Until its first command it keeps its speed."""

    def __init__(self, chassis: Chassis, x: float = 0.0, y: float = 0.0, yaw: float = 0.0, speed: float = 0.0) -> None:
        self.chassis, self.x, self.y, self.yaw, self.speed = chassis, x, y, yaw, speed
        self.time = self.yaw_rate = self.wheel_angle = self.acceleration = self.lateral_acceleration = 0.0
        self._front_drift = self._rear_drift = 0.0  # each axle's sideways speed
        self._steering = _Late(chassis.steering_delay, 0.0)
        self._effort = _Late(chassis.brake_delay, (False, speed, 0.0))

    def drive(self, steering_angle: float, speed: float, acceleration: float = 0.0) -> None:
        """As AckermannDrive means it: reach the speed at this size of acceleration; 0 is as fast as possible."""
        self._steering.send(self.time, steering_angle)
        self._effort.send(self.time, (False, speed, abs(acceleration)))

    def press(self, steering_angle: float, throttle: float, brake: float) -> None:
        self._steering.send(self.time, steering_angle)
        self._effort.send(self.time, (True, throttle, brake))

    def advance(self, dt: float, grade: float = 0.0) -> None:
        """`grade` is the rise over the run."""
        parts = math.ceil(dt / 0.0201)
        for _ in range(parts):
            self._steer(dt / parts)
            self._move(dt / parts, self._accelerate(dt / parts, grade))
            self.time += dt / parts

    def _steer(self, dt: float) -> None:
        chassis = self.chassis
        lock, most = chassis.max_steering_angle, chassis.max_steering_rate * dt
        wanted = min(max(self._steering.at(self.time), -lock), lock) * chassis.steering_gain + chassis.steering_offset
        change = (wanted - self.wheel_angle) * (1 - math.exp(-dt / chassis.steering_lag))
        self.wheel_angle += min(max(change, -most), most)

    def _accelerate(self, dt: float, grade: float) -> float:
        """Change the speed, and return how much of the tyres' grip that took."""
        chassis, speed = self.chassis, self.speed
        pedals, first, second = self._effort.at(self.time)
        gravity = -GRAVITY * grade / math.sqrt(1 + grade * grade)
        resistance = chassis.rolling_resistance + chassis.drag * speed * speed
        if pedals:
            engine, brakes = first * chassis.max_acceleration, second * chassis.max_deceleration
        else:
            wanted = (first - speed) / max(chassis.speed_lag, dt)
            force = (min(max(wanted, -second), second) if second else wanted) + resistance - gravity
            engine = min(max(force, 0.0), chassis.max_acceleration)
            brakes = min(max(-force, 0.0), chassis.max_deceleration)
            if first == 0 and abs(speed) < 0.02:
                engine, brakes = 0.0, chassis.max_deceleration
        grip = chassis.friction * GRAVITY
        engine, brakes = min(engine, grip), min(brakes, grip)
        # Brakes and drag oppose the motion, and cannot reverse it.
        free = speed + (engine + gravity) * dt
        self.speed = math.copysign(max(abs(free) - (brakes + resistance) * dt, 0.0), free)
        self.acceleration = (self.speed - speed) / dt
        return abs(engine - brakes) if self.speed else 0.0

    def _move(self, dt: float, grip_used: float) -> None:
        chassis, speed = self.chassis, self.speed
        aimed = speed * math.tan(self.wheel_angle)
        if speed < 0.05:
            front, rear = aimed, 0.0
        else:
            grip = chassis.friction * GRAVITY
            left = math.sqrt(max(grip * grip - grip_used * grip_used, 0.04 * grip * grip))
            # One implicit step, stable at any speed. The rear has grip to spare, so at the limit the car ploughs on.
            pull_front = dt * _secant(chassis.front_stiffness / speed, self._front_drift - aimed, left)
            pull_rear = dt * _secant(chassis.rear_stiffness / speed, self._rear_drift, 1.15 * left)
            turn = dt * speed / chassis.wheelbase
            to_front, to_rear = self._front_drift + pull_front * aimed, self._rear_drift
            determinant = (1 + pull_front + turn) * (1 + pull_rear - turn) + turn * turn
            front = (to_front * (1 + pull_rear - turn) + turn * to_rear) / determinant
            rear = (to_rear * (1 + pull_front + turn) - turn * to_front) / determinant
        rate = (front - rear) / chassis.wheelbase
        self.lateral_acceleration = speed * rate + (front + rear - self._front_drift - self._rear_drift) / (2 * dt)
        turned, forward = (self.yaw_rate + rate) / 2 * dt, speed - self.acceleration * dt / 2
        cos, sin = math.cos(self.yaw + turned / 2), math.sin(self.yaw + turned / 2)
        sideways = (self._rear_drift + rear) / 2
        self.x += (forward * cos - sideways * sin) * dt
        self.y += (forward * sin + sideways * cos) * dt
        self.yaw += turned
        self._front_drift, self._rear_drift, self.yaw_rate = front, rear, rate


def _secant(stiffness: float, sliding: float, limit: float) -> float:
    """A tyre's force over its sliding speed: linear at first, and never more than the limit."""
    return stiffness / (1 + (stiffness * sliding / limit) ** 4) ** 0.25
