"""The shortest way through some places on a map."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ..geometry import Array
from .errors import RoadError
from .lane_graph import NO_COST, LaneGraph, Nodes, graph_of
from .lane_map import SPACING, Feature, LaneMap, stations_of
from .route_line import route_line
from .via import Via

MAX_DISTANCE = 10.0  # m from the nearest lane; a place beyond that is off the map
AMBIGUITY = 2.0  # m; a place may also mean a lane that is up to this much farther than the nearest, as in a junction
MISFIT_COST = 1000.0  # m of detour that are worth passing a place 1 m closer
METRES_PER_RADIAN = 2.0  # what an angle to a place's heading counts as
LEVEL_HEIGHT = 2.0  # m; a place that is this near to a lane's height is on its level


class Route(NamedTuple):
    points: Array  # (N, 3)
    speeds: Array  # the limit at each point; infinite for none
    features: list[tuple[Feature, float]]  # those that govern the route, each with a station near it
    lane_changes: int
    has_corners: bool
    misses: list[float]  # for each place, the metres by which it lies outside the lane that was taken for it


class _Candidates(NamedTuple):
    """The nodes that a place may mean, nearest first."""

    nodes: Nodes
    costs: Array


def find_route(lane_map: LaneMap, places: Sequence[Via], closed: bool = False) -> Route:
    """A closed route returns to its first place."""
    graph = graph_of(lane_map)
    stops = [_candidates(graph, place, number) for number, place in enumerate(places, 1)]
    if closed:
        stops[0] = _Candidates(stops[0].nodes[:1], stops[0].costs[:1])
        stops, places = [*stops, stops[0]], [*places, places[0]]
    legs = _shortest_legs(graph, stops, places)
    passed = [leg[0] for leg in legs] + [legs[-1][-1]]
    path = np.array([passed[0], *(node for leg in legs for node in leg[1:])])
    if np.abs(graph.places[path] - graph.places[path[0]]).max() < SPACING * lane_map.scale:
        raise RoadError("the places of the route are all the same place")

    line = route_line(graph, path)
    stations = stations_of(line.points[:, 0] + 1j * line.points[:, 1])
    features = [
        (lane_map.features[index], float(stations[row]))
        for row in np.flatnonzero(np.isin(line.nodes, graph.anchors))
        for index in np.flatnonzero(graph.anchors == line.nodes[row])
    ]
    # A road interpolates between points, so a limit begins one early; and its spline bends a little beyond a change.
    limits = minimum_filter1d(_carried(graph, line.limits, path[0]), 3, mode="nearest")
    speeds = np.minimum(limits, minimum_filter1d(line.gentle_speeds, 9, mode="nearest"))
    misses = np.abs(graph.places[passed] - [complex(*place[:2]) for place in places]) - graph.widths[passed] / 2
    distinct = np.r_[True, np.diff(stations) > 1e-4]
    return Route(
        line.points[distinct], speeds[distinct], features, line.changes, line.has_corners, misses.clip(0).tolist()
    )


def _candidates(graph: LaneGraph, place: Via, number: int) -> _Candidates:
    scale = graph.map.scale
    distances = np.abs(graph.places - complex(place.x, place.y))
    nodes = np.flatnonzero(distances <= MAX_DISTANCE * scale)
    if not len(nodes):
        nearest = Via(*graph.points[np.argmin(distances), :2])
        raise RoadError(
            f"place {number} of the route, {place}, is off the map: "
            f"the nearest lane is {distances.min():,.1f} m away, at {nearest}"
        )
    if place.yaw is not None:
        nodes = nodes[np.cos(graph.headings[nodes] - place.yaw) > 0]
        if not len(nodes):
            heading = f"{math.degrees(place.yaw):.0f}°"
            raise RoadError(f"no lane at place {number} of the route, {place}, runs in its direction of {heading}")

    # The distance to the lane's centre line, not to one of its points.
    offsets = (complex(place.x, place.y) - graph.places[nodes]) * np.exp(-1j * graph.headings[nodes])
    misfits = np.hypot(offsets.imag, np.maximum(np.abs(offsets.real) - SPACING * scale / 2, 0))
    if place.z is not None:
        misfits += np.maximum(np.abs(graph.points[nodes, 2] - place.z) - LEVEL_HEIGHT * scale, 0)
    order = np.argsort(misfits + np.abs(offsets))
    nearest_of_each_lane = order[np.unique(graph.lane[nodes[order]], return_index=True)[1]]
    nodes, misfits = nodes[nearest_of_each_lane], misfits[nearest_of_each_lane]
    if place.yaw is not None:
        misfits += METRES_PER_RADIAN * scale * np.arccos(np.cos(graph.headings[nodes] - place.yaw))
    kept = np.argsort(misfits)[: np.count_nonzero(misfits <= misfits.min() + AMBIGUITY * scale)]
    return _Candidates(nodes[kept], MISFIT_COST * misfits[kept])


def _shortest_legs(graph: LaneGraph, stops: Sequence[_Candidates], places: Sequence[Via]) -> list[list[int]]:
    """The nodes from each place to the next, with the candidates chosen so that the whole is shortest."""
    totals, routes = stops[0].costs, {node: list[list[int]]() for node in stops[0].nodes}
    for number, (start, goal) in enumerate(pairwise(stops), 1):
        distances, predecessors = _search(graph.costs, start.nodes, totals)
        totals = distances[goal.nodes] + goal.costs
        if not np.isfinite(totals).any():
            raise RoadError(
                f"place {number + 1} of the route, {places[number]}, cannot be reached from place {number}, "
                f"{places[number - 1]}, in the direction of the traffic and across the lines that may be crossed"
            )
        legs = [_walk_back(predecessors, node) for node in goal.nodes[np.isfinite(totals)]]
        routes = {leg[-1]: [*routes[leg[0]], leg] for leg in legs}
    return routes[stops[-1].nodes[np.argmin(totals)]]


def _search(costs: csr_matrix, starts: Nodes, head_starts: Array) -> tuple[Array, np.ndarray]:
    """From several nodes at once, each with a cost so far. They are the successors of a node that is added last."""
    source, edges = costs.shape[0], costs.nnz + len(starts)
    parts = np.r_[costs.data, head_starts + NO_COST], np.r_[costs.indices, starts], np.r_[costs.indptr, edges]
    return dijkstra(csr_matrix(parts, shape=(source + 1,) * 2), indices=source, return_predecessors=True)


def _walk_back(predecessors: np.ndarray, node: int) -> list[int]:
    nodes = [node]
    while (node := predecessors.item(node)) >= 0:
        nodes.append(node)
    return nodes[-2::-1]  # without the added one


def _carried(graph: LaneGraph, limits: Array, start: int) -> Array:
    """Where the map names no limit, as in a junction, the last one holds. That may lie before the route's start."""
    before = math.inf
    if np.isnan(limits[0]):
        distances = np.where(np.isnan(graph.limits), np.inf, dijkstra(graph.costs.T, indices=start))
        if np.isfinite(distances).any():
            before = graph.limits[np.argmin(distances)]
    limits = np.r_[before, limits]
    return limits[np.maximum.accumulate(np.where(np.isnan(limits), 0, np.arange(len(limits))))][1:]
