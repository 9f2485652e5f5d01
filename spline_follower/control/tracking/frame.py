"""A frame of detections as arrays. This is the one place where detections are checked."""

import cmath
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import Array, along_and_across
from ...values import DetectedObject
from ...values.freshness import MAX_VALUE
from ...values.tracks import STOP_LINE_TAGS
from .target import Box


class Frame(NamedTuple):
    time: float
    objects: Sequence[DetectedObject]
    table: Array  # a column for each object; the rows are x, y, yaw, vx, vy, length and width
    tags: frozenset[str]

    def turned(self, centre: complex, angle: float) -> "Frame":
        """Entry by entry: the rounding of a matrix product would let one object's place depend on the others."""
        x, y, yaw, vx, vy, length, width = self.table
        x, y = along_and_across(x - centre.real, y - centre.imag, -angle)
        rows = x + centre.real, y + centre.imag, yaw + angle, *along_and_across(vx, vy, -angle), length, width
        return self._replace(table=np.array(rows))

    def without_stop_lines(self) -> tuple["Frame", "Frame | None"]:
        """The other objects, and the stop lines if there are any."""
        tags = {tag for tag in self.tags if tag.casefold() in STOP_LINE_TAGS}
        if not tags:
            return self, None
        is_line = np.array([item.tag in tags for item in self.objects])
        return self._only(~is_line), self._only(is_line)

    def _only(self, mask: NDArray[np.bool_]) -> "Frame":
        return self._replace(objects=list(compress(self.objects, mask.tolist())), table=self.table[:, mask])

    def box(self, index: int) -> Box:
        x, y, yaw, vx, vy, length, width = self.table[:, index].tolist()
        axis = cmath.rect(1.0, 2 * yaw)
        if width > length:
            axis, length, width = -axis, width, length
        return Box(self.objects[index], complex(x, y), complex(vx, vy), axis, length, width)


def read_frame(time: float, objects: Sequence[DetectedObject]) -> Frame:
    """The sound objects; any other is left out."""
    return _frame(time, objects) or read_frame(time, [item for item in objects if _frame(time, [item])])


def _frame(time: float, objects: Sequence[DetectedObject]) -> Frame | None:
    """None if any of the objects is unsound."""
    if not len(objects):
        return Frame(time=time, objects=objects, table=np.empty((7, 0)), tags=frozenset())
    if not all(issubclass(kind, DetectedObject) for kind in set(map(type, objects))):
        return None
    _, tags, *columns, _z, _height, _score = zip(*objects, strict=True)
    table = np.array(columns)  # text, None or a huge integer among the numbers gives it another type
    if table.dtype.kind not in "fi" or not all(issubclass(kind, str) for kind in set(map(type, tags))):
        return None
    table = table.astype(float, copy=False)
    sizes = np.abs(table)
    table[5:] = sizes[5:]
    return Frame(time, objects, table, frozenset(tags)) if sizes.item(sizes.argmax()) < MAX_VALUE else None
