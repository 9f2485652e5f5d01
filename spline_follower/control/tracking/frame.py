"""A frame of detections as arrays. This is the one place where detections are checked."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...values import DetectedObject
from ...values.freshness import MAX_VALUE
from .target import Box


class Frame(NamedTuple):
    time: float
    objects: Sequence[DetectedObject]
    table: Array  # a column for each object; the rows are x, y, yaw, vx, vy, length and width

    def turned(self, centre: complex, angle: float) -> "Frame":
        table, cos, sin = self.table.copy(), math.cos(angle), math.sin(angle)
        rotation, origin = np.array([[cos, -sin], [sin, cos]]), np.array([[centre.real], [centre.imag]])
        table[:2] = origin + rotation @ (table[:2] - origin)
        table[2] += angle
        table[3:5] = rotation @ table[3:5]
        return self._replace(table=table)

    def box(self, index: int) -> Box:
        x, y, yaw, vx, vy, length, width = self.table[:, index].tolist()
        axis = cmath.rect(1.0, 2 * yaw)
        if width > length:
            axis, length, width = -axis, width, length
        return Box(self.objects[index], complex(x, y), complex(vx, vy), axis, length, width)


def read_frame(time: float, objects: Sequence[DetectedObject]) -> Frame:
    """The sound objects; any other is left out."""
    table = _table(objects)
    if table is None:
        return read_frame(time, [item for item in objects if _table([item]) is not None])
    return Frame(time=time, objects=objects, table=table)


def _table(objects: Sequence[DetectedObject]) -> Array | None:
    """None if any of the objects is unsound."""
    if not len(objects):
        return np.empty((7, 0))
    if not all(issubclass(kind, DetectedObject) for kind in set(map(type, objects))):
        return None
    _, tags, *columns, _z, _height = zip(*objects, strict=True)
    table = np.array(columns)  # text, None or a huge integer among the numbers gives it another type
    if table.dtype.kind not in "fi" or not all(issubclass(kind, str) for kind in set(map(type, tags))):
        return None
    table = table.astype(float, copy=False)
    sizes = np.abs(table)
    table[5:] = sizes[5:]
    return table if sizes.max() < MAX_VALUE else None
