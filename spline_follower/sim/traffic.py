"""Scripted vehicles, bumps and stop lines as time passes."""

import math
from collections.abc import Sequence

from ..geometry import clamp
from ..io.actors import Actor
from ..road.spline import Road
from ..values import DetectedObject
from .delay import EPSILON


class ScriptedActor:
    """An actor as it plays its script."""

    def __init__(self, spec: Actor, road: Road, number: int) -> None:
        self.spec, self.road, self.number = spec, road, number
        self.station, self.offset, self.speed, self.drift = spec.station, spec.offset, spec.speed, 0.0
        self.gap = math.inf  # from our front bumper to its rear, along the road; the world keeps this
        self.tag, self.seen = spec.tag_at(0.0), False
        self.move_started = 0.0
        self._script = list(spec.script[::-1])
        self._wanted, self._acceleration = spec.speed, 0.0
        self._swerve: tuple[float, float, float, float] | None = None  # start, duration, from, to
        self._box: DetectedObject | None = None

    def exists(self, time: float) -> bool:
        return time + EPSILON >= self.spec.appears_at

    def advance(self, time: float, dt: float) -> None:
        """From `time` on by `dt`."""
        if self.spec.cycle and (tag := self.spec.tag_at(time + dt)) != self.tag:
            self.tag, self._box = tag, None
        while self._script:
            move = self._script[-1]
            if time + EPSILON < max(move.at, self.move_started + move.after) or self.gap > move.within:
                break
            self._script.pop()
            self.move_started = time
            if move.speed is not None:
                self._wanted, self._acceleration = move.speed, move.acceleration
            if move.offset is not None:
                self._swerve = time, max(move.duration, dt), self.offset, move.offset
        if self.speed or self._wanted:
            max_change, before = self._acceleration * dt, self.speed
            self.speed += clamp(self._wanted - self.speed, -max_change, max_change)
            self.station += (before + self.speed) / 2 * dt
            self._box = None
        if self._swerve:
            start, duration, origin, goal = self._swerve
            phase = math.pi * min((time + dt - start) / duration, 1.0)
            self.offset = origin + (goal - origin) * (1 - math.cos(phase)) / 2
            self.drift = (goal - origin) * math.pi * math.sin(phase) / (2 * duration)
            self._box = None
            if phase == math.pi:
                self._swerve, self.drift = None, 0.0

    @property
    def box(self) -> DetectedObject:
        """Where it truly is. Past an open end the road runs straight on."""
        if self._box is None:
            road, spec = self.road, self.spec
            x, y, heading, curvature = road.pose(self.station)
            beyond = 0.0 if road.closed else self.station - road.wrap(self.station)
            cos, sin = math.cos(heading), math.sin(heading)
            along = self.speed * (1 - curvature * self.offset * (not beyond))
            # Whatever moves sideways at a third of its speed or more is crossing, not steering.
            turn = math.atan(self.drift / along) if abs(along) > 3 * abs(self.drift) else 0.0
            self._box = DetectedObject(
                self.number,
                self.tag,
                x + beyond * cos - self.offset * sin,
                y + beyond * sin + self.offset * cos,
                math.remainder(heading + turn + math.pi * (spec.speed < 0), math.tau),
                along * cos - self.drift * sin,
                along * sin + self.drift * cos,
                spec.length,
                spec.width,
                height(road, self.station),
            )
        return self._box


def scripted_actors(roads: Sequence[Road], actors: Sequence[Actor]) -> list[ScriptedActor]:
    """Numbered from 1, each on the road that it names or else on the first."""
    named = {road.name: road for road in roads}
    return [ScriptedActor(actor, named[actor.road] if actor.road else roads[0], n) for n, actor in enumerate(actors, 1)]


def height(road: Road, station: float) -> float | None:
    return road.height(station) if road.has_heights else None


def touch(one: DetectedObject, other: DetectedObject) -> bool:
    """Whether two boxes overlap, seen from above."""
    dx, dy = other.x - one.x, other.y - one.y
    along, across = abs(math.cos(one.yaw - other.yaw)), abs(math.sin(one.yaw - other.yaw))
    for first, second in ((one, other), (other, one)):
        cos, sin = math.cos(first.yaw), math.sin(first.yaw)
        if 2 * abs(dx * cos + dy * sin) > first.length + second.length * along + second.width * across:
            return False
        if 2 * abs(dy * cos - dx * sin) > first.width + second.length * across + second.width * along:
            return False
    return True
