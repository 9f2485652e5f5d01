"""Where a file's headings say that the vehicle reverses. Files seldom say how their angles are measured."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...geometry import Array
from ...road.legs import Mask, backwards_by_yaws
from .columns import QUATERNION, Column

_SAMPLES = 500  # stretches over which a reading is held against the road: long enough for noise, short enough for bends
_SAME_FIT = 0.01  # readings whose fits differ by less are equally likely


def heading_columns(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The column of the yaw or, failing that, those of a quaternion."""
    roles = ("yaw",) if "yaw" in columns else QUATERNION if {"qz", "qw"} <= set(columns) else ()
    return {role: columns[role] for role in roles if role in columns}


def readings_of(columns: Mapping[str, Column], values: Mapping[str, Array], geographic: bool) -> list[Array]:
    """The yaws in radians, in each way that these columns may be meant."""
    if "yaw" not in columns:
        return [quaternion_yaws(*(values.get(role, 0 * values["qw"]) for role in QUATERNION))]
    (_, title, unit), angles = columns["yaw"], values["yaw"]
    may_be_degrees = unit == "deg" or (unit is None and (np.abs(angles) > math.tau).any())
    readings = [angles] * (unit != "deg") + [np.radians(angles)] * bool(may_be_degrees)
    if geographic or "head" in title.casefold():  # from north, clockwise; but 0 may be a heading that was never set
        readings += [np.where(angles == 0, 0, math.pi / 2 - each) for each in readings]
    return readings


def quaternion_yaws(x: Array, y: Array, z: Array, w: Array) -> Array:
    """0 for a quaternion of zeros, as for one that was left at its default."""
    return np.arctan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z)


def backwards_of(points: Array, readings: Sequence[Array]) -> Mask | None:
    """By the reading in which the vehicle slides least. Of equals, the one in which it reverses least."""
    places = points[:, 0] + 1j * points[:, 1]
    readings = [_filled(each) for each in readings if np.isfinite(each).any()]
    if not readings or len(places) < 2 or not (np.abs(places) < 1e12).all():
        return None
    stride = len(places) // _SAMPLES + 1
    steps = np.diff(places[::stride])
    forward = np.array([(steps * np.exp(-1j * each[stride // 2 :: stride][: len(steps)])).real for each in readings])
    fits = np.abs(forward).sum(axis=1)
    likely = fits >= fits.max() * (1 - _SAME_FIT)
    return backwards_by_yaws(places - places[0], readings[np.argmax(np.where(likely, forward.sum(axis=1), -np.inf))])


def _filled(yaws: Array) -> Array:
    """An empty cell takes the next heading."""
    known = np.flatnonzero(np.isfinite(yaws))
    return yaws[known[np.minimum(np.searchsorted(known, np.arange(len(yaws))), len(known) - 1)]]
