"""Episodes in which something is unknown or in doubt, and is not to be taken as clear. Each can end well."""

import random
from dataclasses import replace
from typing import get_args

from spline_follower import Parameters, Road
from spline_follower.io.actors import Actor, Cycle, Move
from spline_follower.sim.conditions import Conditions, Interface
from spline_follower.sim.session import Event

from .invention import DURATION, START, Episode, at_gap

STRAIGHT = Road([(0, 0), (900, 0)])
PERSON = {"tag": "Pedestrian", "length": 0.5, "width": 0.5}


def doubtful(seed: int) -> Episode:
    """Consecutive seeds take the kinds in turn."""
    rng = random.Random(f"{seed} doubts")
    speed = rng.uniform(6, 17)
    conditions = Conditions(
        interface=rng.choice(get_args(Interface)),
        start_station=START,
        start_speed=speed,
        chassis={"brake_delay": rng.uniform(0, 0.35), "friction": 0.82},
        detection_age=rng.uniform(0, 0.2),
        detection_noise=rng.choice((0, 0.05, 0.1)),
        velocity_gain=rng.choice((0, 1)),
        seed=seed,
    )
    episode = Episode(Parameters.from_mapping({"speed.max_speed": speed}), STRAIGHT, [], [], conditions)
    return KINDS[seed % len(KINDS)](rng, episode, speed)


def _cautious_grip(rng: random.Random, episode: Episode, speed: float) -> Episode:
    """The stop needs more braking than the stated friction would give."""
    within = 2 + 0.9 * speed + speed * speed / 14
    return episode._replace(
        parameters=episode.parameters.updated({"curvature.lateral_friction": rng.uniform(0.2, 0.5)}),
        hazards=[Actor(at_gap(within + 2 * speed), seen_within=within)],
    )


def _unstated_range(rng: random.Random, episode: Episode, speed: float) -> Episode:
    return episode._replace(
        parameters=Parameters(),
        hazards=[Actor(at_gap(rng.uniform(80, 150)))],
        conditions=replace(episode.conditions, start_speed=12, detection_range=rng.uniform(40, 60), states_range=False),
    )


def _late_detector(rng: random.Random, episode: Episode, speed: float) -> Episode:
    return episode._replace(
        parameters=episode.parameters.updated({"objects.required": True}),
        hazards=[Actor(at_gap(rng.uniform(2, 12), 0.5), **PERSON)],
        conditions=replace(episode.conditions, start_speed=0.0),
        events=(Event(at=0, lasting=rng.uniform(2, 8), detections="stale"),),
    )


def _walker_among_posts(rng: random.Random, episode: Episode, speed: float) -> Episode:
    side, station = rng.choice((-5.5, 5.5)), at_gap(4 * speed)
    walker = Actor(station, offset=side, script=(Move(offset=-side, duration=rng.uniform(7, 9)),), **PERSON)
    posts = [
        Actor(station + along, "Post", aside, length=0.2, width=0.2) for along in range(-41, 9, 2) for aside in (-6, 6)
    ]
    underfoot = Actor(station, rng.choice(("SpeedBump", "GreenLight")), length=0.6, width=3.5)
    return episode._replace(hazards=[walker, underfoot], bystanders=posts)


def _red_light(rng: random.Random, episode: Episode, speed: float) -> Episode:
    """The camera loses it, for a while or for good, and takes it for green now and then."""
    light = Actor(at_gap(4 * speed), "RedLight", length=0.3, width=3.5, cycle=Cycle(red=2 * DURATION))
    hidden = Event(at=rng.uniform(1, 6), lasting=rng.choice((2.0, DURATION)), lights="hidden")
    flickers = [Event(at=at + rng.random(), lasting=rng.uniform(0.1, 0.3), lights="green") for at in range(1, 13, 2)]
    return episode._replace(hazards=[light], events=(hidden, *flickers))


KINDS = _cautious_grip, _unstated_range, _late_detector, _walker_among_posts, _red_light
