"""A quick sieve for many objects at once: which of them lie near the lane ahead?"""

import math
from collections.abc import Sequence

import numpy as np

from ..parameters import Parameters
from ..road.spline import Road
from ..values import DetectedObject
from .road_speeds import Array
from .scalars import least

CROSSING_HORIZON = 3.0  # s; what cannot reach the lane by then is of no concern
MOST_SAMPLES = 400  # within reach
LASTS = 3.0  # reaches of road that are sampled at a time


class Corridor:
    """Coarse samples of a stretch of road. Past an open end it runs straight on."""

    def __init__(self, road: Road, station: float, reach: float, parameters: Parameters) -> None:
        self._lap = road.length if road.closed else math.inf  # all that there is to see
        vehicle, reach = parameters.vehicle, least(reach, self._lap)
        spacing = max(1.5 * vehicle.wheelbase, reach / MOST_SAMPLES)
        if road.closed:
            spacing = road.length / max(round(road.length / spacing), 8)
        self._road, self._spacing, self._behind = road, spacing, 4 * vehicle.wheelbase + spacing
        self._first, self._last = station - spacing, station + LASTS * reach
        end = self._last
        if not road.closed:
            end = min(end, max(road.length, station) + 3 * vehicle.wheelbase + parameters.following.stop_gap)
        stations = np.arange(self._first - self._behind, end + 2 * spacing, spacing)
        on_road = stations % road.length if road.closed else np.clip(stations, 0, road.length)
        rows = np.rint(on_road / road.step).astype(int)
        heading, beyond = road.heading[rows], 0.0 if road.closed else stations - on_road
        cos, sin = np.cos(heading), np.sin(heading)
        x, y = road.x[rows] + beyond * cos, road.y[rows] + beyond * sin
        # A gate is the line halfway between two samples. Its row times (x, y, 1) is positive beyond it.
        dx, dy = x[1:] - x[:-1], y[1:] - y[:-1]
        self._gates = np.array((dx, dy, -dx * (x[:-1] + dx / 2) - dy * (y[:-1] + dy / 2))).T.copy()
        # Bends blur what coarse samples can tell, and make both us and long objects swing wide.
        turns = (heading[2:] - heading[:-2] + math.pi) % math.tau - math.pi
        bend = np.abs(road.curvature[rows])
        bend[1:-1] = np.maximum(bend[1:-1], np.abs(turns) / (2 * spacing))
        half_lane = vehicle.width / 2 + parameters.objects.lateral_margin + bend * (spacing**2 + vehicle.nose**2) / 2
        blur = bend * (spacing + vehicle.nose)
        self._samples = np.array((stations, x, y, heading, cos, sin, half_lane, blur)).T[1:].tolist()

    def covers(self, road: Road, station: float, reach: float) -> bool:
        return road is self._road and self._first <= station <= self._last - least(reach, self._lap)

    def sieve(
        self, objects: Sequence[DetectedObject], places: Array, station: float, reach: float, slack: float
    ) -> list[tuple[DetectedObject, float]]:
        """An object and its rough station for each time that the road passes one which may be in the lane.

        `places` has a column for each object: x, y and 1.
        """
        start = math.floor((station - self._first) / self._spacing)
        count = math.ceil(least(self._behind + reach, self._lap + self._spacing) / self._spacing - 0.01)
        beyond = self._gates[start : start + count + 1].dot(places) > 0.0
        near = []
        # Every sample whose two gates an object lies between counts, not just the nearest: a road may pass it twice.
        for cell in (beyond[:-1] > beyond[1:]).ravel().nonzero()[0].tolist():
            sample, index = divmod(cell, len(objects))
            at, road_x, road_y, heading, cos, sin, half_lane, blur = self._samples[start + sample]
            _, _, x, y, yaw, vx, vy, length, width, *_ = item = objects[index]
            x, y = x - road_x, y - road_y
            side = abs(y * cos - x * sin) - CROSSING_HORIZON * abs(vy * cos - vx * sin)
            extent = abs(length) * (abs(math.sin(yaw - heading)) + blur) + abs(width)
            if side - 0.5 * extent < half_lane + slack:
                near.append((item, at + x * cos + y * sin))
        return near
