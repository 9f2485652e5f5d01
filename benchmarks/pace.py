"""Lap time in the built-in simulator, beside the least that the default limits allow. `pace.py [CIRCUIT ...]`

The least time is that of a point that starts from rest and has no delay and no drag. A linear programme in the squared
speed finds it.
"""

import math
import sys
from pathlib import Path

import numpy as np
from goals import ROOT, show_at_most
from scipy import sparse
from scipy.optimize import linprog

from spline_follower import Parameters, Road, load_roads
from spline_follower.control.planning.braking import comfortable_jerk
from spline_follower.control.planning.road_speeds import curvature_ahead, grip_speeds
from spline_follower.sim.run import drive

CIRCUITS = ROOT.parent / "shared" / "data" / "circuits"
PARAMETERS = Parameters()
SPACING = 2.0  # m
RUN_ON = 300.0  # m past the line, so that the lap ends at a speed that the next one allows
ROUNDS = 5


def least_time(road: Road) -> float:
    cells = round(road.length / SPACING)
    step = road.length / cells
    stations = np.arange(cells + round(RUN_ON / step)) * step
    sharpest = np.max([abs(curvature_ahead(road, stations + share * step, 0.5)) for share in (0, 0.25, 0.5, 0.75)], 0)
    speeds = grip_speeds(sharpest, PARAMETERS.curvature.grip_usage * PARAMETERS.grip)
    speeds = np.r_[0, np.minimum(speeds, PARAMETERS.speed.max_speed)[1:]]
    bounds = [(0, speed**2) for speed in speeds]

    # With w = v², the acceleration is w'/2 and the jerk is v × w''/2. Each round takes v from the one before.
    difference = sparse.eye(len(speeds), format="csr")
    acceleration = (difference[1:] - difference[:-1]) / (2 * step)
    bend = (acceleration[1:] - acceleration[:-1]) / step
    rows = sparse.vstack([acceleration, -acceleration, bend, -bend])
    straight_line = np.repeat([PARAMETERS.vehicle.max_acceleration, PARAMETERS.comfortable_braking], len(speeds) - 1)
    for _ in range(ROUNDS):
        jerk = [comfortable_jerk(PARAMETERS, speed) / max(speed, 1.0) for speed in speeds[1:-1]]
        time_per_square = -(np.maximum(speeds, 3.0) ** -3)
        speeds = np.sqrt(linprog(time_per_square, rows, np.r_[straight_line, jerk, jerk], bounds=bounds).x)
    return float(np.sum(step / ((speeds[:cells] + speeds[1 : cells + 1]) / 2)))


def built_in_circuit() -> Road:
    turn = np.linspace(0, math.tau, 1500, endpoint=False)
    radius = 400 + 110 * np.sin(3 * turn) + 45 * np.sin(7 * turn + 1)
    return Road(np.c_[radius * np.cos(turn), radius * np.sin(turn)], closed=True, name="built-in")


def main(*files: Path) -> int:
    roads = {path.stem: load_roads(path)[0] for path in files or sorted(CIRCUITS.glob("*.csv"))}
    met = []
    for name, road in (roads or {"built-in": built_in_circuit()}).items():
        run = drive([road], [], PARAMETERS)
        ratio = math.inf if run.problems else run.world.time / least_time(road)
        cornering = np.max(run.trace["speed"] ** 2 * abs(curvature_ahead(road, run.stations, 0.5)))
        braking = -np.diff(run.trace["speed"]).min() * PARAMETERS.control.rate
        print(f"{name}: {run.world.time:.1f} s, cornering at up to {cornering:.2f} and braking at {braking:.2f} m/s^2")
        met.append(show_at_most("  over the least time", 100 * (ratio - 1), "%", 3))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
