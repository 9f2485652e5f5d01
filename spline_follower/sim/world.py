"""Our vehicle among traffic on a road: the truth, and what its sensors make of it."""

import math
import random
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..io.actors import Actor
from ..parameters import Parameters
from ..road.spline import Road, RoadError
from ..values import Command, DetectedObject, Detections, VehicleState
from .traffic import Puppet, height, puppets_of, touch
from .vehicle import Chassis, Vehicle

Interface = Literal["ackermann", "pedals", "speed", "acceleration"]


@dataclass(frozen=True)
class Conditions:
    """How a drive starts, and how the vehicle and its sensors fall short of the ideal."""

    interface: Interface = "ackermann"  # which fields of a command the vehicle obeys
    start_station: float = 0.0
    start_offset: float = 0.0
    start_angle: float = 0.0  # degrees left of the road's direction
    start_speed: float = 0.0
    chassis: Mapping[str, float] = field(default_factory=dict)  # fields of Chassis that differ from the parameters
    grade: float | None = None  # rise over run; from the road's heights unless given
    pose_noise: float = 0.0  # m, standard deviation
    twist: Literal["sound", "map_frame", "unsigned", "spiky"] = "sound"
    detection_period: float = 0.1
    detection_age: float = 0.1
    detection_noise: float = 0.0  # m, standard deviation
    dropped_in_ten: int = 0  # frames in a row that miss every object
    sees_itself: bool = False
    seed: int = 0


