"""The stop lines that our road crosses. They do not move, so each needs a mean place and no filter."""

import cmath
import math
from dataclasses import dataclass
from itertools import count

from ...geometry import angle_between
from ...values import DetectedObject
from ...values.tracks import STOP_LINE_TAGS, StopLine, distance_ahead
from .scene import Scene

SAME_DIRECTION = 0.8  # rad between a line's traffic and our road; a line at more governs another direction
GATE = 0.6  # wheelbases within which a detection is of a known line
SMOOTHING = 0.3  # of a detection's difference from the known place is taken
CARRIED = 2.0  # times as long as a line has been seen, it is carried through gaps; at most for `objects.timeout`


@dataclass
class _Known:
    number: int
    detected: DetectedObject
    position: complex
    station: float  # roughly
    first_time: float
    last_time: float


class StopLineTracker:
    def __init__(self) -> None:
        self._numbers = count()
        self._known: list[_Known] = []

    @property
    def positions(self) -> list[complex]:
        return [known.position for known in self._known]

    def relocate(self, stations: list[list[float]]) -> None:
        """On a new road, which passes each of `positions` at these rough stations."""
        for known, passes in zip(self._known, stations, strict=True):
            known.station = passes[0] if passes else math.nan
        self._known = [known for known in self._known if not math.isnan(known.station)]

    def take(self, near: list[tuple[DetectedObject, float]], scene: Scene) -> None:
        """A frame's lines that lie by the road ahead, each with a rough station, nearest first."""
        time, gate, unmatched = scene.frame_time, GATE * scene.vehicle.wheelbase, list(self._known)
        for item, station in near:
            position = complex(item.x, item.y)
            if _crossing(item, position, station, scene) is None:
                continue
            candidates = [known for known in unmatched if abs(known.position - position) < gate]
            if candidates:
                known = min(candidates, key=lambda one: (one.detected.id != item.id, abs(one.position - position)))
                unmatched.remove(known)
                known.detected, known.station, known.last_time = item, station, time
                known.position += SMOOTHING * (position - known.position)
            elif not any(known.detected is item for known in self._known):  # a road may pass a line twice
                self._known.append(_Known(next(self._numbers), item, position, station, time, time))
        for known in unmatched:
            seen = known.last_time - known.first_time
            if time - known.last_time > min(CARRIED * seen, scene.parameters.objects.timeout):
                self._known.remove(known)

    def ahead(self, scene: Scene) -> tuple[StopLine, ...]:
        """Those that the rear axle has yet to cross, nearest first."""
        lines = []
        for known in list(self._known):
            station = _crossing(known.detected, known.position, known.station, scene)
            if station is None:
                self._known.remove(known)
            else:
                lines.append(StopLine(station, known.number, STOP_LINE_TAGS[known.detected.tag.casefold()]))
        return tuple(sorted(lines))


def _crossing(item: DetectedObject, position: complex, near: float, scene: Scene) -> float | None:
    """The station at which the road ahead crosses a line, in the direction that the line governs."""
    place = scene.road.project(position.real, position.imag, near)
    skew = angle_between(place.heading, item.yaw)
    local = (position - complex(*scene.road.pose(place.station)[:2])) * cmath.rect(1.0, -place.heading)
    if abs(skew) > SAME_DIRECTION or abs(local.imag) > max(abs(item.width), scene.vehicle.width) / 2 * math.cos(skew):
        return None
    distance = distance_ahead(scene.road, scene.place, place.station, scene.vehicle)
    distance += local.real + local.imag * math.tan(skew)
    return scene.place.station + distance if distance > 0 else None
