"""The speeds that a road's curves and its own limits allow, as tables along a stretch of it."""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ...geometry import Array
from ...parameters import Parameters, Vehicle
from ...road.drivable import full_lock
from ...road.spline import Road
from ...values.route import is_parking
from .braking import ASSURED_SHARE

UNLIMITED = 1e3  # m/s; stands for "no limit" inside the tables, where infinity would spoil the arithmetic
LEVEL = 1e-3  # m/s for each metre; a profile that falls by less is level
SLOPE_PREVIEWS = 0.1, 1.0  # s; a profile is followed with the lower of its mean slopes over these times
ROW_SPACING = 0.5  # m, for a car
MAX_ROWS = 20_000
SLIDING_SHARE = 0.85  # of the peak grip, beyond which a bend is a danger; the rest is for corrections
MIN_SPEED_SHARE = 0.72  # of the peak grip may be used to keep speed.min_speed; turning in takes more than the bend
TRAIL_BRAKING = (
    0.12  # of the grip, beyond grip_usage, may be used for braking into a bend; more locks wheels with no ABS
)
LEAST_BUDGET = 0.72  # of the grip is planned for braking and cornering together, however low grip_usage is
LEAST_TOLERANCE = 1.05  # times its planned speed is no danger, even in a bend that is planned at that share
MANOEUVRING_SPEED = 4.0  # m/s for a car near full lock
MANOEUVRING_RADIUS = 6.0  # m, that a car must be able to hold at that speed on a slippery road
STEERING_SPANS = 0.5, 1.5, 4.0  # wheelbases over which a change of curvature is measured
STEERING_SHARE = 0.55  # of the steering rate; the rest is for making up its lag, and for corrections
BRIEF_STEERING_SHARE = 0.65  # the same while a step in curvature is rounded off, which is soon over
ROUNDING_ERROR = 0.04  # m by which a car may round off such a step
DETECTION_TIME = 0.3  # s from an object's coming into view to our braking for it, for a car
PARKING_CORNERING = 0.7  # m/s^2
PARKING_SWING = 0.4  # wheelbases of travel within which the wheels are to make each swing,
PARKING_LATE_SWING = 0.2  # and the swing, in rad, for each of which their delay and lag are allowed for once


def manoeuvring_speed(vehicle: Vehicle, grip: float) -> float:
    return vehicle.speed_scale * min(MANOEUVRING_SPEED, math.sqrt(MANOEUVRING_RADIUS * grip))


def stopping_speed(seen: Any, deceleration: Any, delay: float, parameters: Parameters) -> Any:
    """From which an emergency stop ends within the distance that is seen: room = v × reaction + v² / (2 × b)."""
    room = np.maximum(seen - parameters.following.stop_gap / 2, seen / 2)
    lost = deceleration * (delay + DETECTION_TIME * parameters.vehicle.time_scale)
    return np.sqrt(lost * lost + 2 * deceleration * room) - lost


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
    for wheelbases in STEERING_SPANS:
        rows = max(1, round(wheelbases * vehicle.wheelbase / step))
        change = np.abs(angle[rows:] - angle[:-rows]) + 1e-9
        # Spreading a change of curvature k over a length l costs k·l²/24 of error.
        spread = np.sqrt(24 * ROUNDING_ERROR * vehicle.scale * vehicle.wheelbase / change)
        allowed = (STEERING_SHARE * rows * step + BRIEF_STEERING_SHARE * spread) * vehicle.max_steering_rate / change
        for part in (speeds[:-rows], speeds[rows:]):
            np.minimum(part, allowed, out=part)
    return speeds


def parking_speeds(road: Road, stations: Array, curvature: Array, vehicle: Vehicle) -> Array:
    """So slow that the wheels follow a step in curvature closely, however little is known of their timing."""
    angle, rows = np.arctan(vehicle.wheelbase * curvature), round(vehicle.wheelbase / (stations[1] - stations[0])) + 2
    swing = maximum_filter1d(angle, rows) - minimum_filter1d(angle, rows) + 1e-9
    time = swing * (
        1 / vehicle.max_steering_rate + (vehicle.steering_delay + vehicle.steering_lag) / PARKING_LATE_SWING
    )
    speeds = np.minimum(PARKING_SWING * vehicle.wheelbase / time, grip_speeds(curvature, PARKING_CORNERING))
    return np.where(is_parking(road, stations, vehicle), speeds, UNLIMITED)


def braking_curve(speeds: Array, deceleration: Array | float, step: float) -> Array:
    """The highest speeds from which every later one can still be reached."""
    work = 2 * step * np.broadcast_to(deceleration, speeds.shape)
    work = np.cumsum(work) - work
    return np.sqrt(np.maximum(np.minimum.accumulate((speeds**2 + work)[::-1])[::-1] - work, 0))


class Apex(NamedTuple):
    """A local minimum of a profile."""

    distance: float
    speed: float
    danger: float
    descent: float  # the distance at which the profile begins to fall toward it


