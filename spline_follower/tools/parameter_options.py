"""The options that set the follower's parameters, for every command. Nothing here imports numpy."""

import argparse
from pathlib import Path
from typing import Any

from ..io.parameter_files import PRESETS, load_parameters, parse_setting
from ..parameters import Parameters


def add_parameter_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("parameters")
    group.add_argument("--preset", choices=PRESETS, default="car", help="the vehicle to start from (default: car)")
    group.add_argument("--config", type=Path, metavar="YAML", help="the node's parameter file, or a `ros2 param dump`")
    group.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="one parameter, over all else; repeatable"
    )


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return dict(map(parse_setting, arguments.set))


def parameters_of(arguments: argparse.Namespace) -> Parameters:
    return load_parameters(arguments.preset, arguments.config, settings_of(arguments))
