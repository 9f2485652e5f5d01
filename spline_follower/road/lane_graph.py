"""A map as a graph for scipy's search. Every point of every lane is a node."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from ..geometry import Array
from .lane_map import LANE_WIDTH, LEFT, RIGHT, SPACING, Feature, LaneMap

Nodes = NDArray[np.intp]
Edges = tuple[Nodes, Nodes, Array]  # from, to, and cost in metres

NONE = -1
NO_COST = 1e-9  # m; a sparse matrix would take 0 for no edge
CHANGE_STEPS = (32, 48, 64, 96, 128, 192, 256)  # from point to point, that a change of lane may take: 16 to 128 m
CHANGE_STARTS = 16  # places within its own length at which a change may begin; more only make the graph large
MIN_CHANGE = 12.0  # m; a car cannot change lane in much less
CHANGE_TIME = 4.5  # s that a change of lane should take
CHANGE_COST = 10.0  # m of detour that avoiding one is worth; more if it is shorter or longer than it should be
OPEN_ROAD_SPEED = 25.0  # m/s, for which a change is laid out where the map has no limit
TAPER_COST = 3.0  # for each metre of a lane that has less than half its width, so that a route leaves it in time
MIN_RADIUS = 2.0  # m; on a tighter turn, such as the U-turns that map converters add, any car leaves the lane
HAIRPIN_COST = 1000.0  # for each metre of such a turn
MAX_JOINT_GAP = 0.1  # m between two lanes, for a change of lane to run on across their joint


class LaneGraph:
    """`points`, `places`, `headings`, `widths`, `limits` and `lane` have a row for each node."""

    def __init__(self, lane_map: LaneMap) -> None:
        self.map, lanes = lane_map, lane_map.lanes
        counts = np.array([len(lane.points) for lane in lanes])
        self.lasts = np.cumsum(counts) - 1
        self.firsts = self.lasts - counts + 1
        self.lane = np.repeat(np.arange(len(lanes)), counts)
        self.points, self.places, self.headings, self.widths, self.limits = (
            np.concatenate([getattr(lane, table) for lane in lanes])
            for table in ("points", "places", "headings", "widths", "limits")
        )
        self.anchors = np.array([self._anchor(feature) for feature in lane_map.features], np.intp)
        self._onward = self._onward_nodes()
        self._beside = [self._nodes_beside(side) for side in (LEFT, RIGHT)]
        edges = [self._along_lanes(), *self._changes(LEFT), *self._changes(RIGHT)]
        starts, ends, costs = map(np.concatenate, zip(*edges, strict=True))
        self.costs = csr_matrix((costs + NO_COST, (starts, ends)), shape=(len(self.lane),) * 2)

    def is_joint(self, start: int, end: int) -> bool:
        """Whether an edge leads from the end of a lane to the start of its successor."""
        before, after = self.lane[start], self.lane[end]
        return start == self.lasts[before] and end == self.firsts[after] and after in self.map.lanes[before].successors

    def change(self, start: int, end: int) -> tuple[Nodes, Nodes]:
        """For an edge that changes lane: the nodes that it passes on the old lane, and beside each on the new one."""
        old = [start]
        while len(old) <= CHANGE_STEPS[-1] and self._onward[old[-1]] != NONE:
            old.append(self._onward[old[-1]])
        sides = np.array([beside[old] for beside in self._beside])
        side, last = np.argwhere(sides == end)[0]
        return np.array(old[: last + 1]), sides[side, : last + 1]

    def _anchor(self, feature: Feature) -> int:
        """The node that a route passes if the feature governs it."""
        stations = self.map.lanes[feature.lane].stations
        return int(self.firsts[feature.lane] + np.argmin(np.abs(stations - feature.station)))

    def _onward_nodes(self) -> Nodes:
        """The node after each, going straight on."""
        onward = np.arange(1, len(self.lane) + 1)
        ahead = [
            self.firsts[self.map.straightest(lane.successors)] if lane.successors else NONE for lane in self.map.lanes
        ]
        meets = np.abs(self.places[ahead] - self.places[self.lasts]) < MAX_JOINT_GAP * self.map.scale
        onward[self.lasts] = np.where(meets, ahead, NONE)
        return onward

    def _nodes_beside(self, side: int) -> Nodes:
        """The node beside each, where one may change lane to it. That is never so on a stop line or a bump."""
        beside = np.full(len(self.lane), NONE)
        for lane, first, last in zip(self.map.lanes, self.firsts, self.lasts, strict=True):
            if neighbour := lane.neighbours.get(side):
                nodes = np.linspace(self.firsts[neighbour.lane], self.lasts[neighbour.lane], last - first + 1).round()
                beside[first : last + 1] = np.where(neighbour.allowed, nodes, NONE)
        beside[self.anchors] = NONE
        beside[np.isin(beside, self.anchors)] = NONE
        return beside

    def _along_lanes(self) -> Edges:
        inner = np.delete(np.arange(len(self.lane)), self.lasts)
        joints = [(index, after) for index, lane in enumerate(self.map.lanes) for after in lane.successors]
        befores, afters = np.array(joints, np.intp).reshape(-1, 2).T
        starts, ends = np.r_[inner, self.lasts[befores]], np.r_[inner + 1, self.firsts[afters]]
        curvatures = np.concatenate([lane.curvatures for lane in self.map.lanes])
        factors = np.where(self.widths < LANE_WIDTH * self.map.scale / 2, TAPER_COST, 1.0)
        factors[np.abs(curvatures) * MIN_RADIUS * self.map.scale > 1] = HAIRPIN_COST
        return starts, ends, np.abs(self.places[ends] - self.places[starts]) * factors[starts]

    def _changes(self, side: int) -> Iterator[Edges]:
        """Changes of each length, wherever the two lanes stay side by side for that long."""
        onward, beside, scale = self._onward, self._beside[side], self.map.scale
        side_by_side = (onward != NONE) & (beside != NONE) & (beside[onward] != NONE)
        side_by_side &= np.abs(self.places[beside[onward]] - self.places[beside]) < 3 * SPACING * scale
        speeds = np.fmin(self.limits, OPEN_ROAD_SPEED * scale**0.5)
        # For some numbers of steps: the node that is reached from each, and the way there.
        hops = {1: (np.where(side_by_side, onward, NONE), np.abs(self.places[onward] - self.places))}
        for steps in (2, 4, 8, 16, *CHANGE_STEPS):
            longest = max(known for known in hops if steps - known in hops)
            (middles, before), (ends, after) = hops[longest], hops[steps - longest]
            hops[steps] = reached, lengths = np.where(middles == NONE, NONE, ends[middles]), before + after[middles]
            if steps in CHANGE_STEPS:
                starts = np.flatnonzero((reached != NONE) & (lengths >= MIN_CHANGE * scale))
                starts = starts[starts % (steps // CHANGE_STARTS) == 0]
                haste = speeds[starts] * CHANGE_TIME * scale**0.5 / lengths[starts]
                penalties = CHANGE_COST * scale * np.maximum(haste, 1 / haste)
                yield starts, beside[reached[starts]], lengths[starts] + penalties


@lru_cache(maxsize=1)
def graph_of(lane_map: LaneMap) -> LaneGraph:
    """Kept for the map in use, on which one goal follows another."""
    return LaneGraph(lane_map)
