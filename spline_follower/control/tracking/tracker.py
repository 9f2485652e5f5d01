"""The tracking stage: detections in, the tracks that may be in our way out."""

import cmath
import math
from operator import attrgetter

import numpy as np

from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values import Detections, VehicleState
from ...values.estimate import Estimate, Progress
from ...values.freshness import Watchdog, is_number
from ...values.tracks import Track, Tracks
from .alignment import RESOLUTION, Alignment
from .boxes import Boxes, Indices, read_boxes
from .corridor import Corridor
from .filters import ACCELERATION, POSITION, VELOCITY, Filters
from .relevance import CROSSING_HORIZON, Body, Relevance, Scene
from .visibility import Visibility

UNSOUND = "Stopped because detections hold NaN or an impossible value; driving resumes when they are sound."

REACTION = 4.0  # s of travel that are looked at beyond the braking distance and the following gap
SLOWER = 0.1  # m/s by which a track counts as slower than a nearer one
BUMP_CLEARED = 0.2  # wheelbases behind the rear axle at which a bump has been crossed
GRADE_BASE = 4.0  # wheelbases over which our own grade is measured


class Tracker:
    def __init__(self, parameters: Parameters) -> None:
        self._watchdog = Watchdog(name="detections", parameter="objects.timeout", unsound=UNSOUND, ordered=False)
        self._alignment, self._visibility = Alignment(), Visibility()
        self._filters = Filters(parameters)
        self._frame: tuple[float, Boxes] | None = None  # the last that was accepted
        self._sound = True  # every object in it
        self._sensor_range = math.inf
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._relevance = parameters, Relevance(parameters)
        self._ignored_tags = {tag.casefold() for tag in parameters.objects.ignored_tags}
        self._filters.configure(parameters)
        self._corridor: Corridor | None = None
        self._road: Road | None = None  # on which `_tracks` are placed

    def restart(self) -> None:
        """Forget all places and times."""
        self._filters = Filters(self._parameters)
        self._filtered: tuple[float, Boxes] | None = None  # the last frame that the filters took
        self._tracks, self._road = Tracks(), None
        self._bump_rows: list[int] = []  # established bumps in our way, which detectors lose under the vehicle
        self._grade_from: VehicleState | None = None
        self._grade = 0.0
        self._watching_since = math.inf  # what the first frames hold has not just appeared

    def update(self, detections: Detections | None, estimate: Estimate) -> Tracks:
        now, timeout = estimate.time, self._parameters.objects.timeout
        if estimate.restarted:
            self.restart()
            if estimate.sent is None:
                self._watchdog, self._frame = self._watchdog.rewind(now, timeout), None
        if detections is not None and self._watchdog.is_new(detections):
            self._receive(detections, now)

        state, progress, frame = estimate.state, estimate.progress, self._frame
        if state is not None and frame is not None and frame is not self._filtered:
            self._filtered, self._road = frame, None
            if now - frame[0] <= timeout:
                self._filter(*frame, state, estimate)
                if progress is not None:
                    self._judge_range(self._scene(state, progress, estimate))
        if state is None or progress is None:
            self._tracks, self._road = Tracks(), None
        elif progress.road is not self._road:
            self._tracks, self._road = self._place(self._scene(state, progress, estimate), estimate), progress.road
        elif self._tracks.bumps and self._is_crossed(self._tracks.bumps[0], progress.road, progress.place):
            self._tracks = self._tracks._replace(bumps=self._tracks.bumps[1:])

        return Tracks(
            ahead=self._tracks.ahead,
            bumps=self._tracks.bumps,
            range=min(self._parameters.objects.range or self._sensor_range, self._visibility.range),
            fault=self._watchdog.fault(now, timeout) or ("" if self._sound else UNSOUND),
        )

    def _receive(self, detections: Detections, now: float) -> None:
        self._watchdog = self._watchdog.offer(detections, detections.time, now, self._parameters.objects.timeout)
        if self._watchdog.accepted:
            boxes = read_boxes(detections.objects, self._parameters.speed_bump.tag)
            self._frame, self._sound = (detections.time, boxes), len(boxes.objects) == len(detections.objects)
            if detections.range is not None and is_number(detections.range) and detections.range > 0:
                self._sensor_range = detections.range

    def _filter(self, time: float, boxes: Boxes, state: VehicleState, estimate: Estimate) -> None:
        filters, alignment, yaw_bias = self._filters, self._alignment, estimate.lateral.yaw_bias
        viewpoint = complex(state.x, state.y) + cmath.rect(state.speed * (time - state.time), state.yaw + yaw_bias)
        dt = time - filters.time
        if change := alignment.adjust(yaw_bias):
            filters.turn(viewpoint, change)
        if alignment.correction:
            boxes = boxes.turned(viewpoint, alignment.correction)
        if estimate.progress is not None and boxes.is_wall.any():
            scene = self._scene(state, estimate.progress, estimate)
            boxes = self._without_far_walls(boxes, scene, self._reach(estimate))
        sights = (boxes.position - viewpoint) * cmath.rect(1.0, -alignment.correction)
        filters.update(time, boxes, sights, viewpoint, self._bump_rows)
        self._bump_rows = []
        if abs(yaw_bias) > RESOLUTION and dt > 0:
            rows = filters.rows[filters.rows["last_time"] == time]
            sights = (rows["report"][:, POSITION] - viewpoint) * cmath.rect(1.0, -alignment.correction)
            approach, travel = rows["first_sight"] - sights, viewpoint - rows["first_viewpoint"]
            alignment.learn(approach, travel, yaw_bias, dt, min(self._parameters.vehicle.scale, 1.0))
        self._measure_grade(state)
        if not 0 <= dt <= self._parameters.objects.timeout:
            self._watching_since = time

    def _judge_range(self, scene: Scene) -> None:
        rows = self._filters.rows
        confirmed = rows["established"] > rows["was_established"]
        confirmed &= rows["first_time"] > self._watching_since + self._parameters.objects.timeout
        self._visibility.update(rows, rows[confirmed], scene, self._parameters.vehicle)

    def _measure_grade(self, state: VehicleState) -> None:
        last = self._grade_from
        if last is None or last.z is None or state.z is None:
            self._grade_from = state
        elif (run := math.hypot(state.x - last.x, state.y - last.y)) > GRADE_BASE * self._parameters.vehicle.wheelbase:
            self._grade_from, self._grade = state, (state.z - last.z) / run

    def _scene(self, state: VehicleState, progress: Progress, estimate: Estimate) -> Scene:
        return Scene(
            road=progress.road,
            place=progress.place,
            state=state,
            heading=state.yaw + estimate.lateral.yaw_bias,
            bearing_deviation=self._alignment.deviation(estimate.lateral),
            grade=self._grade,
            frame_time=self._filters.time,
        )

    def _place(self, scene: Scene, estimate: Estimate) -> Tracks:
        filters, relevance, state = self._filters, self._relevance, scene.state
        if not len(filters.rows):
            return Tracks()
        indices, stations = self._near_lane(scene, self._reach(estimate))
        found = [
            (index, body, relevance.along_road(body, near, scene))
            for index, body, near in zip(indices.tolist(), self._bodies(indices), stations, strict=True)
        ]
        if relevance.is_off_the_line(scene):
            distance = np.abs(filters.rows["state"][:, POSITION] - complex(state.x, state.y))
            indices = np.flatnonzero(distance < relevance.strip_length(scene) + filters.rows["length"])
            found += [
                (index, body, relevance.ahead_of_bonnet(body, scene))
                for index, body in zip(indices.tolist(), self._bodies(indices), strict=True)
            ]

        ahead, bumps, self._bump_rows = [], [], []
        for index, body, track in found:
            if track is None or track.tag.casefold() in self._ignored_tags:
                continue
            if not body.is_bump:
                ahead.append(track)
            elif not self._is_crossed(track, scene.road, scene.place):
                bumps.append(track)
                if filters.rows["established"][index]:
                    self._bump_rows.append(index)
        return Tracks(ahead=_pressing(ahead), bumps=tuple(sorted(bumps, key=attrgetter("station"))))

    def _reach(self, estimate: Estimate) -> float:
        """How far ahead objects can matter, at our speed or at the one that we may soon have."""
        parameters, following, bump = self._parameters, self._parameters.following, self._parameters.speed_bump
        speed = abs(estimate.longitudinal.speed)
        speed = max(speed, min(parameters.speed.max_speed, speed + 30 * parameters.vehicle.speed_scale))
        brakes = estimate.longitudinal.least_brake_gain * parameters.vehicle.max_deceleration
        braking = min(parameters.comfortable_braking, 0.75 * brakes)
        return 3 * parameters.vehicle.wheelbase + max(
            speed**2 / (2 * braking) + speed * (REACTION + following.time_gap) + following.min_follow_gap,
            following.scan_base + following.scan_speed_factor * speed,
            bump.scan_base + bump.scan_speed_factor * speed,
        )

    def _corridor_at(self, scene: Scene, reach: float) -> Corridor:
        station = scene.place.station
        if self._corridor is None or not self._corridor.covers(scene.road, station, reach):
            self._corridor = Corridor(scene.road, station, reach, self._parameters)
        return self._corridor

    def _near_lane(self, scene: Scene, reach: float) -> tuple[Indices, list[float]]:
        """The rows that may be in the lane or come into it, and their rough stations."""
        rows, width = self._filters.rows, self._parameters.vehicle.width
        passes = self._corridor_at(scene, reach).passes(
            rows["state"][:, POSITION], rows["axis"], rows["length"], rows["width"], scene.place.station, reach
        )
        index = passes.objects
        velocity = rows["state"][index, VELOCITY] / passes.tangent
        beside = np.abs(passes.offset) < 5 * width
        rows["turn_rate"] = 0.0
        rows["turn_rate"][index[beside]] = (passes.curvature * velocity.real)[beside]
        near = passes.clearance < CROSSING_HORIZON * np.abs(velocity.imag) + min(abs(scene.place.offset), width)
        return index[near], passes.station[near].tolist()

    def _without_far_walls(self, boxes: Boxes, scene: Scene, reach: float) -> Boxes:
        passes = self._corridor_at(scene, reach).passes(
            boxes.position, boxes.axis, boxes.length, boxes.width, scene.place.station, reach
        )
        kept = ~boxes.is_wall
        kept[passes.objects[passes.clearance < min(abs(scene.place.offset), self._parameters.vehicle.width)]] = True
        if self._relevance.is_off_the_line(scene):
            distance = np.abs(boxes.position - complex(scene.state.x, scene.state.y))
            kept |= distance < self._relevance.strip_length(scene) + boxes.length
        return boxes.only(kept)

    def _bodies(self, indices: Indices) -> list[Body]:
        filters = self._filters
        rows = filters.rows[indices]
        variances = rows["covariance"].diagonal(axis1=1, axis2=2)
        columns = (
            *rows["state"].T,
            rows["axis"],
            rows["length"],
            rows["width"],
            *np.sqrt((variances[:, POSITION], filters.velocity_variance(rows), variances[:, ACCELERATION])),
            rows["log_odds"],
            rows["is_bump"],
        )
        objects = [filters.objects[index] for index in indices.tolist()]
        return list(map(Body, objects, *(column.tolist() for column in columns)))

    def _is_crossed(self, bump: Track, road: Road, place: Place) -> bool:
        far_end = self._relevance.distance(road, place, bump.station + bump.length)
        return far_end < -BUMP_CLEARED * self._parameters.vehicle.wheelbase


def _pressing(tracks: list[Track]) -> tuple[Track, ...]:
    """Nearest first, less those that cannot ask for more than a nearer one that is as likely."""
    kept: list[Track] = []
    for track in sorted(tracks, key=attrgetter("station")):
        if track.deceleration > 0 or not any(
            near.speed < track.speed + SLOWER and near.probability > track.probability - 1e-3 for near in kept
        ):
            kept.append(track)
    return tuple(kept)
