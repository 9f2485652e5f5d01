"""The three busiest inputs, read straight from their CDR bytes.

rclpy builds a Python object for every nested field, used or not: a quarter of the node's CPU, and 200 ms for a long
Path. What these readers give has the attribute names of the real messages, for the fields that `conversion` uses.
"""

from struct import Struct
from types import SimpleNamespace as Fields

import numpy as np


class _Layouts:
    def __init__(self, order: str) -> None:
        self.count, self.stamp = Struct(f"{order}I"), Struct(f"{order}iI")
        self.id, self.box = Struct(f"{order}q"), Struct(f"{order}13d")
        self.motion = Struct(f"{order}7d288x6d")  # a pose, its covariance and a twist
        self.double = f"{order}f8"


_BY_ORDER = _Layouts(">"), _Layouts("<")


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.layouts, self._body, self._at = _BY_ORDER[data[1] & 1], data[4:], 0

    def take(self, layout: Struct, alignment: int) -> tuple:
        at = self._at + -self._at % alignment
        self._at = at + layout.size
        return layout.unpack_from(self._body, at)

    def count(self) -> int:
        return self.take(self.layouts.count, 4)[0]

    def text(self) -> str:
        length = self.count()
        self._at += length
        return self._body[self._at - length : self._at - 1].decode(errors="replace")

    def header(self) -> Fields:
        sec, nanosec = self.take(self.layouts.stamp, 4)
        return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=self.text())

    def stamped_positions(self, count: int) -> np.ndarray:
        body, at, length_at, positions = self._body, self._at, self.layouts.count.unpack_from, bytearray()
        for _ in range(count):
            at += 12 + length_at(body, at + 8)[0]
            at += -at % 8
            positions += body[at : at + 24]
            at += 56
        return np.frombuffer(positions, self.layouts.double).reshape(count, 3).astype(float)


def _vector(values: tuple, at: int) -> Fields:
    return Fields(x=values[at], y=values[at + 1], z=values[at + 2])


def _pose(values: tuple) -> Fields:
    return Fields(position=_vector(values, 0), orientation=Fields(x=values[3], y=values[4], z=values[5], w=values[6]))


def odometry(data: bytes) -> Fields:
    reader = _Reader(data)
    header, child, values = reader.header(), reader.text(), reader.take(reader.layouts.motion, 8)
    twist = Fields(linear=_vector(values, 7), angular=_vector(values, 10))
    return Fields(header=header, child_frame_id=child, pose=Fields(pose=_pose(values)), twist=Fields(twist=twist))


def objects(data: bytes) -> Fields:
    reader = _Reader(data)
    header, layouts, items = reader.header(), reader.layouts, []
    for _ in range(reader.count()):
        (number,), tag, values = reader.take(layouts.id, 8), reader.text(), reader.take(layouts.box, 8)
        items.append(
            Fields(id=number, tag=tag, pose=_pose(values), velocity=_vector(values, 7), size=_vector(values, 10))
        )
    return Fields(header=header, objects=items)


def path(data: bytes) -> tuple[Fields, np.ndarray]:
    """The header, and a row of x, y and z for each pose."""
    reader = _Reader(data)
    header, count = reader.header(), reader.count()
    positions = reader.stamped_positions(count)
    if count and not header.frame_id:  # some planners name the frame only on the poses
        header.frame_id = reader.header().frame_id
    return header, positions
