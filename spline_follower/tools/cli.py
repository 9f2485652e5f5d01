"""The `spline-follower` command. It imports nothing heavy until a verb runs, so that `--help` is instant."""

import argparse
import math
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from .parameter_options import add_parameter_options, parameters_of
from .road_options import add_road_options, with_negative_places

_TOOL_LIBRARIES = {"distributed", "gpxpy", "jinja2", "matplotlib", "mcap", "pyproj", "rich", "rosbags"}


def main(words: Sequence[str] | None = None) -> int:
    """Run one verb: 0 if all is well, 1 if a drive or comparison failed, 2 on bad input."""
    arguments = _parsed(sys.argv[1:] if words is None else words)
    try:
        parameters = parameters_of(arguments)
        return int(import_module(f"spline_follower.tools.{arguments.verb}").run(arguments, parameters))
    except KeyboardInterrupt:
        return 130
    except ValueError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _TOOL_LIBRARIES:
            raise
        cause = f"this needs the Python package {library}: pip install {library}"
    print(f"spline-follower {arguments.verb}: {cause}", file=sys.stderr)
    return 2


def _parsed(words: Sequence[str]) -> argparse.Namespace:
    """argparse ends a list of plain words at the first option, as in `sweep MAP --route PLACES NAME=A,B`."""
    parser = build_parser(words)
    arguments, rest = parser.parse_known_args(with_negative_places(words))
    if arguments.verb == "sweep" and not any(word.startswith("-") for word in rest):
        arguments.values += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return arguments


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """Every verb, and the arguments of those that are among the words."""
    parser = argparse.ArgumentParser(
        prog="spline-follower",
        description="Drive, check, replay and tune the road follower, with no ROS needed.",
        epilog="Exits 0 when all is well, 1 when a drive or comparison fails, and 2 on bad input.",
    )
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
    for name, declare, summary in (
        ("drive", _drive, "drive one lap or run in the built-in simulator"),
        ("check", _check, "say what was read from a road file, and what this vehicle cannot drive"),
        ("scenarios", _scenarios, "run the scenario suite against these parameters"),
        ("replay", _replay, "run the follower over a bag, open loop"),
        ("sweep", _sweep, "drive with several parameter values, side by side"),
    ):
        verb = verbs.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name in words:
            declare(verb)
        verb.add_argument("--json", action="store_true", help="print the result as one JSON object")
        add_parameter_options(verb)
    return parser


def _drive(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("road", nargs="?", type=Path, metavar="ROAD", help="a road file (default: the demo road)")
    _report_options(verb)
    verb.add_argument("--record", type=Path, metavar="BAG", help="write a bag folder that replays exactly")
    _simulator_options(verb)
    _overwrite_option(verb)
    add_road_options(verb)


def _check(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("road", type=Path, metavar="ROAD", help="a road file or a map")
    verb.add_argument("--plot", type=Path, metavar="FILE.png", help="draw the road, or the map and the route")
    verb.add_argument("--write", type=Path, metavar="FILE", help="write the cleaned road")
    _overwrite_option(verb)
    add_road_options(verb)


def _scenarios(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("files", nargs="*", type=Path, metavar="FILE", help="scenario files (default: the shipped suite)")
    verb.add_argument("--only", action="append", default=[], metavar="NAME", help="run just these; repeatable")
    _worker_options(verb)


def _replay(verb: argparse.ArgumentParser) -> None:
    from ..runtime.sensors import ROLES  # it brings scipy

    verb.add_argument("bag", type=Path, metavar="BAG", help="a bag folder, or a bare .mcap or .db3 file")
    verb.add_argument("--road", type=Path, metavar="ROAD", help="follow this road file, not the bag's roads")
    verb.add_argument("--start", type=_size, default=0.0, metavar="SECONDS", help="begin this far into the bag")
    verb.add_argument("--end", type=_size, default=math.inf, metavar="SECONDS", help="stop this far into the bag")
    _report_options(verb)
    _overwrite_option(verb)
    group = verb.add_argument_group("comparing")
    group.add_argument(
        "--compare",
        nargs="?",
        const=True,
        type=Path,
        metavar="RUN.csv",
        help="against the bag's commands, or a saved run",
    )
    group.add_argument("--save", type=Path, metavar="RUN.csv", help="save the commands, to compare against later")
    group.add_argument("--steering-tolerance", type=_size, metavar="RAD", help="the largest difference that passes")
    group.add_argument("--speed-tolerance", type=_size, metavar="M/S", help="the same for speed")
    group.add_argument("--acceleration-tolerance", type=_size, metavar="M/S2", help="the same for acceleration")
    group.add_argument("--settling", type=_size, metavar="SECONDS", help="leave out this much of the first driving")
    group = verb.add_argument_group("topics (found by type unless named)")
    for role in ROLES:
        group.add_argument(f"--{role.replace('_', '-')}-topic", metavar="NAME")
    add_road_options(verb)


def _sweep(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("road", metavar="ROAD", help="a road file; leave it out for the demo road")
    verb.add_argument("values", nargs="*", metavar="NAME=A,B,C", help="values to try; every combination is driven")
    verb.add_argument("--plot", type=Path, metavar="FILE.png", help="draw the runs side by side")
    _worker_options(verb)
    _simulator_options(verb)
    _overwrite_option(verb)
    add_road_options(verb)


def _report_options(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--report", type=Path, metavar="FILE.html", help="write a report, with tuning advice")
    verb.add_argument("--plot", type=Path, metavar="FILE.png", help="draw path, speed, error and gap")


def _worker_options(verb: argparse.ArgumentParser) -> None:
    where = verb.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=_count, metavar="N", help="drives at once (default: one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="drive on this Dask cluster, as in tcp://HOST:8786")


def _simulator_options(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--pedals", action="store_true", help="the simulated vehicle obeys the pedals, not the speed")


def _overwrite_option(verb: argparse.ArgumentParser) -> None:
    verb.add_argument("--overwrite", action="store_true", help="replace output that exists already")


def _size(text: str) -> float:
    try:
        if float(text) >= 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number, 0 or more, not {text!r}")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, 1 or more, not {text!r}")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
