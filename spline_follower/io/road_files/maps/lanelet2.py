"""Lanelet2: the lanelets that a car may drive, and how they join."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ....geometry import Array
from ....road.lane_map import LEFT, RIGHT, SPACING, Lane, LaneMap, Neighbour, check_size, scale_of, stations_of
from ....wording import counted
from ..source import Source
from ..waypoints import Contents
from . import lanelet2_rules as rules
from .osm import Osm, Relation, Way

_FINER = 4  # times as many points on a bound as on the centre line, to measure the distance between them


class _Lanelet(NamedTuple):
    """With its bounds in the direction of travel."""

    relation: Relation
    left: Way
    right: Way
    centre: Way | None

    def reversed(self) -> "_Lanelet":
        return _Lanelet(
            self.relation, self.right.reversed(), self.left.reversed(), self.centre and self.centre.reversed()
        )

    @property
    def length(self) -> float:
        return max(stations_of(bound.places)[-1] for bound in (self.left, self.right))

    @property
    def width(self) -> float:
        return float(np.abs(self.left.places[[0, -1]] - self.right.places[[0, -1]]).max())


def read_lanelet2(source: Source) -> Contents:
    osm = Osm(source)
    lanelets = list(_lanelets(osm, source))
    scale = scale_of(float(np.median([each.width for each in lanelets]))) if lanelets else 1.0
    check_size(sum(each.length for each in lanelets) / (SPACING * scale))
    lanes = [_lane(each, SPACING * scale, rules.speed_limit(osm, each.relation)) for each in lanelets]
    lane_map = LaneMap(source.path.stem, lanes, scale)
    _connect(lane_map, lanelets)
    for index, each in enumerate(lanelets):
        rules.add_features(lane_map, index, osm, each.relation)
    return Contents([], lane_map=lane_map)


def _lanelets(osm: Osm, source: Source) -> Iterator[_Lanelet]:
    """A two-way lanelet comes once for each direction."""
    broken = []
    for relation in osm.relations.values():
        if relation.tags.get("type") != "lanelet" or not rules.is_for_cars(relation):
            continue
        left, right = osm.ways(relation, "left"), osm.ways(relation, "right")
        if len(left) != 1 or len(right) != 1 or min(len(left[0].nodes), len(right[0].nodes)) < 2:
            broken.append(relation.id)
            continue
        lanelet = _aligned(relation, left[0], right[0], next(iter(osm.ways(relation, "centerline")), None))
        yield lanelet
        if not rules.is_one_way(relation):
            yield lanelet.reversed()
    if broken:
        source.remarks.warn(f"Left out {counted(len(broken), 'lanelet')} without two bounds, such as {broken[0]}.")


def _aligned(relation: Relation, left: Way, right: Way, centre: Way | None) -> _Lanelet:
    """Ways are shared, so they may run either way in the file. Traffic runs so that the left bound is on its left."""
    right = _alongside(right, left)
    outline = np.r_[right.places, left.places[::-1]] - right.places[0]
    if (outline[:-1].conj() * outline[1:]).imag.sum() < 0:  # the outline runs clockwise
        left, right = left.reversed(), right.reversed()
    return _Lanelet(relation, left, right, _alongside(centre, left) if centre and len(centre.nodes) > 1 else None)


def _alongside(way: Way, other: Way) -> Way:
    shares = np.linspace(0, 1, 9)
    ours, theirs = _at_shares(way, shares), _at_shares(other, shares)
    as_given, turned = (np.linalg.norm(points - theirs, axis=1).sum() for points in (ours, ours[::-1]))
    return way if as_given <= turned else way.reversed()


def _at_shares(way: Way, shares: Array) -> Array:
    """The points at these shares of a way's length."""
    stations = stations_of(way.places)
    return np.column_stack([np.interp(shares * stations[-1], stations, axis) for axis in way.points.T])


def _lane(lanelet: _Lanelet, spacing: float, limit: float) -> Lane:
    shares = np.linspace(0, 1, 2 + math.floor(lanelet.length / spacing))
    left, right = _at_shares(lanelet.left, shares), _at_shares(lanelet.right, shares)
    points = _at_shares(lanelet.centre, shares) if lanelet.centre else _centred((left + right) / 2, lanelet)
    across, headings = left - right, _headings(points)
    widths = np.abs(across[:, 1] * np.cos(headings) - across[:, 0] * np.sin(headings))
    name, limits = f"lanelet {lanelet.relation.id}", np.full(len(points), limit)
    return Lane(name, points, widths, limits, has_corners=True, turn=rules.turn_direction(lanelet.relation))


def _centred(points: Array, lanelet: _Lanelet) -> Array:
    """The middles of points at equal shares of the bounds cut a bend. This moves them back, where both lie beside."""
    shares = np.linspace(0, 1, _FINER * len(points))
    (to_left, on_left), (to_right, on_right) = (
        KDTree(_at_shares(bound, shares)[:, :2], balanced_tree=False).query(points[:, :2])
        for bound in (lanelet.left, lanelet.right)
    )
    stations = stations_of(points[:, 0] + 1j * points[:, 1])
    # The ends stay, since other lanes join there, and the move grows over a lane's width from each.
    weights = np.minimum(np.minimum(stations, stations[-1] - stations) / (to_left + to_right + 1e-9), 1)
    beside = (np.minimum(on_left, on_right) > 0) & (np.maximum(on_left, on_right) < len(shares) - 1)
    errors = np.interp(stations, stations[beside], (to_left - to_right)[beside] / 2) if beside.any() else 0
    shifts = weights * errors * 1j * np.exp(1j * _headings(points))
    return points + np.column_stack([shifts.real, shifts.imag, np.zeros(len(points))])


def _headings(points: Array) -> Array:
    return np.angle(np.gradient(points[:, 0] + 1j * points[:, 1]))


def _connect(lane_map: LaneMap, lanelets: list[_Lanelet]) -> None:
    """A successor starts at the two nodes at which a lanelet ends, and a neighbour shares a bound with it."""
    starting_at, right_of = defaultdict(list), {}
    for index, each in enumerate(lanelets):
        starting_at[each.left.nodes[0], each.right.nodes[0]].append(index)
        right_of[each.left.id, each.left.inverted] = index
    for index, each in enumerate(lanelets):
        for after in starting_at[each.left.nodes[-1], each.right.nodes[-1]]:
            lane_map.join(index, after)
        if (beside := right_of.get((each.right.id, each.right.inverted))) is not None:
            for old, new, side in ((index, beside, RIGHT), (beside, index, LEFT)):
                allowed = np.full(len(lane_map.lanes[old].points), rules.may_cross(each.right, to_left=side == LEFT))
                lane_map.lanes[old].neighbours[side] = Neighbour(new, allowed)
