"""The route stage."""

from collections.abc import Iterable

from ....geometry import angle_between
from ....parameters import Parameters
from ....road.spline import Road
from ....values import Mode, VehicleState
from ....values.estimate import Estimate, along_travel
from ....values.route import Progress, Route
from .gear import Gear
from .lane import LaneMonitor
from .road_choice import Location, RoadChoice
from .stitching import Stitcher

SAME_LINE = 0.1  # wheelbases aside plus radians turned, within which a new road is the old one sent again


class Router:
    def __init__(self, parameters: Parameters) -> None:
        self._wheelbase = parameters.vehicle.wheelbase
        self._roads, self._stitcher = RoadChoice(parameters), Stitcher(parameters)
        self._lane, self._gear = LaneMonitor(parameters), Gear(parameters)
        self._progress: Progress | None = None

    def configure(self, parameters: Parameters) -> None:
        self._wheelbase = parameters.vehicle.wheelbase
        for part in (self._roads, self._stitcher, self._lane, self._gear):
            part.configure(parameters)

    def set_roads(self, roads: Iterable[Road]) -> None:
        self._roads.set_roads(roads)

    def update(self, estimate: Estimate) -> Route:
        gear, sent = self._gear, estimate.sent
        if estimate.restarted:
            self._progress = None
            for part in (self._roads, self._stitcher, self._lane, gear):
                part.restart()
        if sent is None or sent.mode not in (Mode.DRIVING, Mode.EMERGENCY):
            self._lane.rejoin()
        last, progress, shifting = self._progress, None, False
        if estimate.state is not None:
            state = along_travel(estimate.state, estimate.reverse)
            if sent:
                gear.review(state, sent, estimate.lateral)
            if (location := self._roads.update(state)) is None:
                self._stitcher.restart()
            elif shifting := location.road.reverse != gear.reverse and not gear.may_change(state, last is not None):
                progress = last and _stopping_along(last, state)
            else:
                progress = self._drive(location, state, estimate.health.wrong_heading)
        self._progress = progress
        return Route(
            progress=progress,
            is_new=(progress and progress.road) is not (last and last.road),
            roads=self._roads.roads,
            reverse=gear.reverse,
            shifting=shifting or gear.turning_wheels,
            turning_wheels=gear.turning_wheels,
            wrong_way=gear.wrong_way,
        )

    def _drive(self, location: Location, state: VehicleState, wrong_heading: bool) -> Progress:
        gear, lane, last = self._gear, self._lane, self._progress
        if location.road.reverse != gear.reverse:
            gear.change()
            self._stitcher.restart()
            last = None
        if location.road.is_manoeuvre and not location.arrived and (last is None or last.arrived):
            gear.turn_wheels(state)
        location = self._stitcher.update(location, state)
        if last is None or self._is_another_line(location, last):
            lane.restart()
        lane.update(along_travel(state, gear.reverse), location.place, wrong_heading)
        return Progress(
            road=location.road,
            place=location.place,
            remaining=location.remaining,
            misalignment=lane.misalignment,
            arrived=location.arrived,
            backward=location.backward,
            withdrawn=self._roads.withdrawn,
            strayed=lane.strayed,
            beside=lane.beside,
            whole=location.whole if location.road.is_manoeuvre else None,
        )

    def _is_another_line(self, location: Location, last: Progress) -> bool:
        """And not only the same one sent again."""
        shift = abs(location.place.offset - last.place.offset) / self._wheelbase
        turn = abs(angle_between(last.place.heading, location.place.heading))
        return last.road is not location.road and shift + turn > SAME_LINE


def _stopping_along(last: Progress, state: VehicleState) -> Progress:
    """Until it may change gear, the vehicle stops along the line that it was on."""
    place = last.road.project(state.x, state.y, near=last.place.station)
    remaining = last.remaining + last.place.station - place.station
    return last._replace(place=place, remaining=remaining, arrived=False, backward=False, withdrawn=False)
