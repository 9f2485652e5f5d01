"""The broad phase: which of many objects lie near the lane ahead?"""

import math
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...parameters import Parameters
from ...road.spline import Road
from .boxes import Indices, Points

SPACING = 1.5  # wheelbases between samples of the road
MAX_SAMPLES = 400  # within reach
BEHIND = 4.0  # wheelbases behind the rear axle in which the middle of something that matters can lie
SAMPLED_REACHES = 3.0  # so that one sampling serves for a long way


class Passes(NamedTuple):
    """An entry for each time that the road passes an object. It may pass one more than once."""

    objects: Indices
    station: Array  # roughly
    offset: Array  # roughly
    tangent: Points  # the road's direction there
    curvature: Array
    clearance: Array  # from the lane, at the least


class Corridor:
    """Coarse samples of a stretch of road. Past an open end it runs straight on."""

    def __init__(self, road: Road, station: float, reach: float, parameters: Parameters) -> None:
        self._lap = road.length if road.closed else math.inf
        vehicle, reach = parameters.vehicle, min(reach, self._lap)
        spacing = max(SPACING * vehicle.wheelbase, reach / MAX_SAMPLES)
        if road.closed:
            spacing = road.length / max(round(road.length / spacing), 8)
        self._road, self._spacing, self._behind = road, spacing, BEHIND * vehicle.wheelbase + spacing
        self._first, self._last = station - spacing, station + SAMPLED_REACHES * reach
        end = self._last
        if not road.closed:
            end = min(end, max(road.length, station) + 3 * vehicle.wheelbase + parameters.following.stop_gap)
        stations = np.arange(self._first - self._behind, end + 2 * spacing, spacing)
        rows = road.rows(stations)
        tangent = np.exp(1j * road.heading[rows])
        points = road.x[rows] + 1j * road.y[rows]
        if not road.closed:
            points += (stations - road.wrap_all(stations)) * tangent

        # A border is the line halfway between two samples. Its row times (x, y, 1) is positive beyond it.
        legs = points[1:] - points[:-1]
        middles = points[:-1] + legs / 2
        self._borders = np.column_stack((legs.real, legs.imag, -(legs.conj() * middles).real))
        # Bends blur what coarse samples can tell, and make both us and long objects swing wide.
        curvature = road.curvature[rows]
        curvature[1:-1] = np.angle(tangent[2:] / tangent[:-2]) / (2 * spacing)
        bend = np.maximum(np.abs(curvature), np.abs(road.curvature[rows]))
        half_lane = vehicle.width / 2 + parameters.objects.lateral_margin + bend * (spacing**2 + vehicle.nose**2) / 2
        self._points, self._tangents = points[1:], tangent[1:]
        self._samples = np.array((stations, curvature, half_lane, bend * (spacing + vehicle.nose)))[:, 1:]

    def covers(self, road: Road, station: float, reach: float) -> bool:
        return road is self._road and self._first <= station <= self._last - min(reach, self._lap)

    def passes(
        self, positions: Points, axis: Points, length: Array, width: Array, station: float, reach: float
    ) -> Passes:
        """Every sample whose two borders an object lies between counts, and not just the nearest."""
        start = math.floor((station - self._first) / self._spacing)
        count = math.ceil(min(self._behind + reach, self._lap + self._spacing) / self._spacing - 0.01)
        borders = self._borders[start : start + count + 1]
        beyond = borders @ np.array((positions.real, positions.imag, np.ones(len(positions)))) > 0.0
        sample, index = np.divmod((beyond[:-1] > beyond[1:]).ravel().nonzero()[0], len(positions))
        sample += start
        tangent, (stations, curvature, half_lane, blur) = self._tangents[sample], self._samples[:, sample]
        local = (positions[index] - self._points[sample]) / tangent
        turn = np.abs(np.sin(np.angle(axis[index] / tangent**2) / 2))
        half_width = (length[index] * (turn + blur) + width[index]) / 2
        return Passes(
            objects=index,
            station=stations + local.real,
            offset=local.imag,
            tangent=tangent,
            curvature=curvature,
            clearance=np.abs(local.imag) - half_width - half_lane,
        )
