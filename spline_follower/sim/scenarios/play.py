"""Plays a scenario in closed loop."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...control.follower import Follower
from ...io.actors import Actor, scaled_actor
from ...io.road_files import scene_from_mapping
from ...parameters import Parameters
from ...road.spline import Road
from ...values import DetectedObject, Detections, VehicleState
from ..run import Driver, MakeDriver, Run
from ..world import Interface, World
from .description import Event, Scale, Scenario, scaled_conditions

FAR_AWAY = 5e6  # m


def play(
    scenario: Scenario, parameters: Parameters, interface: Interface, make: MakeDriver = Follower, twin: bool = False
) -> list[Run]:
    """A run for each follower, the foremost first."""
    scale, users = Scale.of(parameters), parameters
    top = parameters.speed.max_speed if scenario.speed is None else scenario.speed * scale.speed
    parameters = parameters.updated({"speed.max_speed": top} | scale.settings(scenario.set))
    scene = scene_from_mapping(scenario.scene, scenario.name)
    roads = [_scaled_road(road, scale, scenario.twin if twin else None) for road in scene.roads]
    actors = [_fitted(actor, scale, parameters, scenario.from_rest) for actor in scene.actors]

    conditions = scaled_conditions(scenario.conditions, scale)
    # No vehicle's brakes are quicker than this, whatever its parameters say.
    chassis = {
        "brake_delay": max(0.3 * min(users.vehicle.speed_scale, 1.0), users.vehicle.brake_delay),
        **conditions.chassis,
    }
    speed = 0.0 if scenario.from_rest else conditions.start_speed or top
    rules, body = parameters.following, parameters.vehicle
    spacing = (
        body.nose + body.rear_overhang + (rules.min_follow_gap + rules.time_gap * speed if speed else rules.stop_gap)
    )
    seats: list[_Seat] = []
    for place in range(scenario.followers):
        station = conditions.start_station - place * spacing
        own = replace(conditions, interface=interface, chassis=chassis, start_speed=speed, start_station=station)
        world = World(roads, () if place else actors, parameters, own, seats[-1].run.world if place else None)
        seats.append(_Seat(world, make(parameters), scenario.events, scale))
        seats[-1].driver.set_roads([_noisy(road, scenario.road_noise, scale) for road in roads])

    dt = 1 / parameters.control.rate
    for _ in range(math.ceil(scenario.duration * scale.time / dt)):
        for seat in seats:
            seat.tick()
        if any(seat.run.contact for seat in seats):
            break
        for seat in seats:
            seat.run.world.advance(dt)
    return [seat.run for seat in seats]


class _Seat:
    """A driver in a world, with the scenario's events between them."""

    def __init__(self, world: World, driver: Driver, events: Sequence[Event], scale: Scale) -> None:
        self.run, self.driver, self._scale = Run(world), driver, scale
        self._coming = sorted(events, key=lambda event: -event.at)
        self._last: Event | None = None
        self._clock = 0.0  # what the follower's clock is ahead of the world's
        self._state: VehicleState | None = None
        self._frame: Detections | None = None
        self._detections: Detections | None = None

    def tick(self) -> None:
        world = self.run.world
        time = world.time / self._scale.time + 1e-9
        while self._coming and self._coming[-1].at <= time:
            self._last = self._coming.pop()
            self._begin(self._last)
        broken = self._last if self._last and time < self._last.at + self._last.lasting else None

        if not broken or broken.odometry != "stale":
            state = world.odometry()
            self._state = state._replace(time=state.time + self._clock) if self._clock else state
            if broken and broken.odometry:
                self._state = self._state._replace(x=math.nan)
        frame = world.detections()
        if frame is not self._frame and (not broken or broken.detections != "stale"):
            ghost = [DetectedObject(0, "NPCVehicle", math.nan, 0.0)] if broken and broken.detections else []
            self._detections = Detections(frame.time + self._clock, [*frame.objects, *ghost])
        self._frame = frame
        command = self.driver.step(world.time + self._clock, self._state, self._detections)
        self.run.record(command)
        world.obey(command)

    def _begin(self, event: Event) -> None:
        world = self.run.world
        self._clock += event.clock_jump
        if event.teleport_to is not None:
            world.put(event.teleport_to * self._scale.length)
        if event.set:
            world.parameters = world.parameters.updated(self._scale.settings(event.set))
            self.driver.set_parameters(world.parameters)


def _fitted(actor: Actor, scale: Scale, parameters: Parameters, from_rest: bool) -> Actor:
    """Scaled, under the user's tags, and as far from their bumper (at rest, their stop gap) as from a car's."""
    car, actor = Parameters(), scaled_actor(actor, *scale)
    if actor.tag == car.speed_bump.tag:
        return replace(actor, tag=parameters.speed_bump.tag)
    shift = parameters.vehicle.nose - car.vehicle.nose * scale.length
    shift += from_rest * (parameters.following.stop_gap - car.following.stop_gap * scale.length)
    tag = parameters.following.tag if actor.tag == car.following.tag else actor.tag
    return replace(actor, tag=tag, station=actor.station + shift)


def _scaled_road(road: Road, scale: Scale, twin: str | None) -> Road:
    if scale[:2] == (1, 1) and not twin:
        return road
    points = road.points * scale.length
    points[:, 1] *= -1 if twin == "mirrored" else 1
    points[:, :2] += FAR_AWAY * (twin == "moved")
    return Road(
        points,
        road.closed,
        name=road.name,
        use_for_autopilot=road.use_for_autopilot,
        speed_limit=road.speed_limit and road.speed_limit * scale.speed,
        speeds=None if road.speeds is None else road.speeds * scale.speed,
    )


def _noisy(road: Road, noise: float, scale: Scale) -> Road:
    if not noise:
        return road
    points = np.array([road.pose(station)[:2] for station in np.arange(0, road.length, 0.5 * scale.length).tolist()])
    points += np.random.default_rng(0).normal(0, noise * scale.length, points.shape)
    return Road(points, road.closed, name=road.name, speed_limit=road.speed_limit)
