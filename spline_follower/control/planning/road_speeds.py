"""The speeds that a road's curves and its own limits allow, as tables along a stretch of it."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...parameters import Parameters, Vehicle
from ...road.drivable import full_lock
from ...road.spline import Road

UNLIMITED = 1e3  # m/s; stands for "no limit" inside the tables, where infinity would spoil the arithmetic
ROW_SPACING = 0.5  # m, for a car
MAX_ROWS = 20_000
HORIZONS = 3  # that are tabulated at a time
SLIDING_SHARE = 0.85  # of the grip, beyond which a bend is a danger; the rest is for corrections
MANOEUVRING_SPEED = 4.0  # m/s for a car near full lock
STEERING_SHARE = 0.55  # of the steering rate; the rest is for making up its lag, and for corrections
BRIEF_STEERING_SHARE = 0.65  # the same while a step in curvature is rounded off, which is soon over
ROUNDING_ERROR = 0.04  # m by which a car may round off such a step


def manoeuvring_speed(vehicle: Vehicle, grip: float) -> float:
    return vehicle.speed_scale * min(MANOEUVRING_SPEED, math.sqrt(6 * grip))


def curvature_ahead(road: Road, stations: Array, span: float) -> Array:
    """The angle between the tangents `span` apart, over the span: signed, in 1/m."""
    return (road.headings(stations + span / 2) - road.headings(stations - span / 2)) / span


def grip_speeds(curvature: Array, lateral: float) -> Array:
    """v = √(a·R)"""
    return np.sqrt(lateral / np.maximum(np.abs(curvature), lateral / UNLIMITED**2))


def steering_rate_speeds(curvature: Array, step: float, vehicle: Vehicle) -> Array:
    """The speeds at which the wheels can turn as fast as the road asks."""
    angle = np.clip(np.arctan(vehicle.wheelbase * curvature), -vehicle.max_steering_angle, vehicle.max_steering_angle)
    speeds = np.full(len(angle), UNLIMITED)
    for wheelbases in (0.5, 1.5, 4):
        rows = max(1, round(wheelbases * vehicle.wheelbase / step))
        change = np.abs(angle[rows:] - angle[:-rows]) + 1e-9
        # Spreading a change of curvature k over a length l costs k·l²/24 of error.
        spread = np.sqrt(24 * ROUNDING_ERROR * vehicle.scale * vehicle.wheelbase / change)
        allowed = (STEERING_SHARE * rows * step + BRIEF_STEERING_SHARE * spread) * vehicle.max_steering_rate / change
        for part in (speeds[:-rows], speeds[rows:]):
            np.minimum(part, allowed, out=part)
    return speeds


def braking_curve(speeds: Array, deceleration: Array | float, step: float) -> Array:
    """The highest speeds from which every later one can still be reached."""
    work = 2 * step * np.broadcast_to(deceleration, speeds.shape)
    work = np.cumsum(work) - work
    return np.sqrt(np.maximum(np.minimum.accumulate((speeds**2 + work)[::-1])[::-1] - work, 0))


class BrakingZone(NamedTuple):
    """A stretch in which a profile falls as fast as braking allows."""

    start: float
    end: float
    speed: float  # at the end
    danger: float  # the speed there that is no longer safe


class SpeedProfile:
    """A ceiling on the speed, through its braking curve. Distances count from the first row."""

    def __init__(self, ceiling: Array, danger: Array, deceleration: Array, step: float, top: float) -> None:
        self.speeds, self._danger, self._step = braking_curve(ceiling, deceleration, step), danger, step
        # A zone ends where the profile meets the ceiling again, and at each local minimum.
        braking = self.speeds < ceiling - 1e-6
        falling = np.diff(self.speeds) < -1e-6
        is_end = ~braking[1:-1] & (braking[:-2] | (falling[:-1] & ~falling[1:]))
        ends = 1 + np.flatnonzero(is_end & (ceiling[1:-1] < top))
        free_rows = np.r_[0, np.flatnonzero(~braking)]
        starts = free_rows[np.searchsorted(free_rows, ends) - 1]
        self._ends: list[float] = (ends * step).tolist()
        self._zones = [
            BrakingZone(*zone) for zone in np.c_[starts * step, ends * step, ceiling[ends], danger[ends]].tolist()
        ]

    def speed(self, distance: float) -> float:
        """Speeds are interpolated by their squares, which is exact under steady braking."""
        row, share = divmod(min(distance / self._step, len(self.speeds) - 2), 1)
        near, far = self.speeds.item(int(row)), self.speeds.item(int(row) + 1)
        return math.sqrt(near * near + share * (far * far - near * near))

    def danger(self, distance: float) -> float:
        return self._danger.item(round(distance / self._step))

    def zones(self, distance: float, notice: float) -> list[BrakingZone]:
        """Those that are not yet over, and begin within `notice`."""
        first = last = bisect_left(self._ends, distance)
        while last < len(self._zones) and self._zones[last].start < distance + notice:
            last += 1
        return self._zones[first:last]


class RoadSpeeds:
    """The profiles of one stretch, so that neither a long road nor a live change of parameters delays a tick."""

    def __init__(
        self, road: Road, start: float, length: float, parameters: Parameters, grip: float, braking: float
    ) -> None:
        """They hold from `start` for `length`. `braking` is the planned deceleration on a straight."""
        vehicle, top = parameters.vehicle, parameters.speed.max_speed
        horizon = self.horizon(road, parameters, braking)
        self.road, self.grip, self.braking, self._length = road, grip, braking, length
        self.step = step = max(ROW_SPACING * vehicle.scale, (length + horizon) / MAX_ROWS)
        self.origin = (math.floor(start / step) - 1) * step
        self.stations = stations = self.origin + np.arange(math.ceil((length + horizon) / step) + 4) * step
        curvature = curvature_ahead(road, stations, parameters.curvature.sample_span)
        self._curvature = np.abs(curvature)

        curve = grip_speeds(curvature, parameters.curvature.grip_usage * grip)
        sliding = np.maximum(curve, grip_speeds(curvature, SLIDING_SHARE * grip))
        curve = np.minimum(np.maximum(curve, parameters.speed.min_speed), sliding)
        curve = np.minimum(curve, steering_rate_speeds(curvature, step, vehicle))
        too_tight = self._curvature > full_lock(vehicle)
        curve[too_tight] = np.minimum(curve[too_tight], manoeuvring_speed(vehicle, grip))
        posted = np.minimum(road.speed_limits[road.rows(stations)], UNLIMITED)

        # Speeds planned with no thought of grip are an upper bound, so they say how much of it cornering takes.
        lateral = np.minimum(braking_curve(np.minimum(curve, posted), braking, step), top) ** 2 * curvature
        deceleration = np.minimum(np.sqrt(np.maximum(grip**2 - lateral**2, (0.1 * grip) ** 2)), braking)
        self.curve = SpeedProfile(curve, sliding, deceleration, step, top)
        self.posted = None
        if posted.min() < UNLIMITED:
            self.posted = SpeedProfile(posted, np.full(len(posted), math.inf), deceleration, step, top)

    @staticmethod
    def horizon(road: Road, parameters: Parameters, braking: float) -> float:
        """How far ahead a limit can matter."""
        top = parameters.speed.max_speed
        stop = top * (top / (2 * braking) + 2 * braking / parameters.speed.max_jerk)
        reach = min(stop + parameters.curvature.brake_preview_distance, road.length * (1 + road.closed))
        return reach + 10 * parameters.vehicle.wheelbase

    def distance(self, station: float) -> float | None:
        """From the first row to a station; None if the tables do not hold there."""
        distance = self.road.distance(self.origin, station, behind=0.0)
        return distance if 0 <= distance <= self._length + 2 * self.step else None

    def curvature(self, distance: float) -> float:
        """A magnitude."""
        return self._curvature.item(min(round(distance / self.step), len(self._curvature) - 1))
