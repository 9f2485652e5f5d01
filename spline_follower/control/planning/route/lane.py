"""Watches whether the vehicle keeps to the road, or is getting closer to it."""

import math

from ....geometry import angle_between
from ....parameters import Parameters
from ....road.drivable import full_lock
from ....road.spline import Place
from ....values import VehicleState

FILTER_TIME = 0.2  # s for a car; takes the edge off pose noise
JOINING_ANGLE = 0.5  # rad to the road that calls for the joining speed
TURNING_RADII = 3.0  # a vehicle turns towards the road on an arc this much wider than its tightest,
REACTION_TIME = 1.0  # and begins to after this many seconds
BESIDE_SHARE = 0.5  # of path.max_deviation; a steady offset beyond it is beside the road
WRONG_HEADING_SHARE = 0.15  # the same, where a wrong heading is known to be the cause
CLOSING_SHARE = 0.2  # of its offset, by which a vehicle beside the road must get closer
CLOSING_WHEELBASES = 25.0  # within this way beyond the offset itself,
CLOSING_TIME = 10.0  # or within this many seconds for a car, which outlast a gust


class LaneMonitor:
    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        vehicle = parameters.vehicle
        self._wheelbase, self._max_deviation = vehicle.wheelbase, parameters.path.max_deviation
        self._turning_radius = 1 / full_lock(vehicle)
        self._filter_time, self._closing_time = FILTER_TIME * vehicle.time_scale, CLOSING_TIME * vehicle.time_scale
        self._joining_offset = min(self._max_deviation, vehicle.width)

    def restart(self) -> None:
        self._time = -math.inf
        self._offset = self._angle = 0.0  # to the road, filtered
        self.rejoin()

    def rejoin(self) -> None:
        """Wherever the vehicle is now, it may make its way to the road from there."""
        self._allowed = math.inf  # offset; it only ever shrinks, down to path.max_deviation
        self._closest = math.inf  # the offset when the vehicle last got closer
        self._way_since = self._time_since = 0.0

    @property
    def misalignment(self) -> float:
        return max(abs(self._offset) / self._joining_offset, abs(self._angle) / JOINING_ANGLE)

    @property
    def strayed(self) -> bool:
        return abs(self._offset) > max(self._allowed, self._max_deviation)

    @property
    def beside(self) -> bool:
        way = CLOSING_WHEELBASES * self._wheelbase + self._closest
        return self._way_since > way and self._time_since > self._closing_time

    def update(self, state: VehicleState, place: Place, wrong_heading: bool) -> None:
        dt, self._time = state.time - self._time, state.time
        weight = min(dt / self._filter_time, 1.0)
        self._offset += (place.offset - self._offset) * weight
        self._angle += (angle_between(place.heading, state.yaw) - self._angle) * weight
        distance, speed = abs(self._offset), abs(state.speed)

        if self._allowed > self._max_deviation:
            turning_room = TURNING_RADII * self._turning_radius * (1 - math.cos(self._angle))
            reaction_room = REACTION_TIME * speed * abs(math.sin(self._angle))
            self._allowed = min(self._allowed, distance + turning_room + reaction_room + self._max_deviation / 2)

        tolerance = self._max_deviation * (WRONG_HEADING_SHARE if wrong_heading else BESIDE_SHARE)
        if distance < tolerance:
            self._closest, self._way_since, self._time_since = math.inf, 0.0, 0.0
        elif distance < (1 - CLOSING_SHARE) * self._closest:
            self._closest, self._way_since, self._time_since = distance, 0.0, 0.0
        else:
            self._way_since += speed * dt
            self._time_since += dt
