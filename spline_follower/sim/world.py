"""Our vehicle among traffic on a road: the truth, and what its sensors make of it."""

import math
import random
from collections.abc import Iterator, Sequence

from ..geometry import clamp
from ..io.actors import Actor
from ..parameters import Parameters
from ..road.spline import Place, Road, RoadError
from ..values import Command, DetectedObject, Detections, VehicleState
from ..values.tracks import STOP_LINE_TAGS
from .conditions import Conditions
from .delay import EPSILON
from .sensors import Detector, Localiser
from .traffic import ScriptedActor, height, scripted_actors, touch
from .vehicle import Chassis, Vehicle

MAX_GRADE = 0.15  # logged heights jump about; no paved road is steeper
GHOST_ID, GANTRY_ID = 10_000, 10_001  # beyond those of the actors
GHOST_TIMES = 1.0, 3.0  # s ahead of us, between which a ghost appears
GANTRY_HEIGHTS = 2.5  # of the vehicle's own, to the middle of a sign that is half as high as the vehicle


class World:
    """`place`, `distance`, `gap` and `contact` are the truth. A `leader` is another follower, seen as traffic.

    `leg` is the part of the road that is being driven: all of it, unless it has cusps.
    """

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
        self._populate(roads, actors)
        self.vehicle = Vehicle(Chassis.described_by(parameters, **conditions.chassis), speed=conditions.start_speed)
        self.time = self.distance = 0.0
        self.gap = math.inf  # to the nearest solid thing ahead that our width overlaps
        self.contact: ScriptedActor | World | None = None
        self.localiser = Localiser(conditions, parameters.vehicle.scale)
        self.detector = Detector(conditions, self.localiser)
        self._ghosts, self._ghost_rng = 0, random.Random(f"{conditions.seed} ghosts")
        self.put(conditions.start_station, conditions.start_offset, math.radians(conditions.start_angle))
        self.detector.look(self.time, self.vehicle, self._in_view())

    def _populate(self, roads: Sequence[Road], actors: Sequence[Actor]) -> None:
        self._roads, self.actors, parameters = roads, scripted_actors(roads, actors), self.parameters
        bump_tags = {parameters.speed_bump.tag.casefold(), "speedbump"}
        # Ignoring a tag makes a thing passable, but a vehicle is solid whatever the follower is told.
        passable = {*bump_tags, *STOP_LINE_TAGS, *map(str.casefold, parameters.objects.ignored_tags)} - {
            "npcvehicle",
            parameters.following.tag.casefold(),
        }
        self._solid = [actor for actor in self.actors if actor.spec.tag.casefold() not in passable]
        self.bumps = [actor for actor in self.actors if actor.spec.tag.casefold() in bump_tags]
        self.stop_lines = [actor for actor in self.actors if actor.spec.tag.casefold() in STOP_LINE_TAGS]

    def reroute(self, road: Road, actors: Sequence[Actor]) -> None:
        """Go on along a road that starts at the vehicle, among other actors."""
        self._populate([road], actors)
        self.road = self.leg = road
        self.place = road.project(self.vehicle.x, self.vehicle.y, 0.0)
        self._measure()

    def put(self, station: float, offset: float = 0.0, angle: float = 0.0) -> None:
        """Move the vehicle there at once. Before an open road's start, that runs straight on."""
        x, y, heading, _ = self.road.pose(station)
        vehicle, before = self.vehicle, 0.0 if self.road.closed else min(station, 0.0)
        x, y = x + before * math.cos(heading), y + before * math.sin(heading)
        vehicle.x, vehicle.y = x - offset * math.sin(heading), y + offset * math.cos(heading)
        self.leg = self.road.leg_at(station)
        vehicle.yaw = self.leg.facing(heading) + angle
        self.place = self.road.project(vehicle.x, vehicle.y, station)
        self._measure()

    def follow(self, name: str | None) -> None:
        """Measure against the road that the follower says it is on."""
        if name not in (None, self.road.name):
            self.road = next(road for road in self._roads if road.name == name)
            self.place = self.road.project(self.vehicle.x, self.vehicle.y)
            self.leg = self.road.leg_at(self.place.station)

    def obey(self, command: Command) -> None:
        vehicle, interface = self.vehicle, self.conditions.interface
        if interface == "pedals":
            vehicle.press(command.steering_angle, command.throttle, command.brake, command.reverse)
        elif interface == "acceleration":
            chassis, wanted = vehicle.chassis, command.acceleration
            throttle, brake = max(wanted, 0.0) / chassis.max_acceleration, max(-wanted, 0.0) / chassis.max_deceleration
            vehicle.press(command.steering_angle, min(throttle, 1.0), min(brake, 1.0), command.reverse)
        else:
            vehicle.drive(command.steering_angle, command.speed, command.acceleration * (interface == "ackermann"))

    def advance(self, dt: float) -> None:
        vehicle, road, before = self.vehicle, self.road, self.place.station
        vehicle.advance(dt, self._grade())
        for actor in self.actors:
            if actor.exists(self.time):
                actor.advance(self.time, dt)
        self.time += dt
        self.place = road.project(vehicle.x, vehicle.y, before) if self.leg is road else self._on_a_leg()
        self.distance += road.distance(before, self.place.station)
        self._measure()
        if self.detector.is_due(self.time):
            self.detector.look(self.time, vehicle, self._in_view())

    def truth(self) -> VehicleState:
        """At the rear axle."""
        vehicle = self.vehicle
        return VehicleState(self.time, vehicle.x, vehicle.y, vehicle.yaw, vehicle.speed, vehicle.yaw_rate)

    def odometry(self) -> VehicleState:
        """The newest sample that has arrived."""
        vehicle, ahead = self.vehicle, self.parameters.vehicle.odometry_offset
        x, y = vehicle.x + ahead * math.cos(vehicle.yaw), vehicle.y + ahead * math.sin(vehicle.yaw)
        station = self.place.station
        z = self.road.height(station) if self.conditions.gantries else height(self.road, station)
        return self.localiser.read(
            VehicleState(self.time, x, y, vehicle.yaw, vehicle.speed, vehicle.yaw_rate, z), vehicle
        )

    def detections(self) -> Detections:
        """The newest frame that has arrived; the same object until the next one does."""
        return self.detector.frame(self.time).detections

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

    def _on_a_leg(self) -> Place:
        """The next leg begins when the vehicle moves its way, near the cusp."""
        vehicle, leg = self.vehicle, self.leg
        near = self.place.station - leg.start
        turned_back = vehicle.speed > 0 if leg.reverse else vehicle.speed < 0
        if leg.ends_at_cusp and turned_back and near > leg.length - vehicle.chassis.wheelbase / 2:
            self.leg, near = self.road.legs[self.road.legs.index(leg) + 1], 0.0
        return self.leg.on_whole_road(self.leg.project(vehicle.x, vehicle.y, near))

    def _grade(self) -> float:
        """In the direction that the vehicle faces."""
        road, station, reach = self.road, self.place.station, self.parameters.vehicle.wheelbase
        if self.conditions.grade is not None or not road.has_heights:
            return self.conditions.grade or 0.0
        rise = road.height(station + reach) - road.height(station - reach)
        return clamp((-rise if self.leg.reverse else rise) / (2 * reach), -MAX_GRADE, MAX_GRADE)

    def _measure(self) -> None:
        body, place, road = self.parameters.vehicle, self.place, self.road
        self.gap, behind = math.inf, min(4 * body.wheelbase, road.length / 4)
        bumper = body.rear_overhang if self.leg.reverse else body.nose
        for actor in self.actors:
            if actor.road is road:
                ahead = road.distance(place.station, actor.station, behind)
                actor.gap = ahead - actor.spec.length / 2 - bumper
            else:
                actor.gap = math.hypot(actor.box.x - self.vehicle.x, actor.box.y - self.vehicle.y) - bumper
        for actor in self._solid:
            if not actor.exists(self.time):
                continue
            overlaps = actor.road is road and abs(actor.offset - place.offset) < (actor.spec.width + body.width) / 2
            if overlaps and -actor.spec.length < actor.gap < self.gap:
                self.gap = actor.gap
            if self._runs_into(actor.box):
                self.contact = self.contact or actor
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
        ahead = dx * math.cos(ours.yaw) + dy * math.sin(ours.yaw)
        return level and (ahead < 0 if self.leg.reverse else ahead > body.wheelbase) and touch(ours, other)

    def _in_view(self) -> Iterator[DetectedObject]:
        conditions = self.conditions
        reach = math.inf if conditions.detection_range is None else conditions.detection_range
        for actor in self.actors:
            if actor.exists(self.time) and (actor.seen or actor.gap <= actor.spec.seen_within) and actor.gap <= reach:
                actor.seen = True
                yield actor.box
        if self.leader:
            yield self.leader.box(len(self.actors) + 1)
        if conditions.sees_itself:
            yield self.box()
        yield from self._gantries(reach)
        if conditions.ghost_period and self.time + EPSILON >= (self._ghosts + 1) * conditions.ghost_period:
            self._ghosts += 1
            yield self._ghost()

    def _gantries(self, reach: float) -> Iterator[DetectedObject]:
        body = self.parameters.vehicle
        for number, station in enumerate(self.conditions.gantries, GANTRY_ID):
            if self.road.distance(self.place.station, station) - body.nose <= reach:
                x, y, heading, _ = self.road.pose(station)
                z = self.road.height(station) + GANTRY_HEIGHTS * body.height
                size = {"length": body.width / 4, "width": 2 * body.width, "height": body.height / 2}
                yield DetectedObject(number, "Sign", x, y, heading, z=z, **size)

    def _ghost(self) -> DetectedObject:
        body = self.parameters.vehicle
        time = self._ghost_rng.uniform(*GHOST_TIMES) * body.time_scale
        x, y, heading, _ = self.road.pose(self.place.station + body.nose + body.wheelbase + time * self.vehicle.speed)
        size = body.width / 4
        return DetectedObject(GHOST_ID, self.conditions.ghost_tag, x, y, heading, length=size, width=size)