class SpeedProfile:
    """A ceiling on the speed, through its braking curve. Distances count from the first row."""

    def __init__(self, ceiling: Array, danger: Array, deceleration: Array, step: float, top: float) -> None:
        """`danger` is the ceiling beyond which the speed is not just unwanted, but unsafe."""
        speeds = self.speeds = braking_curve(ceiling, deceleration, step)
        distances, self._step = np.arange(len(speeds)) * step, step
        slopes = np.r_[np.diff(speeds), 0.0] / step
        aheads = (np.minimum(speeds, top) * preview + step for preview in SLOPE_PREVIEWS)
        chords = [(np.interp(distances + ahead, distances, speeds) - speeds) / ahead for ahead in aheads]
        self._rows = np.c_[speeds, slopes, np.minimum(*chords), danger]

        tops, bottoms = np.flatnonzero(np.diff(np.r_[False, slopes < -LEVEL])).reshape(-1, 2).T
        apexes = np.c_[distances[bottoms], speeds[bottoms], danger[bottoms], distances[tops]]
        self._apexes = [Apex(*apex) for apex in apexes[speeds[bottoms] < top].tolist()]

    def at(self, distance: float) -> tuple[float, float, float]:
        """The speed, the steepest slope with which to follow it, and the speed that is a danger."""
        row, rest = divmod(distance, self._step)
        speed, slope, followed_slope, danger = self._rows[int(row)].tolist()
        return speed + slope * rest, followed_slope, danger

    def apexes(self, distance: float, notice: float) -> list[Apex]:
        """Those ahead whose descent begins within `notice`."""
        first = last = bisect_left(self._apexes, (distance,))
        while last < len(self._apexes) and self._apexes[last].descent < distance + notice:
            last += 1
        return self._apexes[first:last]


class RoadSpeeds:
    """The profiles of one stretch, so that neither a long road nor a live change of parameters delays a tick."""

    def __init__(
        self,
        road: Road,
        start: float,
        length: float,
        parameters: Parameters,
        grip: float,
        peak_grip: float,
        braking: float,
    ) -> None:
        """They hold from `start` for `length`. `braking` is the planned deceleration on a straight."""
        vehicle, top = parameters.vehicle, parameters.speed.max_speed
        horizon = self.horizon(road, parameters, braking)
        self.road, self.grip, self.braking, self._length = road, grip, braking, length
        self._step = step = max(ROW_SPACING * vehicle.scale, (length + horizon) / MAX_ROWS)
        self.origin = (math.floor(start / step) - 1) * step
        self.stations = stations = self.origin + np.arange(math.ceil((length + horizon) / step) + 4) * step
        curvature = curvature_ahead(road, stations, parameters.curvature.sample_span)
        self._curvature = np.abs(curvature)

        curve = grip_speeds(curvature, parameters.curvature.grip_usage * grip)
        floor = np.minimum(grip_speeds(curvature, MIN_SPEED_SHARE * peak_grip), parameters.speed.min_speed)
        curve = np.maximum(curve, floor)
        # Tyres that have shown less than the stated grip have none to spare for hard braking, so that is no danger.
        danger = grip_speeds(curvature, SLIDING_SHARE * parameters.grip)
        curve = np.minimum(curve, steering_rate_speeds(curvature, step, vehicle))
        too_tight = self._curvature > full_lock(vehicle)
        curve[too_tight] = np.minimum(curve[too_tight], manoeuvring_speed(vehicle, grip))
        if road.is_manoeuvre:
            curve = np.minimum(
                curve, parking_speeds(road, stations, road.interpolate(road.curvature, stations), vehicle)
            )
        posted = np.minimum(road.speed_limits[road.rows(stations)], UNLIMITED)

        # Speeds planned with no thought of grip are an upper bound, so they say how much of it cornering takes.
        bound = np.minimum(braking_curve(np.minimum(curve, posted), braking, step), top)
        lateral = bound**2 * curvature
        budget = min(max(parameters.curvature.grip_usage + TRAIL_BRAKING, LEAST_BUDGET), 1.0) * grip
        deceleration = np.minimum(np.sqrt(np.maximum(budget**2 - lateral**2, (TRAIL_BRAKING * grip) ** 2)), braking)
        self.curve = SpeedProfile(curve, np.maximum(danger, LEAST_TOLERANCE * curve), deceleration, step, top)
        self.posted = None
        if posted.min() < UNLIMITED:
            self.posted = SpeedProfile(posted, np.full(len(posted), math.inf), deceleration, step, top)
        self._cruise, self._deceleration, self._parameters = bound, deceleration, parameters

    @cached_property
    def sight(self) -> SpeedProfile:
        """The speeds from which we can stop within what a bend lets the sensors see.

        The line of sight is a chord, and the view is free while that stays within objects.sight_clearance of the road.
        """
        parameters, speeds, full = self._parameters, self._cruise, self._parameters.hardest_braking
        delay, lateral = parameters.vehicle.brake_delay, speeds**2 * self._curvature
        deceleration = ASSURED_SHARE * np.sqrt(np.maximum(full**2 - lateral**2, full**2 / 4))
        needed = speeds * 2 * delay + speeds**2 / (2 * deceleration) + parameters.vehicle.wheelbase
        shapes = (self.road.shape(self.stations + parameters.vehicle.nose + share * needed) for share in (0, 0.5, 1))
        first, middle, last = (shape.x + 1j * shape.y for shape in shapes)
        sagitta = abs(middle - (first + last) / 2)  # it grows with the square of the chord
        seen = needed * np.sqrt(parameters.objects.sight_clearance / (sagitta + 1e-9))
        ceiling = np.minimum(stopping_speed(seen, deceleration, delay, parameters), UNLIMITED)
        harmless = np.full(len(ceiling), math.inf)
        return SpeedProfile(ceiling, harmless, self._deceleration, self._step, parameters.speed.max_speed)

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
        return distance if 0 <= distance <= self._length + 2 * self._step else None

    def cruise(self, distance: float) -> float:
        """The lowest of max_speed and the two profiles."""
        return self._cruise.item(round(distance / self._step))

    def sharpest(self, distance: float, reach: float) -> float:
        """The larger magnitude of the curvature at a distance, and `reach` beyond it."""
        far = min(round((distance + reach) / self._step), len(self._curvature) - 1)
        return max(self._curvature.item(round(distance / self._step)), self._curvature.item(far))
