"""What CARLA's bridge says of the traffic and of our own car, in the follower's terms. Messages are duck-typed."""

import math
import os
from dataclasses import dataclass
from typing import Any

from ...io.validation import build
from ...io.yaml_files import read_yaml
from ...runtime.object_types import CONVERTERS, DERIVED_TYPE
from ...runtime.objects import VEHICLE_CLASSES, placed
from ...values import DetectedObject

# m. Some of CARLA's two-wheelers report an empty box.
MIN_LENGTH, MIN_WIDTH = 0.5, 0.5


@dataclass(frozen=True)
class Bump:
    """In the bridge's `map` frame. The default square marks a spot in the lane, whichever way that runs."""

    x: float
    y: float
    yaw: float = 0.0
    length: float = 1.0
    width: float = 1.0

    def __post_init__(self) -> None:
        if not (
            math.isfinite(self.x + self.y + self.yaw + self.length + self.width) and min(self.length, self.width) > 0
        ):
            raise ValueError("every value must be finite, and length and width over 0")


def read_bumps(path: str | os.PathLike[str]) -> list[Bump]:
    """From a YAML list, which may stand under a key `bumps`."""
    entries = read_yaml(path)
    if isinstance(entries, dict) and list(entries) == ["bumps"]:
        entries = entries["bumps"]
    if not isinstance(entries, list):
        raise ValueError(f"{path} must be a list of bumps, each such as: - {{x: 120, y: -55.4}}")
    return [build(Bump, entry, f"{path}: bump {number}") for number, entry in enumerate(entries, 1)]


def bump_objects(bumps: list[Bump], tag: str) -> list[DetectedObject]:
    """Their ids are negative, and CARLA's never are."""
    return [
        DetectedObject(id=-number, tag=tag, x=bump.x, y=bump.y, yaw=bump.yaw, length=bump.length, width=bump.width)
        for number, bump in enumerate(bumps, 1)
    ]


def tagged_objects(array: Any, ego: int | None, vehicle_tag: str) -> list[DetectedObject]:
    """An ObjectArray without the ego. Whatever is not a vehicle gets a tag that makes it an obstacle."""
    boxes = []
    for box in CONVERTERS[DERIVED_TYPE].boxes(array):
        if box.id != ego:
            tag = vehicle_tag if box.label in VEHICLE_CLASSES else "Walker" if box.label == "pedestrian" else "Unknown"
            length, width, height = box.size
            boxes.append(box._replace(label=tag, size=(max(length, MIN_LENGTH), max(width, MIN_WIDTH), height)))
    return placed(boxes, to_road=None)


def measured_vehicle(info: Any, box: Any | None) -> dict[str, float]:
    """The `vehicle.` parameters that a CarlaEgoVehicleInfo and the ego's own Object settle."""
    axles = [wheel.position.x for wheel in info.wheels]  # from the body's centre
    if not axles or not min(axles) < 0 < max(axles):
        return {}
    front, rear = max(axles), -min(axles)
    measured = {"wheelbase": front + rear, "odometry_offset": rear}
    if box is not None and (size := box.shape.dimensions)[0] > front + rear:
        half = size[0] / 2
        measured |= {"front_overhang": max(half - front, 0), "rear_overhang": max(half - rear, 0), "width": size[1]}
    return {f"vehicle.{name}": round(float(value), 3) for name, value in measured.items()}
