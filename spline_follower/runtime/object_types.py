"""The message types that `objects` takes. To add one, write its converter and put it in `CONVERTERS`."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .frames import Vector, xyz

ZERO = 0.0, 0.0, 0.0


class Box(NamedTuple):
    """An object in the frame of its message. What the detector does not give is 0."""

    id: int
    label: str  # its class
    pose: Any  # a geometry_msgs/Pose
    size: Vector  # along its own axes
    centre: Vector = ZERO  # from its pose, along its own axes
    velocity: Vector = ZERO  # along the frame's axes
    body_velocity: Vector = ZERO  # along its own axes
    frame: str = ""  # counts only if the message's header names none
    score: float = 0.0  # the detector's probability that it exists


class Converter(NamedTuple):
    boxes: Callable[[Any], list[Box]]
    labels_are_tags: bool = False


def _own(message: Any) -> list[Box]:
    return [
        Box(id=item.id, label=item.tag, pose=item.pose, size=xyz(item.size), velocity=xyz(item.velocity))
        for item in message.objects
    ]


def _vision(message: Any) -> list[Box]:
    boxes = []
    for item in message.detections:
        best = max((result.hypothesis for result in item.results), key=lambda each: each.score, default=None)
        is_number = item.id.isdecimal() and len(item.id) < 19
        boxes.append(
            Box(
                id=int(item.id) if is_number else zlib.crc32(item.id.encode()),
                label=best.class_id if best else "unknown",
                pose=item.bbox.center,
                size=xyz(item.bbox.size),
                frame=item.header.frame_id,
                score=sum(result.hypothesis.score for result in item.results),  # it exists, whatever its class
            )
        )
    return boxes


AUTOWARE_LABELS = (
    *("unknown", "car", "truck", "bus", "trailer", "motorcycle", "bicycle", "pedestrian", "animal", "hazard"),
    *("over_drivable", "under_drivable"),
)
_AUTOWARE_CYLINDER, _AUTOWARE_POLYGON = 1, 2


def _autoware_predicted(message: Any) -> list[Box]:
    return [
        _autoware(item, item.kinematics.initial_pose_with_covariance, item.kinematics.initial_twist_with_covariance)
        for item in message.objects
    ]


def _autoware_tracked(message: Any) -> list[Box]:
    return [
        _autoware(item, item.kinematics.pose_with_covariance, item.kinematics.twist_with_covariance)
        for item in message.objects
    ]


def _autoware(item: Any, pose: Any, twist: Any) -> Box:
    """Autoware gives the velocity and the footprint in the object's own frame."""
    shape, centre = item.shape, ZERO
    length, width, height = xyz(shape.dimensions)
    if shape.type == _AUTOWARE_CYLINDER:
        width = length
    elif shape.type == _AUTOWARE_POLYGON and shape.footprint.points:
        xs, ys = [point.x for point in shape.footprint.points], [point.y for point in shape.footprint.points]
        length, width = max(xs) - min(xs), max(ys) - min(ys)
        centre = min(xs) + length / 2, min(ys) + width / 2, 0.0
    best = max(item.classification, key=lambda each: each.probability, default=None)
    return Box(
        id=zlib.crc32(bytes(item.object_id.uuid)),
        label=_label(AUTOWARE_LABELS, best.label if best else 0),
        pose=pose.pose,
        size=(length, width, height),
        centre=centre,
        body_velocity=xyz(twist.twist.linear),
        score=item.existence_probability,
    )


DERIVED_LABELS = (
    *("unknown", "unknown_small", "unknown_medium", "unknown_big", "pedestrian", "bike", "car", "truck"),
    *("motorcycle", "other_vehicle", "barrier", "sign"),
)
_SOLID_SPHERE, _SOLID_CYLINDER, _SOLID_CONE = 2, 3, 4


def _derived(message: Any) -> list[Box]:
    """The definition names no frame for the velocity. CARLA's bridge gives it along the header's axes."""
    return [
        Box(
            id=item.id,
            label=_label(DERIVED_LABELS, item.classification),
            pose=item.pose,
            size=_solid_size(item.shape),
            velocity=xyz(item.twist.linear),
            frame=item.header.frame_id,
        )
        for item in message.objects
    ]


def _solid_size(shape: Any) -> Vector:
    """Of a shape_msgs/SolidPrimitive."""
    first, second, third = [*shape.dimensions, *ZERO][:3]
    if shape.type == _SOLID_SPHERE:
        return 2 * first, 2 * first, 2 * first
    if shape.type in (_SOLID_CYLINDER, _SOLID_CONE):
        return 2 * second, 2 * second, first
    return first, second, third


def _label(names: Sequence[str], number: int) -> str:
    return names[number] if number < len(names) else str(number)


OWN_TYPE = "spline_follower/msg/DetectedObjectArray"
DERIVED_TYPE = "derived_object_msgs/msg/ObjectArray"
CONVERTERS = {
    OWN_TYPE: Converter(_own, labels_are_tags=True),
    "vision_msgs/msg/Detection3DArray": Converter(_vision),
    "autoware_perception_msgs/msg/PredictedObjects": Converter(_autoware_predicted),
    "autoware_perception_msgs/msg/TrackedObjects": Converter(_autoware_tracked),
    DERIVED_TYPE: Converter(_derived),
}
