"""The road options of the command line, shared by every verb that reads a road. Nothing here imports numpy."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..io.road_files.options import Options


def add_road_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each option of `load_roads`."""
    group = parser.add_argument_group("reading the road")
    for option in fields(Options):
        flag, about = "--" + option.name.replace("_", "-"), option.metadata
        if option.name == "closed":
            ends = group.add_mutually_exclusive_group()
            ends.add_argument("--closed", action="store_const", const=True, help="the road is a loop")
            ends.add_argument("--open", action="store_const", const=False, dest="closed", help="the road has two ends")
        elif option.type is bool:
            group.add_argument(flag, action="store_const", const=True, help=about["help"])
        else:
            kind = float if option.type in (float, float | None) else str
            group.add_argument(flag, type=kind, metavar=about["metavar"], help=about["help"])


def with_negative_places(words: Sequence[str]) -> list[str]:
    """A command line with `--route -5,2;9,4` as one word, since argparse would take that place for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--route", "--origin") and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def road_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords for `load_roads` and `load_scene`."""
    given = {option.name: getattr(arguments, option.name) for option in fields(Options)}
    return {name: value for name, value in given.items() if value is not None}
