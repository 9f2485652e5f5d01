"""`make demo`: the follower node drives the simulated vehicle over DDS, and is judged on the simulator's truth."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from subprocess import Popen
from typing import Any

from node_processes import node_command, private_domain, running
from spline_follower.msg import FollowerStatus, LearnedValues, PedalCommand
from status_reader import read_command, read_status

from spline_follower.io.road_files import load_scene
from spline_follower.ros.node import run
from spline_follower.ros.vehicle import VehicleNode
from spline_follower.runtime.sensors import with_ground_truth
from spline_follower.sim import DEMO_ROAD
from spline_follower.sim.run import Run
from spline_follower.tools.drive import options_for, outcome_of, title_of
from spline_follower.tools.parameter_options import add_parameter_options, parameters_of
from spline_follower.tools.plots import write_picture
from spline_follower.tools.present import print_summary
from spline_follower.tools.report import write_report
from spline_follower.tools.road_options import add_road_options, road_options, with_negative_places
from spline_follower.tools.terminal import progress_bar
from spline_follower.values import Mode, Status

_START_TIMEOUT = 90.0  # s of wall time


class Judge(VehicleNode):
    """The vehicle node, keeping a record of the truth beside what the follower sent."""

    def __init__(self, processes: Sequence["Popen[bytes]"], show_progress: Callable[[float], None]) -> None:
        super().__init__()
        self.run, self.failure = Run(self.rigs[0].world), ""
        self._processes, self._show_progress, self._created_at = processes, show_progress, time.monotonic()
        self._status: Status | None = None
        self._pedals, self._learned = PedalCommand(), LearnedValues()
        self.create_subscription(FollowerStatus, "spline_follower/status", self._on_status, 100)
        self.create_subscription(LearnedValues, "spline_follower/status/learned", self._on_learned, 10)
        self.create_subscription(PedalCommand, "pedals", self._on_pedals, 10)

    def step(self) -> None:
        world, sent = self.run.world, self.rigs[0].command
        if self.exit_code is not None:
            return
        if self.started and self._status and sent:
            world.follow(self._status.road)
            pedals = self._pedals.throttle, self._pedals.brake
            self.run.record(read_command(sent.drive, world.vehicle.speed, self._status, *pedals))
            if self.run.finished:
                self.exit_code = 0
        super().step()

    def watch(self) -> None:
        self._show_progress(self.run.distance / self.run.world.road.length)
        if any(process.poll() is not None for process in self._processes):
            self.failure, self.exit_code = "A node has ended before the drive did.", 1
        elif not self.started and time.monotonic() - self._created_at > _START_TIMEOUT:
            why = self._status.reason if self._status else "No status came from the follower."
            self.failure, self.exit_code = f"The drive never started. {why}", 1

    def _on_status(self, message: FollowerStatus) -> None:
        self._status = read_status(message, self._learned)
        # A follower that has decided to stand still is on trial too.
        self.started = self.started or (message.has_road and message.mode != Mode.WAITING and not message.target_speed)

    def _on_learned(self, message: LearnedValues) -> None:
        self._learned = message

    def _on_pedals(self, message: PedalCommand) -> None:
        self._pedals = message


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("road", nargs="?", type=Path, help="a road file (default: the demo road)")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture, report and log")
    add_parameter_options(parser)
    add_road_options(parser)
    return parser.parse_args(with_negative_places(sys.argv[1:]))


def _drive(tuning: dict[str, Any], road: dict[str, Any], log: Path) -> Judge | None:
    judges: list[Judge] = []
    with ExitStack() as stack:
        os.environ.update(stack.enter_context(private_domain()), ROS_LOG_DIR=str(log.parent / "ros"))
        output = stack.enter_context(log.open("w"))
        nodes = node_command("follower", {**tuning, "use_sim_time": True}), node_command("road_publisher", road)
        processes = [stack.enter_context(running(command, output)) for command in nodes]
        progress = stack.enter_context(progress_bar("Driving"))

        def make_judge() -> Judge:
            judges.append(Judge(processes, progress))
            return judges[0]

        run(make_judge, node_command("vehicle", {**tuning, **road, "real_time_factor": 0.0}))
    return judges[0] if judges else None


def main() -> int:
    arguments = _arguments()
    out = arguments.out
    try:
        parameters = parameters_of(arguments)
        options = options_for(arguments.road, parameters, road_options(arguments))
        scene = load_scene(arguments.road or DEMO_ROAD, **options)
        out.mkdir(parents=True, exist_ok=True)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 2

    print("The follower node is driving over DDS ...", flush=True)
    judge = _drive(
        with_ground_truth(parameters).as_mapping(), {"road": arguments.road or "demo", **options}, out / "demo.log"
    )
    if judge is None:
        return 2
    drive = judge.run
    if judge.failure or not drive.finished:
        print(judge.failure or "Interrupted.", f"The nodes' log is {out / 'demo.log'}.", file=sys.stderr)
        return 1

    outcome = outcome_of(drive, f"{title_of(arguments.road)}, over DDS", scene)
    picture, report = out / "demo.png", out / "demo.html"
    write_picture(outcome, picture)
    write_report(outcome, report)
    print_summary(outcome, [("Picture", str(picture)), ("Report", str(report)), ("Nodes' log", str(out / "demo.log"))])
    return 1 if outcome.problems else 0


if __name__ == "__main__":
    sys.exit(main())
