"""The line along a path of the lane graph: lane centres, with smooth curves wherever the path steps sideways."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from ..geometry import Array
from .lane_graph import MAX_JOINT_GAP, NONE, LaneGraph, Nodes
from .lane_map import SPACING, stations_of

GENTLE_ACCELERATION = 1.5  # m/s^2 sideways, at most, in a change of lane
JOINT_RADIUS = 100.0  # m, with which a step between a lane and its successor is eased
_PEAK_BEND = 10 / math.sqrt(3)  # the largest second derivative of `_smooth_step`


class RouteLine(NamedTuple):
    points: Array  # (N, 3); the point at a joint of two lanes comes twice
    limits: Array  # of the map, or NaN
    gentle_speeds: Array  # infinite but in a change of lane
    nodes: Nodes  # NONE in a change of lane
    changes: int = 0
    has_corners: bool = False  # some of its lanes are polygons, or end in a taper


def route_line(graph: LaneGraph, path: Nodes) -> RouteLine:
    cuts = np.flatnonzero((np.diff(path) != 1) | (np.diff(graph.lane[path]) != 0)) + 1
    stretches = np.split(path, cuts)
    parts, joints = [_along(graph, stretches[0])], []
    for before, after in pairwise(stretches):
        if graph.is_joint(before[-1], after[0]):
            joints.append(sum(len(part.points) for part in parts))
        else:
            parts.append(_change(graph, *graph.change(before[-1], after[0])))
        parts.append(_along(graph, after))
    points, limits, gentle_speeds, nodes = (np.concatenate([part[column] for part in parts]) for column in range(4))
    rows, scale = np.array(joints, np.intp), graph.map.scale
    has_corners = any(graph.map.lanes[index].has_corners for index in np.unique(graph.lane[path]))
    has_corners |= bool((np.abs(points[rows, :2] - points[rows - 1, :2]) > MAX_JOINT_GAP * scale).any())
    points = _without_steps(points, rows, JOINT_RADIUS * scale)
    return RouteLine(points, limits, gentle_speeds, nodes, sum(part.changes for part in parts), has_corners)


def _along(graph: LaneGraph, nodes: Nodes) -> RouteLine:
    return RouteLine(graph.points[nodes], graph.limits[nodes], np.full(len(nodes), np.inf), nodes)


def _change(graph: LaneGraph, old: Nodes, new: Nodes) -> RouteLine:
    """The points between the first of the old lane and the last of the new one."""
    length = stations_of(graph.places[old])[-1]
    shares = np.linspace(0, 1, 1 + math.ceil(length / (SPACING * graph.map.scale)))[1:-1]
    leaving, joining = _resampled(graph, old, shares), _resampled(graph, new, shares)
    aside = np.linalg.norm(joining - leaving, axis=1).max()
    return RouteLine(
        points=leaving + _smooth_step(shares)[:, None] * (joining - leaving),
        limits=np.fmin(graph.limits[old], graph.limits[new])[np.rint(shares * (len(old) - 1)).astype(int)],
        gentle_speeds=np.full(len(shares), length * math.sqrt(GENTLE_ACCELERATION / (_PEAK_BEND * aside + 1e-9))),
        nodes=np.full(len(shares), NONE),
        changes=1,
    )


def _resampled(graph: LaneGraph, nodes: Nodes, shares: Array) -> Array:
    """The points at these shares of the way along some nodes."""
    stations = stations_of(graph.places[nodes])
    apart = np.r_[True, np.diff(stations) > SPACING * graph.map.scale / 4]  # a spline through closer ones would ring
    return np.asarray(CubicSpline(stations[apart], graph.points[nodes[apart]])(shares * stations[-1]))


def _without_steps(points: Array, joints: Nodes, radius: float) -> Array:
    """The step before each of these rows is spread to both sides of it. The ends of the line stay where they are."""
    legs = np.linalg.norm(np.diff(points, axis=0), axis=1)
    legs[joints - 1] = 0
    stations, eased = np.r_[0, np.cumsum(legs)], points.copy()
    for row in joints:
        step = points[row] - points[row - 1]
        reach = math.sqrt(_PEAK_BEND * radius * np.linalg.norm(step)) / 2 + 1e-9
        first, last = max(stations[row] - reach, 0), min(stations[row] + reach, stations[-1])
        near = np.arange(np.searchsorted(stations, first), np.searchsorted(stations, last, "right"))
        eased[near] += np.outer(_smooth_step((stations[near] - first) / (last - first)) - (near >= row), step)
    return eased


def _smooth_step(shares: Array) -> Array:
    """From 0 to 1, with neither slope nor curvature at its ends."""
    return shares**3 * (10 - 15 * shares + 6 * shares**2)
