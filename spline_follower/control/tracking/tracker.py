"""The tracking stage: detections in, the tracks that may be in our way out."""

import cmath
import math
from collections.abc import Iterator, Sequence
from operator import attrgetter

from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values import Detections, VehicleState
from ...values.estimate import Estimate
from ...values.freshness import Watchdog, is_number
from ...values.route import Progress, Route
from ...values.tracks import WALL_TAG, Track, Tracks, distance_ahead
from .alignment import Alignment
from .association import associate, is_part_of_a_mover
from .broad_phase import MAX_TARGETS, BroadPhase
from .frame import Frame, read_frame
from .relevance import ahead_of_bonnet, along_road, pressing
from .scene import Scene
from .stop_lines import StopLineTracker
from .target import ESTABLISHED_AFTER, Box, Target
from .visibility import Visibility

UNSOUND = "Stopped because detections hold NaN or an impossible value; driving resumes when they are sound."
UNUSABLE = (
    "Stopped because a scan is empty or has no valid beam, or because detections hold NaN or an impossible value; "
    "driving resumes when they are sound."
)

FOLLOWS_ROAD = 5.0  # of our widths from the centre line, within which an object is expected to turn with the road
BUMP_CLEARED = 0.2  # wheelbases behind the rear axle at which a bump has been crossed
GRADE_BASE = 4.0  # wheelbases over which our own grade is measured


