"""YAML scenes: named roads, with bumps and scripted vehicles."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...road.errors import MOST_POINTS, RoadError
from ...wording import nearest
from ..actors import Actor
from .checking import build
from .waypoints import Waypoints

_BUMP = {"tag": "SpeedBump", "length": 0.6, "width": 3.5}


def _require(holds: bool, key: str, rule: str, value: float | None) -> None:
    if not holds:
        raise ValueError(f"{key} must be {rule}, not {value}")


@dataclass(frozen=True)
class _Segment:
    straight: float | None = None  # m
    arc: float | None = None  # degrees, left positive
    radius: float | None = None  # m

    def __post_init__(self) -> None:
        if (self.straight is None) == (self.arc is None) or (self.arc is None) != (self.radius is None):
            raise ValueError("a segment is either {straight: metres} or {arc: degrees, radius: metres}")
        for key, size in (("straight", self.straight), ("radius", self.radius)):
            _require(size is None or 0 < size < math.inf, key, "above 0 m", size)
        _require(self.arc is None or 0 < abs(self.arc) < math.inf, "arc", "an angle other than 0", self.arc)

    @property
    def turn(self) -> float:
        return math.radians(self.arc or 0)

    @property
    def length(self) -> float:
        return self.straight or abs(self.turn) * (self.radius or 0)


@dataclass(frozen=True)
class _Road:
    name: str | None = None
    points: tuple[tuple[float, float] | tuple[float, float, float], ...] = ()
    segments: tuple[_Segment, ...] = ()
    start: tuple[float, float] = (0.0, 0.0)  # of the segments
    heading: float = 0.0  # degrees, at that start
    closed: bool | None = None
    use_for_autopilot: bool = True
    speed_limit: float | None = None
    speeds: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.points) == bool(self.segments):
            raise ValueError("a road has either points or segments")
        if self.points and (self.start != (0, 0) or self.heading):
            raise ValueError("start and heading place segments; points are placed by their own coordinates")
        if len({len(point) for point in self.points}) > 1:
            raise ValueError("some points have a height and some have none")
        for speed in self.speeds:
            _require(speed >= 0, "speeds", "0 m/s or more", speed)
        if self.speeds and len(self.speeds) != len(self.points or self.segments):
            each = f"{len(self.points)} points" if self.points else f"{len(self.segments)} segments"
            raise ValueError(f"there are {len(self.speeds)} speeds for {each}")

    def waypoints(self, number: int) -> Waypoints:
        points, speeds = self._drawn() if self.segments else (np.array(self.points), np.array(self.speeds))
        closed = bool(math.dist(points[0], points[-1]) < 1e-6) if self.closed is None else self.closed
        name = self.name or ("road" if number == 1 else f"road {number}")
        return Waypoints(
            name, points, speeds if self.speeds else None, closed, self.use_for_autopilot, self.speed_limit
        )

    def _drawn(self) -> tuple[np.ndarray, np.ndarray]:
        """Points along the segments, and each one's speed."""
        length = sum(segment.length for segment in self.segments)
        spacing = min([1.0, length / 8, *(segment.radius / 8 for segment in self.segments if segment.radius)])
        if length / spacing > MOST_POINTS:
            raise RoadError(f"the segments need {length / spacing:.0f} points; the limit is {MOST_POINTS:,}")
        places, heading = [np.array([complex(*self.start)])], math.radians(self.heading)
        for segment in self.segments:
            share = np.linspace(0, 1, math.ceil(segment.length / spacing) + 1)[1:]
            chords = segment.length * share * np.sinc(segment.turn * share / (2 * math.pi))
            places.append(places[-1][-1] + chords * np.exp(1j * (heading + segment.turn * share / 2)))
            heading += segment.turn
        # The point at which two segments meet takes the lower speed, so that each holds from its entry.
        speeds = np.repeat(self.speeds or np.zeros(len(self.segments)), [len(part) for part in places[1:]])
        speeds = np.minimum(np.r_[speeds[0], speeds], np.r_[speeds, speeds[-1]])
        joined = np.concatenate(places)
        return np.c_[joined.real, joined.imag], speeds


@dataclass(frozen=True)
class _Scene:
    roads: tuple[_Road, ...]
    bumps: tuple[Any, ...] = ()
    vehicles: tuple[Any, ...] = ()


def read_scene(mapping: Any, where: str) -> tuple[list[Waypoints], list[Actor]]:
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
        for key, entries, defaults in (("bumps", scene.bumps, _BUMP), ("vehicles", scene.vehicles, {}))
        for index, entry in enumerate(entries)
    ]
    return roads, actors


def _actor(entry: Any, road_names: list[str], where: str) -> Actor:
    actor = build(Actor, entry, where)
    if actor.road is not None and actor.road not in road_names:
        raise RoadError(f"{where}: there is no road {actor.road!r}; the nearest is {nearest(actor.road, road_names)!r}")
    parts = [(where, actor), *((f"{where}: script[{index}]", move) for index, move in enumerate(actor.script))]
    for place, part in parts:
        for key, value in vars(part).items():
            if isinstance(value, float):
                _require(math.isfinite(value) or key in ("within", "seen_within"), f"{place}: {key}", "finite", value)
                _require(
                    value > 0 or key not in ("length", "width", "acceleration"), f"{place}: {key}", "above 0", value
                )
                _require(value >= 0 or key not in ("at", "after", "duration"), f"{place}: {key}", "0 or more", value)
    return actor
