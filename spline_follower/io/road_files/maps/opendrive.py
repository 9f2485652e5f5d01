"""OpenDRIVE: the lanes that a car may drive, and their links."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise, product
from xml.etree.ElementTree import Element

import numpy as np

from ....geometry import Array
from ....road.errors import RoadError
from ....road.lane_map import LEFT, RIGHT, SPACING, Lane, LaneMap, Neighbour, check_size, scale_of
from ....wording import counted
from ..source import Source
from ..waypoints import Contents
from .elements import number
from .opendrive_geometry import cubics, records_at, reference_line
from .opendrive_signals import RoadLane, Signals, speed_limits

# In lower case, as writers differ.
_FOR_CARS = {"driving", "bidirectional", "entry", "exit", "onramp", "offramp", "connectingramp", "sliplane"}
_FOR_CARS |= {"mwyentry", "mwyexit"}
_MIN_WIDTH = 0.01  # m; a lane that is nowhere wider only holds a place in the numbering
_MIN_SECTION = 1e-6  # m, to which a lane section of no length is stretched, so that its links still join up

# An end of a lane: its road, the number of its section on its side, its id, and whether it is the end of greater s.
_End = tuple[str, int, int, bool]


def read_opendrive(source: Source) -> Contents:
    if source.options.origin:
        raise RoadError("--origin does not apply to an OpenDRIVE map, which is in metres")
    root = source.xml
    for element in root.iter() if "}" in root.tag else ():
        element.tag = element.tag.rpartition("}")[2]
    roads = {road.get("id", ""): road for road in root.iterfind("road")}
    if twice := [road.get("id") for road in root.iterfind("road") if roads[road.get("id", "")] is not road]:
        raise RoadError(f"two roads have the id {twice[0]!r}")
    scale = _scale(root)
    spacing = SPACING * scale
    check_size(sum(_length(road) * _most_lanes(road) for road in roads.values()) / spacing)
    found: list[RoadLane] = []
    for name, road in roads.items():
        with _naming(name):
            for side in ("left", "right"):
                found += _side_lanes(road, side, spacing, first_index=len(found))
    lane_map = LaneMap(source.path.stem, [each.lane for each in found], scale)
    if broken := _join(lane_map, found, list(_links(root, roads))):
        source.remarks.warn(f"Left out {counted(broken, 'link')} between lanes that do not meet.")

    by_road = defaultdict(list)
    for each in found:
        by_road[each.road].append(each)
    signals = Signals(roads, by_road)
    for name, lanes in by_road.items():
        with _naming(name):
            signals.apply(lane_map, roads[name], lanes)
    if any(thing.get("name", "").lower().startswith("speed_") for thing in root.iterfind("road/objects/object")):
        source.remarks.note(
            "The limits are the roads' own. Speed signs that are only scenery, as CARLA's, are not read."
        )
    return Contents([], lane_map=lane_map)


@contextmanager
def _naming(road: str) -> Iterator[None]:
    try:
        yield
    except RoadError as error:
        raise RoadError(f"road {road}: {error}") from None


def _for_cars(lane: Element) -> bool:
    return lane.get("type", "").lower() in _FOR_CARS and number(lane, "id") != 0


def _scale(root: Element) -> float:
    widths = [number(width, "a", 0.0) for lane in root.iter("lane") if _for_cars(lane) for width in lane.iter("width")]
    return scale_of(max(widths)) if any(widths) else 1.0


def _length(road: Element) -> float:
    with _naming(road.get("id", "")):
        return number(road, "length")


def _most_lanes(road: Element) -> int:
    return max([1, *(sum(map(_for_cars, section.iter("lane"))) for section in road.iter("laneSection"))])


def _sections(road: Element, side: str) -> list[Element]:
    """A section for one side alone leaves the other side's running on."""
    sections = road.iterfind("lanes/laneSection")
    return [each for each in sections if each.get("singleSide") != "true" or each.find(side) is not None]


def _side_lanes(road: Element, side: str, spacing: float, first_index: int) -> list[RoadLane]:
    sections = _sections(road, side)
    if not any(map(_for_cars, road.iterfind(f"lanes/laneSection/{side}/lane"))):
        return []
    bounds = np.maximum.accumulate([*(number(section, "s") for section in sections), number(road, "length")])
    check_size(np.ptp(bounds) / spacing)
    samples = [
        np.linspace(start, max(end, start + _MIN_SECTION), 2 + int((end - start) / spacing))
        for start, end in pairwise(bounds)
    ]
    cuts = np.cumsum([len(s) for s in samples])[:-1]
    line = reference_line(road, np.concatenate(samples))
    places, headings = np.split(line.places, cuts), np.split(line.headings, cuts)
    found: list[RoadLane] = []
    for index, (section, s) in enumerate(zip(sections, samples, strict=True)):
        heights = cubics(road.findall("elevationProfile/elevation"), "s", s)
        banking = cubics(road.findall("lateralProfile/superelevation"), "s", s)
        in_section: list[RoadLane] = []
        for element, t, widths in _cross_section(road, section, side, s):
            centre = places[index] + 1j * np.exp(1j * headings[index]) * t * np.cos(banking)
            points = np.column_stack([centre.real, centre.imag, heights + t * np.sin(banking)])
            limits, lane_id = speed_limits(road, element, s), int(number(element, "id"))
            for forward in _directions(road, element):
                order, name = slice(None, None, 1 if forward else -1), road.get("id", "")
                in_junction = road.get("junction", "-1") not in ("-1", "")
                title = f"road {name}, lane {lane_id}, from s = {s[0]:g}"
                lane = Lane(title, points[order], widths[order], limits[order].copy(), in_junction, line.has_corners)
                position = first_index + len(found) + len(in_section)
                in_section.append(RoadLane(lane, position, element, name, index, lane_id, forward, s[order], t[order]))
        _add_neighbours(in_section, s)
        found += in_section
    return found