class Tracker:
    def __init__(self, parameters: Parameters) -> None:
        self._watchdog = Watchdog(name="detections", parameter="objects.timeout", unsound=UNUSABLE, ordered=False)
        self._frame: Frame | None = None  # the last that was accepted
        self._sound = True  # every object in it
        # What is known of the detector outlasts a jump.
        self._alignment, self._visibility = Alignment(), Visibility()
        self._sensor_range = math.inf
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._broad_phase = parameters, BroadPhase(parameters)
        self._bump_tag = parameters.speed_bump.tag.casefold()
        self._road: Road | None = None  # on which the targets and the tracks are placed

    def restart(self) -> None:
        """Forget all places and times."""
        self._targets: list[Target] = []
        self._time = -math.inf  # for which they hold
        self._stop_lines = StopLineTracker()
        self._occupied = -math.inf, -math.inf  # the first and the last time of a run of frames that held something
        self._tracked: Frame | None = None  # the last frame that they took
        self._tracks = Tracks()
        self._road = None
        self._watching_since = math.inf  # what the first frames hold has not just appeared
        self._grade_from: VehicleState | None = None
        self._grade = 0.0

    def update(self, detections: Detections | None, estimate: Estimate, route: Route) -> Tracks:
        now, rules = estimate.time, self._parameters.objects
        if estimate.restarted:
            self.restart()
            if estimate.sent is None:
                self._watchdog, self._frame = self._watchdog.rewind(now, rules.timeout), None
        if detections is not None and self._watchdog.is_new(detections):
            self._receive(detections, now)

        state, progress, tracks = estimate.state, route.progress, self._tracks
        if state is None or progress is None:
            tracks, self._road = Tracks(range=tracks.range), None
        elif self._frame is not self._tracked or progress.road is not self._road:
            tracks = self._refresh(state, progress, estimate)
        elif tracks.bumps and self._is_crossed(tracks.bumps[0], progress.road, progress.place):
            tracks = tracks._replace(bumps=tracks.bumps[1:])
        fault = self._watchdog.fault(now, rules.timeout) or ("" if self._sound else UNSOUND)
        self._tracks = tracks if fault == tracks.fault else tracks._replace(fault=fault)
        return self._tracks

    def _receive(self, detections: Detections, now: float) -> None:
        stamp = detections.time if isinstance(detections.objects, Sequence) else None
        self._watchdog = self._watchdog.offer(detections, stamp, now, self._parameters.objects.timeout)
        if self._watchdog.accepted:
            self._frame = read_frame(detections.time, detections.objects)
            self._sound = len(self._frame.objects) == len(detections.objects)
            if detections.range is not None and is_number(detections.range) and detections.range > 0:
                self._sensor_range = detections.range

    def _refresh(self, state: VehicleState, progress: Progress, estimate: Estimate) -> Tracks:
        """After a new frame, or on a new road."""
        frame = self._frame if self._frame is not self._tracked else None
        if frame is not None and estimate.time - frame.time > self._parameters.objects.timeout:
            frame = None
        self._measure_grade(state)
        scene = Scene(
            parameters=self._parameters,
            road=progress.road,
            place=progress.place,
            state=state,
            yaw_bias=estimate.lateral.yaw_bias,
            bearing_deviation=self._alignment.deviation(estimate.lateral),
            grade=self._grade,
            frame_time=self._time if frame is None else frame.time,
        )
        reach = self._broad_phase.reach(estimate)
        if progress.road is not self._road and self._targets:
            located = self._broad_phase.locate([target.motion.position for target in self._targets], scene, reach)
            for target, stations in zip(self._targets, located, strict=True):
                target.stations = stations
        if progress.road is not self._road and (positions := self._stop_lines.positions):
            self._stop_lines.relocate(self._broad_phase.locate(positions, scene, reach))
        if frame is not None:
            dropout = self._is_dropout(frame)
            frame, lines = frame.without_stop_lines()
            if lines or self._tracks.stop_lines:
                self._stop_lines.take(self._broad_phase.near_lane(lines, scene, reach) if lines else [], scene)
            self._track(frame, scene, reach, estimate.lateral.yaw_bias, dropout=dropout)
        self._tracked, self._road = self._frame, progress.road
        return self._judge(scene)

    def _is_dropout(self, frame: Frame) -> bool:
        """Whether a frame is empty where the frames before it have long held something. It then disproves nothing."""
        first, last = self._occupied
        unbroken = frame.time - last < self._parameters.objects.timeout
        if frame.objects:
            self._occupied = first if unbroken else frame.time, frame.time
        return not frame.objects and unbroken and last - first > ESTABLISHED_AFTER * self._parameters.vehicle.time_scale

    def _track(self, frame: Frame, scene: Scene, reach: float, yaw_bias: float, *, dropout: bool) -> None:
        """Predict, associate, correct, and start a target for each new object that is worth one."""
        time, dt, timeout = frame.time, frame.time - self._time, self._parameters.objects.timeout
        # The pieces of a wall are not the same from scan to scan, so each counts for its own frame only.
        self._targets = [target for target in self._targets if not target.is_wall]
        if change := self._alignment.adjust(yaw_bias):
            for target in self._targets:
                target.turn(scene.viewpoint, change)
        if self._alignment.correction:
            frame = frame.turned(scene.viewpoint, self._alignment.correction)
        for target in self._targets:
            target.predict(max(dt, 0.0))

        matches = associate(self._targets, frame, self._bump_tag)
        for index, target in matches.items():
            was_established = target.established
            target.hit(frame.box(index), time)
            if target.established > was_established and target.first_time > self._watching_since + timeout:
                self._visibility.note_appearance(target, self._targets, scene)
        for target in self._targets:
            if target.last_time != time and not dropout:
                target.miss()
        seen = list(matches.values())
        self._alignment.learn(seen, scene, yaw_bias, min(dt, timeout))
        self._visibility.note_seen(seen, scene)

        selected = self._broad_phase.select(frame, scene, reach)
        for index, stations in selected.items():
            if index in matches:
                matches[index].stations, matches[index].wanted_time = stations, time
            else:
                self._start(frame.box(index), stations, scene)
        if not 0 <= dt <= timeout or len(selected) >= MAX_TARGETS:
            self._watching_since = time
        self._time = time

    def _start(self, box: Box, stations: list[float], scene: Scene) -> None:
        if box.detected.tag == WALL_TAG and is_part_of_a_mover(box.position, self._targets):
            return
        is_bump = box.detected.tag.casefold() == self._bump_tag
        sight = self._alignment.sight(box.position, scene.viewpoint)
        target = Target(box, scene.frame_time, is_bump, scene.viewpoint, sight, self._parameters.vehicle)
        target.stations = stations
        self._targets.append(target)

    def _judge(self, scene: Scene) -> Tracks:
        """Find the tracks that are in our way, and let go of what has long been missed or of no concern."""
        ahead, bumps, kept = [], [], []
        for target in self._targets:
            is_bump = target.is_bump
            held = self._time - target.wanted_time < self._parameters.objects.timeout
            if not (held or (is_bump and target.established)) or self._broad_phase.ignores(target.detected):
                continue
            for track in self._placed(target, scene):
                if not is_bump:
                    ahead.append(track)
                elif not self._is_crossed(track, scene.road, scene.place):
                    bumps.append(track)
                    held = True  # detectors lose a bump under the vehicle
            if held:
                kept.append(target)
        self._targets = kept
        return Tracks(
            ahead=pressing(ahead),
            bumps=tuple(sorted(bumps, key=attrgetter("station"))),
            stop_lines=self._stop_lines.ahead(scene),
            range=min(self._parameters.objects.range or self._sensor_range, self._visibility.range),
        )

    def _placed(self, target: Target, scene: Scene) -> Iterator[Track]:
        """A track for each way in which an object is in our way. Its stations and turn rate are brought up to date."""
        position, velocity = target.motion.position, target.motion.velocity
        target.turn_rate = 0.0
        for number, station in enumerate(target.stations):
            place = scene.road.project(position.real, position.imag, station)
            target.stations[number] = place.station
            if abs(place.offset) < FOLLOWS_ROAD * scene.vehicle.width:
                target.turn_rate = place.curvature * (velocity * cmath.rect(1.0, -place.heading)).real
            if track := along_road(target, place, scene):
                yield track
        if scene.is_off_the_line and (track := ahead_of_bonnet(target, scene)):
            yield track

    def _is_crossed(self, bump: Track, road: Road, place: Place) -> bool:
        vehicle = self._parameters.vehicle
        return distance_ahead(road, place, bump.station + bump.length, vehicle) < -BUMP_CLEARED * vehicle.wheelbase

    def _measure_grade(self, state: VehicleState) -> None:
        last = self._grade_from
        if last is None or last.z is None or state.z is None:
            self._grade_from = state
        elif (run := math.hypot(state.x - last.x, state.y - last.y)) > GRADE_BASE * self._parameters.vehicle.wheelbase:
            self._grade_from, self._grade = state, (state.z - last.z) / run
