"""The command line as users call it: `--help`, `drive`, and `replay` of an hour's bag with its report."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from goals import OUT, show, show_at_most

from spline_follower import Parameters
from spline_follower.sim.world import Conditions, World
from spline_follower.tools.bags.record import recording
from spline_follower.tools.drive import scene_of


class Cost(NamedTuple):
    wall: float  # s
    processor: float  # s
    memory: float  # MB at the peak
    output: str


def call(*words: Any) -> Cost:
    """One run of the command, in a process of its own, start-up included."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "spline_follower.tools.cli", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"spline-follower {words[0]} failed:\n{output}")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def record_laps(bag: Path, seconds: float) -> None:
    """Round and round the demo road, with its bump and its vehicle, and 1 cm of noise on the pose."""
    parameters = Parameters()
    scene = scene_of(None, parameters, {})
    world = World(scene.roads, scene.actors, parameters, Conditions(pose_noise=0.01))
    with recording(bag, parameters, overwrite=True) as recorder:
        recorder.set_roads(scene.roads)
        for _ in range(round(seconds * parameters.control.rate)):
            world.obey(recorder.step(world.time, world.odometry(), world.detections()))
            world.advance(1 / parameters.control.rate)


def write_circuit(path: Path) -> None:
    """A loop of 6 km, with bends of every size."""
    angle = np.linspace(0, 2 * np.pi, 1200, endpoint=False)
    radius = 700 + 120 * np.sin(5 * angle) + 40 * np.sin(13 * angle)
    np.savetxt(path, np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]), delimiter=",", header="x,y")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--road", type=Path, help="time `drive` on this road instead")
    road = parser.parse_args().road
    OUT.mkdir(parents=True, exist_ok=True)
    if road is None:
        write_circuit(road := OUT / "circuit.csv")
    helped = min(call("--help").wall for _ in range(5))
    driven = min(call("drive", road, "--json") for _ in range(3))
    lap = json.loads(driven.output)["time"]
    pace = lap / driven.wall

    record_laps(OUT / "hour", 3600)
    replayed = call("replay", OUT / "hour", "--compare", "--report", OUT / "hour.html", "--json")
    result, took = json.loads(replayed.output), replayed.wall
    size = (OUT / "hour.html").stat().st_size / 1e6
    met = [
        show_at_most("--help", helped, "s", 0.3),
        show("drive", f"{pace:.0f} times real time ({lap / driven.processor:.0f} by CPU)", "at least 70", pace >= 70),
        show("Replay of an hour", f"{took:.1f} s ({replayed.processor:.1f} s of CPU)", "under 45", took < 45),
        show("  its memory", f"{replayed.memory:.0f} MB", "under 500", replayed.memory < 500),
        show("  its report", f"{size:.2f} MB", "under 5", size < 5),
        show("  its commands", f"{result['ticks']} ticks", "as recorded", result["comparison"]["exact"]),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
