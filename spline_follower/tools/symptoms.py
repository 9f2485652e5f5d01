"""Finds weaving, corner cutting and the like in a run, and measures them so that two runs can be compared.

Each finder gives a sentence of evidence, or None.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..values import Mode
from ..wording import counted
from .outcome import Column, Outcome, finite, spans

HARD_BRAKING = 4.0  # m/s^2; ISO 15622 ends comfort at 3.5
# Limits that the road, a map or the detector shows long before they bind. Hard braking for others may be right.
_FORESEEN = {"curve": "a curve", "road_limit": "a speed limit", "road_end": "the road's end", "speed_bump": "a bump"}


class Signals:
    """The columns that the finders share."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome, self.trace, self.time = outcome, outcome.trace, outcome.elapsed
        self.vehicle = outcome.parameters.vehicle
        self.period = max(float(np.median(np.diff(self.time))), 1e-3)
        self.speed = np.nan_to_num(np.abs(finite(self.trace["speed"])))
        self.modes, self.limits = self.trace.labels("mode"), self.trace.labels("limit")
        steers = np.isfinite(self.trace["station"]) & (self.modes != Mode.DISABLED)
        self.under_way = steers & (self.speed > 0.3 * self.vehicle.speed_scale)

    @cached_property
    def curvature(self) -> Column:
        """Of the road, where the vehicle was."""
        if self.outcome.curvatures is not None:
            return np.asarray(self.outcome.curvatures, dtype=float)
        curvature, names, station = np.zeros(len(self.time)), self.trace.labels("road"), self.trace["station"]
        for road in self.outcome.roads:
            on = (names == road.name) & np.isfinite(station)
            curvature[on] = np.interp(station[on] / road.step, np.arange(len(road.curvature)), road.curvature)
        return curvature

    @cached_property
    def planned_acceleration(self) -> Column:
        """The change of the target speed."""
        change = np.diff(self.trace["target_speed"], prepend=0) / np.maximum(np.diff(self.time, prepend=-np.inf), 1e-3)
        return np.clip(change, -self.vehicle.max_deceleration, self.vehicle.max_acceleration)

    @cached_property
    def braking(self) -> Column:
        """The deceleration that was planned or commanded, whichever is greater. Odometry may spike, so it is unused."""
        return -np.minimum(
            self.smoothed(self.planned_acceleration, 0.2), self.smoothed(self.trace["acceleration"], 0.2)
        )

    @cached_property
    def is_foreseen(self) -> NDArray[np.bool_]:
        return self.under_way & np.isin(self.limits, list(_FORESEEN))

    def smoothed(self, values: Column, seconds: float) -> Column:
        count = max(round(seconds / self.period), 1)
        padded = np.pad(np.nan_to_num(values), (count // 2, (count - 1) // 2), mode="edge")
        return np.convolve(padded, np.full(count, 1 / count), mode="valid")

    def swings(self, values: Column, size: float, max_interval: float, min_count: int) -> list[NDArray[np.intp]]:
        """The turning points of each long train of swings over this size, each taking under `max_interval` seconds."""
        turns = np.array(_turning_points(values, size), dtype=int)
        interrupted = np.diff(np.cumsum(~self.under_way)[turns]) > 0
        trains = spans((np.diff(self.time[turns]) < max_interval) & ~interrupted)
        return [turns[first : last + 1] for first, last in trains if last - first >= min_count]

    def between(self, ticks: NDArray[np.intp]) -> str:
        return f"From {self.time[ticks[0]]:.1f} to {self.time[ticks[-1]]:.1f} s"


def _turning_points(values: Column, size: float) -> list[int]:
    """Local maxima and minima in turn, each at least `size` from the one before."""
    slopes = np.sign(np.diff(values))
    candidates = np.r_[0, np.flatnonzero(slopes[1:] != slopes[:-1]) + 1, len(values) - 1]
    turns, direction, extreme, at = [], 0, float(values[0]), 0
    for tick, value in zip(candidates.tolist(), values[candidates].tolist(), strict=True):
        if (value - extreme) * direction > 0:
            extreme, at = value, tick
        elif abs(value - extreme) >= size:
            turns += [at] * abs(direction)
            direction, extreme, at = 1 if value > extreme else -1, value, tick
    return turns + [at] * abs(direction)


def weaving(signals: Signals) -> str | None:
    """The vehicle or its steering swings to and fro, far more than the road does."""
    vehicle = signals.vehicle
    error = signals.smoothed(signals.outcome.error, 0.2)
    steering = signals.smoothed(signals.outcome.steering_sent, 0.1)
    trains = signals.swings(error, 0.15 * vehicle.speed_scale, 5.0, 5) + signals.swings(steering, 0.03, 1.0, 8)
    trains += signals.swings(error, vehicle.speed_scale, 5.0, 2)  # so wild that the follower soon gives up
    for turns in sorted(trains, key=len, reverse=True):
        part = slice(turns[0], turns[-1] + 1)
        road_needs = np.abs(np.diff(np.arctan(vehicle.wheelbase * signals.curvature[part]))).sum()
        if np.abs(np.diff(steering[part])).sum() > 2.5 * road_needs:
            return (
                f"{signals.between(turns)} the vehicle swung {len(turns) - 1} times, across "
                f"{np.ptp(error[part]):.2f} m and {np.degrees(np.ptp(steering[part])):.1f}° of steering."
            )
    return None


def corner_cutting(signals: Signals) -> str | None:
    """In bends that it could have followed, the vehicle keeps well to the inside."""
    return _off_line(signals, "inside", 1, max(0.2 * signals.vehicle.speed_scale, 0.1))


def running_wide(signals: Signals) -> str | None:
    """The same to the outside, as when the tyres have less grip than was planned on."""
    return _off_line(signals, "outside", -1, max(0.4 * signals.vehicle.speed_scale, 0.2))


def _off_line(signals: Signals, side: str, sign: int, allowed: float) -> str | None:
    vehicle, error = signals.vehicle, signals.smoothed(signals.outcome.error, 0.2)
    off, wheels = sign * error * np.sign(signals.curvature), np.arctan(vehicle.wheelbase * np.abs(signals.curvature))
    turn = np.where(signals.under_way & (wheels > 0.01), np.sign(signals.curvature), 0)
    found, opposite = [], 0.0
    for first, last in spans(turn > 0) + spans(turn < 0):
        # A bend that was entered off the road, or is too tight for the vehicle, says nothing of its tuning.
        if abs(error[first]) < allowed and wheels[first:last].max() < 0.8 * vehicle.max_steering_angle:
            found += [first + int(np.argmax(off[first:last]))] * bool(off[first:last].max() > allowed)
            opposite = max(opposite, -off[first:last].min())
    if not found or max(off[found]) < opposite:
        return None
    worst = max(found, key=off.__getitem__)
    return (
        f"The vehicle ran {side} {counted(len(found), 'bend')}, by up to {off[worst]:.2f} m at "
        f"{signals.time[worst]:.1f} s (station {signals.trace['station'][worst]:.0f} m)."
    )


def late_braking(signals: Signals) -> str | None:
    """Hard braking for something that was known in good time, or a stop beyond the road's end."""
    planned, braking = -signals.smoothed(signals.planned_acceleration, 0.2), signals.braking
    hard = (planned > HARD_BRAKING) | (braking > HARD_BRAKING + 1)  # a slope may add to the command
    found = [
        first + int(np.argmax(braking[first:last]))
        for first, last in spans(hard & signals.is_foreseen)
        if (last - first) * signals.period > 0.2
    ]
    if not found:
        return _overrun(signals)
    worst = max(found, key=braking.__getitem__)
    return (
        f"The vehicle braked hard for something known in advance {counted(len(found), 'time')}, at up to "
        f"{braking[worst]:.1f} m/s² for {_FORESEEN[signals.limits[worst]]} at {signals.time[worst]:.1f} s."
    )


def _overrun(signals: Signals) -> str | None:
    names = signals.trace.labels("road")
    for road in signals.outcome.roads:
        stations = signals.trace["station"][(names == road.name) & (signals.modes == Mode.ARRIVED) & signals.under_way]
        if len(stations) and stations[0] < road.length < stations.max():
            return f"The vehicle ran {stations.max() - road.length:.1f} m past the end of the road."
    return None


def pedal_chatter(signals: Signals) -> str | None:
    """The pedals pump up and down, faster than any traffic would ask."""
    pedal = signals.trace["throttle"] - signals.trace["brake"]
    planned, vehicle = signals.planned_acceleration, signals.vehicle
    feedback = pedal - planned / np.where(planned > 0, vehicle.max_acceleration, vehicle.max_deceleration)
    # A winding road asks for slow, deep swings too, so of those only the unplanned part counts.
    deep = signals.swings(signals.smoothed(feedback, 0.2), 0.7, 2.5, 6)
    trains = signals.swings(pedal, 0.15, 1.0, 10) + [turns for turns in deep if _swing(pedal, turns) > 0.5]
    if not trains:
        return None
    turns = max(trains, key=len)
    size = min(_swing(pedal, turns), 1)
    return f"{signals.between(turns)} the pedals reversed {len(turns) - 1} times, by {size:.0%} of their travel."


def _swing(values: Column, turns: NDArray[np.intp]) -> float:
    return float(np.median(np.abs(np.diff(values[turns]))))


def largest_error(signals: Signals) -> float:
    return float(np.fmax.reduce(np.abs(signals.outcome.error), initial=0))


def steering_activity(signals: Signals) -> float:
    """Radians of steering for each metre."""
    return _travel_per_metre(signals.outcome.steering_sent, signals)


def pedal_activity(signals: Signals) -> float:
    return _travel_per_metre(signals.trace["throttle"] - signals.trace["brake"], signals)


def hardest_foreseen_braking(signals: Signals) -> float:
    return float(signals.braking.max(where=signals.is_foreseen, initial=0))


def _travel_per_metre(values: Column, signals: Signals) -> float:
    return float(np.nansum(np.abs(np.diff(values))) / max(signals.outcome.travelled[-1], 1e-3))
