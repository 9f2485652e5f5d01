"""Plays an episode and, where it ends badly, plays it again with full braking to see if it had to."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from spline_follower import Command, Follower
from spline_follower.io.actors import Actor
from spline_follower.parameters import GRAVITY
from spline_follower.sim.delay import EPSILON
from spline_follower.sim.run import BUMP_TOLERANCE, MakeDriver, Run
from spline_follower.sim.session import Session
from spline_follower.sim.traffic import ScriptedActor
from spline_follower.sim.vehicle import Vehicle
from spline_follower.sim.world import World

from .invention import DURATION, Episode

SPARE_TIME = 0.2  # s
SPARE_DISTANCE = 1.0  # m
LANE_ROOM = 0.85  # m each side of a 1.8 m car in a 3.5 m lane
SLOWER = 0.05  # m/s that bystanders may cost with a sound detector
HARD_BRAKING = 3.5  # m/s^2, the limit of ISO 15622 at speed,
HARD_BRAKING_TIME = 0.4  # and the s of it that they may cost with a flawed one, for a ghost is braked for at once
CRAWLING = 0.85  # of the way that is covered without them
CLEAR_BRAKING = 4.0  # m/s^2 of a lead, which must be told from noise
SIGMAS = 3.0


class Verdict(NamedTuple):
    contact: bool
    avoidable_contact: bool
    phantom_braking: bool  # for bystanders, ghosts or signs overhead
    crawled: bool  # likewise
    bumps: int  # crossed
    fast_bump: bool  # though seen in time
    left_lane: bool
    fault: bool
    ran_a_light: bool
    guarded: bool  # the guard acted, though nothing was ever in the way


class _Played(NamedTuple):
    run: Run
    known_at: dict[int, float]  # when each hazard's last surprise could first be known to the follower
    nearest: dict[int, float]  # the least gap to each while it was in our way


def judge(episode: Episode, make: MakeDriver = Follower, *, for_phantoms: bool = True) -> Verdict:
    """To judge for phantoms takes more runs, without the bystanders."""
    actors = episode.hazards + episode.bystanders
    run, known_at, _ = _play(episode, actors, make)

    def braked_for(number: int) -> _Played:
        return _play(episode, actors, make, brake_at=known_at.get(number, math.inf) + _spare_time(episode))

    avoidable = False
    if isinstance(victim := run.world.contact, ScriptedActor):
        best = braked_for(victim.number)
        avoidable = not best.run.contact and best.nearest.get(victim.number, math.inf) >= SPARE_DISTANCE

    slow, fast_bump = episode.parameters.speed_bump.slow_speed, False
    for number, speed in run.bump_speeds.items():
        if speed > slow * (1 + abs(episode.conditions.speed_error)) + BUMP_TOLERANCE:
            best_run, bump = braked_for(number).run, actors[number - 1]
            front_axle = best_run.stations + episode.parameters.vehicle.wheelbase
            near = front_axle + SPARE_DISTANCE > bump.station - bump.length / 2
            fast_bump |= not (best_run.trace["speed"][near] > slow).any()

    phantom = crawled = False
    if for_phantoms:
        phantom, crawled = _disturbed(episode, make) if episode.flawed else (_slowed(episode, run, make), False)
    return Verdict(
        contact=run.contact,
        avoidable_contact=avoidable,
        phantom_braking=phantom,
        crawled=crawled,
        bumps=len(run.bump_speeds),
        fast_bump=fast_bump,
        left_lane=run.max_error > LANE_ROOM,
        fault=any(event.mode == "fault" for event in run.trace.events),
        ran_a_light=bool(run.offences),
        guarded=not episode.hazards and any(event.limit == "guard" for event in run.trace.events),
    )


def _slowed(episode: Episode, run: Run, make: MakeDriver) -> bool:
    """Whether the run is at any time slower than without the bystanders."""
    if not episode.bystanders:
        return False
    ours, alone = run.trace["speed"], _play(episode, episode.hazards, make).run.trace["speed"]
    ticks = min(len(ours), len(alone))
    return bool(np.max(alone[:ticks] - ours[:ticks]) > SLOWER)


def _disturbed(episode: Episode, make: MakeDriver) -> tuple[bool, bool]:
    """Whether, with no hazard, it brakes hard or crawls where on an empty road it does not."""
    harmless = episode._replace(hazards=[])
    run = _play(harmless, episode.bystanders, make).run
    if not any(event.limit in ("following", "obstacle", "speed_bump") for event in run.trace.events):
        return False, False
    empty = harmless._replace(conditions=replace(episode.conditions, ghost_period=None, gantries=()))
    alone = _play(empty, [], make).run
    return _hard_braking(run) > _hard_braking(alone) + HARD_BRAKING_TIME, run.distance < CRAWLING * alone.distance


def _hard_braking(run: Run) -> float:
    """In seconds."""
    rate = run.world.parameters.control.rate
    return np.count_nonzero(np.diff(run.trace["speed"]) * rate < -HARD_BRAKING) / rate


def _spare_time(episode: Episode) -> float:
    """Weak brakes show only once they act, and a late pose with a fresh stamp hides its age."""
    conditions, chassis = episode.conditions, episode.conditions.chassis
    feeling = chassis["brake_delay"] + chassis["pedal_lag"] if chassis.get("brake_gain", 1.0) < 1 else 0.0
    return SPARE_TIME + feeling + conditions.odometry_age * conditions.stamped_on_arrival


def _evidence_time(episode: Episode) -> float:
    """How long a flawed detector takes to tell a hazard from a ghost, and a lead's braking from noise."""
    if not episode.flawed:
        return 0.0
    conditions = episode.conditions
    by_position = math.sqrt(2 * SIGMAS * conditions.detection_noise / CLEAR_BRAKING)
    by_velocity = SIGMAS * math.hypot(conditions.detection_noise / 2, conditions.velocity_noise) / CLEAR_BRAKING
    return conditions.detection_period + min(by_position, by_velocity if conditions.velocity_gain == 1 else math.inf)


