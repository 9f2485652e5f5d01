"""What a scenario file may say. Every figure in one is for a car, and is scaled to the vehicle under test."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from ...io.road_files.scenes import read_scene
from ...io.validation import build
from ...io.yaml_files import read_yaml
from ...parameters import Parameters
from ...wording import nearest
from ..conditions import Conditions
from ..session import Event
from ..vehicle import Chassis
from .local_planner import LocalPlanner
from .signals import LABELS, SIGNALS

SUITE = tuple(sorted((Path(__file__).parent / "suite").glob("*.yaml")))
MAX_DURATION = 3600.0  # s
POSITIVE = {"wheelbase", "max_acceleration", "max_deceleration", "friction", "steering_lag", "speed_lag"}
POSITIVE |= {"front_stiffness", "rear_stiffness"}
MAGNITUDES = {"steering_play", "steering_dead_zone", "steering_step", "throttle_gain", "brake_gain", "pedal_lag"}


@dataclass(frozen=True)
class Rule:
    """A signal keeps its bounds, or a label holds some words, at every tick of a window, at any, or at its last."""

    of: str
    min: float | None = None
    max: float | None = None
    says: str | None = None
    when: Literal["always", "ever", "finally"] = "always"
    after: float | None = None  # s
    before: float | None = None
    from_station: float | None = None
    to_station: float | None = None

    def __post_init__(self) -> None:
        if self.of not in SIGNALS and self.of not in LABELS:
            raise ValueError(
                f"there is no signal {self.of!r}; the nearest is {nearest(self.of, [*SIGNALS, *LABELS])!r}"
            )
        bounded = self.min is not None or self.max is not None
        if (self.of in LABELS) != (self.says is not None) or (self.of in LABELS) == bounded:
            raise ValueError(
                f"a rule of {self.of} needs {'says' if self.of in LABELS else 'min or max'}, and only that"
            )


@dataclass(frozen=True)
class Scenario:
    name: str
    duration: float
    expect: tuple[Rule, ...] = ()
    speed: float | None = None  # the speed at the start and the top speed; the user's own top speed unless given
    from_rest: bool = False
    roads: tuple[Any, ...] = ({"segments": [{"straight": 1500}]},)
    vehicles: tuple[Any, ...] = ()
    bumps: tuple[Any, ...] = ()
    lights: tuple[Any, ...] = ()
    stop_signs: tuple[Any, ...] = ()
    road_noise: float = 0.0  # m; the follower is given the road sampled every 0.5 m with this noise
    planner: LocalPlanner | None = None  # the follower is given its paths, in place of the road
    conditions: Conditions = field(default_factory=Conditions)
    set: dict[str, Any] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    followers: int = 1
    twin: Literal["mirrored", "moved"] | None = None  # a second run, for the signals that compare two
    grows: bool = False  # with a vehicle that is larger than a car, which could not turn in a car's room
    unavoidable: bool = False  # contact is no failure

    def __post_init__(self) -> None:
        if not 0 < self.duration <= MAX_DURATION:
            raise ValueError(f"duration must be above 0 and at most {MAX_DURATION:g} s, not {self.duration:g}")
        if not 1 <= self.followers <= 20:
            raise ValueError(f"followers must be from 1 to 20, not {self.followers}")
        known = [item.name for item in fields(Chassis)]
        for key, value in self.conditions.chassis.items():
            if key not in known:
                raise ValueError(f"conditions: chassis has no key {key!r}; the nearest is {nearest(key, known)!r}")
            if value <= 0 and key in POSITIVE:
                raise ValueError(f"conditions: chassis: {key} must be above 0, not {value:g}")
            if value < 0 and key in MAGNITUDES:
                raise ValueError(f"conditions: chassis: {key} must be 0 or more, not {value:g}")
        if not self.twin and any(rule.of.startswith("twin_") for rule in self.expect):
            raise ValueError("a rule compares with a twin, so twin must be mirrored or moved")
        Parameters.from_mapping(self.set | ({} if self.speed is None else {"speed.max_speed": self.speed}))

    @property
    def scene(self) -> dict[str, Any]:
        return {key: list(getattr(self, key)) for key in ("roads", "vehicles", "bumps", "lights", "stop_signs")}


@dataclass(frozen=True)
class _File:
    scenarios: tuple[Scenario, ...]


def load_scenarios(path: str | os.PathLike[str]) -> list[Scenario]:
    """The scenarios of a YAML file, or a ValueError that names the place and the cause."""
    scenarios = build(_File, read_yaml(path), str(path)).scenarios
    if not scenarios:
        raise ValueError(f"{path}: scenarios is empty")
    for scenario in scenarios:
        read_scene(scenario.scene, f"{path}: {scenario.name}")
    return list(scenarios)
