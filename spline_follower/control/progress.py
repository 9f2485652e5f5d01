"""Which road to drive, and where on it the vehicle is."""

import math
from collections.abc import Iterable

import numpy as np

from ..parameters import Parameters
from ..road.spline import Place, Road
from ..values import VehicleState

WIDEST_JOIN_COSINE = math.cos(math.radians(100))  # a road at a wider angle to the vehicle runs the other way


def angle_between(start: float, end: float) -> float:
    """The shorter turn from one direction to another, left positive."""
    return math.remainder(end - start, math.tau)


def faces_against(yaw: float, heading: float) -> bool:
    return math.cos(heading - yaw) < WIDEST_JOIN_COSINE


def distance_ahead(road: Road, start: float, end: float, behind: float) -> float:
    """From one station to another. On a closed road, no more than `behind` counts as behind."""
    return (end - start + behind) % road.length - behind if road.closed else end - start


class Progress:
    """Keeps a road until it ends, is withdrawn or is lost, and searches only near the last station."""

    def __init__(self, parameters: Parameters) -> None:
        self.roads: list[Road] = []
        self.road: Road | None = None
        self.arrived = self.backward = False
        self.remaining = math.inf  # of the road, for odometry's point
        self.withdrawn = False  # `road` is gone, and serves only to stop along
        self.placings = 0  # goes up whenever stations start afresh
        self._station = self._time = 0.0
        self._fresh: list[Road] = []  # received since the road in use was chosen
        self._name: str | None = None  # of a road in use that has just been republished
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._point = parameters, max(parameters.vehicle.odometry_offset, 0.0)
        self._wheelbase = parameters.vehicle.wheelbase
        self._searched_at: VehicleState | None = None

    def set_roads(self, roads: Iterable[Road]) -> None:
        known, self.roads = self.roads, list(roads)
        settled = [road for road in known if road not in self._fresh]
        self._fresh = [road for road in self.roads if not any(_same_line(road, old) for old in settled)]
        self._searched_at = None
        if (current := self.road) is not None:
            same = next((road for road in self.roads if road.use_for_autopilot and _same_line(road, current)), None)
            self.road, self.withdrawn = same or current, same is None
            self._name = None if same or self.arrived else current.name

    def restart(self) -> None:
        """The vehicle has jumped, so the whole of every road is searched again."""
        self.road = self._searched_at = self._name = None
        self.withdrawn = False

    def _remaining(self, road: Road, station: float) -> float:
        """The way left for odometry's point."""
        return math.inf if road.closed else road.length - station - self._point

    def update(self, state: VehicleState) -> Place | None:
        """Where the rear axle is on `road`; None if there is no road to drive."""
        road, path = self.road, self._parameters.path
        if road is None or self.withdrawn:
            if (found := self._search(state, self.roads, path.search_radius)) or road is None:
                return found
            if abs(state.speed) < 0.1:
                self.restart()
                return None
        # The search is quickest from where the vehicle should be by now.
        time, x, y, yaw, speed, _, _ = state
        way, self._time = speed * (time - self._time), time
        place = road.project(x, y, self._station + way if abs(way) < self._wheelbase else self._station)
        station, offset, heading, _ = place
        self._station = station
        if abs(offset) > path.search_radius:
            self.restart()
            return self._search(state, self.roads, path.search_radius)
        self.backward = faces_against(yaw, heading)
        self.remaining = self._remaining(road, station)
        # Noise must not start an arrived vehicle again.
        slack = self._wheelbase if self.arrived else 0.0
        self.arrived = self.remaining < path.end_of_path_threshold + slack
        if self.arrived or self.backward:
            # A road that was there all along takes over only if it carries on from here.
            reach = path.max_deviation + path.end_of_path_threshold + self._wheelbase
            others = [other for other in self.roads if other is not road]
            return self._search(state, others, reach if self.arrived else path.search_radius, onward=True) or place
        return place

    def _search(self, state: VehicleState, roads: list[Road], radius: float, onward: bool = False) -> Place | None:
        last, parameters = self._searched_at, self._parameters
        if last is not None:
            moved = math.hypot(state.x - last.x, state.y - last.y) / self._wheelbase
            if moved + abs(angle_between(last.yaw, state.yaw)) < 0.1:
                return None
        self._searched_at = state
        choices = []
        for road in roads:
            reach = parameters.path.search_radius if road in self._fresh else radius
            if road.use_for_autopilot and (found := self._best_pass(road, state, reach)):
                choices.append((found, road))
        if not choices:
            return None
        ((backward, ended, _), place), road = min(choices, key=lambda c: (c[1].name != self._name, c[0][0]))
        if onward and (backward or ended):
            return None
        self.road, self._station, self.arrived = road, place.station, ended
        self.backward, self.remaining = backward, self._remaining(road, place.station)
        self._fresh, self._name, self._searched_at = [], None, None
        self.withdrawn = False
        self.placings += 1
        return place

    def _best_pass(
        self, road: Road, state: VehicleState, radius: float
    ) -> tuple[tuple[bool, bool, float], Place] | None:
        """The stretch of a road that the vehicle is on, with its rank."""
        ranked = []
        for place in road.passes(state.x, state.y, radius):
            distance = math.hypot(place.offset, place.station - road.wrap(place.station))
            ended = self._remaining(road, place.station) < self._parameters.path.end_of_path_threshold
            ranked.append(((faces_against(state.yaw, place.heading), ended, distance), place))
        if not ranked:
            return None
        # Direction settles it only among stretches that are about as near: never cut across to the far straight.
        near = min(rank[2] for rank, _ in ranked) + 1.5 * self._wheelbase

        def misfit(choice: tuple[tuple[bool, bool, float], Place]) -> tuple[bool, bool, float]:
            (backward, ended, distance), place = choice
            turn = abs(angle_between(state.yaw, place.heading)) * self._wheelbase
            return backward, ended, distance + 2 * turn

        return min((choice for choice in ranked if choice[0][2] <= near), key=misfit)


def _same_line(one: Road, other: Road) -> bool:
    return one is other or (
        one.name == other.name and one.closed == other.closed and np.array_equal(one.points, other.points)
    )
