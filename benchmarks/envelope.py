"""The steering across the range of vehicles that it is meant for, on CommonRoad's dynamics: `envelope.py [DRIVES]`.

The follower sets its own speed, and is told the wheelbase and the steering limits only.
"""

import math
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from drawing import drawn
from goals import ROOT, show_at_most
from tracking_ground import TICK, Car, Plant

from spline_follower import Follower, Parameters, Road, load_roads
from spline_follower.io.parameter_files import load_parameters
from spline_follower.sim.run import drive
from spline_follower.sim.world import Conditions

RACE_LINE = ROOT.parent / "shared/data/f1tenth_tracks/Spielberg_raceline.csv"
Row = tuple[str, float, float]  # what, the figure, and the most that meets the goal


def driven(road: Road, car: Car, parameters: Parameters, seconds: float = math.inf) -> np.ndarray:
    """Station, error, speed, and whether the steering limits the speed, at each tick from rest to the road's end."""
    plant, follower, station, rows = Plant(car, *road.pose(0)[:3], 0.0), Follower(parameters), 0.0, []
    follower.set_roads([road])
    while station < road.length - 2 and plant.time < seconds:
        truth = plant.truth()
        station, error, *_ = road.project(truth.x, truth.y, station)
        command = follower.step(plant.time, plant.odometry())
        rows.append((station, error, truth.speed, command.status.limit == "steering"))
        if command.status.mode == "fault":
            return np.array([*rows, (station, math.inf, 0.0, False)])
        plant.advance(command.steering_angle, max(command.acceleration, -truth.speed / TICK))
    return np.array(rows)


def corners(count: int) -> Iterator[tuple[Car, float]]:
    """Vehicles and speeds, mostly from the edges of the range."""
    pick = random.Random(0).choice
    for _ in range(count):
        wheelbase = pick((0.33, 1.0, 1.8, 2.7, 6.0))
        steering = pick((0.0, 0.1, 0.4)), pick((0.02, 0.3, 1.0)), pick((0.7, 1.0, 1.3)), math.radians(pick((-2, 0, 2)))
        noise = pick((0.0, 0.01)) * min(wheelbase / 2.7, 1.0)
        yield Car(2, pick(("none", "linear")), *steering, noise, stretched_to=wheelbase), pick((0.5, 3, 10, 20, 40))


def envelope(count: int) -> Iterator[Row]:
    """A bend and an S-bend that each start with a step in curvature, and a straight on which any weave would show."""
    outside, weaving, slowed, shares = 0, 0, 0, []
    for car, speed in corners(count):
        wheelbase = car.wheelbase
        radius, straight = max(speed**2 / 3, 4 * wheelbase), 4 * max(speed, wheelbase)
        arc = min(math.degrees(straight / radius), 80)
        parts = (
            straight + speed**2 / 4,
            (arc, radius),
            straight,
            (-arc, radius),
            (arc, radius),
            3 * straight + speed**2 / 5,
        )
        _, errors, _, limited = driven(drawn(*parts), car, car.told(speed={"max_speed": speed}), 400).T
        lane = max(0.85 * min(wheelbase / 2.7, 1.0), 0.3)  # what a 3.5 m lane leaves a car, and a track a model
        shares.append(np.abs(errors).max() / lane)
        weave = np.ptp(errors[-150:]) > 0.1 * lane and np.any(np.diff(np.sign(errors[-150:])))
        outside, weaving, slowed = outside + (shares[-1] > 1), weaving + weave, slowed + (limited.mean() > 0.05)
        if shares[-1] > 1 or weave:
            print(f"  {shares[-1]:.2f} of the lane at {speed} m/s: {car}", flush=True)
    print(f"  {count} drives; {slowed} slowed for the steering; median worst error {np.median(shares):.2f} of the lane")
    yield "drives that left the lane", outside, 0
    yield "drives that ended in a weave", weaving, 0


def town() -> Iterator[Row]:
    road = drawn(60, (90, 8), 50, (-90, 8), 30, (-90, 8), 20, (90, 8), 40, (180, 8), 60)
    quick = Car(2, "linear", delay=0.1, lag=0.1)
    for name, car in (
        ("quick", quick),
        ("worn", replace(quick, delay=0.2, lag=0.2, gain=0.9, offset=0.01, noise=0.02)),
    ):
        yield (
            f"town with 8 m arcs, {name} steering: worst error, m",
            np.abs(driven(road, car, car.told())[:, 1]).max(),
            0.15,
        )


def race_line() -> Iterator[Row]:
    if not RACE_LINE.exists():
        print(f"  The 1:10 race line was not driven: {RACE_LINE} is absent.")
        return
    conditions = Conditions(chassis={"steering_delay": 0.1})
    run = drive(load_roads(RACE_LINE), [], load_parameters("f1tenth"), conditions=conditions)
    yield "1:10 race line, built-in vehicle: worst error, m", run.max_error if run.completed else math.inf, 0.1


def hour() -> Iterator[Row]:
    """The same bends after a short straight, and after an hour of it."""
    car, bends = Car(2, "linear", 0.2, 0.2, gain=0.9, offset=0.01, noise=0.02), [(45, 120), 60, (-60, 100), 60] * 2
    start = [300, *bends, 300]
    length = drawn(*start).length
    road = drawn(*start, 72_000, *bends, 300)
    stations, errors, *_ = driven(road, car, car.told(speed={"max_speed": 20})).T
    first, last = (
        math.sqrt(np.mean(errors[(stations > end - length + 300) & (stations < end - 300)] ** 2))
        for end in (length, road.length)
    )
    print(f"  RMS error in the bends: {first:.3f} m at first, {last:.3f} m an hour later")
    yield "RMS error in bends after an hour of straight, over that before", last / first, 1


def main() -> int:
    rows = chain(town(), race_line(), hour(), envelope(int(sys.argv[1]) if sys.argv[1:] else 400))
    met = [show_at_most(what, figure, "", goal) for what, figure, goal in rows]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