def _play(episode: Episode, actors: Sequence[Actor], make: MakeDriver, brake_at: float = math.inf) -> _Played:
    parameters, evidence_time = episode.parameters, _evidence_time(episode)
    world = World([episode.road], actors, parameters, episode.conditions)
    session = Session(world, make(parameters), episode.events)
    session.driver.set_roads([episode.road])
    played = _Played(session.run, {}, {})
    began: dict[int, float] = {}  # a surprise begins when an actor is in our lane, and with each move that it starts
    shown: dict[int, float] = {}  # the stamp of the first frame that holds it after that
    while world.time < DURATION and not played.run.contact:
        frame = world.detector.frame(world.time)
        for actor in world.actors[: len(episode.hazards)]:
            number, apart = actor.number, abs(actor.offset) - (actor.spec.width + parameters.vehicle.width) / 2
            if apart > parameters.objects.lateral_margin:
                continue
            if began.setdefault(number, world.time) < actor.move_started:
                began[number] = actor.move_started + 1e-6
                shown.pop(number, None)
                played.known_at.pop(number, None)
            stamp = frame.detections.time
            holds_it = number in frame.numbers and stamp >= began[number]
            if holds_it and stamp + EPSILON >= shown.setdefault(number, stamp) + evidence_time:
                played.known_at.setdefault(number, world.time)
            if apart < 0 and actor.gap > -actor.spec.length:
                played.nearest[number] = min(played.nearest.get(number, math.inf), actor.gap)
        command = session.tick()
        if world.time >= brake_at - EPSILON:
            _brake_in_full(world.vehicle, command)
        world.advance(1 / parameters.control.rate)
    return played


def _brake_in_full(vehicle: Vehicle, command: Command) -> None:
    """With all the grip that cornering leaves, still steering."""
    chassis = vehicle.chassis
    left = math.sqrt(max((chassis.friction * GRAVITY) ** 2 - vehicle.lateral_acceleration**2, 0.0))
    vehicle.press(command.steering_angle, 0.0, min(left / (chassis.max_deceleration * chassis.brake_gain), 1.0))
