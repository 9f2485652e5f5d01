"""Makes an episode for a car from a seed: bends, hazards, bumps, harmless traffic, and a late detector."""

import math
import random
from typing import NamedTuple, get_args

from spline_follower import Follower, Parameters, Road, VehicleState
from spline_follower.io.actors import Actor, Move
from spline_follower.io.road_files import scene_from_mapping
from spline_follower.sim.conditions import Conditions, Interface
from spline_follower.sim.session import Event

DURATION = 13.0  # s
LANE = 3.5  # m
START = 30.0  # the station
SETTLING_TIME = 2.5  # s in which the road asks for no less than the starting speed


class Episode(NamedTuple):
    parameters: Parameters
    road: Road
    hazards: list[Actor]  # bumps too
    bystanders: list[Actor]  # they stay out of our lane
    conditions: Conditions
    events: tuple[Event, ...] = ()
    flawed: bool = False


def invent(seed: int) -> Episode:
    rng = random.Random(seed)
    top = rng.uniform(8, 30)
    parameters = Parameters.from_mapping({"speed.max_speed": top})
    road = _road(rng, START + DURATION * top + 300)
    speed = _starting_speed(road, parameters)
    makers = rng.choices((_standing, _braking_lead, _cut_in, _bump), k=rng.choice((0, 1, 1, 1, 2, 2)))
    conditions = Conditions(
        interface=rng.choice(get_args(Interface)),
        start_station=START,
        start_speed=speed,
        chassis={"brake_delay": rng.uniform(0, 0.4), "friction": 0.82},
        detection_period=rng.choice((0.04, 0.1, 0.1)),
        detection_age=rng.uniform(0, 0.25),
        detection_noise=rng.choice((0, 0, 0.05, 0.1)),
        dropped_in_ten=rng.choice((0, 0, 1, 3)),
        sees_itself=rng.random() < 0.2,
        seed=seed,
    )
    bystanders = [_bystander(rng, speed) for _ in range(rng.randint(0 if makers else 2, 4))]
    return Episode(parameters, road, [make(rng, speed) for make in makers], bystanders, conditions)


def _starting_speed(road: Road, parameters: Parameters) -> float:
    follower = Follower(parameters)
    follower.set_roads([road])
    follower.step(0.0, VehicleState(0.0, *road.pose(START)[:3], speed=0.0))
    ahead = (road.stations >= START) & (road.stations <= START + SETTLING_TIME * parameters.speed.max_speed)
    return float(follower.planned_speeds()[ahead].min())


def _road(rng: random.Random, length: float) -> Road:
    segments: list[dict[str, float]] = [{"straight": START + 10}]
    heading = 0.0
    while length > 0:
        radius = math.exp(rng.uniform(math.log(25), math.log(600)))
        # Always onward, so that the road never meets itself.
        turn = min(max(rng.uniform(-80, 80) - heading, -12000 / radius), 12000 / radius)
        segments += [{"arc": turn, "radius": radius}, {"straight": rng.uniform(5, 200)}]
        heading += turn
        length -= abs(math.radians(turn)) * radius + segments[-1]["straight"]
    return scene_from_mapping({"roads": [{"segments": segments}]}, "episode").roads[0]


def at_gap(gap: float, length: float = 4.5) -> float:
    return START + 3.6 + gap + length / 2


def _sighted(rng: random.Random, speed: float) -> float:
    """From well inside the distance that full braking needs to well outside it."""
    return (3 + speed * 0.7 + speed * speed / 16) * rng.uniform(0.7, 2.5)


def _tag(rng: random.Random) -> str:
    return rng.choice(("NPCVehicle", "NPCVehicle", "npcvehicle", "Truck", "unknown", ""))


def _standing(rng: random.Random, speed: float) -> Actor:
    length, width = rng.choice(((4.5, 1.8), (10.0, 2.5), (0.5, 0.5)))
    within = _sighted(rng, speed)
    station, offset = at_gap(within + rng.uniform(0.5, 3) * speed, length), rng.uniform(-1, 1)
    return Actor(station, _tag(rng), offset, length=length, width=width, seen_within=within)


def _braking_lead(rng: random.Random, speed: float) -> Actor:
    braking = Move(at=rng.uniform(0.5, 5), speed=rng.choice((0, 0, speed / 3)), acceleration=rng.uniform(2, 9.5))
    gap = (8 + 1.2 * speed) * rng.uniform(0.3, 1.5)
    return Actor(at_gap(gap), _tag(rng), rng.uniform(-0.4, 0.4), speed * rng.uniform(0.8, 1.1), script=(braking,))


def _cut_in(rng: random.Random, speed: float) -> Actor:
    theirs, within = speed * rng.uniform(0.25, 1.05), rng.uniform(4, 10 + 1.5 * speed)
    entry = Move(
        at=0.5,
        within=within,
        offset=rng.uniform(-0.3, 0.3),
        duration=rng.uniform(1.5, 4),
        speed=rng.choice((None, None, theirs / 3)),
        acceleration=rng.uniform(1, 6),
    )
    station = at_gap(within + (speed - theirs) * rng.uniform(0.5, 3))
    return Actor(station, _tag(rng), rng.choice((-LANE, LANE)), theirs, script=(entry,))


def _bump(rng: random.Random, speed: float) -> Actor:
    within = _sighted(rng, speed)
    station = at_gap(within + rng.uniform(0.5, 3) * speed)
    return Actor(station, rng.choice(("SpeedBump", "speedbump")), length=0.6, width=LANE, seen_within=within)


def _bystander(rng: random.Random, speed: float) -> Actor:
    side, station = rng.choice((-1, 1)), START + rng.uniform(-20, 8 * speed)
    beside, when = side * (LANE + rng.uniform(-0.3, 0.5)), rng.uniform(0, 6)
    theirs = speed * rng.uniform(0.4, 1.3)
    return rng.choice(
        (
            Actor(station, _tag(rng), beside),
            Actor(station + 100, _tag(rng), beside, -rng.uniform(5, 30)),
            Actor(station, _tag(rng), beside, theirs, script=(Move(at=when, speed=0, acceleration=7),)),
            Actor(
                station,
                _tag(rng),
                2 * side * LANE,
                theirs,
                script=(Move(at=when, offset=side * LANE, duration=rng.uniform(2, 5)),),
            ),
            Actor(station, "SpeedBump", side * LANE, length=0.6, width=LANE - 0.5),
        )
    )
