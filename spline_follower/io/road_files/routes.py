"""A route on a map as a road's waypoints, and what stands along it as actors."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...road.lane_map import Feature, LaneMap
from ...road.routing import Route, find_route
from ...road.spline import Road
from ...road.via import Via
from ...wording import counted
from ..actors import Actor, Cycle
from .waypoints import Remarks

CORNER_NOISE = 0.06  # m; the corners of lanes that are polygons are smoothed as much as this scatter would be
_TAGS = {"light": "RedLight", "stop": "StopSign", "bump": "SpeedBump"}
_SAME_LINE = 2.0  # m; a map may name one line on two lanes that follow each other
_NOTABLE_MISS = 0.5  # m outside its lane, from which a place may have been meant for another
# A map holds no timing. A simulated light stays amber for as long as traffic engineers allow for the speed before it.
_REACTION_TIME, _DECELERATION = 1.0, 3.0  # s and m/s^2
_APPROACH = 100.0  # m before the line
_FASTEST = 30.0  # m/s, where the map has no limit


def routed(lane_map: LaneMap, places: Sequence[Via], closed: bool, remarks: Remarks) -> Route:
    route = find_route(lane_map, places, closed)
    changes = counted(route.lane_changes, "lane change") if route.lane_changes else "no lane change"
    remarks.note(f"The route passes {len(places)} places, with {changes}.")
    for number, (place, miss) in enumerate(zip(places, route.misses, strict=False), 1):
        if miss > _NOTABLE_MISS * lane_map.scale:
            remarks.warn(f"Place {number} of the route, {place}, lies {miss:.1f} m outside the lane that was taken.")
    if not np.isfinite(route.speeds).all():
        remarks.note("Where the map has no speed limit, speed.max_speed is the only one.")
    return route


def features_along(road: Road, features: Iterable[tuple[Feature, float]], scale: float) -> list[tuple[Feature, Actor]]:
    """Features, each with a station near it, as actors in the order of the road."""
    found: list[tuple[Feature, Actor]] = []
    for feature, near in features:
        station = road.project(feature.x, feature.y, near).station
        repeated = any(
            abs(road.distance(actor.station, station)) < _SAME_LINE * scale
            and other.kind == feature.kind
            and (other.id == feature.id or other.kind == "stop")
            for other, actor in found
        )
        if station >= 0 and not repeated:
            cycle = _cycle(road, station, scale) if feature.kind == "light" else None
            actor = Actor(station, _TAGS[feature.kind], length=feature.length, width=feature.width, cycle=cycle)
            found.append((feature, actor))
    return sorted(found, key=lambda pair: pair[1].station)


def _cycle(road: Road, station: float, scale: float) -> Cycle:
    limits = road.speed_limits[road.rows(station - np.linspace(0, _APPROACH * scale))]
    time_scale, usual = scale**0.5, Cycle()
    speed = min(float(limits.max()) / time_scale, _FASTEST)
    amber = max(usual.amber, _REACTION_TIME + speed / (2 * _DECELERATION))
    return Cycle(usual.red * time_scale, (usual.green + usual.amber - amber) * time_scale, amber * time_scale)
