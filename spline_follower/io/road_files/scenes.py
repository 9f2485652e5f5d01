"""YAML scenes: named roads, with bumps, lights, stop signs and scripted vehicles."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Annotated, Any

import numpy as np
import voluptuous as vol

from ...road.errors import MAX_POINTS, RoadError
from ...wording import nearest
from ..actors import DEFAULTS, Actor
from ..validation import Finite, Positive, build
from .source import Source
from .waypoints import Contents, Waypoints

_Point = Annotated[tuple[float, ...], vol.Length(2, 3, msg="a list of 2 or a list of 3")]
_Speed = Annotated[float, vol.Range(min=0, msg="0 m/s or more")]


@dataclass(frozen=True)
class _Segment:
    straight: Positive | None = None  # m
    arc: Finite | None = None  # degrees, left positive
    radius: Positive | None = None  # m
    reverse: bool = False  # driven backwards; an arc is still the change of the vehicle's yaw

    def __post_init__(self) -> None:
        if (self.straight is None) == (self.arc is None) or (self.arc is None) != (self.radius is None):
            raise ValueError("a segment is either {straight: metres} or {arc: degrees, radius: metres}")
        if self.arc == 0:
            raise ValueError("arc must be an angle other than 0")

    @property
    def turn(self) -> float:
        return math.radians(self.arc or 0)

    @property
    def length(self) -> float:
        return self.straight or abs(self.turn) * (self.radius or 0)


@dataclass(frozen=True)
class _Road:
    name: str | None = None
    points: tuple[_Point, ...] = ()
    segments: tuple[_Segment, ...] = ()
    start: tuple[Finite, Finite] = (0.0, 0.0)  # of the segments
    heading: Finite = 0.0  # degrees, at that start
    closed: bool | None = None
    use_for_autopilot: bool = True
    speed_limit: float | None = None
    speeds: tuple[_Speed, ...] = ()
    yaws: tuple[Finite, ...] = ()  # degrees that the vehicle faces at each point

    def __post_init__(self) -> None:
        if bool(self.points) == bool(self.segments):
            raise ValueError("a road has either points or segments")
        if self.points and (self.start != (0, 0) or self.heading):
            raise ValueError("start and heading place segments; points are placed by their own coordinates")
        if len({len(point) for point in self.points}) > 1:
            raise ValueError("some points have a height and some have none")
        if self.yaws and len(self.yaws) != len(self.points):
            raise ValueError(f"there are {len(self.yaws)} yaws for {len(self.points)} points")
        if self.speeds and len(self.speeds) != len(self.points or self.segments):
            each = f"{len(self.points)} points" if self.points else f"{len(self.segments)} segments"
            raise ValueError(f"there are {len(self.speeds)} speeds for {each}")

    def waypoints(self, number: int) -> Waypoints:
        points, speeds, backwards = (
            self._drawn() if self.segments else (np.array(self.points), np.array(self.speeds), None)
        )
        headings = [np.radians(self.yaws)] if self.yaws else []
        gears = {segment.reverse for segment in self.segments}
        meets = math.dist(points[0], points[-1]) < 1e-6 and len(gears) < 2 and not self.yaws
        closed = meets if self.closed is None else self.closed
        name = self.name or ("road" if number == 1 else f"road {number}")
        return Waypoints(
            name,
            points,
            speeds if self.speeds else None,
            closed,
            self.use_for_autopilot,
            self.speed_limit,
            headings=headings,
            backwards=backwards,
        )

    def _drawn(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Points along the segments, each one's speed, and whether it is reached in reverse."""
        length = sum(segment.length for segment in self.segments)
        legs = [sum(each.length for each in leg) for _, leg in groupby(self.segments, lambda each: each.reverse)]
        spacing = min([1.0, min(legs) / 8, *(segment.radius / 8 for segment in self.segments if segment.radius)])
        if length / spacing > MAX_POINTS:
            raise RoadError(f"the segments need {length / spacing:.0f} points; the limit is {MAX_POINTS:,}")
        places, heading = [np.array([complex(*self.start)])], math.radians(self.heading)
        for segment in self.segments:
            share = np.linspace(0, 1, math.ceil(segment.length / spacing) + 1)[1:]
            chords = segment.length * share * np.sinc(segment.turn * share / (2 * math.pi))
            chords *= -1 if segment.reverse else 1
            places.append(places[-1][-1] + chords * np.exp(1j * (heading + segment.turn * share / 2)))
            heading += segment.turn
        counts = [len(part) for part in places[1:]]
        backwards = np.repeat([segment.reverse for segment in self.segments], counts)
        # The point at which two segments meet takes the lower speed, so that each holds from its entry.
        speeds = np.repeat(self.speeds or np.zeros(len(self.segments)), counts)
        speeds = np.minimum(np.r_[speeds[0], speeds], np.r_[speeds, speeds[-1]])
        joined = np.concatenate(places)
        return np.c_[joined.real, joined.imag], speeds, np.r_[backwards[0], backwards]


@dataclass(frozen=True)
class _Scene:
    roads: tuple[_Road, ...]
    bumps: tuple[Any, ...] = ()
    vehicles: tuple[Any, ...] = ()
    lights: tuple[Any, ...] = ()
    stop_signs: tuple[Any, ...] = ()


def read_scene_file(source: Source) -> Contents:
    return read_scene(source.document, str(source.path))


def read_scene(mapping: Any, where: str) -> Contents:
    """The roads and actors of a scene's document."""
    scene = build(_Scene, mapping, where)
    try:
        roads = [road.waypoints(number) for number, road in enumerate(scene.roads, 1)]
    except RoadError as error:
        raise RoadError(f"{where}: {error}") from None
    names = [road.name for road in roads]
    if not names:
        raise RoadError(f"{where}: roads is empty")
    if len(set(names)) < len(names):
        raise RoadError(f"{where}: two roads are named {max(names, key=names.count)!r}")
    actors = [
        _actor({**defaults, **entry} if isinstance(entry, Mapping) else entry, names, f"{where}: {key}[{index}]")
        for key, defaults in DEFAULTS.items()
        for index, entry in enumerate(getattr(scene, key))
    ]
    return Contents(roads, actors)


def _actor(entry: Any, road_names: list[str], where: str) -> Actor:
    actor = build(Actor, entry, where)
    if actor.road is not None and actor.road not in road_names:
        raise RoadError(f"{where}: there is no road {actor.road!r}; the nearest is {nearest(actor.road, road_names)!r}")
    return actor
