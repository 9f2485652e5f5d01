"""The places on a run's map that explain its speed: bumps, objects in the lane, emergencies and stops."""

from itertools import pairwise

import numpy as np

from ..values import Mode
from .outcome import Outcome, finite, spans

_MAX_PLACES = 300  # of each kind; more would hide the map


def landmarks(outcome: Outcome) -> dict[str, np.ndarray]:
    """Places as x + iy, by their label. The stops have a label for each cause."""
    trace, vehicle = outcome.trace, outcome.parameters.vehicle
    modes, limits, speed = trace.labels("mode"), trace.labels("limit"), np.abs(finite(trace["speed"]))
    to_bump = trace["bump_distance"]
    bumps = _closest(np.abs(to_bump), spans(np.abs(to_bump) < vehicle.nose + speed / outcome.parameters.control.rate))
    gap, leads = finite(trace["gap"]), np.nan_to_num(trace["lead_id"], nan=-0.5)  # which no id is
    changes = np.flatnonzero(np.diff(leads, prepend=np.nan, append=np.nan)).tolist()
    objects = _closest(gap, list(pairwise(changes)))
    found = {
        "bump": _ahead(outcome, bumps, to_bump[bumps]),
        "object, at its nearest": _ahead(outcome, objects, vehicle.nose + gap[objects]),
        "emergency": _ahead(outcome, [first for first, _ in spans(modes == Mode.EMERGENCY)], 0),
    }
    stops: dict[str, list[int]] = {}
    for first, _ in spans((speed < vehicle.standstill_speed) & (outcome.travelled > vehicle.wheelbase)):
        cause = limits[first] if modes[first] in (Mode.DRIVING, Mode.EMERGENCY) else modes[first]
        stops.setdefault(f"stop: {cause}", []).append(first)
    return found | {label: _ahead(outcome, ticks, 0) for label, ticks in stops.items()}


def _closest(distances: np.ndarray, stretches: list[tuple[int, int]]) -> list[int]:
    """The tick of the least distance in each stretch that has one."""
    parts = ((first, distances[first:last]) for first, last in stretches)
    return [first + int(np.nanargmin(part)) for first, part in parts if not np.isnan(part).all()]


def _ahead(outcome: Outcome, ticks: list[int], distances: np.ndarray | float) -> np.ndarray:
    """The place this far on along the path that was driven, and straight on past its end."""
    path = finite(outcome.trace["x"]) + 1j * finite(outcome.trace["y"])
    known = np.flatnonzero(np.isfinite(path))
    if not len(known):
        return np.empty(0, complex)
    wanted = (outcome.travelled[ticks] + distances)[:: len(ticks) // _MAX_PLACES + 1]
    beyond = np.maximum(wanted - outcome.travelled[known[-1]], 0) * np.exp(1j * outcome.trace["yaw"][known[-1]])
    return np.interp(wanted, outcome.travelled[known], path[known]) + beyond
