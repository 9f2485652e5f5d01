"""Our vehicle behind a test double of CARLA's ROS bridge, which behaves as that bridge's source (2022) does.

The message classes have the real fields that we use and no others, so a misspelt one fails.
"""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

from spline_follower.parameters import GRAVITY, Parameters
from spline_follower.sim.world import Conditions, World

TICK = 0.05
EGO = 197
LOCK = math.radians(70)
# Not the size of the follower's default car.
BODY = {"wheelbase": 3.0, "odometry_offset": 1.4, "front_overhang": 0.8, "rear_overhang": 1.0, "width": 2.1}
CLASSES = {"NPCVehicle": 6, "Truck": 7, "Walker": 4}
STATES = {"RedLight": 0, "AmberLight": 1, "GreenLight": 2}


@dataclass(slots=True)
class Vector:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0


@dataclass(slots=True)
class CarlaEgoVehicleControl:
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    hand_brake: bool = False
    reverse: bool = False


@dataclass(slots=True)
class AckermannDrive:
    steering_angle: float = 0.0
    speed: float = 0.0
    acceleration: float = 0.0
    steering_angle_velocity: float = 0.0


@dataclass(slots=True)
class CarlaEgoVehicleInfoWheel:
    max_steer_angle: float = 0.0
    position: Vector = field(default_factory=Vector)


@dataclass(slots=True)
class CarlaEgoVehicleInfo:
    id: int = 0
    wheels: list = field(default_factory=list)


@dataclass(slots=True)
class Object:
    id: int = 0
    classification: int = 0
    pose: object = field(
        default_factory=lambda: SimpleNamespace(position=Vector(), orientation=SimpleNamespace(x=0, y=0, z=0, w=1))
    )
    twist: object = field(default_factory=lambda: SimpleNamespace(linear=Vector()))
    shape: object = field(default_factory=lambda: SimpleNamespace(type=1, dimensions=[]))
    header: object = field(default_factory=lambda: SimpleNamespace(frame_id="map"))


@dataclass(slots=True)
class ObjectArray:
    objects: list = field(default_factory=list)


@dataclass(slots=True)
class CarlaTrafficLightStatus:
    id: int = 0
    state: int = 0


@dataclass(slots=True)
class CarlaTrafficLightInfo:
    id: int = 0
    transform: object = field(default_factory=lambda: Object().pose)
    trigger_volume: object = field(default_factory=lambda: SimpleNamespace(center=Vector(), size=Vector()))


@dataclass(slots=True)
class CarlaTrafficLightStatusList:
    traffic_lights: list = field(default_factory=list)


CarlaTrafficLightInfoList = CarlaTrafficLightStatusList


def waypoints(road, change_at=None, change=3.5):
    """Rows of x, y, z and heading as the route planner gives them: a metre apart, with flaws at the joins."""
    stations = []
    for metre in range(int(road.length) + 1):
        if change_at is None or not change_at < metre < change_at + 6:
            stations += [metre, metre] if metre % 40 == 20 else [metre, metre - 0.6] if metre % 40 == 39 else [metre]
    rows = []
    for station in stations:
        x, y, heading, _ = road.pose(station)
        aside = change if change_at is not None and station > change_at else 0.0
        rows.append(
            (x - aside * math.sin(heading), y + aside * math.cos(heading), 0, math.remainder(heading, math.tau))
        )
    return np.array(rows)


class _Increments:
    """A PD whose output, limited to ±1, its user adds up; the derivative is of the measurement."""

    def __init__(self, proportional, derivative):
        self.proportional, self.derivative, self.last = proportional, derivative, None

    def __call__(self, wanted, measured):
        slope, self.last = (0.0 if self.last is None else (measured - self.last) / TICK), measured
        return min(max(self.proportional * (wanted - measured) - self.derivative * slope, -1), 1)


