"""Which of many detections are worth a filter. Each test errs on the side of tracking."""

import math
from collections.abc import Sequence

import numpy as np

from ...parameters import Parameters
from ...values import DetectedObject
from ...values.estimate import Estimate
from ...values.tracks import WALL_TAG
from .corridor import Corridor
from .frame import Frame
from .levels import PARALLEL
from .relevance import CROSSING_RANGE, MERGING_RANGE, SLOWER
from .scene import Scene

REACTION = 4.0  # s of travel that are looked at beyond the braking distance and the following gap
SPEED_GAIN = 30.0  # m/s for a car; we may be this much faster by the time that an object matters
DRIVING = 3.0  # m/s along the road, for a car, that no detector's noise reports of something that stands
QUEUE = 4  # vehicles that drive in our lane are tracked; beyond those, only one that is slower than all before it
MAX_TARGETS = 40  # first what is in our lane, then what may cross it, then vehicles beside it; the nearest of each


class BroadPhase:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._ignored_tags = {tag.casefold() for tag in parameters.objects.ignored_tags}
        self._corridor: Corridor | None = None

    def ignores(self, item: DetectedObject) -> bool:
        return item.tag.casefold() in self._ignored_tags

    def reach(self, estimate: Estimate) -> float:
        """How far ahead objects can matter."""
        parameters, following, bump = self._parameters, self._parameters.following, self._parameters.speed_bump
        speed = abs(estimate.longitudinal.speed)
        speed = max(speed, min(parameters.speed.max_speed, speed + SPEED_GAIN * parameters.vehicle.speed_scale))
        brakes = estimate.longitudinal.least_brake_gain * parameters.vehicle.max_deceleration
        braking = min(parameters.comfortable_braking, 0.75 * brakes)
        return 3 * parameters.vehicle.wheelbase + max(
            speed**2 / (2 * braking) + speed * (REACTION + following.time_gap) + following.min_follow_gap,
            following.scan_base + following.scan_speed_factor * speed,
            bump.scan_base + bump.scan_speed_factor * speed,
        )

    def select(self, frame: Frame, scene: Scene, reach: float) -> dict[int, list[float]]:
        """The index of each object that is worth tracking, and the rough stations at which the road passes it."""
        if not frame.objects:
            return {}
        vehicle = self._parameters.vehicle
        index, cell = self._corridor_at(scene, reach).passes(frame.table[:2], scene.place.station, reach)
        x, y, yaw, vx, vy, length, width = frame.table.take(index, axis=1)
        turn = np.abs(np.sin(yaw - cell.heading))
        clearance = np.abs(y * cell.cos - x * cell.sin - cell.intercept) - cell.half_lane
        clearance -= (length * (turn + cell.blur) + width) / 2 + min(abs(scene.place.offset), vehicle.width)
        speed = vx * cell.cos + vy * cell.sin
        # A vehicle that drives along the road can only merge, and from near by. Anything else may cross.
        lengthwise = (turn < PARALLEL) & (length > vehicle.wheelbase)
        driving = lengthwise & (np.abs(speed) > DRIVING * vehicle.speed_scale)
        bound = np.where(driving, MERGING_RANGE * vehicle.width, CROSSING_RANGE * vehicle.wheelbase)
        near = (clearance < bound).nonzero()[0]

        ranks: tuple[list[tuple[int, float]], ...] = [], [], []
        queue, slowest = 0, math.inf
        columns = (column[near].tolist() for column in (index, cell.station, clearance, speed, lengthwise, driving))
        for number, station, apart, along, is_lengthwise, is_driving in zip(*columns, strict=True):
            if self.ignores(frame.objects[number]):
                continue
            if apart > 0:
                if frame.objects[number].tag != WALL_TAG:
                    ranks[2 if is_lengthwise else 1].append((number, station))
            elif not is_driving or queue < QUEUE or along < slowest - SLOWER:
                ranks[0].append((number, station))
                if is_driving and _is_squarely_ahead(apart, station, scene):
                    queue, slowest = queue + 1, min(slowest, along)
        selected: dict[int, list[float]] = {}
        for number, station in (*ranks[0], *ranks[1], *ranks[2]):
            if len(selected) < MAX_TARGETS:
                selected.setdefault(number, []).append(station)
        if scene.is_off_the_line:
            x, y, *_, length, width = frame.table
            distance = np.hypot(x - scene.state.x, y - scene.state.y) - np.maximum(length, width) / 2
            for number in distance.argsort()[:MAX_TARGETS].tolist():
                if distance[number] < scene.strip_length:
                    selected.setdefault(number, [])
        return selected

    def near_lane(self, lines: Frame, scene: Scene, reach: float) -> list[tuple[DetectedObject, float]]:
        """Each stop line that may reach across the road ahead, with a rough station; nearest first."""
        index, cell = self._corridor_at(scene, reach).passes(lines.table[:2], scene.place.station, reach)
        x, y, *_, width = lines.table.take(index, axis=1)
        near = np.abs(y * cell.cos - x * cell.sin - cell.intercept) < cell.half_lane + width / 2
        found = zip(index[near].tolist(), cell.station[near].tolist(), strict=True)
        return [
            (lines.objects[number], station) for number, station in found if not self.ignores(lines.objects[number])
        ]

    def locate(self, positions: Sequence[complex], scene: Scene, reach: float) -> list[list[float]]:
        """The rough stations at which the road ahead passes each position."""
        points = np.array([[position.real for position in positions], [position.imag for position in positions]])
        index, cell = self._corridor_at(scene, reach).passes(points, scene.place.station, reach)
        stations: list[list[float]] = [[] for _ in positions]
        for number, station in zip(index.tolist(), cell.station.tolist(), strict=True):
            stations[number].append(station)
        return stations

    def _corridor_at(self, scene: Scene, reach: float) -> Corridor:
        if self._corridor is None or not self._corridor.covers(scene.road, scene.place.station, reach):
            self._corridor = Corridor(scene.road, scene.place.station, reach, self._parameters)
        return self._corridor


def _is_squarely_ahead(clearance: float, station: float, scene: Scene) -> bool:
    """Whether a vehicle is surely in our way, for all that the cells blur, so that it shields us from those beyond."""
    return clearance < -scene.vehicle.width and station > scene.place.station + 2 * scene.vehicle.nose
