"""Lights and stop signs: the speed rule, and the decision that it keeps to for each line."""

import math
from collections.abc import Iterator

from ...values.longitudinal import DriveState
from ...values.tracks import Signal, StopLine
from .constraint import Cause, Constraint
from .scene import Scene

# Lengths and times are for a car, and shrink with a smaller vehicle.
AIM = 0.5  # m before the line, at which the bumper is to stop; twice that is still at the line
SIGN_REST = 1.0  # s at rest at a stop sign
AMBER_BRAKING = 1.3  # of the comfortable deceleration; with less, 50 km/h can neither stop nor clear 3 s of amber

CAUSES = {
    Signal.RED: Cause(
        "stop_line", "Slowing for a red light.", "Stopped at a red light; driving resumes on green.", "a red light"
    ),
    Signal.AMBER: Cause(
        "stop_line",
        "Slowing for an amber light.",
        "Stopped at an amber light; driving resumes on green.",
        "an amber light",
    ),
    Signal.SIGN: Cause(
        "stop_line", "Slowing for a stop sign.", "Stopped at a stop sign; driving resumes in a moment.", "a stop sign"
    ),
}


def stop_line(scene: Scene) -> Iterator[Constraint]:
    for line in scene.closed_lines:
        aim = _aim(scene)
        yield Constraint(
            CAUSES[line.signal], 0.0, _gap(line, scene) - aim, scene.braking.planned, margin=aim, contact=aim
        )


class Decisions:
    """Whether to stop at each line. That is decided once, when the line first asks for a stop."""

    def __init__(self) -> None:
        self._stopping: dict[int, bool] = {}  # by the line's number
        self._served: set[int] = set()  # stop signs at which we have stood
        self._moved_at = math.inf

    def closed_lines(self, scene: Scene) -> tuple[StopLine, ...]:
        """Those that we must not cross."""
        lines, vehicle = (
            [line for line in scene.tracks.stop_lines if line.signal is not Signal.GREEN],
            scene.parameters.vehicle,
        )
        at_rest = scene.state is DriveState.HOLD and abs(scene.measured_speed) < vehicle.standstill_speed / 2
        self._moved_at = min(self._moved_at, scene.time) if at_rest else scene.time
        rested = scene.time - self._moved_at > SIGN_REST * vehicle.time_scale
        self._served = {
            line.number
            for line in lines
            if line.number in self._served
            or (line.signal is Signal.SIGN and rested and _gap(line, scene) < 2 * _aim(scene))
        }
        self._stopping = {
            line.number: self._stopping.get(line.number)
            or _can_stop(line, scene, first=line.number not in self._stopping)
            for line in lines
        }
        return tuple(line for line in lines if self._stopping[line.number] and line.number not in self._served)


def _can_stop(line: StopLine, scene: Scene, *, first: bool) -> bool:
    """A decision to go is taken back only if something else has slowed us so much that stopping is comfortable."""
    gap, vehicle = _gap(line, scene), scene.parameters.vehicle
    if gap + scene.travel < 0:  # the bumper is over the line
        return False
    if not first:
        deceleration = scene.braking.planned
    elif line.signal is Signal.AMBER:
        deceleration = AMBER_BRAKING * scene.braking.comfortable
    else:  # to stand just over the line is better than to drive on
        deceleration, gap = scene.parameters.hardest_braking, gap + vehicle.nose
    return scene.speed**2 <= 2 * deceleration * gap


def _gap(line: StopLine, scene: Scene) -> float:
    return scene.distance_to(line.station) - scene.parameters.vehicle.nose


def _aim(scene: Scene) -> float:
    return AIM * min(scene.parameters.vehicle.scale, 1.0)