class AckermannControl:
    """carla_ackermann_control with its shipped settings."""

    def __init__(self):
        self.speed_loop, self.pedal_loop = _Increments(0.05, 0.5), _Increments(0.05, 0.05)
        self.calm_ticks, self.age, self.command = 0, 0.0, AckermannDrive()
        self.speed = self.acceleration = self.goal = self.pedal = 0.0
        self.reverse = False

    def receive(self, command):
        self.command, self.age = AckermannDrive(command.steering_angle, command.speed, command.acceleration), 0.0

    def cycle(self, speed):
        """The control that it sends on this tick, or None."""
        self.acceleration += ((speed - self.speed) / TICK - self.acceleration) / 5
        self.speed, self.age, command = speed, self.age + TICK, self.command
        asked = min(max(command.acceleration, -8), 3) if abs(command.speed) >= 1e-5 else -8
        parked = speed < 0.1 and abs(command.speed) < 1e-5
        if speed < 0.1 and command.speed:
            self.reverse = command.speed < 0
        if parked:
            self.goal = self.pedal = self.speed = self.acceleration = 0.0
        self.calm_ticks = min(self.calm_ticks + 1, 5) if abs(asked) < 1 else max(self.calm_ticks - 1, 0)
        if self.calm_ticks == 5:
            low, high = (-abs(asked), abs(asked)) if abs(asked) >= 1e-5 else (-8, 3)
            self.goal = min(max(self.goal + self.speed_loop(abs(command.speed), self.speed), low), high)
        else:
            self.goal, self.speed_loop.last = asked, None
        self.pedal = min(max(self.pedal + self.pedal_loop(self.goal, self.acceleration), -3), 3)
        if parked or self.age > 1:
            return None
        throttle_from = -0.01 * GRAVITY - 0.42 * speed**2 / 1500
        brake_from = throttle_from - 500 / 1500
        return CarlaEgoVehicleControl(
            throttle=min(max((self.pedal - throttle_from) / 3, 0), 1),
            brake=min(max((brake_from - self.pedal) / 3, 0), 1),
            steer=min(max(-command.steering_angle / LOCK, -1), 1),
            reverse=self.reverse,
        )


class Bridge:
    """`kinds` holds the message classes: this module's, or the real ones."""

    def __init__(self, road, actors, kinds, start_speed=0.0, **chassis):
        truth = Parameters.from_mapping({"vehicle": {**BODY, "max_steering_angle": LOCK, "max_steering_rate": 2.0}})
        # A command waits for the next tick, and the server's engine, brakes and steering are not those of the preset.
        chassis = {
            "brake_delay": 0.1,
            "steering_delay": TICK,
            "steering_gain": 0.85,
            "max_acceleration": 4.5,
            **chassis,
        }
        self.world = World([road], actors, truth, Conditions(start_speed=start_speed, chassis=chassis))
        self.kinds, self.ackermann = kinds, None

    def on_control(self, control):
        """Held until the next one, however long that takes."""
        assert 0 <= control.throttle <= 1 and 0 <= control.brake <= 1 and abs(control.steer) <= 1
        brake = max(control.brake, control.hand_brake)
        self.world.vehicle.press(-control.steer * LOCK, control.throttle, brake, control.reverse)

    def on_ackermann(self, command):
        self.ackermann = self.ackermann or AckermannControl()
        self.ackermann.receive(command)

    def tick(self):
        if self.ackermann and (control := self.ackermann.cycle(abs(self.world.vehicle.speed))):
            self.on_control(control)
        self.world.advance(TICK)

    def vehicle_info(self):
        info = self.kinds.CarlaEgoVehicleInfo(id=EGO)
        for ahead, lock in ((BODY["wheelbase"], LOCK), (0.0, 0.0)):
            for side in (0.8, -0.8):
                wheel = self.kinds.CarlaEgoVehicleInfoWheel(max_steer_angle=lock)
                wheel.position.x, wheel.position.y = ahead - BODY["odometry_offset"], side
                info.wheels.append(wheel)
        return info

    def light_info(self):
        """Each pole stands across the junction, on the right, and its x axis runs across the road."""
        message = self.kinds.CarlaTrafficLightInfoList()
        for box in (line.box for line in self.world.stop_lines):
            light, cos, sin = self.kinds.CarlaTrafficLightInfo(id=box.id + 40), math.cos(box.yaw), math.sin(box.yaw)
            pose, volume, yaw = light.transform, light.trigger_volume, box.yaw - math.pi / 2
            pose.position.x, pose.position.y = box.x + 20 * cos + 4 * sin, box.y + 20 * sin - 4 * cos
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            volume.center.x, volume.center.y, volume.size.x, volume.size.y = -4.0, -20.0, 3.0, 1.5
            message.traffic_lights.append(light)
        return message

    def light_status(self):
        lights = [
            self.kinds.CarlaTrafficLightStatus(id=line.number + 40, state=STATES[line.tag])
            for line in self.world.stop_lines
        ]
        return self.kinds.CarlaTrafficLightStatusList(traffic_lights=lights)

    def objects(self, with_ego):
        """Vehicles and walkers, never bumps, with velocities in the map's frame."""
        world, array = self.world, self.kinds.ObjectArray()
        present = [actor.box for actor in world.actors if world.time >= actor.spec.appears_at]
        for box in [box for box in present if box.tag in CLASSES] + [world.box(EGO)] * with_ego:
            item = self.kinds.Object(id=box.id, classification=CLASSES[box.tag])
            item.pose.position.x, item.pose.position.y = float(box.x), float(box.y)
            item.pose.orientation.z, item.pose.orientation.w = math.sin(box.yaw / 2), math.cos(box.yaw / 2)
            item.twist.linear.x, item.twist.linear.y = float(box.vx), float(box.vy)
            item.shape.dimensions.extend([box.length, box.width, 1.5])
            array.objects.append(item)
        return array
