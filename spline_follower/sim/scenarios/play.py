"""Plays a scenario in closed loop."""

import math
from dataclasses import replace

import numpy as np

from ...control.follower import Follower
from ...io.road_files import scene_from_mapping
from ...parameters import Parameters
from ...road.spline import Road
from ..conditions import Conditions, Interface
from ..run import MakeDriver, Run, start
from ..session import Session
from ..world import World
from .description import Scenario
from .scale import Scale

FAR_AWAY = 5e6  # m
MIN_BRAKE_DELAY = 0.3  # s; no car's brakes are quicker, whatever its parameters say
NOISY_SPACING = 0.5  # m


def play(
    scenario: Scenario, parameters: Parameters, interface: Interface, make: MakeDriver = Follower, twin: bool = False
) -> list[Run]:
    """A run for each follower, the foremost first."""
    scale = Scale.of(parameters, scenario.grows)
    sessions = _set_up(scenario, parameters, interface, make, twin)
    planner = scenario.planner and scale.planner(scenario.planner)
    dt = 1 / sessions[0].world.parameters.control.rate
    for tick in range(math.ceil(scenario.duration * scale.time / dt)):
        for session in sessions:
            if planner and tick % max(round(planner.period / dt), 1) == 0:
                session.driver.set_roads([planner.path(session.world)])
            session.tick()
        if any(session.run.contact for session in sessions):
            break
        for session in sessions:
            session.world.advance(dt)
    return [session.run for session in sessions]


def _set_up(scenario: Scenario, users: Parameters, interface: Interface, make: MakeDriver, twin: bool) -> list[Session]:
    scale = Scale.of(users, scenario.grows)
    top = users.speed.max_speed if scenario.speed is None else scenario.speed * scale.speed
    parameters = users.updated({"speed.max_speed": top} | scale.settings(scenario.set))
    scene = scene_from_mapping(scenario.scene, scenario.name)
    roads = [_scaled_road(road, scale, scenario.twin if twin else None) for road in scene.roads]
    actors = [scale.actor(actor, parameters, scenario.from_rest) for actor in scene.actors]
    conditions = replace(_conditions(scenario, users, top), interface=interface)

    gaps, body, speed = parameters.following, parameters.vehicle, conditions.start_speed
    spacing = body.nose + body.rear_overhang + (gaps.min_follow_gap + gaps.time_gap * speed if speed else gaps.stop_gap)
    sessions: list[Session] = []
    for place in range(scenario.followers):
        own = replace(conditions, start_station=conditions.start_station - place * spacing)
        world = World(roads, () if place else actors, parameters, own, sessions[-1].world if place else None)
        sessions.append(Session(world, make(parameters), [scale.event(event) for event in scenario.events]))
        start(sessions[-1].driver, [_noisy(road, scenario.road_noise, scale) for road in roads], parameters)
    return sessions


def _conditions(scenario: Scenario, users: Parameters, top: float) -> Conditions:
    scale = Scale.of(users, scenario.grows)
    conditions = scale.conditions(scenario.conditions)
    chassis = {"brake_delay": max(MIN_BRAKE_DELAY * scale.delay, users.vehicle.brake_delay), **conditions.chassis}
    return replace(
        conditions, chassis=chassis, start_speed=0.0 if scenario.from_rest else conditions.start_speed or top
    )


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
        backwards=road.backwards,
    )


def _noisy(road: Road, noise: float, scale: Scale) -> Road:
    if not noise:
        return road
    shape = road.shape(np.arange(0, road.length, NOISY_SPACING * scale.length))
    points = np.column_stack([shape.x, shape.y])
    points += np.random.default_rng(0).normal(0, noise * scale.length, points.shape)
    return Road(points, road.closed, name=road.name, speed_limit=road.speed_limit)
