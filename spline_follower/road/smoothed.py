"""A road as seen through a smoothing kernel, which takes out what no steering could follow."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry import Array
from .spline import Road

SPACING = 1 / 6  # smoothing widths between two samples of the road's heading
TAPS: Array = np.arange(-30.0, 31.0) * SPACING


class LinePoint(NamedTuple):
    """A digit after a name counts its derivatives along the road."""

    offset: float  # from the road
    angle: float  # to the road
    curvature: float
    curvature1: float
    curvature2: float
    curvature3: float


class Skid(NamedTuple):
    """The model's `pivot` and `swing` in metres, and the distance in which the swing is over."""

    pivot: float
    swing: float
    settling: float


NO_SKID = Skid(0.0, 0.0, 0.0)


def _line_kernels() -> Array:
    """Rows that turn the headings at TAPS into a LinePoint, for a smoothing width of 1.

    The kernel is a Gaussian with its second moment taken out, so that the line does not cut a steady curve.
    """
    bell = np.exp(-(TAPS**2) / 2) / math.sqrt(math.tau) * SPACING
    hermite = np.polynomial.hermite_e.hermevander(TAPS, 6).T * bell
    derivatives = hermite[:5] - hermite[2:] / 2
    derivatives[0, len(TAPS) // 2] -= 1
    offset = (derivatives[0] / 2 - np.cumsum(derivatives[0])) * SPACING
    rows = np.vstack([offset, derivatives])
    # Cutting off the tails spoils the moments. Restore them, so that arcs and clothoids come through unchanged.
    powers = np.vander(TAPS, 4, increasing=True)
    wanted = np.zeros((6, 4))
    wanted[2:5, 1:] = np.diag([1, 2, 6])
    wanted[0, 3] = -6 / 8  # the offset is an eighth of the second derivative of curvature, outward
    weighted = powers.T * np.sqrt(bell)
    return rows + (wanted - rows @ powers) @ np.linalg.solve(weighted @ powers, weighted)


KERNELS = _line_kernels()
# The largest offset, rate of curvature and second derivative of it, where a step of 1 in curvature is smoothed over 1.
STEP_OFFSET, STEP_RATE, STEP_LEAD = (
    np.abs(KERNELS[[0, 3, 4]] @ np.maximum(TAPS[:, None] + TAPS, 0)).max(axis=1).tolist()
)

# Derivatives along TAPS, as matrices. Past the ends, the curvature is taken to stay the same.
_SAME = np.eye(len(TAPS))
_SLOPE = np.asarray(np.gradient(_SAME, SPACING, axis=0))
_BEND = np.pad(np.diff(_SAME, 2, axis=0), ((1, 1), (0, 0))) / SPACING**2
MAX_RUN_OUT = 0.5  # rad by which a road is taken to bend on past its end; more would widen a turn that ends there
NO_SWING = 0.05  # smoothing widths

# The same kernels for curvature and its first two derivatives, at every half width from 3 behind to 8 ahead.
SURVEY_REACH = 8.0
_SHIFTS = range(0, 67, 3)
_SURVEY_TAPS: Array = np.arange(-48.0, 79.0) * SPACING
_SURVEY_KERNELS = np.vstack([np.pad(row, (shift, _SHIFTS[-1] - shift)) for row in KERNELS[2:5] for shift in _SHIFTS])


def line_at(road: Road, station: float, width: float, skid: Skid = NO_SKID) -> tuple[LinePoint, float]:
    """The road at a station, smoothed over about `width` metres each way; and the settled curvature there.

    The curvatures are those at which a vehicle must yaw, to keep its rear axle on that line.
    Along the road, heading = (1 + (settling − pivot) d − (pivot + swing) settling d²) settled, where d differentiates,
    and yaw = (1 + settling d) settled.
    """
    headings = _headings(road, station + TAPS * width)
    offset, angle, sharp, first, second, third = KERNELS.dot(headings).tolist()
    offset *= width
    if skid.swing < NO_SWING * width:  # the yaw then turns as the line does a little ahead
        sharp, first, second, third = sharp / width, first / width**2, second / width**3, third / width**4
        ahead = skid.pivot
        sharp, first = sharp + ahead * (first + ahead * second), first + ahead * second
        return LinePoint(offset, angle, sharp, first, second, third), sharp
    pivot, swing, settling = (length / width for length in skid)
    settled = np.linalg.solve(_SAME + (settling - pivot) * _SLOPE - (pivot + swing) * settling * _BEND, headings)
    curvatures = KERNELS[2:] @ (settled + settling * _SLOPE @ settled) * width ** -np.arange(1.0, 5.0)
    return LinePoint(offset, angle, *curvatures.tolist()), float(KERNELS[2] @ settled) / width


def survey(road: Road, station: float, width: float, lead: float) -> tuple[float, float]:
    """The line's largest curvature around and ahead, and the steepest change of it with a lead in metres."""
    curvature, first, second = _SURVEY_KERNELS.dot(_headings(road, station + _SURVEY_TAPS * width)).reshape(3, -1)
    sharpest, steepest = (max(abs(row).tolist()) for row in (curvature, first + lead / width * second))
    return sharpest / width, steepest / width**2


def _headings(road: Road, stations: Array) -> Array:
    """At rising stations. Past an open end the road bends on as it did."""
    if stations[0] >= 0 and stations[-1] <= road.length:
        return np.interp(stations, road.stations, road.heading)
    if road.closed:
        return road.headings(stations)
    before, after = np.minimum(stations, 0), np.maximum(stations - road.length, 0)
    beyond = before * road.curvature[0] + np.clip(after * road.curvature[-1], -MAX_RUN_OUT, MAX_RUN_OUT)
    return np.interp(stations, road.stations, road.heading) + beyond
