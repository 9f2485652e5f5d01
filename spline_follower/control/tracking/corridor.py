"""The road ahead as a row of coarse cells, to place many objects on it at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...geometry import Array
from ...parameters import Parameters
from ...road.spline import Road
from ...values.tracks import BEHIND

SPACING = 1.5  # wheelbases, the length of a cell
MAX_CELLS = 400  # within reach
SAMPLED_REACHES = 3.0  # so that one corridor serves for a long way


class Cells(NamedTuple):
    """Each field has an entry for each cell, and is taken at its middle."""

    station: Array
    heading: Array
    cos: Array
    sin: Array
    intercept: Array  # a point lies y × cos − x × sin − intercept to the left of the road
    half_lane: Array  # with room for the cell's own bend, and for our nose's swing in it
    blur: Array  # rad by which the road's direction may differ from `heading`


class Corridor:
    """Past an open end it runs straight on."""

    def __init__(self, road: Road, station: float, reach: float, parameters: Parameters) -> None:
        self._lap = road.length if road.closed else math.inf
        vehicle, reach = parameters.vehicle, min(reach, self._lap)
        spacing = max(SPACING * vehicle.wheelbase, reach / MAX_CELLS)
        if road.closed:
            spacing = road.length / max(round(road.length / spacing), 8)
        self._road, self._spacing, self._behind = road, spacing, BEHIND * vehicle.wheelbase + spacing
        self._first, self._last = station - spacing, station + SAMPLED_REACHES * reach
        end = self._last
        if not road.closed:
            end = min(end, max(road.length, station) + 3 * vehicle.wheelbase + parameters.following.stop_gap)
        stations = np.arange(self._first - self._behind, end + 2 * spacing, spacing)
        rows = road.rows(stations)
        heading = road.heading[rows]
        tangent = np.exp(1j * heading)
        points = road.x[rows] + 1j * road.y[rows]
        if not road.closed:
            points += (stations - road.wrap_all(stations)) * tangent

        # The border of two cells lies halfway between their middles: beyond it, normal · (x, y) is over its level.
        legs = points[1:] - points[:-1]
        self._normals = np.column_stack((legs.real, legs.imag))
        self._levels = (legs.conj() * (points[:-1] + legs / 2)).real[:, None]
        bend = np.abs(road.curvature[rows])
        bend[1:-1] = np.maximum(bend[1:-1], np.abs(np.angle(tangent[2:] / tangent[:-2])) / (2 * spacing))
        cells = Cells(
            station=stations,
            heading=heading,
            cos=tangent.real,
            sin=tangent.imag,
            intercept=(points / tangent).imag,
            half_lane=vehicle.width / 2
            + parameters.objects.lateral_margin
            + bend * (spacing**2 + vehicle.swing**2) / 2,
            blur=bend * (spacing + vehicle.nose),
        )
        self._cells = np.array(cells)[:, 1:].copy()

    def covers(self, road: Road, station: float, reach: float) -> bool:
        return road is self._road and self._first <= station <= self._last - min(reach, self._lap)

    def passes(self, points: Array, station: float, reach: float) -> tuple[NDArray[np.intp], Cells]:
        """The index of a point, and the cell, for each time that the road passes one; nearest first.

        `points` has a row of x and a row of y. A road that turns back passes a point more than once.
        """
        start = math.floor((station - self._first) / self._spacing)
        end = start + 1 + math.ceil(min(self._behind + reach, self._lap + self._spacing) / self._spacing - 0.01)
        beyond = self._normals[start:end].dot(points) > self._levels[start:end]
        cell, index = divmod((beyond[:-1] > beyond[1:]).ravel().nonzero()[0], points.shape[1])
        return index, Cells(*self._cells.take(start + cell, axis=1))
