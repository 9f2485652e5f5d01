"""Odometry and our own objects, read straight from their CDR bytes, in a tenth of the time that rclpy takes.

The results have those fields of the real messages that the follower reads. Bytes in any encoding but ROS's usual one,
little-endian CDR, raise ValueError, and are left to rclpy.
"""

from collections.abc import Callable
from struct import Struct
from struct import error as StructError
from typing import Any, NamedTuple

from ..io import bag_messages as messages

_ENCODING, _BODY = b"\0\1", 4  # the first bytes, and the place from which all is aligned
_STAMP, _LENGTH, _ID = Struct("<iI"), Struct("<I"), Struct("<q")
_ODOMETRY = Struct("<15d224x6d288x")  # the pose, its covariance as far as the variance of y, and the twist
_BOX = Struct("<13d")  # the pose, the velocity and the size


class _Stamp(NamedTuple):
    sec: int
    nanosec: int


class _Header(NamedTuple):
    stamp: _Stamp
    frame_id: str


class _Vector(NamedTuple):
    x: float
    y: float
    z: float


class _Quaternion(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class _Pose(NamedTuple):
    position: _Vector
    orientation: _Quaternion


class _Twist(NamedTuple):
    linear: _Vector
    angular: _Vector


class _PoseWithCovariance(NamedTuple):
    pose: _Pose
    covariance: tuple[float, ...]


class _TwistWithCovariance(NamedTuple):
    twist: _Twist


class _Odometry(NamedTuple):
    header: _Header
    child_frame_id: str
    pose: _PoseWithCovariance
    twist: _TwistWithCovariance


class _Object(NamedTuple):
    id: int
    tag: str
    pose: _Pose
    velocity: _Vector
    size: _Vector


class _Objects(NamedTuple):
    header: _Header
    objects: list[_Object]


def _odometry(body: bytes) -> _Odometry:
    header, end = _header(body)
    child, end = _text(body, end)
    values = _ODOMETRY.unpack_from(body, end + -end % 8)
    twist = _Twist(linear=_Vector._make(values[15:18]), angular=_Vector._make(values[18:]))
    pose = _PoseWithCovariance(pose=_pose(values), covariance=values[7:15])
    return _Odometry(header, child, pose=pose, twist=_TwistWithCovariance(twist))


def _objects(body: bytes) -> _Objects:
    header, end = _header(body)
    end += -end % _LENGTH.size
    (count,), end, found = _LENGTH.unpack_from(body, end), end + _LENGTH.size, []
    for _ in range(count):
        end += -end % 8
        (number,) = _ID.unpack_from(body, end)
        tag, end = _text(body, end + _ID.size)
        end += -end % 8
        values, end = _BOX.unpack_from(body, end), end + _BOX.size
        found.append(_Object(number, tag, _pose(values), _Vector._make(values[7:10]), _Vector._make(values[10:])))
    return _Objects(header, found)


def _header(body: bytes) -> tuple[_Header, int]:
    frame, end = _text(body, _STAMP.size)
    return _Header(stamp=_Stamp._make(_STAMP.unpack_from(body)), frame_id=frame), end


def _text(body: bytes, start: int) -> tuple[str, int]:
    """And where it ends. Its length counts a closing zero."""
    start += -start % _LENGTH.size
    end = start + _LENGTH.size + _LENGTH.unpack_from(body, start)[0]
    return body[start + _LENGTH.size : end - 1].decode(errors="replace"), end


def _pose(values: tuple[float, ...]) -> _Pose:
    return _Pose(_Vector._make(values[:3]), _Quaternion._make(values[3:7]))


DECODERS: dict[str, Callable[[bytes], Any]] = {messages.ODOMETRY: _odometry, messages.OBJECTS: _objects}


def decode(type_name: str, data: bytes) -> Any:
    """For a type in `DECODERS`."""
    if not data.startswith(_ENCODING):
        raise ValueError(f"a {type_name} is not in little-endian CDR")
    try:
        return DECODERS[type_name](data[_BODY:])
    except StructError as error:
        raise ValueError(f"a {type_name} is cut short") from error
