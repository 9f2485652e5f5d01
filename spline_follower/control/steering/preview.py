"""The line that a perfectly placed car drives: the road, with what no steering could follow smoothed out of it."""

import math

import numpy as np
from numpy.typing import NDArray

from ...road.spline import Road

Array = NDArray[np.float64]

# Offset from the road, angle to it, curvature, and the first three derivatives of curvature along the road.
Line = tuple[float, float, float, float, float, float]

SPACING = 1 / 6  # widths between two samples of the road's heading
TAPS: Array = np.arange(-30.0, 31.0) * SPACING


def _line_kernels() -> Array:
    """Rows that turn the headings at TAPS into a Line, for a smoothing width of 1.

    The kernel is a Gaussian with its second moment taken out, so that the line does not cut a steady curve.
    """
    bell = np.exp(-(TAPS**2) / 2) / math.sqrt(math.tau) * SPACING
    hermite = np.polynomial.hermite_e.hermevander(TAPS, 6).T * bell
    derivatives = hermite[:5] - hermite[2:] / 2
    derivatives[0, len(TAPS) // 2] -= 1
    offset = (derivatives[0] / 2 - np.cumsum(derivatives[0])) * SPACING
    rows = np.vstack([offset, derivatives])
    # Cutting off the tails spoils the moments. Mend them, so that arcs and clothoids come through unchanged.
    powers = np.vander(TAPS, 4, increasing=True)
    wanted = np.zeros((6, 4))
    wanted[2:5, 1:] = np.diag([1, 2, 6])
    wanted[0, 3] = -6 / 8  # the offset is an eighth of the second derivative of curvature, outward
    weighted = powers.T * np.sqrt(bell)
    return rows + (wanted - rows @ powers) @ np.linalg.solve(weighted @ powers, weighted)


KERNELS = _line_kernels()

# The same kernels for curvature and its first two derivatives, at every half width from 3 behind to 8 ahead.
SURVEY_REACH = 8.0
_SHIFTS = range(0, 67, 3)
SURVEY_TAPS: Array = np.arange(-48.0, 79.0) * SPACING
SURVEY_KERNELS = np.vstack([np.pad(row, (shift, _SHIFTS[-1] - shift)) for row in KERNELS[2:5] for shift in _SHIFTS])


class Preview:
    def __init__(self, road: Road) -> None:
        self.road = road
        self._stations = np.arange(len(road.heading)) * road.step

    def line(self, station: float, width: float) -> Line:
        """The road at a station, smoothed over about `width` metres each way."""
        offset, angle, curvature, first, second, third = KERNELS.dot(self._headings(station, width, TAPS)).tolist()
        square = width * width
        return (
            offset * width,
            angle,
            curvature / width,
            first / square,
            second / (square * width),
            third / (square * square),
        )

    def survey(self, station: float, width: float, lead: float) -> tuple[float, float]:
        """The line's largest curvature around and ahead, and the steepest change of it with a lead in metres."""
        found = SURVEY_KERNELS.dot(self._headings(station, width, SURVEY_TAPS)).reshape(3, -1)
        curvature, change = abs(found[0]), abs(found[1] + lead / width * found[2])
        return curvature.item(curvature.argmax()) / width, change.item(change.argmax()) / (width * width)

    def curvatures(self, station: float, distance: float) -> tuple[Array, Array]:
        """A stretch of road in 60 parts: how far along it each begins, and its mean curvature."""
        width = distance / (TAPS[-1] - TAPS[0])
        turns = np.diff(self._headings(station + distance / 2, width, TAPS))
        return (TAPS[:-1] - TAPS[0]) * width, turns / (SPACING * width)

    def _headings(self, station: float, width: float, taps: Array) -> Array:
        """With no jump at a lap's seam. Past an open end the road bends on as it did."""
        road, stations = self.road, taps * width
        stations += station
        if stations.item(0) >= 0.0 and stations.item(-1) <= road.length:
            return np.interp(stations, self._stations, road.heading)
        if road.closed:
            laps, within = np.divmod(stations, road.length)
            return np.interp(within, self._stations, road.heading) + laps * (road.heading[-1] - road.heading[0])
        before, after = np.minimum(stations, 0), np.maximum(stations - road.length, 0)
        beyond = before * road.curvature[0] + after * road.curvature[-1]
        return np.interp(stations, self._stations, road.heading) + beyond
