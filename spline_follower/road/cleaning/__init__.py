"""From waypoints as they were logged, planned or drawn to knots that a spline can pass through.

Nothing here knows a vehicle: every scale comes from the points. Clean geometry passes through unchanged.
"""

from typing import NamedTuple

import numpy as np

from ..errors import MAX_LENGTH, RoadError
from . import bridges, jitter, loops, noise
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
    trail = jitter.drop_repeats(Trail(points, np.arange(len(points))), notes)
    if len(trail) < 2:
        raise RoadError("has all its points in one place")
    trail = jitter.drop_strays(trail, notes)
    if trail.length > MAX_LENGTH:
        farthest = int(trail.sources[np.argmax(trail.steps) + 1])
        raise RoadError(f"is over {MAX_LENGTH / 1000:,.0f} km long, with its longest leap", farthest)
    trail, cusps = jitter.settle(trail, notes)
    for index in np.flatnonzero(np.isin(trail.sources[1:-1], cusps))[:1] + 1:
        # The cusp has been averaged with its neighbours; its tip is the one farthest from the point before.
        reach = np.abs(points[trail.sources[index] : trail.sources[index + 1]] - trail.points[index - 1])
        station = trail.stations[index - 1] + reach.max()
        raise RoadError(f"doubles back at station {station:.1f} m,", int(trail.sources[index] + np.argmax(reach)))
    trail = loops.close(jitter.thin(trail), closed, notes)
    if closed and len(trail) < 3:
        raise RoadError("needs at least three different points to be closed")
    if trail.closed and trail.steps[-1] > 0.02 * trail.length:
        for end in (-1, 0):
            if abs(trail.turns[end]) > jitter.CUSP:
                raise RoadError("is no loop: to close, it would double back", int(trail.sources[end]))

    if scatter is None and (cell := noise.grid_cell(trail)):
        notes.append(f"Smoothed the steps of a {cell:.3g} m grid.")
        scatter = cell / 2
    if scatter is None:
        trail = bridges.cut_kinks(trail, notes)
        scatters = noise.measure(trail, notes)
    else:
        scatters = np.full(len(trail), scatter)
    knots, anchors = (
        smooth(trail, scatters) if scatters.any() and len(trail) > 3 else bridges.bridge_gaps(trail, scatters)
    )
    sources = np.r_[trail.sources, trail.sources[:1]] if trail.closed else trail.sources
    return Cleaned(knots, trail.closed, sources, anchors, trail.spacing, notes)
