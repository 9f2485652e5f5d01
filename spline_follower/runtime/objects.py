"""From a detector's boxes to the follower's objects: tagged, upright, and in the road's frame."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry import Array
from ..parameters import Parameters
from ..values import DetectedObject
from .frames import is_rotation, xyz, xyzw, yaw_of
from .object_types import ZERO, Box

VEHICLE_CLASSES = frozenset(
    ("car", "van", "truck", "bus", "trailer", "motorcycle", "motorbike", "bicycle", "bike", "cyclist", "vehicle")
) | {"other_vehicle", "construction_vehicle"}
HARMLESS_CLASSES = frozenset(("over_drivable", "under_drivable"))  # Autoware's, for leaves and for bridges
_IDENTITY = 0.0, 0.0, 0.0, 1.0


def tagged(boxes: Sequence[Box], parameters: Parameters) -> list[Box]:
    """With tags in place of classes. A class that a parameter names is its own tag."""
    bump, ignored = parameters.speed_bump.tag, parameters.objects.ignored_tags
    named = {tag.casefold() for tag in (bump, parameters.following.tag, *ignored)}
    vehicles, harmless = VEHICLE_CLASSES - named, HARMLESS_CLASSES - named
    return [
        box._replace(label=parameters.following.tag) if box.label.casefold() in vehicles else box
        for box in boxes
        if box.label.casefold() not in harmless
    ]


def placed(boxes: Sequence[Box], to_road: Array | None) -> list[DetectedObject]:
    """`to_road` is None for boxes that are in the road's frame. Most of those need no rotating, which is dear."""
    if to_road is None and all(map(_is_upright, boxes)):
        rows = [(*xyz(box.pose.position), yaw_of(box.pose.orientation), *box.velocity[:2], *box.size) for box in boxes]
    else:
        rows = _enclosing(boxes, np.eye(4) if to_road is None else to_road).tolist()
    return [
        DetectedObject(
            id=box.id,
            tag=box.label,
            x=x,
            y=y,
            yaw=yaw,
            vx=vx,
            vy=vy,
            length=length,
            width=width,
            z=z if box.pose.position.z and not math.isnan(z) else None,  # planar detectors send 0
            height=height if box.size[2] else None,
            score=min(box.score, 1.0) if box.score > 0 else None,
        )
        for box, (x, y, z, yaw, vx, vy, length, width, height) in zip(boxes, rows, strict=True)
    ]


def _is_upright(box: Box) -> bool:
    """And has nothing that is given along its own axes."""
    x, y, _, _ = quaternion = xyzw(box.pose.orientation)
    return x == y == 0 and is_rotation(quaternion) and box.centre == box.body_velocity == ZERO


def _enclosing(boxes: Sequence[Box], to_road: Array) -> Array:
    """The upright box around each, whatever the sensor's angle: x, y, z, yaw, vx, vy, length, width and height."""
    turn, shift = to_road[:3, :3], to_road[:3, 3]
    vectors = np.array([(xyz(box.pose.position), box.centre, box.velocity, box.body_velocity) for box in boxes])
    position, centre, velocity, body_velocity = vectors.transpose(1, 0, 2)
    axes = turn @ _orientations(boxes)  # the columns of each matrix are that box's own axes

    position = position @ turn.T + shift + _each(axes, centre)
    velocity = velocity @ turn.T + _each(axes, body_velocity)
    yaw = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
    cos, sin = np.cos(yaw)[:, None], np.sin(yaw)[:, None]
    upright = np.stack([cos * axes[:, 0] + sin * axes[:, 1], cos * axes[:, 1] - sin * axes[:, 0], axes[:, 2]], axis=1)
    size = _each(np.abs(upright), np.array([box.size for box in boxes]))
    return np.column_stack([position, yaw, velocity[:, :2], size])


def _orientations(boxes: Sequence[Box]) -> Array:
    """A quaternion that was left at zero means no rotation. One that is broken gives NaN."""
    quaternions = [xyzw(box.pose.orientation) for box in boxes]
    matrices = Rotation.from_quat([each if is_rotation(each) else _IDENTITY for each in quaternions]).as_matrix()
    matrices[~np.isfinite(quaternions).all(axis=1)] = np.nan
    return matrices


def _each(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its own vector."""
    return np.einsum("nij,nj->ni", matrices, vectors)
