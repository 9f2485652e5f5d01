"""Where a road is driven backwards, and so where its legs meet in cusps. Points are x + iy.

`backwards[i]` says that the vehicle reverses from point i − 1 to point i.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..geometry import Array

Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]

# A vehicle moves along its yaw. These are the most that it may move sideways, as a share of that.
MAX_SLIP = 0.5  # at full lock, the middle of a car does by 0.35
MAX_SLIP_OF_ONE_YAW = 0.02  # for a planner that copies one orientation to every pose
BLOCKS = 50  # in which that is measured, so that scatter cancels within each
SCATTERS = 6.0  # times the median of the points' third differences, within which a step back is noise
# A run the other way is a leg if it is a fair share of the road, or if it has several steps and is long or turns.
MIN_SHARE, MIN_LENGTH, MIN_TURN = 0.03, 0.75, 0.05  # m and rad for the last two
CUSP_REACH = 1.0  # m each side of a cusp, over which the points must double back


def backwards_by_yaws(points: Points, yaws: Array) -> Mask | None:
    """None for a road that is driven forward, and for yaws that are not a vehicle's."""
    # Many planners leave every orientation at 0, but for that of each goal.
    if not np.logical_and(yaws[:-1], yaws[1:]).any():
        return None
    facing = np.exp(1j * yaws)
    steps = np.diff(points) * np.exp(-1j * np.angle(facing[:-1] + facing[1:]))
    if steps.real.min() >= 0:
        return None
    way = np.r_[0, np.cumsum(steps)]  # in the vehicle's frame: forward + i × left
    noise = SCATTERS * float(np.median(np.abs(np.diff(way.imag, 3)))) if len(way) > BLOCKS else 0.0
    ends = [0, *_cusps(way, facing, noise), len(way) - 1]
    lengths = np.diff(way.real[ends])
    backwards = np.r_[lengths[0] < 0, np.repeat(lengths < 0, np.diff(ends))]
    if not backwards.any():
        return None
    max_slip = MAX_SLIP_OF_ONE_YAW if len(yaws) > 3 and not np.ptp(yaws[1:-1]) else MAX_SLIP
    return backwards if _slip(way, backwards) < max_slip and has_cusps(points, backwards) else None


def spans(backwards: Mask) -> list[tuple[int, int]]:
    """The first and last point of each leg. Two legs share the cusp between them."""
    cusps = np.flatnonzero(backwards[1:-1] != backwards[2:]) + 1
    return list(pairwise([0, *cusps.tolist(), len(backwards) - 1]))


def has_cusps(points: Points, backwards: Mask) -> bool:
    """Whether the points double back at every change of direction, as they must for a vehicle that cannot spin."""
    for (first, cusp), (_, last) in pairwise(spans(backwards)):
        sides = points[first:cusp][::-1] - points[cusp], points[cusp + 1 : last + 1] - points[cusp]
        reach = min(CUSP_REACH, *(np.abs(side).max() for side in sides))
        before, after = (side[np.argmax(np.abs(side) >= reach)] for side in sides)
        if not (before * after.conjugate()).real > 0:
            return False
    return True


def _cusps(way: Points, facing: Points, noise: float) -> list[int]:
    """Jitter makes none, nor does a roll back at a stop. What is too short beside the road may count within its leg."""
    travel = way.real
    runs = list(pairwise(_turning_points(travel, noise)))
    total = sum(abs(travel[last] - travel[first]) for first, last in runs)

    def is_leg(first: int, last: int) -> bool:
        length, turn = abs(travel[last] - travel[first]), abs(np.angle(facing[last] / facing[first]))
        driven = last - first > 1 and (length > MIN_LENGTH or turn > MIN_TURN)
        return (driven or length > MIN_SHARE * total) and np.ptp(way.imag[first : last + 1]) < MAX_SLIP * length

    cusps = []
    for (first, last), (start, end) in pairwise(run for run in runs if is_leg(*run)):
        direction = math.copysign(1.0, travel[last] - travel[first])
        if direction * (travel[end] - travel[start]) < 0:
            cusps.append(last + int(np.argmax(direction * travel[last : start + 1])))
    for first, last in pairwise([0, *cusps, len(way) - 1] if cusps else ()):
        cusps += [first + cusp for cusp in _cusps(way[first : last + 1], facing[first : last + 1], noise)]
    return sorted(cusps)


def _turning_points(travel: Array, hysteresis: float) -> list[int]:
    """The ends, and the extremes from which the travel turns back by more than the hysteresis."""
    rising = np.diff(travel) > 0
    points, values, direction = [0, 0], travel.tolist(), 0.0
    for index in [*(np.flatnonzero(rising[:-1] != rising[1:]) + 1).tolist(), len(travel) - 1]:
        change = values[index] - values[points[-1]]
        if change * direction > 0:
            points[-1] = index
        elif abs(change) > hysteresis:
            points.append(index)
            direction = change
    return points[1:]


def _slip(way: Points, backwards: Mask) -> float:
    """The way sideways, as a share of the way along."""
    driven = np.maximum.accumulate(np.r_[0, np.cumsum(np.diff(way.real) * np.where(backwards[1:], -1, 1))])
    marks = np.searchsorted(driven, np.linspace(0, driven[-1], BLOCKS + 1))
    return np.abs(np.diff(way.imag[marks])).sum() / driven[-1] if driven[-1] else math.inf
