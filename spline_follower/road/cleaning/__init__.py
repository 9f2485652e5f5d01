"""From waypoints as they were logged, planned or drawn to knots that a spline can pass through.

Nothing here knows a vehicle: every scale comes from the points. Clean geometry passes through unchanged.
"""

from typing import NamedTuple

import numpy as np

from ..errors import MAX_LENGTH, RoadError
from . import bridges, jitter, kinks, loops, noise
from .smoothing import smooth
from .trail import Trail


class Cleaned(NamedTuple):
    knots: np.ndarray  # x + iy; those of a closed road end with the first again
    closed: bool
    sources: np.ndarray  # the waypoints that are kept, by index, likewise
    anchors: np.ndarray  # where each of those lies among the knots, as a fractional index
    spacing: float  # m between those, typically
    notes: list[str]


def clean(points: np.ndarray, closed: bool | None, scatter: float | None = None) -> Cleaned:
    """Knots for these points, x + iy. `scatter` is their noise in metres, and is measured if it is not given."""
    notes: list[str] = []
    trail = jitter.drop_outliers(jitter.drop_repeats(Trail(points, np.arange(len(points))), notes), notes)
    _check_length(trail)
    if scatter is None and (cell := noise.grid_cell(trail)):
        notes.append(f"Smoothed the steps of a {cell:.3g} m grid.")
        scatter = cell / 2
    trail, remaining_scatter = jitter.average_scatter(trail, notes)
    if scatter is None:
        trail = kinks.ease_kinks(trail, notes)
    trail, cusps = jitter.merge_jitter(trail, notes)
    _check_no_cusps(trail, cusps, points)
    trail = loops.close(jitter.thin(trail), closed, notes)
    _check_loop(trail, closed)

    if scatter is None:
        scatters = np.maximum(noise.measure(trail, notes), remaining_scatter)
    else:
        scatters = np.full(len(trail), scatter)
    fit = smooth if scatters.any() and len(trail) > 3 else bridges.bridge_gaps
    knots, anchors = fit(trail, scatters)
    sources = np.r_[trail.sources, trail.sources[:1]] if trail.closed else trail.sources
    return Cleaned(knots, trail.closed, sources, anchors, trail.spacing, notes)


def _check_length(trail: Trail) -> None:
    if len(trail) < 2:
        raise RoadError("has all its points in one place")
    if trail.length > MAX_LENGTH:
        farthest = int(trail.sources[np.argmax(trail.steps) + 1])
        raise RoadError(f"is over {MAX_LENGTH / 1000:,.0f} km long, with its longest leap", farthest)


def _check_no_cusps(trail: Trail, cusps: np.ndarray, points: np.ndarray) -> None:
    for index in np.flatnonzero(np.isin(trail.sources[1:-1], cusps))[:1] + 1:
        # The cusp has been averaged with its neighbours; its tip is the one farthest from the point before.
        reach = np.abs(points[trail.sources[index] : trail.sources[index + 1]] - trail.points[index - 1])
        station = trail.stations[index - 1] + reach.max()
        raise RoadError(f"doubles back at station {station:.1f} m,", int(trail.sources[index] + np.argmax(reach)))


def _check_loop(trail: Trail, closed: bool | None) -> None:
    if closed and len(trail) < 3:
        raise RoadError("needs at least three different points to be closed")
    if trail.closed and trail.steps[-1] > 0.02 * trail.length:
        for end in (-1, 0):
            if abs(trail.turns[end]) > jitter.CUSP:
                raise RoadError("is no loop: to close, it would double back", int(trail.sources[end]))
