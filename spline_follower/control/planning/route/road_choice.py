"""Which road to drive, and where on it the vehicle is."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ....geometry import angle_between
from ....parameters import Parameters
from ....road.spline import Place, Road
from ....values import VehicleState
from ....values.route import CUSP_TOLERANCE

MAX_JOIN_ANGLE = math.radians(100)  # a road at a wider angle to the vehicle runs the other way
SEARCH_AGAIN = 0.1  # wheelbases moved plus radians turned, before a search that found nothing is worth repeating
NEAR_WHEELBASES = 1.5  # stretches of one road whose distances differ by less are told apart by direction
WHEELBASES_PER_RADIAN = 2.0  # what an angle to such a stretch counts as, in distance
SAME_PLACE = 0.3  # wheelbases within which two stretches of an open road are equally near


class Location(NamedTuple):
    """A place on a road. Of two, that with the lesser `rank` is the better to drive."""

    whole: Road
    road: Road  # the leg of it
    place: Place
    remaining: float  # m of the leg ahead of odometry's point; in reverse and before a cusp, of the rear axle
    arrived: bool
    backward: bool

    @property
    def distance(self) -> float:
        """From the vehicle, which may be beyond an end."""
        return math.hypot(self.place.offset, self.place.station - self.road.wrap(self.place.station))

    @property
    def rank(self) -> tuple[bool, bool, float]:
        return self.backward, self.arrived, self.distance


class RoadChoice:
    """Keeps a road until it ends, is withdrawn or is lost, and searches only near the last station."""

    def __init__(self, parameters: Parameters) -> None:
        self.roads: tuple[Road, ...] = ()
        self._new_roads: set[Road] = set()  # received since the road in use was chosen
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._path, self._vehicle = parameters.path, parameters.vehicle
        self._searched_at: VehicleState | None = None

    def restart(self) -> None:
        """The vehicle has jumped, so the whole of every road is searched again."""
        self.withdrawn = False  # the road in use is gone, and serves only to stop along
        self._location: Location | None = None
        self._searched_at = None

    def set_roads(self, roads: Iterable[Road]) -> None:
        settled = {road.name: road for road in self.roads if road not in self._new_roads}
        kept = set(self.roads) - self._new_roads
        self.roads, self._searched_at = tuple(map(self._continued, roads)), None
        self._new_roads = {
            road for road in self.roads if road not in kept and not _same_line(road, settled.get(road.name))
        }
        if (location := self._location) is not None:
            same = [road for road in self.roads if road.use_for_autopilot and _same_line(road, location.whole)]
            self.withdrawn = not same
            if same:
                leg = same[0].legs[location.whole.legs.index(location.road)]
                self._location = location._replace(whole=same[0], road=leg)

    def _continued(self, road: Road) -> Road:
        """A manoeuvre that is planned anew after its last cusp is a forward road, and must end as exactly as before."""
        if road.is_manoeuvre or not (location := self._location) or not location.whole.is_manoeuvre:
            return road
        goals = (each.pose(each.length)[:2] for each in (road, location.whole))
        same_goal = math.dist(*goals) < SAME_PLACE * self._vehicle.wheelbase
        return road.as_manoeuvre() if same_goal and road.name == location.whole.name else road

    def update(self, state: VehicleState) -> Location | None:
        """Where the rear axle is; None if there is no road to drive."""
        location = self._location and self._follow(self._location, state)
        if location is None or self.withdrawn:
            found = self._search(state, location, self._path.search_radius)
            if found is None and abs(state.speed) < self._vehicle.standstill_speed:
                location = None
        elif location.arrived or location.backward:
            found = self._successor(state, location)
        else:
            found = None
        if found is not None:
            location, self._new_roads, self._searched_at = found, set(), None
        self.withdrawn &= found is None and location is not None
        self._location = location
        return location

    def _follow(self, last: Location, state: VehicleState) -> Location | None:
        place = last.road.project(state.x, state.y, last.place.station)
        if abs(place.offset) > self._path.search_radius:
            return None
        return self._locate(last.whole, last.road, place, state, was_arrived=last.arrived)

    def _locate(self, whole: Road, leg: Road, place: Place, state: VehicleState, was_arrived: bool = False) -> Location:
        """At a cusp, the location is on the next leg."""
        wheelbase = self._vehicle.wheelbase
        if leg.ends_at_cusp and leg.length - place.station < CUSP_TOLERANCE * wheelbase:
            leg = whole.legs[whole.legs.index(leg) + 1]
            place = leg.project(state.x, state.y, 0.0)
        ahead = 0.0 if leg.reverse or leg.ends_at_cusp else max(self._vehicle.odometry_offset, 0.0)
        remaining = math.inf if leg.closed else leg.length - place.station - ahead
        hysteresis = wheelbase if was_arrived else 0.0  # noise must not start an arrived vehicle again
        arrived = not leg.ends_at_cusp and remaining < self._path.end_of_path_threshold + hysteresis
        backward = abs(angle_between(state.yaw, leg.facing(place.heading))) > MAX_JOIN_ANGLE
        return Location(whole, leg, place, remaining, arrived, backward)

    def _successor(self, state: VehicleState, current: Location) -> Location | None:
        """Another road that can be driven. After an arrival, one that was there all along must carry on from here."""
        path = self._path
        onward = path.max_deviation + path.end_of_path_threshold + self._vehicle.wheelbase
        found = self._search(state, current, onward if current.arrived else path.search_radius)
        return None if found is None or found.arrived or found.backward else found

    def _search(self, state: VehicleState, current: Location | None, radius: float) -> Location | None:
        """The best place on any road but the current one. A road that was republished comes before all others."""
        if (last := self._searched_at) is not None:
            moved = math.hypot(state.x - last.x, state.y - last.y) / self._vehicle.wheelbase
            if moved + abs(angle_between(last.yaw, state.yaw)) < SEARCH_AGAIN:
                return None
        self._searched_at = state
        republished = current.road.name if current and self.withdrawn and not current.arrived else None
        candidates = [
            self._best_stretch(road, state, self._path.search_radius if road in self._new_roads else radius)
            for road in self.roads
            if current is None or road is not current.whole
        ]
        return min(filter(None, candidates), key=lambda one: (one.road.name != republished, one.rank), default=None)

    def _nearby(self, road: Road, state: VehicleState, radius: float) -> list[Location]:
        legs = road.legs if road.use_for_autopilot else ()
        return [self._locate(road, leg, place, state) for leg in legs for place in leg.passes(state.x, state.y, radius)]

    def _best_stretch(self, road: Road, state: VehicleState, radius: float) -> Location | None:
        """Direction decides only among stretches that are about as near: never cut across to the far straight."""
        wheelbase, locations = self._vehicle.wheelbase, self._nearby(road, state, radius)
        near = min((location.distance for location in locations), default=0.0) + NEAR_WHEELBASES * wheelbase

        def rank(location: Location) -> tuple[bool, bool, float]:
            turn = abs(angle_between(state.yaw, location.road.facing(location.place.heading)))
            arrived = location.arrived and len(road.legs) == 1  # a vehicle that has parked is near the earlier legs too
            return location.backward, arrived, location.distance + WHEELBASES_PER_RADIAN * wheelbase * turn

        ranked = sorted((location for location in locations if location.distance <= near), key=rank)
        if not ranked or road.closed:
            return ranked[0] if ranked else None
        # The pose cannot tell apart the legs near a cusp, nor two passes of a route along one lane.
        *flags, best = rank(ranked[0])
        alike = [one for one in ranked if rank(one) < (*flags, best + SAME_PLACE * wheelbase)]
        return min(alike, key=self._order)

    def _order(self, location: Location) -> tuple[bool, float]:
        """The start of a road comes first, then a leg in the present direction, and then the earlier place."""
        station = location.road.start + location.place.station
        at_start = station < SAME_PLACE * self._vehicle.wheelbase
        turns_back = self._location is not None and location.road.reverse != self._location.road.reverse
        return turns_back and not at_start, station


def _same_line(one: Road, other: Road | None) -> bool:
    return one is other or (
        other is not None
        and (one.name, one.closed) == (other.name, other.closed)
        and np.array_equal(one.points, other.points)
        and [leg.reverse for leg in one.legs] == [leg.reverse for leg in other.legs]
    )
