"""How fast a road is built and read, and how true it stays to clean and to noisy points."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from drawing import drawn
from goals import show_at_most
from scipy.spatial import cKDTree

from spline_follower import Follower, Parameters, Road, VehicleState, load_roads

Row = tuple[str, float, str, float | None]  # what, figure, unit, the most that meets the goal

TOWN = 200, (90, 10), 150, (-90, 30), 100, (45, 80), (-120, 15), 200


def winding(count: int, spacing: float, scatter: float = 0.0) -> np.ndarray:
    """A country road whose bends come down to a radius of 25 m."""
    stations = np.arange(count) * spacing
    places = np.cumsum(spacing * np.exp(1j * (0.8 * np.sin(stations / 70) + 0.5 * np.sin(stations / 17.5))))
    return np.c_[places.real, places.imag] + np.random.default_rng(0).normal(0, scatter, (count, 2))


def seconds(work: Callable[..., object], given: object, repeats: int) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(given)
        times.append(time.process_time() - start)
    return min(times)


def speed() -> Iterator[Row]:
    for kind, scatter in (("clean", 0.0), ("noisy", 0.03)):
        # Taking turns, and the best round of each, keeps a busy machine out of the ratio.
        few, many = winding(10_000, 1, scatter), winding(10**6, 1, scatter)
        small, large = np.min([(seconds(Road, few, 2), seconds(Road, many, 1)) for _ in range(5)], axis=0)
        yield f"Building 10 km, a {kind} point each metre", small * 1000, "ms", 50
        yield f"Building a million {kind} points", large, "s", None
        yield "  the same for each point, against 10 km", large / small / 100, "times", 2
    yield "Building 10 km, a noisy point each 0.1 m", seconds(Road, winding(100_000, 0.1, 0.02), 3) * 1000, "ms", None
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "road.csv"), winding(10**6, 1), "%.6f", ",", header="x,y")
        yield "Reading and building a table of a million rows", seconds(load_roads, path, 1), "s", None


def nearest_rows(road: Road, points: np.ndarray) -> np.ndarray:
    return cKDTree(np.c_[road.x, road.y]).query(points)[1]


def planned_speeds(road: Road) -> np.ndarray:
    """The follower's plan, as far as the vehicle's acceleration can reach it."""
    parameters = Parameters()
    follower, (x, y, yaw, _) = Follower(parameters), road.pose(0)
    follower.set_roads([road])
    follower.step(0, VehicleState(time=0, x=x, y=y, yaw=yaw, speed=0, yaw_rate=0))
    work = 2 * parameters.vehicle.max_acceleration * road.step * np.arange(len(road.x))
    return np.sqrt(np.maximum(np.minimum.accumulate(follower.planned_speeds() ** 2 - work) + work, 0))


def truth() -> Iterator[Row]:
    for name, true in (("Winding road", Road(winding(3000, 1))), ("Straights and arcs", drawn(*TOWN))):
        points = np.array([true.pose(station)[:2] for station in np.arange(0, true.length, 0.5)])
        road = Road(points[::2])
        rows = nearest_rows(road, points)[:-1]
        misses = [road.project(x, y, row * road.step).offset for (x, y), row in zip(points, rows, strict=False)]
        yield f"{name}, clean: farthest from the true line", np.abs(misses).max() * 1000, "mm", 10
        plan, errors, times, slowest = planned_speeds(true), [], [], []
        for seed in range(10):
            noisy = Road(points + np.random.default_rng(seed).normal(0, 0.03, points.shape))
            # Towards the end both plans go to 0, and their ratio says nothing.
            rows = slice(0, -round(60 / noisy.step))
            ours, ideal = planned_speeds(noisy)[rows], plan[nearest_rows(true, np.c_[noisy.x, noisy.y])][rows]
            errors.append(np.abs(ours / ideal - 1))
            times.append(abs(np.sum(1 / ours) / np.sum(1 / ideal) - 1))
            slowest.append(abs(ours.min() / ideal.min() - 1))
        yield f"{name}, 3 cm of noise: planned time", 100 * max(times), "%", 5
        yield "  speed in the slowest bend", 100 * max(slowest), "%", 5
        yield "  speed along the road, RMS", 100 * max(np.sqrt(np.mean(each**2)) for each in errors), "%", 5
        yield "  speed at the worst place", 100 * max(each.max() for each in errors), "%", None


if __name__ == "__main__":
    met = [show_at_most(*row) for measure in (truth, speed) for row in measure()]
    sys.exit(not all(met))