def _cross_section(road: Element, section: Element, side: str, s: Array) -> Iterator[tuple[Element, Array, Array]]:
    """Each lane for cars on one side, from the middle outward, with the t of its centre and its width."""
    inner, outward = cubics(road.findall("lanes/laneOffset"), "s", s), 1 if side == "left" else -1
    # Beside one-way lanes, a two-way lane is the middle of the street, where cars wait to turn.
    has_one_way = any(_for_cars(lane) and len(_directions(road, lane)) == 1 for lane in section.iter("lane"))
    for lane in sorted(section.iterfind(f"{side}/lane"), key=lambda lane: abs(number(lane, "id"))):
        if (widths := lane.findall("width")) or lane.find("border") is None:
            outer = inner + outward * cubics(widths, "sOffset", s - s[0])
        else:
            outer = cubics(lane.findall("border"), "sOffset", s - s[0])
        for_turning = has_one_way and len(_directions(road, lane)) == 2
        if _for_cars(lane) and not for_turning and np.abs(outer - inner).max() > _MIN_WIDTH:
            yield lane, (inner + outer) / 2, np.abs(outer - inner)
        inner = outer


def _directions(road: Element, lane: Element) -> list[bool]:
    """True for traffic that runs with s."""
    if lane.get("type") == "bidirectional" or lane.get("direction") == "both":
        return [True, False]
    usual = (number(lane, "id") < 0) != (road.get("rule") == "LHT")
    return [usual != (lane.get("direction") == "reversed")]


def _add_neighbours(lanes: list[RoadLane], s: Array) -> None:
    """Within one side of a section."""
    for inner, outer in pairwise(lanes):
        if abs(outer.id - inner.id) != 1 or inner.forward != outer.forward:
            continue
        marks = inner.element.findall("roadMark")  # a lane's marks are on its outer edge
        indices = records_at(marks, "sOffset", s - s[0])[:: 1 if inner.forward else -1]
        for old, new in ((inner, outer), (outer, inner)):
            allowed = np.array([*(_may_cross(mark, new.id > old.id) for mark in marks), True])[indices]
            old.lane.neighbours[LEFT if (new.id > old.id) == old.forward else RIGHT] = Neighbour(new.index, allowed)


def _may_cross(mark: Element, to_higher_id: bool) -> bool:
    unstated = "none" if mark.get("type") in ("solid", "solid solid", "curb", "grass") else "both"
    return mark.get("laneChange", unstated) in ("both", "increase" if to_higher_id else "decrease")


def _links(root: Element, roads: dict[str, Element]) -> Iterator[list[tuple[_End, _End]]]:
    """Each link of the file, as the pairs of ends that it may mean. It may be written on either lane or a junction."""

    def road_end(name: str | None, lane: float, at_end: bool) -> _End:
        sections = _sections(roads[name], "left" if lane > 0 else "right") if name in roads else []
        return name or "", len(sections) - 1 if at_end else 0, int(lane), at_end

    def contacts(link: Element) -> list[bool]:
        return {"start": [False], "end": [True]}.get(link.get("contactPoint", ""), [False, True])

    for (name, road), side in product(roads.items(), ("left", "right")):
        sections = _sections(road, side)
        for (index, section), (tag, at_end) in product(
            enumerate(sections), (("predecessor", False), ("successor", True))
        ):
            beyond, other = index + (1 if at_end else -1), road.find(f"link/{tag}")
            for lane in filter(_for_cars, section.iterfind(f"{side}/lane")):
                here = name, index, int(number(lane, "id")), at_end
                for target in (number(link, "id") for link in lane.iterfind(f"link/{tag}")):
                    if 0 <= beyond < len(sections):
                        yield [(here, (name, beyond, int(target), not at_end))]
                    elif other is not None and other.get("elementType") != "junction":
                        yield [(here, road_end(other.get("elementId"), target, end)) for end in contacts(other)]
    for connection in root.iterfind("junction/connection"):
        incoming, onward = (
            connection.get("incomingRoad"),
            connection.get("connectingRoad", connection.get("linkedRoad")),
        )
        for link in connection.iterfind("laneLink"):
            yield [
                (road_end(incoming, number(link, "from"), near), road_end(onward, number(link, "to"), far))
                for near, far in product((False, True), contacts(connection))
            ]


def _join(lane_map: LaneMap, found: list[RoadLane], links: list[list[tuple[_End, _End]]]) -> int:
    """Join the lanes in the direction of their traffic, and count the links that cannot be right."""
    exits = {(each.road, each.section, each.id, each.forward): each for each in found}
    entries = {(each.road, each.section, each.id, not each.forward): each for each in found}

    def gap(pair: tuple[_End, _End]) -> float:
        places = [exits[end].lane.places[-1] if end in exits else entries[end].lane.places[0] for end in pair]
        return abs(places[0] - places[1])

    broken = set()
    for readings in links:
        known = [pair for pair in readings if all(end in exits or end in entries for end in pair)]
        one, other = min(known, key=gap, default=(None, None))
        for before, after in ((one, other), (other, one)):
            if before in exits and after in entries and not lane_map.join(exits[before].index, entries[after].index):
                broken.add((before, after))
    return len(broken)
