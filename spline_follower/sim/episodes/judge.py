"""Plays an episode and, where it ends badly, plays it again with full braking to see if it had to."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...control.follower import Follower
from ...io.actors import Actor
from ...parameters import GRAVITY
from ...values import Command
from ..run import BUMP_TOLERANCE, MakeDriver, Run
from ..traffic import Puppet
from ..vehicle import Vehicle
from ..world import World
from .invention import DURATION, Episode

SPARE_TIME = 0.2  # s
SPARE_DISTANCE = 1.0  # m


class Verdict(NamedTuple):
    contact: bool
    avoidable_contact: bool
    phantom_braking: bool  # slower than with the bystanders taken away
    bumps: int  # crossed
    fast_bump: bool  # though seen in time
    left_lane: bool


class _Played(NamedTuple):
    run: Run
    seen_at: dict[int, float]  # when each actor's last surprise first reached the follower
    nearest: dict[int, float]  # the least gap to each while it was in our way


def judge(episode: Episode, make: MakeDriver = Follower) -> Verdict:
    actors = episode.hazards + episode.bystanders
    run, seen_at, _ = _play(episode, actors, make)

    def braked_for(number: int) -> _Played:
        return _play(episode, actors, make, seen_at.get(number, math.inf) + SPARE_TIME)

    avoidable = False
    if isinstance(victim := run.world.contact, Puppet):
        best = braked_for(victim.number)
        avoidable = not best.run.contact and best.nearest.get(victim.number, math.inf) >= SPARE_DISTANCE

    slow, fast_bump = episode.parameters.speed_bump.slow_speed, False
    for number, speed in run.bump_speeds.items():
        if speed > slow + BUMP_TOLERANCE:
            best_run, bump = braked_for(number).run, actors[number - 1]
            near = (
                best_run.stations + episode.parameters.vehicle.wheelbase + SPARE_DISTANCE
                > bump.station - bump.length / 2
            )
            fast_bump |= not (best_run.trace["speed"][near] > slow).any()

    phantom = False
    if episode.bystanders:
        ours, alone = run.trace["speed"], _play(episode, episode.hazards, make).run.trace["speed"]
        ticks = min(len(ours), len(alone))
        phantom = bool(np.max(alone[:ticks] - ours[:ticks]) > 0.05)
    return Verdict(run.contact, avoidable, phantom, len(run.bump_speeds), fast_bump, run.max_error > 0.85)


def _play(episode: Episode, actors: Sequence[Actor], make: MakeDriver, brake_at: float = math.inf) -> _Played:
    parameters = episode.parameters
    world, driver = World([episode.road], actors, parameters, episode.conditions), make(parameters)
    driver.set_roads([episode.road])
    played, began, last_frame = _Played(Run(world), {}, {}), dict[int, float](), None
    while world.time < DURATION and not played.run.contact:
        frame = world.detections()
        for puppet in world.puppets[: len(episode.hazards)]:
            number, apart = puppet.number, abs(puppet.offset) - (puppet.actor.width + parameters.vehicle.width) / 2
            if apart > parameters.objects.lateral_margin:
                continue
            # An event begins when the actor is in our lane, and again whenever it starts a move there.
            if began.setdefault(number, world.time) < puppet.move_started:
                began[number] = puppet.move_started + 1e-6
                played.seen_at.pop(number, None)
            if frame is not last_frame and frame.time >= began[number] and any(o.id == number for o in frame.objects):
                played.seen_at.setdefault(number, world.time)
            if apart < 0 and puppet.gap > -puppet.actor.length:
                played.nearest[number] = min(played.nearest.get(number, math.inf), puppet.gap)
        last_frame = frame
        command = driver.step(world.time, world.odometry(), frame)
        played.run.record(command)
        world.obey(command)
        if world.time >= brake_at - 1e-9:
            _brake_in_full(world.vehicle, command)
        world.advance(1 / parameters.control.rate)
    return played


def _brake_in_full(vehicle: Vehicle, command: Command) -> None:
    """With all the grip that cornering leaves, still steering."""
    left = math.sqrt(max((vehicle.chassis.friction * GRAVITY) ** 2 - vehicle.lateral_acceleration**2, 0.0))
    vehicle.press(command.steering_angle, 0.0, min(left / vehicle.chassis.max_deceleration, 1.0))
