"""Rotations and rigid transforms from the parts of messages. A transform is a 4 × 4 homogeneous matrix."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry import Array

Vector = tuple[float, float, float]
_MIN_NORM, _MAX_NORM = 1e-6, 1e6  # of a quaternion that can be normalised


def quiet() -> np.errstate:
    """NaN and infinity in a message pass through without a warning, for the follower to refuse."""
    return np.errstate(all="ignore")


def xyz(vector: Any) -> Vector:
    return vector.x, vector.y, vector.z


def xyzw(quaternion: Any) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def is_rotation(quaternion: Sequence[float]) -> bool:
    return _MIN_NORM < math.hypot(*quaternion) < _MAX_NORM


def rotation_matrix(quaternion: Any) -> Array:
    """NaN for a quaternion that is no rotation, which the follower then refuses as it does any other NaN."""
    values = xyzw(quaternion)
    return Rotation.from_quat(values).as_matrix() if is_rotation(values) else np.full((3, 3), math.nan)


def heading(matrix: Array) -> float:
    """The direction of a rotation's or a transform's x axis, seen from above."""
    return math.atan2(matrix[1, 0], matrix[0, 0])


def yaw_of(quaternion: Any) -> float:
    """The `heading` of its rotation. Every odometry message needs it, and scipy would add a tenth to the node's CPU."""
    x, y, z, w = values = xyzw(quaternion)
    return math.atan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z) if is_rotation(values) else math.nan


def yaws_of(quaternions: Array) -> Array:
    """For rows of x, y, z and w. One that is no rotation counts as not set, which is a yaw of 0."""
    with quiet():
        norms = np.linalg.norm(quaternions, axis=1)
    sound, yaws = (norms > _MIN_NORM) & (norms < _MAX_NORM), np.zeros(len(quaternions))
    if sound.any():
        x, y, _ = Rotation.from_quat(quaternions[sound]).apply((1.0, 0.0, 0.0)).T
        yaws[sound] = np.arctan2(y, x)
    return yaws


def transform(rotation: Array, translation: Array | Vector) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def transform_of(position: Any, orientation: Any) -> Array:
    """From the two parts of a Pose or a Transform message."""
    return transform(rotation_matrix(orientation), xyz(position))


def inverse(matrix: Array) -> Array:
    back = matrix[:3, :3].T
    return transform(back, -back @ matrix[:3, 3])


def short_arc(distance: float, turn: float) -> Array:
    """The pose after a short drive forward, in the frame where it began."""
    cos, sin = (math.cos(turn), math.sin(turn)) if abs(turn) < math.pi else (math.nan, math.nan)
    return np.array([(cos, -sin, 0, distance), (sin, cos, 0, distance * turn / 2), (0, 0, 1, 0), (0, 0, 0, 1)])
