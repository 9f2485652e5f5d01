"""A follower in a world, with events between them."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..io.actors import kind_of
from ..io.validation import Finite, Positive
from ..parameters import Parameters
from ..values import Command, DetectedObject, Detections, VehicleState
from .delay import EPSILON
from .run import Driver, Run
from .world import World

GUST_RISE = 0.5  # s for a car
PERSON_PREVIEW = 0.6  # s that a person looks ahead, beyond two wheelbases


@dataclass(frozen=True)
class Event:
    """Something that is done to the vehicle, the follower or its inputs."""

    at: float
    lasting: float = 0.0  # s, for those up to `person`
    odometry: Literal["stale", "nan"] | None = None
    detections: Literal["stale", "nan"] | None = None
    lights: Literal["hidden", "red", "green"] | None = None  # what the detector makes of every light
    wind: Finite = 0.0  # m/s^2 to the left
    nudge: Finite = 0.0  # m/s^2 to the left that a hand on the wheel adds to the road's bend
    held: bool = False  # someone holds the brake
    person: bool = False  # drives along the road at the top speed, whatever is commanded
    enabled: bool | None = None
    friction: Positive | None = None  # of the road from now on
    pose_shift: Finite = 0.0  # m to the left by which the pose jumps, though the vehicle does not
    clock_jump: Finite = 0.0  # s
    teleport_to: Finite | None = None  # a station
    set: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        Parameters.from_mapping(self.set)


class Session:
    def __init__(self, world: World, driver: Driver, events: Sequence[Event] = ()) -> None:
        self.world, self.driver, self.run = world, driver, Run(world)
        self._coming = sorted(events, key=lambda event: -event.at)
        self._active: list[Event] = []
        self._clock = 0.0  # what the follower's clock is ahead of the world's
        self._sample: VehicleState | None = None  # the last of each from the world
        self._frame: Detections | None = None
        self._odometry: VehicleState | None = None  # and what the follower is given for them
        self._detections: Detections | None = None

    def tick(self) -> Command:
        """Step the follower, and have the vehicle obey. The world is then ready to advance."""
        world = self.world
        while self._coming and self._coming[-1].at <= world.time + EPSILON:
            self._begin(self._coming.pop())
        self._active = [event for event in self._active if world.time + EPSILON < event.at + event.lasting]
        self._sense()
        command = self.driver.step(world.time + self._clock, self._odometry, self._detections)
        self.run.record(command)
        self._act(command)
        return command

    def _begin(self, event: Event) -> None:
        world, vehicle = self.world, self.world.vehicle
        self._active.append(event)
        self._clock += event.clock_jump
        world.localiser.shift += cmath.rect(event.pose_shift, vehicle.yaw + math.pi / 2)
        if event.enabled is not None:
            self.driver.set_enabled(event.enabled)
        if event.friction is not None:
            vehicle.chassis = replace(vehicle.chassis, friction=event.friction)
        if event.teleport_to is not None:
            world.put(event.teleport_to)
        if event.set:
            world.parameters = world.parameters.updated(event.set)
            self.driver.set_parameters(world.parameters)

    def _sense(self) -> None:
        broken = {event.odometry for event in self._active}
        if "stale" not in broken and (sample := self.world.odometry()) is not self._sample:
            self._sample = sample
            self._odometry = sample._replace(
                time=sample.time + self._clock, x=math.nan if "nan" in broken else sample.x
            )
        broken, frame = {event.detections for event in self._active}, self.world.detections()
        if "stale" not in broken and frame is not self._frame:
            unsound = [DetectedObject(0, "NPCVehicle", math.nan, 0.0)] if "nan" in broken else []
            self._detections = frame._replace(time=frame.time + self._clock, objects=[*self._misread(frame), *unsound])
        self._frame = frame

    def _misread(self, frame: Detections) -> Sequence[DetectedObject]:
        errors = {event.lights for event in self._active} - {None}
        if not errors:
            return frame.objects
        others = [item for item in frame.objects if kind_of(item.tag) != "light"]
        if "hidden" in errors:
            return others
        tag = "RedLight" if "red" in errors else "GreenLight"
        return others + [item._replace(tag=tag) for item in frame.objects if kind_of(item.tag) == "light"]

    def _act(self, command: Command) -> None:
        world, vehicle = self.world, self.world.vehicle
        rise = GUST_RISE * world.parameters.vehicle.time_scale
        vehicle.wind = sum(event.wind * min((world.time - event.at) / rise, 1.0) for event in self._active)
        if nudge := sum(event.nudge for event in self._active):
            curvature = world.place.curvature + nudge / max(vehicle.speed, 1.0) ** 2
            command = command._replace(steering_angle=vehicle.command_for(curvature))
        if any(event.held for event in self._active):
            vehicle.press(command.steering_angle, throttle=0.0, brake=1.0)
        elif any(event.person for event in self._active):
            vehicle.drive(self._pure_pursuit(), world.parameters.speed.max_speed)
        else:
            world.obey(command)

    def _pure_pursuit(self) -> float:
        world, vehicle = self.world, self.world.vehicle
        reach = 2 * vehicle.chassis.wheelbase + PERSON_PREVIEW * vehicle.speed
        x, y, _, _ = world.road.pose(world.place.station + reach)
        return vehicle.command_for(2 * math.sin(math.atan2(y - vehicle.y, x - vehicle.x) - vehicle.yaw) / reach)
