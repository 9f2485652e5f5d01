"""Turns the raw inputs into a picture: where the vehicle is on which road, and what lies ahead."""

import math
from collections.abc import Callable

from ..parameters import Parameters
from ..road.spline import Place
from ..values import Detections, VehicleState
from . import reasons
from .feeds import MALFORMED, Feed
from .lane_watch import LaneWatch
from .odometry import Odometry, sound_stamp
from .progress import Progress
from .traffic import Traffic


class Situation:
    """`state` is the last sample or, once that is stale, a reckoning. `place` is its foot on `progress.road`."""

    def __init__(self, parameters: Parameters, asked_by: Callable[[float], float]) -> None:
        """`asked_by` gives the sum of all changes of speed that have been asked of the wheels by a time."""
        self.odometry, self.progress = Odometry(parameters), Progress(parameters)
        self.traffic, self.lane = Traffic(parameters), LaneWatch(parameters)
        self.state: VehicleState | None = None
        self.place: Place | None = None
        self.news: VehicleState | None = None  # this tick's sample, if it brought one
        self.jumped = False  # from the sample before to `news`
        self.in_control = False  # the vehicle is meant to obey
        self._asked_by = asked_by
        self._samples = Feed("odometry", "control.odometry_timeout", reasons.BAD_ODOMETRY, ordered=True)
        self._frames = Feed("detections", "objects.timeout", reasons.BAD_OBJECTS, ordered=False)
        self._sample: VehicleState | None = None  # the last of each that was offered, good or not
        self._frame: Detections | None = None
        self._unplaced: Detections | None = None
        self._placings = 0
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        for stage in (self.odometry, self.progress, self.traffic, self.lane):
            stage.configure(parameters)
        self._samples.timeout, self._frames.timeout = parameters.control.odometry_timeout, parameters.objects.timeout
        self.place = None

    def restart(self) -> None:
        """Time or the vehicle has jumped, so every place is found afresh."""
        self.place = None
        self.progress.restart()
        self.traffic.restart()

    def rewind(self, now: float) -> None:
        """The clock has jumped back. Messages from before the jump are neither used nor complained of."""
        if self._samples.restart(now):
            self._sample = None
        if self._frames.restart(now):
            self._frame = None
        self.odometry.restart()
        self.state = self._unplaced = None
        self.restart()

    def update(
        self, now: float, sample: VehicleState | None, frame: Detections | None, angle: float, enabled: bool
    ) -> str:
        """Take the latest inputs and the last steering angle. Returns what is wrong with the inputs, if anything."""
        samples, self.in_control = self._samples, enabled and not self.lane.reversed
        self.news = None if sample is self._sample or sample is None else self._take_sample(now, sample)
        if (state := self.state) is not None:
            if now - samples.stamp > samples.timeout:
                self.state = self._reckoned(now, state)
                self._locate(self.state)
            elif (self.news is not None or self.place is None) and (place := self._locate(state)) is not None:
                self.lane.update(state, place, angle, self.in_control)
        if frame is not self._frame and frame is not None:
            self._frame = frame
            if self._frames.accepts(getattr(frame, "time", None), now):
                self._unplaced = frame
        if self._unplaced is not None:
            self._place_objects(self._unplaced)
        return samples.fault(now) or self._frames.fault(now) or ("" if self.traffic.sound else reasons.BAD_OBJECTS)

    def _take_sample(self, now: float, sample: VehicleState) -> VehicleState | None:
        self._sample, odometry = sample, self.odometry
        if not self._samples.accepts(sound_stamp(sample), now):
            return None
        reckoned = self.state is not odometry.state
        self.jumped = odometry.update(sample)
        if self.jumped:
            self.restart()
            self._unplaced = self._frame if self._frames.is_fresh(now) else None
        elif reckoned:
            self.lane.rejoin()
        self.state = odometry.state
        return self.state

    def _locate(self, state: VehicleState) -> Place | None:
        progress = self.progress
        place = self.place = progress.update(state)
        if place is not None and (road := progress.road) is not None:
            if self._placings != progress.placings:
                self._placings = progress.placings
                self.lane.rejoin()
                self.traffic.move_to(road, state, place)
                self._unplaced = self._frame if self._frames.is_fresh(state.time) else None
            if self.traffic.bumps:
                self.traffic.leave_bumps_behind(road, place)
        return place

    def _place_objects(self, frame: Detections) -> None:
        if self.state is not None and (place := self.place) is not None and (road := self.progress.road) is not None:
            self._unplaced = None
            try:
                steadied = Place(place.station, self.lane.offset, place.heading, place.curvature)
                self.traffic.see(frame, road, self.state, steadied)
            except MALFORMED:
                self.traffic.sound = False

    def _reckoned(self, now: float, state: VehicleState) -> VehicleState:
        """With no odometry, take it that the vehicle has obeyed us and kept to the road."""
        before = self._asked_by(state.time)
        speed = max(state.speed + self._asked_by(now) - before, 0.0)
        if (place := self.place) is None or (road := self.progress.road) is None:
            return state._replace(time=now, speed=speed)
        x, y, heading, curvature = road.pose(place.station + (state.speed + speed) / 2 * min(now - state.time, 2.0))
        x, y = x - place.offset * math.sin(heading), y + place.offset * math.cos(heading)
        return VehicleState(now, x, y, state.yaw + heading - place.heading, speed, speed * curvature, state.z)
