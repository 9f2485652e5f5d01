"""The `ros_gz_bridge` file for a world's cars and scripted vehicles."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from ...io.yaml_files import read_yaml


def car_namespaces(cars: str, namespace: str = "") -> dict[str, str]:
    """The namespace of each model in a comma-separated list. Only several cars need one each."""
    names = [name.strip() for name in cars.split(",")]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in names):
        raise ValueError(f"cars must be different names with commas between, as in cars:=red,blue, not {cars!r}")
    return {name: f"{namespace}/{name}".strip("/") if len(names) > 1 else namespace.strip("/") for name in names}


def write_bridge(
    template: Path, namespaces: Mapping[str, str], traffic: Sequence[str], folder: Path, stamped: bool = False
) -> Path:
    """The bridge file for these cars and scripted vehicles: the template itself, if it is right as it is."""
    given, entries = read_yaml(template), []
    if not isinstance(given, list) or not all(isinstance(entry, dict) for entry in given):
        raise ValueError(f"{template} must be a list of bridged topics, as ros_gz_bridge takes")
    for entry in given:
        inside = entry.get("gz_topic_name", "")
        outside = entry.get("ros_topic_name", inside)
        if inside.startswith("/model/ego/"):
            if stamped and entry.get("ros_type_name") == "geometry_msgs/msg/Twist":
                entry = entry | {"ros_type_name": "geometry_msgs/msg/TwistStamped"}
            names = [
                (inside.replace("/ego/", f"/{car}/"), f"{space}/{outside}" if space and outside[0] != "/" else outside)
                for car, space in namespaces.items()
            ]
        elif inside.startswith("/model/NPCVehicle_1/"):
            names = [(inside.replace("NPCVehicle_1", name), outside.replace("NPCVehicle_1", name)) for name in traffic]
        else:
            entries.append(entry)
            continue
        entries += [entry | {"gz_topic_name": inside, "ros_topic_name": outside} for inside, outside in names]
    if entries == given:
        return template
    (folder / "bridge.yaml").write_text(yaml.safe_dump(entries))
    return folder / "bridge.yaml"
