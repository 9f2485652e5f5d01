"""Waypoints that are meant to be joined by straight legs, as a mission's are."""

import numpy as np

from .errors import MAX_LENGTH

_CORNER_LENGTH = 20.0  # m of each leg that a corner may take; a right angle then has a radius that a car can drive
_MIN_STRAIGHT = 20.0  # m; a leg with less left between its corners is part of a curve


def with_straight_legs(points: np.ndarray, speeds: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The points with further ones along each long leg, since a spline through its ends alone would swing wide.

    The given speeds are those of the leg to each point; the returned ones hold at each point.
    """
    lengths = np.hypot(*np.diff(points[:, :2], axis=0).T)
    if lengths.sum() > MAX_LENGTH:
        return points, speeds  # which a road refuses
    indices = [np.arange(len(points), dtype=float)]
    for leg in np.flatnonzero(lengths >= 2 * _CORNER_LENGTH + _MIN_STRAIGHT):
        straight = lengths[leg] - 2 * _CORNER_LENGTH
        stations = _CORNER_LENGTH + np.linspace(0, straight, int(straight // _MIN_STRAIGHT) + 1)
        indices.append(leg + stations / lengths[leg])
    wanted = np.sort(np.concatenate(indices))
    filled = np.column_stack([np.interp(wanted, indices[0], axis) for axis in points.T])
    if speeds is None:
        return filled, None
    # A corner takes the lower speed of its two legs. 0 stands for no limit.
    limits = np.where(speeds > 0, speeds, np.nan)
    arriving, leaving = np.ceil(wanted).astype(int), np.minimum(wanted.astype(int) + 1, len(points) - 1)
    return filled, np.nan_to_num(np.fmin(limits[arriving], limits[leaving]))
