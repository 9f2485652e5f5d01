"""Writes the default parameter file and the manual's parameter page. Run it from the repository's root."""

from pathlib import Path

from spline_follower.io.parameter_files import to_yaml
from spline_follower.parameters import DECLARATIONS, Declaration, Parameters

_INTRODUCTION = """\
# Parameters

Later sources win: the defaults, a preset, a file, single settings. The presets are `car` (the defaults),
[`f1tenth`](f1tenth.md), [`gazebo`](gazebo.md) and [`carla`](carla.md). Any parameter can also be
[set live](running.md#tuning-while-it-drives). A value out of range, or at odds with another, is refused; 5 is taken
for 5.0. [Tuning](tuning.md) says what to turn.

A file may be a ROS parameter file, such as [`config/follower.yaml`](../config/follower.yaml) with all the defaults, or
the output of `ros2 param dump`. `--config` and `config:=` take a plain mapping too. ROS cannot load an empty list, so
write `[""]` for one.

This page is made from the declarations by `python scripts/parameter_pages.py`.

| Name | Default | Range | Meaning |
|---|---|---|---|
"""


def pages() -> dict[str, str]:
    """The text of each generated file, by its path."""
    page = _INTRODUCTION + "".join(map(_row, DECLARATIONS.values()))
    heading = "# Every parameter at its default. Copy this file, and keep only what you change.\n"
    comments = {name: _comment(item) for name, item in DECLARATIONS.items()}
    return {"docs/parameters.md": page, "config/follower.yaml": heading + to_yaml(Parameters().as_mapping(), comments)}


def _comment(item: Declaration) -> str:
    bounds = f" ({item.allowed.removeprefix('a number from ')})" if isinstance(item.default, float) else ""
    return item.description + bounds


def _row(item: Declaration) -> str:
    default = item.default
    shown = (
        f"{default:g}" if isinstance(default, float) else str(default).lower() if default in (True, False) else default
    )
    return (
        f"| `{item.name}` | {shown or 'none'} | {item.allowed.removeprefix('a number from ')} | {item.description} |\n"
    )


if __name__ == "__main__":
    for path, text in pages().items():
        Path(path).write_text(text)
