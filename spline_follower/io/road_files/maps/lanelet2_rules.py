"""Lanelet2: what the tags and the regulatory elements mean for a car."""

import re
from collections.abc import Iterator
from typing import get_args

import numpy as np

from ....road.approach import REACH, Approach, segments_of
from ....road.errors import RoadError
from ....road.lane_map import Kind, LaneMap, Turn
from ..options import SPEED_UNITS
from .osm import Osm, Relation, Way

_FOR_CARS = ("road", "highway", "play_street", "exit")
_STOP_SIGNS = {"stop_sign", "de206", "usR1-1"}
_UNITS = SPEED_UNITS | {"": SPEED_UNITS["km/h"], "kmh": SPEED_UNITS["km/h"], "kph": SPEED_UNITS["km/h"], "mps": 1.0}
# Speeds in km/h: of German signs that show no number, and of lanelets with no limit of their own.
_SIGNED_SPEEDS = {"de274": "30", "de274_1": "30", "de310": "50"}
_USUAL_SPEEDS = {"play_street": "7", "highway": "130", "nonurban": "100", "urban": "50"}


def _is_yes(value: str | None) -> bool:
    return value in ("yes", "true", "1")


def _for_a_car(tags: dict[str, str], key: str) -> str | None:
    """A tag in its most specific form."""
    return next((tags[name] for name in (f"{key}:vehicle:car", f"{key}:vehicle", key) if name in tags), None)


def is_for_cars(lanelet: Relation) -> bool:
    """A lanelet that names some participants is for those alone."""
    if any(key.startswith("participant:") for key in lanelet.tags):
        return _is_yes(_for_a_car(lanelet.tags, "participant"))
    return lanelet.tags.get("subtype", "road") in _FOR_CARS


def is_one_way(lanelet: Relation) -> bool:
    return _for_a_car(lanelet.tags, "one_way") not in ("no", "false", "0")


def turn_direction(lanelet: Relation) -> Turn | None:
    """Autoware's tag. On a two-way lanelet it could hold for only one of the ways."""
    tag = lanelet.tags.get("turn_direction") if is_one_way(lanelet) else None
    return next((turn for turn in get_args(Turn) if turn == tag), None)


def may_cross(line: Way, to_left: bool) -> bool:
    """The line's tags speak of left and right as seen along its own order in the file."""
    tags, side = line.tags, "left" if to_left != line.inverted else "right"
    if any(key.startswith("lane_change") for key in tags):
        return _is_yes(tags.get("lane_change", tags.get(f"lane_change:{side}")))
    painted = tags.get("type") in ("line_thin", "line_thick")
    return painted and tags.get("subtype") in ("dashed", "solid_dashed" if side == "left" else "dashed_solid")


def speed_limit(osm: Osm, lanelet: Relation) -> float:
    """The lowest of its tag and its signs; with neither, the usual limit of its kind of road."""
    texts = [_for_a_car(lanelet.tags, "speed_limit") or ""]
    for element in _elements(osm, lanelet):
        if element.tags.get("subtype") == "speed_limit":
            texts += [_SIGNED_SPEEDS.get(sign, sign.removeprefix("de274-")) for sign in _signs(osm, element)]
    kinds = lanelet.tags.get("subtype", ""), lanelet.tags.get("location", ""), "urban"
    usual = next(_USUAL_SPEEDS[kind] for kind in kinds if kind in _USUAL_SPEEDS)
    return min(filter(None, (_speed(text, lanelet) for text in texts if text)), default=_speed(usual, lanelet))


def _speed(text: str, lanelet: Relation) -> float:
    match = re.fullmatch(r"\s*(\d+(?:\.\d*)?)\s*(\S*)\s*", text.lower())
    if not match or match[2] not in _UNITS:
        raise RoadError(f"lanelet {lanelet.id} has the speed limit {text[:40]!r}, which is no speed such as '30 km/h'")
    return float(match[1]) * _UNITS[match[2]]


def _elements(osm: Osm, lanelet: Relation) -> Iterator[Relation]:
    """Its regulatory elements, but for those that hold only when others fail or on some days."""
    for name in lanelet.ids("relation", "regulatory_element"):
        element = osm.relations.get(name)
        if element and not _is_yes(element.tags.get("fallback")) and not _is_yes(element.tags.get("dynamic")):
            yield element


def _signs(osm: Osm, element: Relation) -> list[str]:
    stated = element.tags.get("sign_type")
    return [stated] if stated else [sign.tags.get("subtype", "") for sign in osm.ways(element, "refers")]


def _kind(osm: Osm, element: Relation, lanelet: Relation) -> Kind | None:
    subtype, yields = element.tags.get("subtype"), lanelet.id in element.ids("relation", "yield")
    signed = not _STOP_SIGNS.isdisjoint(_signs(osm, element))
    if subtype == "all_way_stop" or (signed and (subtype == "traffic_sign" or yields)):
        return "stop"
    return "light" if subtype == "traffic_light" else "bump" if subtype == "speed_bump" else None


def add_features(lane_map: LaneMap, index: int, osm: Osm, lanelet: Relation) -> None:
    """Those of the lane that was made from this lanelet."""
    for element in _elements(osm, lanelet):
        if (kind := _kind(osm, element, lanelet)) is None:
            continue
        approach = Approach(lane_map, index)
        if kind == "bump":
            for outline in osm.ways(element, "refers"):
                _add_bump(lane_map, approach, element.id, outline, lanelet)
            continue
        station = length = approach.lane.length
        if lines := osm.ways(element, "ref_line"):
            segments = np.concatenate([segments_of(line.places) for line in lines])
            stations, distances = approach.crossings(segments, -REACH * lane_map.scale, length)
            station = stations[np.argmin(distances)]
        # On a two-way lanelet, the line is for the traffic that is about to leave it there.
        if is_one_way(lanelet) or station >= length / 2:
            lane_map.features.append(approach.feature(kind, element.id, station))


def _add_bump(lane_map: LaneMap, approach: Approach, name: str, outline: Way, lanelet: Relation) -> None:
    """Autoware's bump is a polygon, and may name the speed at which to cross it."""
    lane, corners = approach.lane, outline.places
    stations, _ = approach.crossings(np.column_stack([corners, corners]), -REACH * lane_map.scale, lane.length)
    first, last = stations.min(), stations.max()
    lane_map.features.append(approach.feature("bump", name, (first + last) / 2, float(last - first)))
    if speed := _speed(outline.tags.get("slow_down_speed", "0"), lanelet):
        start, end = np.searchsorted(lane.stations, [first, last])
        under = slice(max(start - 1, 0), end + 1)
        lane.limits[under] = np.minimum(lane.limits[under], speed)
