"""One car's drive, measured against the road from Gazebo's ground truth."""

import math
from collections.abc import Callable

import numpy as np

from spline_follower.io.trace import Trace
from spline_follower.ros.adapters.gazebo_world import CAR_CENTRE, CAR_SIZE, CAR_WHEELBASE
from spline_follower.sim.traffic import touch
from spline_follower.tools.outcome import Outcome
from spline_follower.values import DetectedObject, Mode
from spline_follower.values.tracks import STOP_LINE_TAGS, Signal

from .session import TICK, Car, Session

GIVE_UP = 45.0  # s without progress


class Record:
    """A row for each tick. `gaps` is bumper to bumper along the road, to the nearest solid thing in our way."""

    def __init__(self, session: Session, car: Car | None = None) -> None:
        self.session, self.car = session, car or session.cars[0]
        self.road = next(road for road in session.scene.roads if road.use_for_autopilot)
        self.trace, self.distance, self.contact = Trace(), 0.0, False
        self.errors: list[float] = []
        self.speeds: list[float] = []
        self.gaps: list[float] = []
        self.bump_speeds: list[float] = []  # while the wheels are on or astride a bump
        self.standing_gaps: list[float] = []  # while we and the thing ahead both stand
        self.reds_run = 0
        self.red_gaps: list[float] = []  # from our bumper to the line, while we stand at a red light
        self.green_wait = 0.0  # s for which we have stood at a green one
        self._stations: dict[str, float] = {}
        self._began = self._progressed_at = session.time
        self._farthest = 0.0

    @property
    def elapsed(self) -> float:
        return self.session.time - self._began

    @property
    def completed(self) -> bool:
        if self.road.closed:
            return self.distance >= self.road.length
        return self.car.status.mode == Mode.ARRIVED and abs(self.car.truth.speed) < 0.01

    @property
    def worst_error(self) -> float:
        return float(np.abs(self.errors).max())

    def until(self, done: Callable[[], bool], *others: "Record") -> "Record":
        """Drive on until then, or until there is no point in it. Other cars' records are kept up too."""
        while True:
            self.session.tick()
            for record in (self, *others):
                record._add()
            if done() or self.contact or self.session.time - self._progressed_at > GIVE_UP:
                return self

    def outcome(self, title: str, problems: list[str]) -> Outcome:
        session = self.session
        return Outcome(title, self.trace, session.scene.roads, session.parameters, problems, (), self.errors, self.gaps)

    def _place(self, name: str, x: float, y: float) -> tuple[float, float]:
        place = self.road.project(x, y, self._stations.get(name))
        self._stations[name] = place.station
        return place.station, place.offset

    def _at_a_line(self, tag: str, gap: float, moved: float) -> None:
        stands = abs(self.car.truth.speed) < 0.02 and 0 <= gap < 10
        if tag == Signal.RED.value:
            self.reds_run += gap < 0 <= gap + moved
            self.red_gaps += [gap] * stands
        elif tag == Signal.GREEN.value:
            self.green_wait += TICK * stands

    def _add(self) -> None:
        truth, road, before = self.car.truth, self.road, self._stations.get("")
        if road.is_manoeuvre and (status := self.car.status) and status.station is not None:
            self._stations[""] = status.station  # which only says what leg to measure against
        station, offset = self._place("", truth.x, truth.y)
        self.distance += 0.0 if before is None else road.distance(before, station)
        if self.distance > self._farthest + 0.3:
            self._farthest, self._progressed_at = self.distance, truth.time
        x, y = truth.x + CAR_CENTRE * math.cos(truth.yaw), truth.y + CAR_CENTRE * math.sin(truth.yaw)
        ours, gap, lead_speed = DetectedObject(0, "", x, y, truth.yaw, 0, 0, *CAR_SIZE), math.inf, 0.0
        for name, model in list(self.session.models.items()):
            if name == self.car.name:
                continue
            actor = self.session.actors.get(name)
            length, width = (actor.spec.length, actor.spec.width) if actor else CAR_SIZE
            # In Gazebo's first reports the speed is that of a leap from the world's origin.
            moved = model.speed * (truth.time - model.time) * (model.time > 0.1)
            x, y = model.x + moved * math.cos(model.yaw), model.y + moved * math.sin(model.yaw)
            there, aside = self._place(name, x, y)
            ahead = road.distance(station, there, 10.0)
            in_our_way = abs(aside - offset) < (width + ours.width) / 2
            if actor and actor.spec.tag.casefold() in STOP_LINE_TAGS:
                moved = 0.0 if before is None else road.distance(before, station)
                self._at_a_line(actor.spec.tag_at(truth.time), ahead - CAR_CENTRE - ours.length / 2, moved)
                continue
            if name.casefold().startswith("speedbump"):
                if in_our_way and -length / 2 <= ahead <= CAR_WHEELBASE + length / 2:
                    self.bump_speeds.append(truth.speed)
                continue
            self.contact = self.contact or touch(ours, DetectedObject(0, "", x, y, model.yaw, 0, 0, length, width))
            if in_our_way and ahead > 0 and (between := ahead - CAR_CENTRE - (ours.length + length) / 2) < gap:
                gap, lead_speed = between, model.speed
        if max(abs(truth.speed), abs(lead_speed)) < 0.02 and gap < 30 and self.distance > 1:
            self.standing_gaps.append(gap)
        self.trace.add(truth.time, truth, self.car.command)
        self.errors.append(offset)
        self.speeds.append(truth.speed)
        self.gaps.append(gap)
