"""Places detected objects along the road, and picks out those that are in the way."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from ..parameters import Parameters
from ..road.spline import Place, Road
from ..values import DetectedObject, VehicleState
from .corridor import CROSSING_HORIZON, Corridor
from .drifters import Drifters
from .feeds import LARGEST_VALUE, MALFORMED
from .progress import angle_between, distance_ahead
from .scalars import clamp, least, most

MERGING_HORIZON = 1.0  # s
_REAR = attrgetter("rear")


@dataclass(slots=True)
class Sighting:
    """An object in our lane, or about to be."""

    rear: float  # from our rear axle to its near end, along the road, at the time of the detection
    length: float  # along the road
    speed: float  # along the road, signed
    item: DetectedObject


def half_extents(item: DetectedObject, heading: float) -> tuple[float, float]:
    """Half of an object's footprint along a direction, and half across it."""
    turn, length, width = item.yaw - heading, 0.5 * abs(item.length), 0.5 * abs(item.width)
    along, across = abs(math.cos(turn)), abs(math.sin(turn))
    return length * along + width * across, length * across + width * along


def _are_sound(tags: Iterable[str], numbers: Iterable[Any]) -> bool:
    """False for NaN, infinity, sizes that nothing on Earth has, and values of a wrong type."""
    try:
        "".join(tags)
        return math.hypot(*numbers) < LARGEST_VALUE
    except MALFORMED:
        return False


