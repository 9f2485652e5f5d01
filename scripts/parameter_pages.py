"""Writes the default parameter file and the manual's parameter page. Run it from the repository's root."""

import re
from pathlib import Path

from spline_follower.io.parameter_files import to_yaml
from spline_follower.parameters import DECLARATIONS, Declaration, Parameters
from spline_follower.parameters.scaling import SCALINGS

_INTRODUCTION = """\
# Parameters

Later sources win: the defaults, a preset (`car`, `f1tenth`, `gazebo` or `carla`), a file, single settings. A bad name
or value is refused. [`config/follower.yaml`](../config/follower.yaml) gives each range, and [Tuning](tuning.md) says
what to change. Write an empty list as `[""]`.

A default marked † follows `vehicle.wheelbase`, also live, until you or a preset set it. Passenger cars (1.8 to 3.8 m)
keep these values. For a smaller vehicle, lengths shrink with the wheelbase, and speeds and times with about its square
root. A larger one gets a larger body, a longer look-ahead, gentler steering and a lower `speed.min_speed`.

`python scripts/parameter_pages.py` writes this page.

| Name | Default | Meaning |
|---|---|---|
"""
_HEADING = """\
# Every parameter at its default. Copy this file, and keep only what you change.
# Those that are commented out follow vehicle.wheelbase until you set them.
"""


def pages() -> dict[str, str]:
    """The text of each generated file, by its path."""
    page = _INTRODUCTION + "".join(map(_row, DECLARATIONS.values()))
    return {"docs/parameters.md": page, "config/follower.yaml": _HEADING + _default_file()}


def _default_file() -> str:
    """What follows the wheelbase is commented out, since a value in a file would pin it."""
    comments = {name: _comment(item) for name, item in DECLARATIONS.items()}
    lines = to_yaml(Parameters().as_mapping(), comments).splitlines(keepends=True)
    values = [number for number, line in enumerate(lines) if re.match(r" {6}\w", line)]
    for name, number in zip(DECLARATIONS, values, strict=True):
        if name in SCALINGS:
            lines[number] = lines[number].replace(" " * 6, " " * 6 + "# ", 1)
    # ROS cannot read a group with nothing in it.
    return re.sub(r"(?m)^    (\w+:\n(?: {6}#.*\n)+)(?! {6})", r"    # \1", "".join(lines))


def _comment(item: Declaration) -> str:
    bounds = f" ({item.allowed.removeprefix('a number from ')})" if isinstance(item.default, float) else ""
    return item.description + bounds


def _row(item: Declaration) -> str:
    default = item.default
    shown = (
        f"{default:g}" if isinstance(default, float) else str(default).lower() if default in (True, False) else default
    )
    mark = "†" * (item.name in SCALINGS)
    return f"| `{item.name}` | {f'{shown} {item.unit}'.strip() or 'none'}{mark} | {item.description} |\n"


if __name__ == "__main__":
    for path, text in pages().items():
        Path(path).write_text(text)
