"""The points of a sensor_msgs/PointCloud2, and when each was measured. The message is duck-typed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

# Ouster writes `t`, in ns since the stamp, and Velodyne `time`, in s since the stamp. Hesai and RoboSense write
# `timestamp` in s since the epoch, and Livox in ns since the epoch.
TIME_FIELDS = "t", "time", "timestamp"
LONGEST_SWEEP = 0.5  # s
_FORMATS = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))  # by PointField's datatype


class BadCloud(ValueError):
    """Its text completes "the point cloud ..."."""


class Cloud(NamedTuple):
    points: Floats  # three rows: x, y and z
    delays: Floats | None = None  # s from the stamp to the measurement of each point


def unpack(message: Any, time: float) -> Cloud:
    """`time` is the message's stamp."""
    fields = {field.name: field for field in message.fields}
    if not message.width * message.height:
        raise BadCloud("is empty")
    if missing := [name for name in "xyz" if name not in fields]:
        raise BadCloud(f"has no field {missing[0]}")
    columns = [_column(message, fields[name]) for name in "xyz"]
    points = np.array(columns, np.result_type(np.float32, *columns)).reshape(3, -1)
    times = next((_column(message, fields[name]) for name in TIME_FIELDS if name in fields), None)
    return Cloud(points=points, delays=None if times is None else _delays(times.astype(float).ravel(), time))


def _column(message: Any, field: Any) -> NDArray[Any]:
    """One field of every point, as a view of the message's bytes."""
    if field.datatype not in _FORMATS:
        raise BadCloud(f"has the unknown datatype {field.datatype} in its field {field.name}")
    kind = np.dtype((">" if message.is_bigendian else "<") + _FORMATS[field.datatype])
    height, width, point_step = message.height, message.width, message.point_step
    if field.offset + kind.itemsize > point_step:
        raise BadCloud(f"has its field {field.name} beyond its point_step of {point_step} bytes")
    row_step = max(message.row_step, width * point_step)  # some drivers leave it at 0
    if len(message.data) < (needed := (height - 1) * row_step + width * point_step):
        raise BadCloud(f"has {len(message.data)} bytes of data, where its {width} × {height} points need {needed}")
    return np.ndarray((height, width), kind, message.data, field.offset, (row_step, point_step))


def _delays(times: Floats, stamp: float) -> Floats | None:
    """The length of the sweep tells the unit. None if the times fit neither seconds nor nanoseconds."""
    first, last = np.fmin.reduce(times), np.fmax.reduce(times)
    unit = 1.0 if last - first <= LONGEST_SWEEP else 1e-9
    if not 0 < (last - first) * unit <= LONGEST_SWEEP:
        return None
    # They count from the stamp, or on its clock. On any other clock, the stamp is taken for the start of the sweep.
    zero = next((zero for zero in (0.0, stamp / unit) if abs(first - zero) * unit <= LONGEST_SWEEP), first)
    delays = ((times - zero) * unit).astype(np.float32)
    delays[np.isnan(delays)] = 0.0
    return delays
