"""OpenDRIVE: speed limits, lights, stop signs and bumps."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from ....geometry import Array
from ....road.approach import REACH, Approach
from ....road.errors import RoadError
from ....road.lane_map import Feature, Kind, Lane, LaneMap
from ..options import SPEED_UNITS
from .elements import number
from .opendrive_geometry import records_at, reference_line

# Types of signal: OpenDRIVE's own, and those of the German and the United States' catalogues.
_LIGHT = re.compile(r"10000(01|0[89]|1[0-2]|20)")  # for vehicles, with or without arrows
_STOP = ("206", "R1-1")
_STOP_LINE = "294"
_LIMIT_UNITS = {"274": "km/h", "274.1": "km/h", "R2-1": "mph"}
_END_OF_LIMIT = ("274.2", "278", "282")
_PAST_SIGNAL = 5.0  # m beyond a signal, within which a painted line is still its own
_ON_LINE = 0.5  # m; a lane's centre that comes this near to a painted line crosses it
_BUMP_LENGTH = 0.6  # m, unless the file says


@dataclass(frozen=True, eq=False)
class RoadLane:
    """A lane with its place in the file."""

    lane: Lane
    index: int  # in the map
    element: Element
    road: str
    section: int
    id: int
    forward: bool  # its traffic runs with s
    s: Array  # of each point
    t: Array

    def covers(self, s: float) -> bool:
        return bool(min(self.s[0], self.s[-1]) <= s <= max(self.s[0], self.s[-1]))

    def at(self, s: float, table: Array) -> float:
        order = slice(None, None, 1 if self.forward else -1)
        return float(np.interp(s, self.s[order], table[order]))


def speed_limits(road: Element, lane: Element, s: Array) -> Array:
    """At each s of one lane section: the lane's own limit, or else the road's, or else NaN."""
    types, speeds = road.findall("type"), lane.findall("speed")
    of_road = np.array([*(_speed(each.find("speed")) for each in types), math.nan])[records_at(types, "s", s)]
    of_lane = np.array([*map(_speed, speeds), math.nan])[records_at(speeds, "sOffset", s - s[0])]
    return np.where(np.isnan(of_lane), of_road, of_lane)


def _speed(record: Element | None) -> float:
    if record is None or record.get("max") == "undefined":
        return math.nan
    return math.inf if record.get("max") == "no limit" else _in_mps(record, number(record, "max"), "m/s")


def _in_mps(element: Element, value: float, usual_unit: str) -> float:
    """Writers put 0 or -1 where they know no value."""
    unit = element.get("unit") or usual_unit
    if unit not in SPEED_UNITS:
        raise RoadError(f"<{element.tag}> has a speed in {unit[:20]!r}; the unit must be m/s, km/h or mph")
    return value * SPEED_UNITS[unit] if value > 0 else math.nan


class Signals:
    """The signals and painted stop lines of a whole file, since a lane's may stand on another road."""

    def __init__(self, roads: Mapping[str, Element], lanes: Mapping[str, Sequence[RoadLane]]) -> None:
        self._by_id = {each.get("id"): each for road in roads.values() for each in road.iterfind("signals/signal")}
        lines = [line for name, road in roads.items() for line in _painted_lines(road, lanes.get(name, ()))]
        self._lines = np.array(lines, complex).reshape(-1, 2)

    def apply(self, lane_map: LaneMap, road: Element, lanes: Sequence[RoadLane]) -> None:
        """Add one road's features to the map, and lower its lanes' limits to those of its signs."""
        signs: list[tuple[Element, float]] = []
        features: list[Feature] = []
        for place in [*road.iterfind("signals/signal"), *road.iterfind("signals/signalReference")]:
            signal = place if place.tag == "signal" else self._by_id.get(place.get("id"))
            if signal is None:
                continue
            if kind := _kind(signal):
                for lane in _lanes_at(place, road, _governed(place, lanes)):
                    features.append(self._stop_line(lane_map, lane, kind, place))
            elif not math.isnan(limit := _signed_limit(signal)):
                signs.append((place, limit))
        # Several heads show one light, and several signs stand at one line.
        lane_map.features += {(each.kind, each.lane, round(each.station)): each for each in reversed(features)}.values()
        lane_map.features += _bumps(lane_map, road, lanes)
        for lane in lanes if signs else ():
            _apply_signs(
                lane, [(number(place, "s"), limit) for place, limit in signs if lane in _governed(place, lanes)]
            )

    def _stop_line(self, lane_map: LaneMap, lane: RoadLane, kind: Kind, place: Element) -> Feature:
        """The nearest painted line; with none, the signal's own place or, within a junction, the junction's entry."""
        approach, scale = Approach(lane_map, lane.index), lane_map.scale
        station = approach.junction_entry if lane.lane.in_junction else lane.at(number(place, "s"), lane.lane.stations)
        unpainted = approach.feature(kind, place.get("id", ""), station)
        near = np.abs(self._lines - complex(unpainted.x, unpainted.y)).min(axis=1) < 2 * REACH * scale
        stations, distances = approach.crossings(
            self._lines[near], station - REACH * scale, station + _PAST_SIGNAL * scale
        )
        painted = stations[distances < _ON_LINE * scale]
        return approach.feature(kind, unpainted.id, min(painted, key=lambda each: abs(each - station), default=station))


