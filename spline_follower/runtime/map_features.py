"""A map's lights, stop signs and bumps as tagged objects, for whatever road is being driven on it."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..geometry import angle_between
from ..parameters import Parameters
from ..road.lane_map import Feature, Lane, LaneMap, Turn
from ..road.spline import Road
from ..values import DetectedObject
from ..values.tracks import Signal

PARTED = 0.5  # rad between two ways that have parted; a change of lane never comes to that
LIGHT_TIMEOUT = 1.0  # s after which a light's colour is no longer known, as in Autoware


class Passed(NamedTuple):
    """A feature that governs a road."""

    feature: Feature
    station: float
    turn: Turn  # that the governed lane makes


def features_on(road: Road, lane_map: LaneMap) -> list[Passed]:
    """In the order of the road. A light belongs to one way through its junction, though all ways cross its line."""
    found = []
    for feature in lane_map.features:
        lane = lane_map.lanes[feature.lane]
        for place in road.passes(feature.x, feature.y, feature.width / 2 + road.step):
            left = math.inf if road.closed else road.length - place.station
            way = min(lane.length - feature.station, left)
            row = min(int(np.searchsorted(lane.stations, feature.station + way)), len(lane.stations) - 1)
            beyond = road.pose(place.station + way)[2]
            turns = angle_between(place.heading, feature.yaw), angle_between(beyond, lane.headings[row])
            # Only a light can show one way another thing than the next.
            if abs(turns[0]) < PARTED and (feature.kind != "light" or abs(turns[1]) < PARTED):
                found.append(Passed(feature, place.station, lane.turn or _turn_of(lane, feature)))
    return sorted(found, key=lambda passed: passed.station)


def _turn_of(lane: Lane, feature: Feature) -> Turn:
    """By its shape, where the map does not say."""
    angle = angle_between(feature.yaw, lane.headings[-1])
    return "left" if angle > PARTED else "right" if angle < -PARTED else "straight"


class AutowareLights:
    """The newest elements of each light group. Messages are duck-typed."""

    def __init__(self) -> None:
        self._groups: dict[str, tuple[float, Any]] = {}

    def receive(self, message: Any, now: float) -> None:
        """A TrafficLightGroupArray."""
        for group in message.traffic_light_groups:
            self._groups[str(group.traffic_light_group_id)] = now, group.elements

    def signal(self, passed: Passed, now: float) -> Signal:
        """As in Autoware, a light whose reports have ended is red."""
        if passed.feature.id not in self._groups:
            return Signal.UNKNOWN
        time, elements = self._groups[passed.feature.id]
        if abs(now - time) > LIGHT_TIMEOUT:
            return Signal.RED
        lit = [element for element in elements if element.status != element.SOLID_OFF]
        arrows = {_signal_of(element) for element in lit if element.shape in _arrows(element, passed.turn)}
        shown = arrows or {_signal_of(element) for element in lit if element.shape == element.CIRCLE}
        return next((each for each in (Signal.GREEN, Signal.AMBER, Signal.SIGN) if shown == {each}), Signal.RED)


def _arrows(element: Any, turn: Turn) -> tuple[int, ...]:
    """The shapes that point our way."""
    if turn == "left":
        return element.LEFT_ARROW, element.UP_LEFT_ARROW
    return (element.RIGHT_ARROW, element.UP_RIGHT_ARROW) if turn == "right" else (element.UP_ARROW,)


def _signal_of(element: Any) -> Signal:
    """Flashing red means stop and go, and flashing amber means go with care."""
    if element.status == element.FLASHING and element.color in (element.RED, element.AMBER):
        return Signal.SIGN if element.color == element.RED else Signal.GREEN
    return {element.GREEN: Signal.GREEN, element.AMBER: Signal.AMBER}.get(element.color, Signal.RED)


def as_objects(
    features: list[Passed], lights: AutowareLights, now: float, parameters: Parameters
) -> list[DetectedObject]:
    """One for each place and tag. Ids are negative, which a detector's seldom are."""
    objects: dict[tuple[str, int, int], DetectedObject] = {}
    for passed in features:
        feature = passed.feature
        signal = lights.signal(passed, now) if feature.kind == "light" else Signal.SIGN
        tag = parameters.speed_bump.tag if feature.kind == "bump" else signal.value
        pose = feature.x, feature.y, feature.yaw
        item = DetectedObject(-1 - feature.lane, tag, *pose, length=feature.length, width=feature.width)
        objects.setdefault((tag, round(10 * feature.x), round(10 * feature.y)), item)
    return list(objects.values())
