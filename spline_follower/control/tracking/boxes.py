"""A frame of detections as arrays. This is the one place where detections are checked."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import Array
from ...values import DetectedObject
from ...values.freshness import MAX_VALUE
from ...values.tracks import WALL_TAG

Points = NDArray[np.complex128]  # places or vectors in the plane, as x + iy
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


class Boxes(NamedTuple):
    """Each field has an entry for each object."""

    objects: Sequence[DetectedObject]
    position: Points
    velocity: Points
    axis: Points  # exp(2i × direction of the long side), so that a box turned end for end is the same box
    length: Array  # the long side
    width: Array
    is_bump: Mask
    is_wall: Mask

    def only(self, kept: Mask) -> "Boxes":
        return self._make((list(compress(self.objects, kept.tolist())), *(column[kept] for column in self[1:])))

    def turned(self, centre: complex, angle: float) -> "Boxes":
        turn = np.exp(1j * angle)
        position = centre + (self.position - centre) * turn
        return self._replace(position=position, velocity=self.velocity * turn, axis=self.axis * turn**2)


def read_boxes(objects: Sequence[DetectedObject], bump_tag: str) -> Boxes:
    """The sound objects; any other is left out."""
    table = _numbers(objects)
    if table is None:
        return read_boxes([item for item in objects if _numbers([item]) is not None], bump_tag)
    x, y, yaw, vx, vy = table[:5]
    length, width = np.abs(table[5:])
    tags = np.array([item.tag.casefold() for item in objects], object)
    return Boxes(
        objects=objects,
        position=x + 1j * y,
        velocity=vx + 1j * vy,
        axis=np.exp(2j * yaw) * np.copysign(1.0, length - width),
        length=np.maximum(length, width),
        width=np.minimum(length, width),
        is_bump=tags == bump_tag.casefold(),
        is_wall=tags == WALL_TAG.casefold(),
    )


def _numbers(objects: Sequence[DetectedObject]) -> Array | None:
    """A row for each field from `x` to `width`, or None if any of the objects is unsound."""
    if not len(objects):
        return np.empty((7, 0))
    _, tags, *columns, _z, _height = zip(*objects, strict=True)
    table = np.array(columns)  # text, None or a huge integer among the numbers gives it another type
    numeric = table.dtype.kind in "fi" and np.abs(table).max() < MAX_VALUE
    return table.astype(float) if numeric and all(isinstance(tag, str) for tag in tags) else None
