"""The speeds that a road's curves and its own limits allow, each through its braking curve."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter1d

from ..parameters import Parameters
from ..road.drivable import full_lock
from ..road.spline import Road
from ..values import NO_LIMIT
from .braking import Braking
from .scalars import least

Array = NDArray[np.floating]

UNLIMITED = 1e3  # m/s; stands for "no limit" inside the tables, where infinity would spoil the arithmetic
WINDOW = 3  # horizons that are planned at a time
MOST_ROWS = 20_000
STEERING_SHARE = 0.55  # of the steering rate; the rest is for making up its lag, and for corrections
BRIEF_SHARE = 0.65  # the same while a step in curvature is rounded off, which is soon over


def curvature_ahead(road: Road, stations: Array, span: float) -> Array:
    """The angle between the tangents `span` apart, over the span: signed, in 1/m."""
    heading = road.heading

    def heading_at(at: Array) -> Array:
        laps, at = np.divmod(at, road.length) if road.closed else (0.0, np.clip(at, 0, road.length))
        row = np.minimum((at / road.step).astype(int), len(heading) - 2)
        return heading[row] + (at / road.step - row) * (heading[row + 1] - heading[row]) + laps * lap_turn

    lap_turn = heading[-1] - heading[0]
    return (heading_at(stations + span / 2) - heading_at(stations - span / 2)) / span


def grip_speeds(curvature: Array, lateral: float) -> Array:
    """v = √(a·R)"""
    return np.sqrt(lateral / np.maximum(np.abs(curvature), lateral / UNLIMITED**2))


def steering_rate_speeds(curvature: Array, step: float, parameters: Parameters) -> Array:
    """The speeds at which the wheels can turn as fast as the road asks."""
    vehicle = parameters.vehicle
    angle = np.clip(np.arctan(vehicle.wheelbase * curvature), -vehicle.max_steering_angle, vehicle.max_steering_angle)
    speeds = np.full(len(angle), UNLIMITED)
    for wheelbases in (0.5, 1.5, 4):
        rows = max(1, round(wheelbases * vehicle.wheelbase / step))
        change = np.abs(angle[rows:] - angle[:-rows]) + 1e-9
        # Spreading a change of curvature k over a length l costs k·l²/24 of error; allow 4 cm for a car.
        spread = np.sqrt(24 * 0.04 * vehicle.scale * vehicle.wheelbase / change)
        allowed = (STEERING_SHARE * rows * step + BRIEF_SHARE * spread) * vehicle.max_steering_rate / change
        for part in (speeds[:-rows], speeds[rows:]):
            np.minimum(part, allowed, out=part)
    return speeds


def braking_curve(speeds: Array, deceleration: Array | float, step: float) -> Array:
    """The highest speeds from which every later one can still be reached."""
    work = 2 * step * np.broadcast_to(deceleration, speeds.shape)
    work = np.cumsum(work) - work
    return np.sqrt(np.maximum(np.minimum.accumulate((speeds**2 + work)[::-1])[::-1] - work, 0))


def gentle_curve(speeds: Array, cruise: Array, rows: int) -> Array:
    """Slowing from `cruise` that begins `rows` before each lower speed, however little it has to shed."""
    shed, stride = np.r_[np.maximum(cruise**2 - speeds**2, 0), np.zeros(rows)], rows // 100 + 1
    if not shed.any():
        return np.full(len(speeds), UNLIMITED)
    # A row for each distance ahead, so that the maximum runs along memory.
    ahead = sliding_window_view(shed, len(speeds))[::stride]
    due = (ahead * np.linspace(1, 0, rows + 1)[::stride, None]).max(axis=0)
    slowest = minimum_filter1d(speeds, rows + 1, origin=-((rows + 1) // 2), mode="nearest")
    return np.where(due > 0, np.maximum(np.sqrt(np.maximum(cruise**2 - due, 0)), slowest), UNLIMITED)


class RoadSpeeds:
    """Plans a window ahead of the vehicle, so neither a long road nor a live change of parameters delays a tick."""

    def __init__(self, road: Road, parameters: Parameters, braking: Braking) -> None:
        self.road, self._parameters, self._braking = road, parameters, braking
        top = parameters.speed.max_speed
        horizon = braking.reach(top) + top * parameters.vehicle.brake_delay + 10 * parameters.vehicle.wheelbase
        self._horizon = min(horizon + parameters.curvature.brake_preview_distance, 2 * road.length)
        self._step = max(0.5 * parameters.vehicle.scale, WINDOW * self._horizon / MOST_ROWS)
        self._origin = math.inf
        # Rows of the window: the last with a whole horizon ahead of it, and the last that is read.
        self._usable = (WINDOW - 1) * self._horizon / self._step
        self._last = math.ceil(WINDOW * self._horizon / self._step) + 2.0

    def limits(self, station: float, ahead: float) -> tuple[float, float]:
        """The curve limit and the road's own limit: the lowest of each from a station to a distance ahead."""
        row = (station - self._origin) / self._step
        if not 0.0 <= row < self._usable:
            row = self._move_window(station)
        self._row, far = row, row + ahead / self._step
        if far > self._last:
            far = self._last
        first = math.floor(row)
        return self._curve.lowest(first, far), self._posted.lowest(first, far) if self._posted else NO_LIMIT

    def cornering(self, speed: float, travel: float) -> tuple[float, float]:
        """`travel` on from the last `limits` call: the lateral acceleration, and the braking that curves need.

        That is for them to be taken within grip, and is 0 while comfort will do.
        """
        here = self._row + travel / self._step
        soon = here + 0.3 * speed / self._step
        if soon > self._last:
            here, soon = least(here, self._last), self._last
        now, then, first = self._sizes[math.floor(self._row)], self._sizes[math.floor(soon)], math.floor(here)
        lateral = speed * speed * (now if now > then else then)
        if speed <= self._curve.speeds[first]:
            return lateral, 0.0
        distances = np.maximum(np.arange(len(self._sliding) - first) * self._step, 0.5 * speed)
        return lateral, float(np.max((speed * speed - self._sliding[first:] ** 2) / (2 * distances)))

    def whole_road(self) -> Array:
        """The planned speed at every row of the road's tables."""
        road = self.road
        step = max(self._step, road.length / (5 * MOST_ROWS))
        stations = np.arange(math.ceil((road.length + self._horizon) / step) + 1) * step
        curve, posted, _, _ = self._plan(stations, step)
        planned = np.minimum(np.minimum(curve, posted), self._parameters.speed.max_speed)
        if not road.closed:
            planned = np.minimum(
                planned, np.sqrt(2 * self._braking.comfortable * np.maximum(road.length - stations, 0))
            )
        return np.interp(np.arange(len(road.x)) * road.step, stations, planned)

    def _move_window(self, station: float) -> float:
        """Make the window hold a station and the horizon ahead of it, and give the row of that."""
        if self.road.closed and 0.0 <= (station + self.road.length - self._origin) / self._step < self._usable:
            self._origin -= self.road.length
        else:
            self._origin = (math.floor(station / self._step) - 1) * self._step
            stations = self._origin + np.arange(self._last + 2) * self._step
            curve, posted, self._sliding, curvature = self._plan(stations, self._step)
            self._curve, self._sizes = _Profile(curve), np.abs(curvature).tolist()
            self._posted = _Profile(posted) if posted.min() < UNLIMITED / 2 else None
        return (station - self._origin) / self._step

    def _plan(self, stations: Array, step: float) -> tuple[Array, Array, Array, Array]:
        """The curve limit, the road's own limit, the speeds at which the tyres would soon slide, and the curvature."""
        road, parameters, braking = self.road, self._parameters, self._braking
        vehicle, grip = parameters.vehicle, parameters.grip
        curvature = curvature_ahead(road, stations, parameters.curvature.sample_span)
        rows = np.rint((stations % road.length if road.closed else np.clip(stations, 0, road.length)) / road.step)
        posted = np.minimum(road.speed_limits[rows.astype(int)], UNLIMITED)
        cruise = np.minimum(posted, parameters.speed.max_speed)

        curve = grip_speeds(curvature, parameters.curvature.grip_usage * grip)
        sliding = np.maximum(curve, grip_speeds(curvature, 0.85 * grip))  # the rest is for corrections
        curve = np.minimum(np.maximum(curve, parameters.speed.min_speed), sliding)
        curve = np.minimum(curve, steering_rate_speeds(curvature, step, parameters))
        too_tight = np.abs(curvature) > full_lock(vehicle)
        curve[too_tight] = np.minimum(curve[too_tight], braking.walking)

        # Speeds planned with no thought of grip are an upper bound, so they say how much of it cornering takes.
        lateral = np.minimum(braking_curve(curve, braking.comfortable, step), cruise) ** 2 * curvature
        deceleration = np.minimum(np.sqrt(np.maximum(grip**2 - lateral**2, 0.01 * grip**2)), braking.comfortable)
        preview = min(round(parameters.curvature.brake_preview_distance / step), len(stations))
        curve = np.minimum(curve, gentle_curve(curve, cruise, preview))
        return braking_curve(curve, deceleration, step), braking_curve(posted, deceleration, step), sliding, curvature


class _Profile:
    """Speeds by row. The lowest of a span lies at one of its ends or in a trough, so only those are looked at."""

    def __init__(self, speeds: Array) -> None:
        troughs = np.r_[False, (speeds[1:-1] < speeds[:-2]) & (speeds[1:-1] <= speeds[2:]), False]
        self.speeds: list[float] = speeds.tolist()
        self._depths: list[float] = speeds[troughs].tolist()
        self._troughs_up_to: list[int] = troughs.cumsum().tolist()

    def lowest(self, first: int, far: float) -> float:
        speeds, last = self.speeds, math.floor(far)
        lowest = speeds[last] + (far - last) * (speeds[last + 1] - speeds[last])
        if speeds[first] < lowest:
            lowest = speeds[first]
        for depth in self._depths[self._troughs_up_to[first] : self._troughs_up_to[last]]:
            if depth < lowest:
                lowest = depth
        return lowest if lowest < 0.5 * UNLIMITED else NO_LIMIT