class Placement:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._vehicle, self._nose = parameters, parameters.vehicle, parameters.vehicle.nose
        self._margin, self._stop_gap = parameters.objects.lateral_margin, parameters.following.stop_gap
        self._bump_tag, self._drifters = parameters.speed_bump.tag.casefold(), Drifters(parameters.vehicle)
        self._corridor: Corridor | None = None

    def distance(self, road: Road, station: float, to: float) -> float:
        """On a closed road, only what is just behind us is not a lap ahead."""
        if 0.0 <= to - station < 0.75 * road.length:
            return to - station
        return distance_ahead(road, station, to, least(4 * self._vehicle.wheelbase, road.length / 4))

    def in_the_way(
        self, objects: Sequence[DetectedObject], age: float, road: Road, state: VehicleState, place: Place, reach: float
    ) -> tuple[list[Sighting], bool]:
        """What counts, nearest first, and whether every object was made of sound numbers.

        `age` is how much older the objects are than `state`.
        """
        columns = tuple(zip(*objects, strict=True))
        if not (sound := _are_sound(columns[1], sum(columns[2:9], ()))):
            good = [item for item in objects if _are_sound([item.tag], item[2:9])]
            sound, objects, columns = len(good) == len(objects), good, tuple(zip(*good, strict=True))
            if not good:
                return [], False
        places = np.array((columns[2], columns[3], (1.0,) * len(objects)), float)
        station, aside, width = place.station, abs(place.offset), self._vehicle.width
        if self._corridor is None or not self._corridor.covers(road, station, reach):
            self._corridor = Corridor(road, station, reach, self._parameters)
        found = []
        for item, near in self._corridor.sieve(objects, places, station, reach, least(aside, width)):
            if sighting := self._along_road(item, near, age, road, state, place):
                found.append(sighting)
        if aside > 0.5 * width or abs(angle_between(state.yaw, place.heading)) > 0.3:
            found += filter(None, (self._dead_ahead(item, age, state) for item in objects))
        found.sort(key=_REAR)
        return found, sound

    def _along_road(
        self, item: DetectedObject, near: float, age: float, road: Road, state: VehicleState, place: Place
    ) -> Sighting | None:
        vehicle, nose, noise = self._vehicle, self._nose, self._drifters.noise
        station, offset, heading, curvature = road.project(item.x, item.y, near)
        half_length, half_width = half_extents(item, heading)
        cos, sin, vx, vy = math.cos(heading), math.sin(heading), item.vx, item.vy
        speed, inward = vx * cos + vy * sin, vx * sin - vy * cos if offset >= 0.0 else vy * cos - vx * sin
        ahead = self.distance(road, place.station, station)
        centre = ahead + speed * age
        closing, gap = state.speed - speed, centre - half_length - nose
        if centre < nose and self._is_ourselves(item, age, state):
            return None

        # In a bend our nose swings wide, and so do the ends of an object on the inside.
        overhang = nose if curvature * offset < 0.0 else half_length
        clearance = (
            abs(offset) - half_width - 0.5 * (abs(curvature) * overhang * overhang + vehicle.width) - self._margin
        )
        if abs(place.offset) > 0.5 * self._margin and offset * place.offset > 0.0:
            # Until we are back on the centre line, our lane is wider on our side.
            soon = clamp(2 - gap / (2 * vehicle.wheelbase + 0.75 * abs(state.speed)), 0.0, 1.0)
            clearance -= most(soon * least(abs(place.offset), vehicle.width) - self._margin / 2, 0.0)
        if item.tag.casefold() == self._bump_tag:
            clearance, inward = clearance + self._margin, 0.0  # it matters only under a wheel
        crossing = abs(inward) > noise and abs(inward) > abs(speed)
        if clearance > 0.0:
            if inward <= noise or not self._drifters.is_coming(item, inward, state.time - age):
                return None
            enters = clearance / inward - age
            if crossing:
                # From farther off, it has plenty of room to turn.
                coming = enters < CROSSING_HORIZON and clearance < 10 * vehicle.wheelbase
            else:
                # A lane change from two lanes over may well end in the next one.
                beside = clearance + half_width - abs(item.width) / 2
                coming = enters < MERGING_HORIZON and beside < 0.55 * vehicle.width
            if not coming:
                return None
            if closing * enters > gap + 2 * half_length + nose + vehicle.rear_overhang:
                return None  # we are past it by then
        if crossing:
            lane = vehicle.width + 2 * (self._margin + half_width)
            leaves = (clearance + lane if inward > 0 else -clearance) / abs(inward) - age
            # Gone with time to spare; should it stop after all, that time is left for braking.
            if gap > most(closing, 0.0) * (most(leaves, 0.0) + 1 + closing / 10) + self._stop_gap:
                return None
        if road.has_heights and self._on_other_level(item, road, station):
            return None
        return Sighting(ahead - half_length, 2.0 * half_length, speed, item)

    def _dead_ahead(self, item: DetectedObject, age: float, state: VehicleState) -> Sighting | None:
        """Away from the centre line, what lies in the strip just ahead of the bonnet is in the way too."""
        vehicle, cos, sin = self._vehicle, math.cos(state.yaw), math.sin(state.yaw)
        x, y = item.x - state.x, item.y - state.y
        forward, left = x * cos + y * sin, y * cos - x * sin
        half_length, half_width = half_extents(item, state.yaw)
        strip = vehicle.nose + self._stop_gap + least(1.5 * state.speed, 3 * vehicle.wheelbase)
        inside = 0 < forward < strip + half_length and abs(left) - half_width < (vehicle.width + self._margin) / 2
        if not inside or self._is_ourselves(item, age, state):
            return None
        return Sighting(forward - half_length, 2 * half_length, item.vx * cos + item.vy * sin, item)

    def _is_ourselves(self, item: DetectedObject, age: float, state: VehicleState) -> bool:
        """Whether an object's centre lies within our body. Something as small as a post is never us."""
        vehicle, cos, sin = self._vehicle, math.cos(state.yaw), math.sin(state.yaw)
        x, y = item.x + item.vx * age - state.x, item.y + item.vy * age - state.y
        forward, left = x * cos + y * sin, y * cos - x * sin
        return (
            -vehicle.rear_overhang < forward < vehicle.nose
            and abs(left) < vehicle.width / 2
            and item.length > vehicle.wheelbase / 2
            and abs(angle_between(state.yaw, item.yaw)) < 0.5
        )

    def _on_other_level(self, item: DetectedObject, road: Road, station: float) -> bool:
        """Whether an object is on a stretch that passes over or under ours. Without heights, crossings are level."""
        if abs(math.sin(item.yaw - road.pose(station)[2])) < 0.25:
            return False

        ours = road.height(station)
        for other in road.passes(item.x, item.y, 3 * self._vehicle.width):
            theirs = road.height(other.station)
            if abs(theirs - ours) > self._vehicle.wheelbase:
                if item.z is None:
                    return abs(math.sin(item.yaw - other.heading)) < 0.25
                # Against the road's surface, a box's centre is always somewhat high.
                return abs(item.z - theirs - 0.3 * self._vehicle.wheelbase) < abs(theirs - ours) / 2
        return False
