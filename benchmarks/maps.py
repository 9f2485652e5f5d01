"""Real maps: how long they take to load, how many pairs of places have a route, and how those routes are driven.

`maps.py [--drives N] [--seed N] [MAP ...]`. The lanes of CARLA's towns are held against `carla.Map` by the tests.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from goals import ROOT, show, show_at_most

from spline_follower import Parameters, RoadError
from spline_follower.io.road_files import Scene, load_map, scene_on_map
from spline_follower.road.drivable import tight_bends
from spline_follower.road.lane_map import LaneMap
from spline_follower.sim.run import drive

MAPS = ROOT.parent / "shared" / "data" / "maps"
PARAMETERS = Parameters()
PAIRS = 200
MIN_LENGTH = 20.0  # m of a route that is driven
MARGIN = 0.8  # m between a car of 1.8 m and the lines of a lane of 3.4 m
SPEED_TOLERANCE = 0.3  # m/s


def routes(lane_map: LaneMap, seed: int) -> list[Scene]:
    """For those of the random pairs of places that have one."""
    places = np.concatenate([lane.points[:, :2] for lane in lane_map.lanes])
    scenes = []
    for pair in np.random.default_rng(seed).choice(places, (PAIRS, 2)):
        try:
            scenes.append(scene_on_map(lane_map, pair))
        except RoadError as error:
            if "cannot be reached" not in str(error) and "same place" not in str(error):
                raise
    return scenes


def driven(scene: Scene) -> tuple[list[str], float, float, float]:
    """The problems, the length, the most by which it left the route's line, and the most by which it was too fast."""
    run, road = drive(scene.roads, scene.actors, PARAMETERS), scene.roads[0]
    excess = run.trace["speed"] - road.speed_limits[road.rows(run.stations)]
    return run.problems, road.length, run.max_error, float(excess.max())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, default=sorted([*MAPS.glob("*/*.xodr"), *MAPS.glob("*/*.osm")]))
    parser.add_argument("--drives", type=int, default=10, help="in each town; a fifth as many on any other map")
    parser.add_argument("--seed", type=int, default=200_000)
    arguments = parser.parse_args()
    if not arguments.maps:
        parser.error(f"there are no maps in {MAPS}; name some")

    loads, shares, drives = [], {}, []
    for path in arguments.maps:
        began = time.process_time()
        lane_map = load_map(path)
        loads.append(time.process_time() - began)
        scenes, is_town = routes(lane_map, arguments.seed), path.stem.startswith("Town")
        if is_town:
            shares[path.stem] = len(scenes) / PAIRS
        scenes = [scene for scene in scenes if scene.roads[0].length > MIN_LENGTH * lane_map.scale]
        if not is_town:  # some of the others are test tracks for smaller vehicles, of which `check` warns
            scenes = [scene for scene in scenes if not tight_bends(scene.roads[0], PARAMETERS.vehicle)]
        for scene in scenes[: arguments.drives if is_town else arguments.drives // 5]:
            drives.append(result := driven(scene))
            if result[0] or result[2] > MARGIN or result[3] > SPEED_TOLERANCE:
                ends = ";".join(f"{x:.2f},{y:.2f}" for x, y in scene.roads[0].points[[0, -1], :2])
                print(f'{path.name} --route "{ends}": {result}', flush=True)
    problems, lengths, errors, excesses = zip(*drives, strict=True)
    clean = sum(not each for each in problems)
    met = [
        show_at_most(f"The slowest of {len(loads)} maps to load", max(loads), "s", 2),
        *(
            show(f"Pairs joined in {town}", f"{share:.1%}", "at least 95%", share >= 0.95)
            for town, share in shares.items()
        ),
        show("Clean drives", f"{clean} of {len(drives)}, {sum(lengths) / 1000:.0f} km", "all", clean == len(drives)),
        show_at_most("  farthest from the route's line", max(errors), "m", MARGIN),
        show_at_most("  most above the limit", max(excesses), "m/s", SPEED_TOLERANCE),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