def _kind(signal: Element) -> Kind | None:
    code = signal.get("type", "")
    return "light" if _LIGHT.fullmatch(code) else "stop" if code in _STOP else None


def _signed_limit(signal: Element) -> float:
    """NaN for a signal that is no speed sign."""
    code = signal.get("type", "")
    if code in _LIMIT_UNITS:
        return _in_mps(signal, number(signal, "value", 0.0), _LIMIT_UNITS[code])
    return math.inf if code in _END_OF_LIMIT else math.nan


def _governed(place: Element, lanes: Sequence[RoadLane]) -> list[RoadLane]:
    """The lanes of its validity. Its orientation only chooses between directions, as CARLA writes it reversed."""
    ranges = [sorted((number(each, "fromLane"), number(each, "toLane"))) for each in place.iterfind("validity")]
    valid = [lane for lane in lanes if not ranges or any(low <= lane.id <= high for low, high in ranges)]
    on_one_side = len({np.sign(end) for ends in ranges for end in ends if end}) == 1
    if on_one_side and len({lane.forward for lane in valid}) == 1:
        return valid
    directions = {"+": [True], "-": [False]}.get(place.get("orientation", ""), [True, False])
    return [lane for lane in valid if lane.forward in directions]


def _lanes_at(place: Element, road: Element, lanes: Sequence[RoadLane]) -> list[RoadLane]:
    """Of these lanes, those in the section at an element's s. On the border of two sections, those in both."""
    s = min(max(number(place, "s"), 0.0), number(road, "length"))
    return [lane for lane in lanes if lane.covers(s)]


def _apply_signs(lane: RoadLane, signs: list[tuple[float, float]]) -> None:
    """Each sign, an s and a limit, holds up to the next. Where the road has a limit too, the lower one counts."""
    direction, signed = 1 if lane.forward else -1, np.full(len(lane.s), math.nan)
    for s, limit in sorted(signs, key=lambda sign: (direction * sign[0], -sign[1])):
        signed[direction * (lane.s - s) >= 0] = limit
    lane.lane.limits = np.fmin(lane.lane.limits, signed)


def _is_named(thing: Element, words: str) -> bool:
    return any(re.search(words, thing.get(key, ""), re.IGNORECASE) for key in ("type", "subtype", "name"))


def _extents(thing: Element) -> tuple[float, float]:
    """An object's size along the road and across it."""
    length, width, heading = (number(thing, name, 0.0) for name in ("length", "width", "hdg"))
    cos, sin = abs(math.cos(heading)), abs(math.sin(heading))
    return length * cos + width * sin, length * sin + width * cos


def _painted_lines(road: Element, lanes: Sequence[RoadLane]) -> Iterator[tuple[complex, complex]]:
    """The two ends of each stop line."""
    for signal in road.iterfind(f"signals/signal[@type='{_STOP_LINE}']"):
        for lane in _lanes_at(signal, road, _governed(signal, lanes)):
            place = complex(*(lane.at(number(signal, "s"), axis) for axis in lane.lane.points[:, :2].T))
            yield place, place
    for thing in road.iterfind("objects/object"):
        if _is_named(thing, "stop.?line"):
            places, headings, _ = reference_line(road, np.linspace(0, max(number(thing, "s"), 0), 1000))
            along = np.exp(1j * headings[-1])
            middle = places[-1] + 1j * along * number(thing, "t")
            half = max(number(thing, "length", 0.0), 1j * number(thing, "width", 0.0), key=abs) / 2
            half *= along * np.exp(1j * number(thing, "hdg", 0.0))
            yield middle - half, middle + half


def _bumps(lane_map: LaneMap, road: Element, lanes: Sequence[RoadLane]) -> Iterator[Feature]:
    """On each lane that the object overlaps. One with no size spans the road."""
    for thing in road.iterfind("objects/object"):
        if _is_named(thing, "speed.?[bh]ump"):
            s, (along, across) = number(thing, "s"), _extents(thing)
            for lane in _lanes_at(thing, road, lanes):
                if (
                    not across
                    or abs(lane.at(s, lane.t) - number(thing, "t")) < across / 2 + lane.at(s, lane.lane.widths) / 4
                ):
                    station, length = lane.at(s, lane.lane.stations), along or _BUMP_LENGTH * lane_map.scale
                    yield Approach(lane_map, lane.index).feature("bump", thing.get("id", ""), station, length)
