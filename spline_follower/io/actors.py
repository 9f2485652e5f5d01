"""Bumps, lights, stop signs and scripted vehicles, as scene and scenario files describe them."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Any

from ..road.lane_map import Kind
from .validation import Finite, NonNegative, Positive

_KINDS: dict[str, Kind] = {
    "speedbump": "bump",
    "stopsign": "stop",
    "redlight": "light",
    "amberlight": "light",
    "greenlight": "light",
}


def kind_of(tag: str) -> Kind | None:
    return _KINDS.get(tag.casefold())


@dataclass(frozen=True)
class Cycle:
    """The seconds for which a traffic light shows each colour, in this order."""

    red: NonNegative = 20.0
    green: NonNegative = 20.0
    amber: NonNegative = 3.0
    start: NonNegative = 0.0  # s into the cycle at which the run begins

    def __post_init__(self) -> None:
        if not self.red + self.green + self.amber:
            raise ValueError("red, green and amber are all 0 s")

    def tag_at(self, time: float) -> str:
        phase = (time + self.start) % (self.red + self.green + self.amber)
        return "RedLight" if phase < self.red else "GreenLight" if phase < self.red + self.green else "AmberLight"


@dataclass(frozen=True)
class Move:
    """One step of a script. It starts once the one before has started and its own conditions hold."""

    at: NonNegative = 0.0  # s since the run began
    after: NonNegative = 0.0  # s since the step before started
    within: float = math.inf  # m from our front bumper to the actor's rear
    speed: Finite | None = None  # m/s to reach, along the road
    acceleration: Positive = 2.0  # m/s^2, a magnitude
    offset: Finite | None = None  # m left of the centre line to move to
    duration: NonNegative = 3.0  # s that the move sideways takes


@dataclass(frozen=True)
class Actor:
    """Something on or beside a road, placed by its centre."""

    station: Finite
    tag: str = "NPCVehicle"
    offset: Finite = 0.0  # m left of the centre line
    speed: Finite = 0.0  # m/s along the road; negative is oncoming
    length: Positive = 4.5
    width: Positive = 1.8
    road: str | None = None  # by name; the first road otherwise
    seen_within: float = math.inf  # m of gap at which the detector first reports it
    appears_at: Finite = 0.0  # s; before that it does not exist
    script: tuple[Move, ...] = ()
    cycle: Cycle | None = None  # of a traffic light, whose stop line this is

    @property
    def kind(self) -> Kind | None:
        """None for a vehicle or any other solid thing."""
        return "light" if self.cycle else kind_of(self.tag)

    def tag_at(self, time: float) -> str:
        return self.cycle.tag_at(time) if self.cycle else self.tag


# For each list of actors in a scene file, what an entry is unless it says otherwise.
DEFAULTS: dict[str, dict[str, Any]] = {
    "bumps": {"tag": "SpeedBump", "length": 0.6, "width": 3.5},
    "lights": {"tag": "RedLight", "length": 0.3, "width": 3.5, "cycle": {}},
    "stop_signs": {"tag": "StopSign", "length": 0.3, "width": 3.5},
    "vehicles": {},
}


def scaled_actor(actor: Actor, length: float, speed: float, width: float) -> Actor:
    """The same actor in a world whose lengths, speeds and widths are multiplied by these."""
    time = length / speed
    script = tuple(
        replace(
            move,
            at=move.at * time,
            after=move.after * time,
            within=move.within * length,
            speed=None if move.speed is None else move.speed * speed,
            acceleration=move.acceleration * speed / time,
            offset=None if move.offset is None else move.offset * width,
            duration=move.duration * time,
        )
        for move in actor.script
    )
    return replace(
        actor,
        station=actor.station * length,
        offset=actor.offset * width,
        speed=actor.speed * speed,
        length=actor.length * length,
        width=actor.width * width,
        seen_within=actor.seen_within * length,
        appears_at=actor.appears_at * time,
        script=script,
        cycle=actor.cycle and Cycle(*(seconds * time for seconds in astuple(actor.cycle))),
    )
