"""Parameters from presets, the node's own YAML files and NAME=VALUE settings."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..parameters import DECLARATIONS, ParameterError, Parameters, declaration, flatten

PRESET_FOLDER = Path(__file__).parents[1] / "parameters" / "presets"
PRESETS = tuple(sorted(path.stem for path in PRESET_FOLDER.glob("*.yaml")))
NODE_NAME = "spline_follower"
# What `ros2 param dump` writes beside our own parameters.
OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")  # not every distribution declares all
_OF_THE_NODE = (*OF_ROS, "wait_for_recorder", "required_sensors", "open_loop")
_SECTION = "ros__parameters."


def preset_file(name: str) -> Path:
    if name not in PRESETS:
        raise ParameterError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESET_FOLDER / f"{name}.yaml"


def read_parameter_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The checked values, by dotted name, in a ROS parameter file, a `ros2 param dump` or a plain mapping.

    A file that names a `preset` gives that preset's values too, under its own.
    """
    from .yaml_files import read_yaml  # `--help` has no use for YAML

    document = read_yaml(path)
    try:
        if not isinstance(document, Mapping | None):
            raise ParameterError("it must be a mapping of parameter names to values")
        values = _follower_section(flatten(document or {}))
        preset = values.pop("preset", None)
        return (read_parameter_file(preset_file(preset)) if preset else {}) | {
            name: declaration(name).checked(value)
            for name, value in values.items()
            if not name.startswith(_OF_THE_NODE)
        }
    except ParameterError as error:
        raise ParameterError(f"{path}: {error}") from None


def _follower_section(flat: dict[str, Any]) -> dict[str, Any]:
    """A file may hold sections for many nodes. Wildcards apply first, then the follower's own section."""
    sections: dict[str, dict[str, Any]] = {}
    for key, value in flat.items():
        node, found, name = f"{key}.".partition(_SECTION)
        if not found and "ros_parameters" in key.replace("-", "_").split("."):
            raise ParameterError("ros__parameters is spelt with two underscores")
        if found and not name:
            continue  # an empty section
        sections.setdefault(node.rstrip(".") if found else "*", {})[name[:-1] if found else key] = value
    wild = [node for node in sections if node.endswith("*")]
    named = [node for node in sections if node not in wild]
    ours = [node for node in named if node.replace(".", "/").split("/")[-1] == NODE_NAME]
    # The node may have been given another name.
    ours = ours or [node for node in named if not DECLARATIONS.keys().isdisjoint(sections[node])]
    if len(ours) > 1:
        raise ParameterError(f"it holds several followers ({', '.join(ours)}); give a file with one")
    if not ours and not wild:
        ours = named[:1]  # so that its first key is named in the error
    return {name: value for node in wild + ours for name, value in sections[node].items()}


def parse_setting(text: str) -> tuple[str, Any]:
    """NAME=VALUE, checked."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ParameterError(f"a setting is NAME=VALUE, not {text!r}")
    declared = declaration(name)
    parsed: Any = value
    if isinstance(declared.default, bool):
        parsed = {"true": True, "false": False}.get(value.lower(), value)
    elif isinstance(declared.default, tuple):
        parsed = [word.strip(" '\"") for word in value.strip("[]").split(",")]
    elif isinstance(declared.default, float):
        try:
            parsed = float(value)
        except ValueError:
            parsed = value
    return name, declared.checked(parsed)


def load_parameters(
    preset: str = "car", config: str | os.PathLike[str] | None = None, settings: Mapping[str, Any] | None = None
) -> Parameters:
    """The defaults, then a preset, then a file, then single settings."""
    values = read_parameter_file(preset_file(preset))
    return Parameters.from_mapping(values | (read_parameter_file(config) if config else {}) | flatten(settings or {}))


def for_ros(value: Any) -> Any:
    """ROS takes a list for a tuple, and cannot load an empty one."""
    return list(value or [""]) if isinstance(value, tuple) else value


def to_yaml(values: Mapping[str, Any], comments: Mapping[str, str] | None = None) -> str:
    """A ROS parameter file for a follower of any name and namespace."""
    lines, last_group = ["/**:", "  ros__parameters:"], ""
    for name in sorted(values, key=list(DECLARATIONS).index):
        declared, (group, key) = DECLARATIONS[name], name.split(".")
        if group != last_group:
            lines.append(f"    {group}:")
        if comments:
            lines.append(f"      # {comments[name]}")
        value = declared.checked(values[name])
        written = json.dumps(for_ros(value), ensure_ascii=False)
        if isinstance(value, float) and "." not in written:  # YAML 1.1 reads 1e-05 as text
            written = written.replace("e", ".0e")
        lines.append(f"      {key}: {written}")
        last_group = group
    return "\n".join(lines) + "\n"
