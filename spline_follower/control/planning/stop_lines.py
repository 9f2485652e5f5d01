"""Lights and stop signs: where the line crosses them, whether to stop at each, and the speed rule."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry import angle_between
from ...road.swept_path import SweptPath
from ...values.longitudinal import DriveState
from ...values.tracks import Signal, StopLine
from .constraint import Cause, Constraint
from .scene import Crossing, Scene

# Lengths and times are for a car, and shrink with a smaller vehicle.
SAME_DIRECTION = 0.8  # rad between a line's traffic and our road; a line at more governs another direction
AIM = 0.5  # m before the line, at which the bumper is to stop; twice that is still at the line
SIGN_REST = 1.0  # s at rest at a stop sign
AMBER_BRAKING = 1.3  # of the comfortable deceleration; with less, 50 km/h can neither stop nor clear 3 s of amber


def _cause(subject: str, remedy: str) -> Cause:
    return Cause("stop_line", f"Slowing for {subject}.", f"Stopped at {subject}; {remedy}.", subject)


CAUSES = {
    Signal.RED: _cause("a red light", "driving resumes on green"),
    Signal.AMBER: _cause("an amber light", "driving resumes on green"),
    Signal.SIGN: _cause("a stop sign", "driving resumes in a moment"),
    Signal.UNKNOWN: _cause(
        "a light that nobody has reported", "to drive a map with no lights, set objects.pass_unreported_lights"
    ),
}
OUT_OF_VIEW = _cause(
    "a red light that is out of view", "driving resumes when it is seen green, or call ~/enable with true"
)


def crossings(lines: Sequence[StopLine], path: SweptPath, reach: float) -> tuple[Crossing, ...]:
    """Of the lines that ask for a stop, those that govern our lane and direction and are ahead of the rear axle."""
    lines, found = [line for line in lines if line.signal is not Signal.GREEN], []
    if not lines:
        return ()
    feet = path.feet(np.array([line.position for line in lines]), reach)
    for index, station, offset, heading, _ in zip(*(column.tolist() for column in feet), strict=True):
        line = lines[index]
        skew, width = angle_between(heading, line.yaw), max(line.width, path.parameters.vehicle.width)
        station += offset * math.tan(skew)
        if abs(skew) < SAME_DIRECTION and abs(offset) < width / 2 * math.cos(skew) and station > path.place.station:
            found.append(Crossing(station, line))
    return tuple(found)


def stop_line(scene: Scene) -> Iterator[Constraint]:
    """A stop that is not yet confirmed earns no hard braking."""
    for station, line in scene.closed_lines:
        aim, cause = _aim(scene), CAUSES[line.signal] if line.in_view or line.signal is Signal.SIGN else OUT_OF_VIEW
        distance = scene.gap_to(station) - aim
        yield Constraint(cause, 0.0, distance, margin=aim, contact=aim, risk=float(line.confirmed))


class Decisions:
    """Whether to stop at each line. A decision to stop holds, wherever the bumper then comes to rest."""

    def __init__(self) -> None:
        self._stopping: dict[int, bool] = {}  # by the line's number, once it is confirmed
        self._served: set[int] = set()  # stop signs at which we have stood
        self._moved_at = math.inf

    def closed_lines(self, scene: Scene, ahead: Sequence[Crossing]) -> tuple[Crossing, ...]:
        """Those that we must not cross."""
        vehicle = scene.parameters.vehicle
        at_rest = scene.state is DriveState.HOLD and abs(scene.measured_speed) < vehicle.standstill_speed / 2
        self._moved_at = min(self._moved_at, scene.time) if at_rest else scene.time
        rested = scene.time - self._moved_at > SIGN_REST * vehicle.time_scale
        self._served = {
            line.number
            for station, line in ahead
            if line.number in self._served
            or (line.signal is Signal.SIGN and rested and scene.gap_to(station) < 2 * _aim(scene))
        }
        stopping = {each: self._stops_at(each, scene) for each in ahead}
        self._stopping = {each.line.number: stops for each, stops in stopping.items() if each.line.confirmed}
        return tuple(each for each in ahead if stopping[each] and each.line.number not in self._served)

    def _stops_at(self, crossing: Crossing, scene: Scene) -> bool:
        """A decision to go is taken back only if something else has slowed us so much that stopping is comfortable."""
        gap, line, vehicle = scene.gap_to(crossing.station), crossing.line, scene.parameters.vehicle
        if self._stopping.get(line.number):
            return True
        if line.number in self._stopping:
            deceleration = scene.braking.planned
        elif line.signal is Signal.AMBER or not line.confirmed:
            deceleration = AMBER_BRAKING * scene.braking.comfortable
            gap = gap if scene.speed > vehicle.standstill_speed else math.inf
        else:  # to stand just over the line is better than to drive on
            deceleration, gap = vehicle.max_deceleration, gap + vehicle.nose
        return scene.speed**2 <= 2 * deceleration * gap


def _aim(scene: Scene) -> float:
    return AIM * min(scene.parameters.vehicle.scale, 1.0)
