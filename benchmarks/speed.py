"""The cost of `Follower.step`: against its period, on a long road, and among many objects."""

import math
import random
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import scanner
from goals import show_at_most

from spline_follower import Follower, Parameters, Road
from spline_follower.io.actors import Actor
from spline_follower.sim.world import Conditions, World

ROUNDS = 3
DEADLINE = 0.25  # of the period, for 99 steps in 100
PARAMETERS = Parameters.from_mapping({"speed.max_speed": 20})


def winding_loop(length: float) -> Road:
    """The same gentle bends, however long the loop is."""
    along = np.arange(0, length, 2.0)
    turn = math.tau * along / length
    radius = length / math.tau + 8 * np.sin(math.tau * along / 250)
    return Road(np.c_[radius * np.cos(turn), radius * np.sin(turn)], closed=True)


def traffic(count: int) -> list[Actor]:
    """A lead, a bump, and the rest within 300 m: one in ten in our lane, the others in four lanes beside it."""
    dice = random.Random(0)
    actors = [Actor(40, speed=15), Actor(400, "SpeedBump", length=0.6, width=3.5)]
    for number in range(2, count):
        offset = 0.0 if number % 10 == 9 else dice.choice((-7, -3.5, 3.5, 7))
        actors.append(Actor(dice.uniform(50 if offset == 0 else -50, 250), offset=offset, speed=15))
    return actors


class Tape:
    """The inputs of closed-loop driving, so that the follower alone can be timed on them."""

    def __init__(
        self, road: Road, actors: list[Actor], conditions: Conditions | None = None, seconds: float = 60
    ) -> None:
        self.road, self.calls = road, []
        world, follower = World([road], actors, PARAMETERS, conditions), self._follower()
        while world.time < seconds:
            self.calls.append((world.time, world.odometry(), world.detections()))
            world.obey(follower.step(*self.calls[-1]))
            world.advance(1 / PARAMETERS.control.rate)
        assert not world.contact and world.distance > 10 * seconds

    def cost(self) -> float:
        return mean_cost(self._follower().step, self.calls)

    def tail_cost(self) -> float:
        step = self._follower().step
        return float(np.percentile([mean_cost(step, [call]) for call in self.calls], 99))

    def _follower(self) -> Follower:
        follower = Follower(PARAMETERS)
        follower.set_roads([self.road])
        return follower


class ScanTape(Tape):
    """Between walls, with every scan of a 40 Hz scanner."""

    def __init__(self, road: Road, seconds: float = 60) -> None:
        self.road, self.calls, self.scans = road, [], []
        world, follower, rng = World([road], [], PARAMETERS), self._follower(), np.random.default_rng(0)
        while world.time < seconds:
            if world.time + 1e-6 >= len(self.scans) / scanner.RATE:
                self.scans.append((scanner.scan_of_walls(world, rng),))
                detections = self.scans[-1][0]()
            self.calls.append((world.time, world.odometry(), detections))
            world.obey(follower.step(*self.calls[-1]))
            world.advance(1 / PARAMETERS.control.rate)
        assert world.distance > 10 * seconds

    def cost_with_reading(self) -> float:
        return self.cost() + mean_cost(lambda read: read(), self.scans) * len(self.scans) / len(self.calls)


def mean_cost(step: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> float:
    """Microseconds of processor time a call."""
    calls, began = list(calls), time.process_time()
    for call in calls:
        step(*call)
    return (time.process_time() - began) / len(calls) * 1e6


def main() -> int:
    short, queue = winding_loop(1000), [Actor(40 + 15 * number, speed=15) for number in range(10)]
    usual, long, hard = "10 objects", "100 km road", "10 in our lane, with noise"
    many, crowd, tail = "200 objects", "2,000 objects", "200 objects, 99th percentile"
    scan, whole_scan = "a scan", "a scan and its reading"
    tape, scan_tape = Tape(short, traffic(200)), ScanTape(short)
    cases = {
        usual: Tape(short, traffic(10)).cost,
        tail: tape.tail_cost,
        scan: scan_tape.cost,
        whole_scan: scan_tape.cost_with_reading,
        long: Tape(winding_loop(100_000), traffic(10)).cost,
        many: tape.cost,
        crowd: Tape(short, traffic(2000), seconds=15).cost,
        hard: Tape(short, queue, Conditions(pose_noise=0.02, detection_noise=0.1)).cost,
    }
    rows = [(long, usual, 1.2), (many, usual, 20), (crowd, many, 10)]  # at most linear in the objects
    # Taking turns, and the best round of each, keeps a busy machine out of the ratios.
    best = dict(zip(cases, np.min([[cost() for cost in cases.values()] for _ in range(ROUNDS)], axis=0), strict=True))
    for name, cost in best.items():
        print(f"  {name}: {cost:.1f} µs")
    met = [show_at_most(f"{ours} against {base}", best[ours] / best[base], "times", goal) for ours, base, goal in rows]
    met.append(show_at_most(tail, best[tail] * 1e-6 * PARAMETERS.control.rate, "periods", DEADLINE))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
