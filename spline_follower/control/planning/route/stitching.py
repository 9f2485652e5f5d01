"""Trajectory stitching, for a local planner that sends a new path from the vehicle many times a second.

The start of such a path says where the vehicle is, not where it should be: to follow it is to feed every error back
as a sharp bend. So the stretch just ahead stays as earlier paths gave it, and blends into the new path beyond.
"""

import math

import numpy as np

from ....geometry import Array, clamp
from ....parameters import Parameters
from ....road.spline import Road, Shape
from ....values import VehicleState
from .road_choice import Location

COMMITTED_TIME = 0.5  # s of travel that stay as they were; the steering is already acting on them
COMMITTED_POINTS = 2.0  # and no fewer points than this, within which a spline forgets its first
BLEND = 2.0  # the blend that follows is this many times as long
MAX_SHARE = 0.8  # of either path, that both may take up
MAX_CHANGE = 0.06  # wheelbases between two paths, that the blend takes up gently; more is a change of plan
BEHIND_WHEELBASES = 2.0  # of the earlier path that are kept behind the vehicle


class Stitcher:
    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._wheelbase = parameters.vehicle.wheelbase

    def restart(self) -> None:
        self._path: Road | None = None  # as it was sent
        self._latest: Location | None = None  # on the stitched path
        self._base: Location | None = None  # what new paths are stitched to

    def update(self, location: Location, state: VehicleState) -> Location:
        """The same location on the stitched path."""
        path, road = location.road, self._latest.road if self._latest else location.road
        if path is not self._path:
            self._path, road = path, self._stitched(location, state)
        if road is not path:
            near = location.place.station + road.length - path.length
            location = location._replace(road=road, place=road.project(state.x, state.y, near))
        self._latest = location
        return location

    def _stitched(self, location: Location, state: VehicleState) -> Road:
        path, latest = location.road, self._latest
        spacing = path.length / (len(path.points) - 1)
        committed = max(self._wheelbase, COMMITTED_TIME * abs(state.speed), COMMITTED_POINTS * spacing)
        if latest is None or latest.road.name != path.name or path.closed or location.place.station > committed:
            self._base = None
            return path
        # Blending each path into the last would sharpen the blend without end while the vehicle stands.
        if self._base is None or self._way_along(self._base, state) > committed / 2:
            self._base = latest
        base = self._base
        here = base.road.project(state.x, state.y, base.place.station).station
        stitched = stitch(base.road, here, path, location.place.station, committed, self._wheelbase)
        if stitched is None:
            self._base = None
        return stitched or path

    @staticmethod
    def _way_along(base: Location, state: VehicleState) -> float:
        x, y, _, _ = base.road.pose(base.place.station)
        return math.hypot(state.x - x, state.y - y)


def stitch(old: Road, on_old: float, new: Road, on_new: float, committed: float, wheelbase: float) -> Road | None:
    """The new road with the old one for a start, given the vehicle's station on each. None if they do not agree."""
    start, wanted = max(on_new, 0.0), (1 + BLEND) * committed
    old_left = math.inf if old.closed else old.length - on_old - (start - on_new)
    length = min(wanted, MAX_SHARE * min(new.length - start, old_left))
    if length < wheelbase:
        return None
    last_row = math.floor((start + length) / new.step)
    joint = old.project(new.x[last_row], new.y[last_row], on_old + new.stations[last_row] - on_new)
    lead = old.distance(on_old, joint.station) + on_old - new.stations[last_row]  # old stations less new ones
    first = max(min(on_new - BEHIND_WHEELBASES * wheelbase, 0.0), -math.inf if old.closed else -lead)
    stations = np.arange(min(math.ceil(first / new.step), 0), last_row + 1) * new.step
    before, after = old.shape(stations + lead), new.shape(stations)

    blend_length = length * BLEND / (1 + BLEND)
    phase = np.clip(1 - (stations[-1] - stations) / blend_length, 0.0, 1.0)
    cos, sin = np.cos(before.heading), np.sin(before.heading)
    change = (after.y - before.y) * cos - (after.x - before.x) * sin
    tolerance = MAX_CHANGE * wheelbase * (length / wanted) ** 2
    if np.ptp(change[phase > 0]) > tolerance or abs(joint.offset) > wheelbase:
        return None
    # A larger step sideways is passed on whole, for the steering's feedback to take as it does with any road.
    step = joint.offset - clamp(joint.offset, -tolerance, tolerance)
    before, change = before._replace(x=before.x - step * sin, y=before.y + step * cos), change - step

    weight, slope, bend = _smooth_step(phase)
    turn = (after.heading - before.heading + math.pi) % math.tau - math.pi
    start_shape = Shape(
        x=before.x + weight * (after.x - before.x),
        y=before.y + weight * (after.y - before.y),
        heading=before.heading + weight * turn + slope * change / blend_length,
        curvature=before.curvature
        + weight * (after.curvature - before.curvature)
        + (2 * slope * turn + bend * change / blend_length) / blend_length,
    )
    return new.with_start(start_shape, last_row)


def _smooth_step(phase: Array) -> tuple[Array, Array, Array]:
    """The quintic that rises from 0 to 1 with no step in curvature, and its first two derivatives."""
    rest = 1 - phase
    return phase**3 * (10 - 15 * phase + 6 * phase**2), 30 * (phase * rest) ** 2, 60 * phase * rest * (rest - phase)
