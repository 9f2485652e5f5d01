"""A map's lanes, and the lights, signs and bumps on a map or a road, seen from above."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..road.lane_map import Feature, Kind, Lane, LaneMap
from .marks import Mark

_ASPHALT, _ARROW = "#dfe2e8", "#8a94a3"
_ARROWS = 250  # about so many show the direction of the traffic
_STYLES: dict[Kind, tuple[str, str, str]] = {
    "light": ("traffic light", "d", "#eb9b13"),
    "stop": ("stop sign", "8", "#d1332e"),
    "bump": ("bump", "^", "#8c5a3c"),
}


def draw_lanes(axes: Axes, lane_map: LaneMap, whole: bool = True) -> None:
    """Unless the whole map is wanted, the view is left to what else is drawn."""
    edges = ["none" if lane.in_junction else "white" for lane in lane_map.lanes]
    outlines = PolyCollection(
        list(map(_outline, lane_map.lanes)), facecolors=_ASPHALT, edgecolors=edges, linewidths=0.4, zorder=0.5
    )
    axes.add_collection(outlines, autolim=whole)
    axes.grid(whole)
    if whole:
        streets = [lane for lane in lane_map.lanes if not lane.in_junction] or lane_map.lanes
        places, headings = (
            np.concatenate([getattr(lane, name) for lane in streets]) for name in ("places", "headings")
        )
        rows = slice(len(places) // (2 * _ARROWS), None, max(len(places) // _ARROWS, 20))
        arrows = places[rows].real, places[rows].imag, np.cos(headings[rows]), np.sin(headings[rows])
        axes.quiver(*arrows, color=_ARROW, pivot="middle", scale=90, width=0.0015, headwidth=5, zorder=0.6)


def _outline(lane: Lane) -> np.ndarray:
    rows = np.r_[0 : len(lane.points) - 1 : 4, -1]
    aside = 0.5j * lane.widths[rows] * np.exp(1j * lane.headings[rows])
    corners = np.r_[lane.places[rows] + aside, (lane.places[rows] - aside)[::-1]]
    return np.column_stack([corners.real, corners.imag])


def draw_marks(axes: Axes, marks: Sequence[Mark | Feature], size: float = 8) -> None:
    for kind, (label, marker, colour) in _STYLES.items():
        if places := [(mark.x, mark.y) for mark in marks if mark.kind == kind]:
            x, y = zip(*places, strict=True)
            axes.plot(
                x,
                y,
                marker,
                color=colour,
                markeredgecolor="white",
                markeredgewidth=size / 10,
                markersize=size,
                label=label,
            )
