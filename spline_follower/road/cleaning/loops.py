"""One lap out of a loop that repeats, nearly meets or overlaps its start."""

import numpy as np
from scipy.spatial import cKDTree

from .kinks import ease_seam
from .trail import Trail

# A second lap is the same road if it runs within this share of a lap of the first, and within less than a lane.
_LAP_SHARE, _MAX_LAP_OFFSET = 0.015, 2.0  # m for the second
_RETRACED = 0.9  # of the points after a lap must lie on it
_GAP_SHARE, _MAX_GAP = 0.03, 30.0  # of the length, and m: ends that are nearer than both may be joined
_GAP_STEPS = 1.6  # of a long step; a gap that small is only the leg to a first point that was not repeated
_JOIN_ANGLE, _MAX_JOIN_ANGLE = 0.6, 1.6  # rad at a seam: on any trail, and on one with sharp corners of its own
_MAX_VISITS = 4  # to the start that are looked at, since a road may cross it before the lap ends


def close(trail: Trail, closed: bool | None, notes: list[str]) -> Trail:
    """One closed lap if the trail is a loop: `closed` says so, or is None and the points do."""
    if closed is False or len(trail) < 3:
        return trail
    if (station := _first_lap(trail)) is not None:
        if overlaps := trail.length - station > trail.spacing / 2:
            notes.append(f"The loop runs {trail.length - station:.1f} m past its start; one lap is kept.")
        drawn = abs(trail.points[-1] - trail.points[0]) < 1e-6
        trail = trail.only(trail.stations < station - 0.3 * min(trail.spacing, 1.0))
        closed_lap = Trail(trail.points, trail.sources, closed=True)
        return closed_lap if drawn and not overlaps else ease_seam(closed_lap, _tolerance(station) / 2)
    if not closed and not _nearly_meets(trail):
        return trail
    return Trail(trail.points, trail.sources, closed=True)


def _baseline(trail: Trail) -> float:
    """A length over which a direction can be told from noise."""
    return min(max(trail.spacing, min(0.01 * trail.length, 2.0)), trail.length / 4)


def _tolerance(length: float) -> float:
    """How far aside a second lap may run and be the same road."""
    return min(_LAP_SHARE * length, _MAX_LAP_OFFSET)


def _first_lap(trail: Trail) -> float | None:
    """The station at which the trail is back at its start and goes nowhere new."""
    start, baseline = trail.points[0], _baseline(trail)
    heading = trail.at(baseline) - start
    share = np.clip(((start - trail.points[:-1]) * trail.legs.conj()).real / trail.steps**2, 0, 1)
    distances = np.abs(trail.points[:-1] + share * trail.legs - start)
    stations = trail.stations[:-1] + share * trail.steps
    near = np.flatnonzero(distances < np.minimum(_LAP_SHARE * stations, _tolerance(trail.length)))
    visits = np.split(near, np.flatnonzero(np.diff(stations[near]) > 4 * baseline) + 1) if len(near) else []
    for visit in visits[:_MAX_VISITS]:
        leg = visit[np.argmin(distances[visit])]
        station = float(stations[leg])
        arriving = trail.at(station) - trail.at(station - baseline)
        aligned = abs(np.angle(heading / arriving)) < _JOIN_ANGLE + 1.5 * np.abs(trail.turns[[1, leg]]).max()
        if (aligned or distances[leg] < 1e-3) and _retraces(trail, station):
            return station
    return None


def _retraces(trail: Trail, station: float) -> bool:
    """Whether the trail after this station keeps to the lap before it."""
    tolerance = _tolerance(station)
    lap = trail.at(np.linspace(0, station, int(min(2 * station / tolerance, 1e6)) + 2))
    rest = trail.at(np.linspace(station, trail.length, 200))
    if trail.length - station < tolerance:
        return True
    distances, _ = cKDTree(np.c_[lap.real, lap.imag]).query(np.c_[rest.real, rest.imag])
    return bool(np.mean(distances < 1.5 * tolerance) > _RETRACED)


def _nearly_meets(trail: Trail) -> bool:
    """Whether the way from the last point to the first is short, and turns no more than the trail does."""
    gap, baseline = trail.points[0] - trail.points[-1], _baseline(trail)
    longest = max(_GAP_STEPS * float(np.quantile(trail.steps, 0.75)), min(_GAP_SHARE * trail.length, _MAX_GAP))
    if len(trail) < 5 or abs(gap) > min(longest, trail.length / 3):
        return False
    leaving, arriving = trail.at(baseline) - trail.points[0], trail.points[-1] - trail.at(trail.length - baseline)
    sharpest = np.abs(np.angle([gap / arriving, leaving / gap])).max()
    own_corners = np.quantile(np.abs(trail.turns), 0.9 if len(trail) > 60 else 1)  # of many, the sharpest are noise
    return bool(sharpest < np.clip(1.3 * own_corners, _JOIN_ANGLE, _MAX_JOIN_ANGLE))
