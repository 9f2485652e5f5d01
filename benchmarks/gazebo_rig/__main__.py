"""Drives in real Gazebo, headless. Exits 0 only if every figure meets its goal."""

import argparse
import os
import signal
import sys
from pathlib import Path

from spline_follower.io.parameter_files import load_parameters, parse_setting
from spline_follower.sim import DEMO_ROAD
from spline_follower.tools.road_options import add_road_options, road_options, with_negative_places
from spline_follower.tools.terminal import say

from .checks import CHECKS
from .picture import picture
from .session import Failure

JOBS = {**CHECKS, "picture": picture}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/gazebo",
        description=__doc__,
        epilog="\n".join(f"{name:9} {job.__doc__}" for name, job in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("job", nargs="?", default="lap", choices=[*JOBS, "all"], help="all is every one but picture")
    parser.add_argument("--road", type=Path, default=os.environ.get("ROAD") or DEMO_ROAD, help="a road file, for lap")
    parser.add_argument("--config", metavar="YAML", help="a parameter file, over the gazebo preset")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="one parameter")
    parser.add_argument("--real-time", action="store_true", help="in lap, the world does not wait for the follower")
    parser.add_argument("--out", type=Path, default=Path("out/gazebo"), help="the folder for reports and logs")
    add_road_options(parser)
    given = parser.parse_args(with_negative_places(sys.argv[1:]))
    if given.road != DEMO_ROAD and given.job != "lap":
        parser.error(f"{given.job} is made for the demo road; only lap takes another")
    return given


def main() -> int:
    given, missed = _arguments(), 0
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that Gazebo is ended too
        signal.signal(number, signal.default_int_handler)
    try:
        given.parameters = load_parameters("gazebo", given.config, dict(map(parse_setting, given.set)))
        given.options = road_options(given)
        for name in CHECKS if given.job == "all" else [given.job]:
            say(f"{name}: {JOBS[name].__doc__}", "bold")
            for figure in JOBS[name](given):
                verdict = f"goal: {figure.goal}{'' if figure.met else '  MISSED'}"
                say(f"  {figure.name:48}{figure.value:7.3g} {figure.unit:4} {verdict}", "" if figure.met else "red")
                missed += not figure.met
    except (Failure, ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, Failure) else 2
    except KeyboardInterrupt:
        return 130
    say(f"{f'{missed} missed' if missed else 'Every goal was met'}. Reports and logs are in {given.out}.", "bold")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
