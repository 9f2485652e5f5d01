"""Makes an episode for a car from a seed: bends, hazards, bumps, harmless traffic, and a poor detector."""

import math
import random
from typing import NamedTuple, get_args

from ...control.braking import Braking
from ...control.road_speeds import RoadSpeeds
from ...io.actors import Actor, Move
from ...io.road_files import scene_from_mapping
from ...parameters import Parameters
from ...road.spline import Road
from ..world import Conditions, Interface

DURATION = 13.0  # s
LANE = 3.5  # m
START = 30.0  # the station


class Episode(NamedTuple):
    parameters: Parameters
    road: Road
    hazards: list[Actor]  # bumps too
    bystanders: list[Actor]  # they stay out of our lane
    conditions: Conditions


def invent(seed: int) -> Episode:
    dice = random.Random(seed)
    top = dice.uniform(8, 30)
    parameters = Parameters.from_mapping({"speed.max_speed": top})
    road = _road(dice, START + DURATION * top + 300)
    braking = Braking(parameters)
    speed = min(top, *RoadSpeeds(road, parameters, braking).limits(START, top * braking.preview))
    makers = dice.choices((_standing, _braking_lead, _cut_in, _bump), k=dice.choice((0, 1, 1, 1, 2, 2)))
    conditions = Conditions(
        interface=dice.choice(get_args(Interface)),
        start_station=START,
        start_speed=speed,
        chassis={"brake_delay": dice.uniform(0, 0.4), "friction": 0.82},
        detection_period=dice.choice((0.04, 0.1, 0.1)),
        detection_age=dice.uniform(0, 0.25),
        detection_noise=dice.choice((0, 0, 0.05, 0.1)),
        dropped_in_ten=dice.choice((0, 0, 1, 3)),
        sees_itself=dice.random() < 0.2,
        seed=seed,
    )
    bystanders = [_bystander(dice, speed) for _ in range(dice.randint(0 if makers else 2, 4))]
    return Episode(parameters, road, [make(dice, speed) for make in makers], bystanders, conditions)


def _road(dice: random.Random, length: float) -> Road:
    segments: list[dict[str, float]] = [{"straight": START + 10}]
    heading = 0.0
    while length > 0:
        radius = math.exp(dice.uniform(math.log(25), math.log(600)))
        # Always onward, so that the road never meets itself.
        turn = min(max(dice.uniform(-80, 80) - heading, -12000 / radius), 12000 / radius)
        segments += [{"arc": turn, "radius": radius}, {"straight": dice.uniform(5, 200)}]
        heading += turn
        length -= abs(math.radians(turn)) * radius + segments[-1]["straight"]
    return scene_from_mapping({"roads": [{"segments": segments}]}, "episode").roads[0]


def _at_gap(gap: float, length: float = 4.5) -> float:
    return START + 3.6 + gap + length / 2


def _sighted(dice: random.Random, speed: float) -> float:
    """From well inside the distance that full braking needs to well outside it."""
    return (3 + speed * 0.7 + speed * speed / 16) * dice.uniform(0.7, 2.5)


def _tag(dice: random.Random) -> str:
    return dice.choice(("NPCVehicle", "NPCVehicle", "npcvehicle", "Truck", "unknown", ""))


def _standing(dice: random.Random, speed: float) -> Actor:
    length, width = dice.choice(((4.5, 1.8), (10.0, 2.5), (0.5, 0.5)))
    within = _sighted(dice, speed)
    station, offset = _at_gap(within + dice.uniform(0.5, 3) * speed, length), dice.uniform(-1, 1)
    return Actor(station, _tag(dice), offset, length=length, width=width, seen_within=within)


def _braking_lead(dice: random.Random, speed: float) -> Actor:
    braking = Move(at=dice.uniform(0.5, 5), speed=dice.choice((0, 0, speed / 3)), acceleration=dice.uniform(2, 9.5))
    gap = (8 + 1.2 * speed) * dice.uniform(0.3, 1.5)
    return Actor(_at_gap(gap), _tag(dice), dice.uniform(-0.4, 0.4), speed * dice.uniform(0.8, 1.1), script=(braking,))


def _cut_in(dice: random.Random, speed: float) -> Actor:
    theirs, within = speed * dice.uniform(0.25, 1.05), dice.uniform(4, 10 + 1.5 * speed)
    entry = Move(
        at=0.5,
        within=within,
        offset=dice.uniform(-0.3, 0.3),
        duration=dice.uniform(1.5, 4),
        speed=dice.choice((None, None, theirs / 3)),
        acceleration=dice.uniform(1, 6),
    )
    station = _at_gap(within + (speed - theirs) * dice.uniform(0.5, 3))
    return Actor(station, _tag(dice), dice.choice((-LANE, LANE)), theirs, script=(entry,))


def _bump(dice: random.Random, speed: float) -> Actor:
    within = _sighted(dice, speed)
    station = _at_gap(within + dice.uniform(0.5, 3) * speed)
    return Actor(station, dice.choice(("SpeedBump", "speedbump")), length=0.6, width=LANE, seen_within=within)


def _bystander(dice: random.Random, speed: float) -> Actor:
    side, station = dice.choice((-1, 1)), START + dice.uniform(-20, 8 * speed)
    beside, when = side * (LANE + dice.uniform(-0.3, 0.5)), dice.uniform(0, 6)
    theirs = speed * dice.uniform(0.4, 1.3)
    return dice.choice(
        (
            Actor(station, _tag(dice), beside),
            Actor(station + 100, _tag(dice), beside, -dice.uniform(5, 30)),
            Actor(station, _tag(dice), beside, theirs, script=(Move(at=when, speed=0, acceleration=7),)),
            Actor(
                station,
                _tag(dice),
                2 * side * LANE,
                theirs,
                script=(Move(at=when, offset=side * LANE, duration=dice.uniform(2, 5)),),
            ),
            Actor(station, "SpeedBump", side * LANE, length=0.6, width=LANE - 0.5),
        )
    )