class World:
    """`place`, `distance`, `gap` and `contact` are the truth. A `leader` is another follower, seen as traffic."""

    def __init__(
        self,
        roads: Sequence[Road],
        actors: Sequence[Actor],
        parameters: Parameters,
        conditions: Conditions | None = None,
        leader: "World | None" = None,
    ) -> None:
        self.conditions = conditions = conditions or Conditions()
        usable = [road for road in roads if road.use_for_autopilot]
        if not usable:
            raise RoadError("no road has use_for_autopilot on")
        self.road, self.parameters, self.leader = usable[0], parameters, leader
        self._roads, self.puppets = roads, puppets_of(roads, actors)
        bump_tags = {parameters.speed_bump.tag.casefold(), "speedbump"}
        # Ignoring a tag makes a thing passable, but a vehicle is solid whatever the follower is told.
        passable = (bump_tags | {tag.casefold() for tag in parameters.objects.ignored_tags}) - {
            "npcvehicle",
            parameters.following.tag.casefold(),
        }
        self._solid = [puppet for puppet in self.puppets if puppet.actor.tag.casefold() not in passable]
        self.bumps = [puppet for puppet in self.puppets if puppet.actor.tag.casefold() in bump_tags]
        self.vehicle = Vehicle(Chassis.described_by(parameters, **conditions.chassis), speed=conditions.start_speed)
        self.time = self.distance = 0.0
        self.gap = math.inf  # to the nearest solid thing ahead that our width overlaps
        self.contact: Puppet | World | None = None
        self._random = random.Random(conditions.seed)
        self._noises: dict[int, random.Random] = {}
        self._frames = 0
        self._in_transit: deque[Detections] = deque()
        self.put(conditions.start_station, conditions.start_offset, math.radians(conditions.start_angle))
        self._detect()
        self._detections = self._in_transit.popleft()  # the detector was running before we started

    def put(self, station: float, offset: float = 0.0, angle: float = 0.0) -> None:
        """Move the vehicle there at once."""
        x, y, heading, _ = self.road.pose(station)
        vehicle = self.vehicle
        vehicle.x, vehicle.y = x - offset * math.sin(heading), y + offset * math.cos(heading)
        vehicle.yaw = heading + angle
        self.place = self.road.project(vehicle.x, vehicle.y, station)
        self._measure()

    def follow(self, name: str | None) -> None:
        """Measure against the road that the follower says it is on."""
        if name not in (None, self.road.name):
            self.road = next(road for road in self._roads if road.name == name)
            self.place = self.road.project(self.vehicle.x, self.vehicle.y)

    def obey(self, command: Command) -> None:
        vehicle, interface = self.vehicle, self.conditions.interface
        if interface == "pedals":
            vehicle.press(command.steering_angle, command.throttle, command.brake)
        elif interface == "acceleration":
            chassis, wanted = vehicle.chassis, command.acceleration
            throttle, brake = max(wanted, 0.0) / chassis.max_acceleration, max(-wanted, 0.0) / chassis.max_deceleration
            vehicle.press(command.steering_angle, min(throttle, 1.0), min(brake, 1.0))
        else:
            vehicle.drive(command.steering_angle, command.speed, command.acceleration * (interface == "ackermann"))

    def advance(self, dt: float) -> None:
        vehicle, road, before = self.vehicle, self.road, self.place.station
        vehicle.advance(dt, self._grade())
        for puppet in self.puppets:
            if puppet.exists(self.time):
                puppet.advance(self.time, dt)
        self.time += dt
        self.place = road.project(vehicle.x, vehicle.y, before)
        self.distance += road.distance(before, self.place.station)
        self._measure()
        self._detect()

    def truth(self) -> VehicleState:
        """At the rear axle."""
        vehicle = self.vehicle
        return VehicleState(self.time, vehicle.x, vehicle.y, vehicle.yaw, vehicle.speed, vehicle.yaw_rate)

    def odometry(self) -> VehicleState:
        vehicle, conditions, ahead = self.vehicle, self.conditions, self.parameters.vehicle.odometry_offset
        x, y = vehicle.x + ahead * math.cos(vehicle.yaw), vehicle.y + ahead * math.sin(vehicle.yaw)
        yaw, speed = vehicle.yaw, vehicle.speed
        if noise := conditions.pose_noise:
            gauss = self._random.gauss
            x, y, yaw = x + gauss(0, noise), y + gauss(0, noise), yaw + gauss(0, noise / 30)
        if conditions.twist == "map_frame":
            speed *= math.cos(yaw)
        elif conditions.twist == "unsigned":
            speed = abs(speed)
        elif conditions.twist == "spiky" and self._random.random() < 0.05:
            speed = self._random.choice((96.0, -96.0, 0.0, 3 * speed))
        z = height(self.road, self.place.station)
        return VehicleState(self.time, x, y, math.remainder(yaw, math.tau), speed, vehicle.yaw_rate, z)

    def detections(self) -> Detections:
        """The newest frame that has arrived; the same object until the next one does."""
        while self._in_transit and self._in_transit[0].time + self.conditions.detection_age <= self.time + 1e-9:
            self._detections = self._in_transit.popleft()
        return self._detections

    def box(self, number: int = 0) -> DetectedObject:
        """Our own vehicle, as a detector would report it."""
        vehicle, body = self.vehicle, self.parameters.vehicle
        cos, sin, ahead = math.cos(vehicle.yaw), math.sin(vehicle.yaw), (body.nose - body.rear_overhang) / 2
        x, y, length = vehicle.x + ahead * cos, vehicle.y + ahead * sin, body.nose + body.rear_overhang
        velocity = vehicle.speed * cos, vehicle.speed * sin
        z = height(self.road, self.place.station)
        return DetectedObject(
            number, self.parameters.following.tag, x, y, vehicle.yaw, *velocity, length, body.width, z
        )

    def _grade(self) -> float:
        road, station, reach = self.road, self.place.station, self.parameters.vehicle.wheelbase
        if self.conditions.grade is not None or not road.has_heights:
            return self.conditions.grade or 0.0
        rise = road.height(station + reach) - road.height(station - reach)
        # Logged heights jump about; no paved road is steeper than this.
        return min(max(rise / (2 * reach), -0.15), 0.15)

    def _measure(self) -> None:
        body, place, road = self.parameters.vehicle, self.place, self.road
        self.gap, behind = math.inf, min(4 * body.wheelbase, road.length / 4)
        for puppet in self.puppets:
            if puppet.road is road:
                ahead = road.distance(place.station, puppet.station, behind)
                puppet.gap = ahead - puppet.actor.length / 2 - body.nose
            else:
                puppet.gap = math.hypot(puppet.box.x - self.vehicle.x, puppet.box.y - self.vehicle.y) - body.nose
        for puppet in self._solid:
            if not puppet.exists(self.time):
                continue
            overlaps = puppet.road is road and abs(puppet.offset - place.offset) < (puppet.actor.width + body.width) / 2
            if overlaps and -puppet.actor.length < puppet.gap < self.gap:
                self.gap = puppet.gap
            if self._runs_into(puppet.box):
                self.contact = self.contact or puppet
        if self.leader:
            tail = self.leader.place.station - self.leader.parameters.vehicle.rear_overhang
            self.gap = min(self.gap, road.distance(place.station, tail, behind) - body.nose)
            if self._runs_into(self.leader.box()):
                self.contact = self.contact or self.leader

    def _runs_into(self, other: DetectedObject) -> bool:
        """Scripted traffic is blind, so its running into us from behind does not count."""
        vehicle, body = self.vehicle, self.parameters.vehicle
        dx, dy = other.x - vehicle.x, other.y - vehicle.y
        if math.hypot(dx, dy) > body.nose + body.width + (other.length + other.width) / 2:
            return False
        ours = self.box()
        level = ours.z is None or other.z is None or abs(ours.z - other.z) < body.wheelbase
        return level and dx * math.cos(ours.yaw) + dy * math.sin(ours.yaw) > body.wheelbase and touch(ours, other)

    def _detect(self) -> None:
        conditions = self.conditions
        if self.time + 1e-9 < self._frames * conditions.detection_period:
            return
        self._frames = math.floor(self.time / conditions.detection_period + 1e-6) + 1
        objects = []
        for puppet in self.puppets:
            if puppet.exists(self.time) and (puppet.seen or puppet.gap <= puppet.actor.seen_within):
                puppet.seen = True
                objects.append(puppet.box)
        if self.leader:
            objects.append(self.leader.box(len(self.puppets) + 1))
        if conditions.sees_itself:
            objects.append(self.box())
        if self._frames % 10 >= 10 - conditions.dropped_in_ten:
            objects = []
        if noise := conditions.detection_noise:
            objects = [self._blurred(item, noise) for item in objects]
        self._in_transit.append(Detections(self.time, objects))

    def _blurred(self, item: DetectedObject, noise: float) -> DetectedObject:
        # Each object has noise of its own, so that leaving one out changes nothing for the others.
        if item.id not in self._noises:
            self._noises[item.id] = random.Random(f"{self.conditions.seed} {item.id}")
        gauss = self._noises[item.id].gauss
        x, y, vx, vy = gauss(item.x, noise), gauss(item.y, noise), gauss(item.vx, noise / 2), gauss(item.vy, noise / 2)
        return item._replace(x=x, y=y, vx=vx, vy=vy)
