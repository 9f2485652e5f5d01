"""What a scenario file may say. Every figure in one is for a car, and is scaled to the vehicle under test."""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ...io.road_files import build, read_yaml
from ...io.road_files.scenes import read_scene
from ...parameters import Parameters, declaration, flatten
from ...wording import nearest
from ..vehicle import Chassis
from ..world import Conditions
from .signals import LABELS, SIGNALS

SUITE = tuple(sorted((Path(__file__).parent / "suite").glob("*.yaml")))
LONGEST = 3600.0  # s


class Scale(NamedTuple):
    """What a car's lengths, speeds and widths are multiplied by."""

    length: float = 1.0
    speed: float = 1.0
    width: float = 1.0

    @classmethod
    def of(cls, parameters: Parameters) -> "Scale":
        """A vehicle larger than a car drives a car's roads. With weak brakes or little grip, all traffic is slower."""
        length = min(parameters.vehicle.scale, 1.0)
        braking = min(parameters.hardest_braking / Parameters().hardest_braking, 1.0)
        return cls(length, (length * braking) ** 0.5, parameters.vehicle.width / 1.8)

    @property
    def time(self) -> float:
        return self.length / self.speed

    def settings(self, values: dict[str, Any]) -> dict[str, Any]:
        """A car's parameter values, scaled by their units."""
        factors = {"m": self.length, "m/s": self.speed, "s": self.time, "rad/s": 1 / self.time}
        units = {name: declaration(name).unit for name in flatten(values)}
        return {
            name: value * factors[units[name]] if units[name] in factors else value
            for name, value in flatten(values).items()
        }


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
class Event:
    """Something that is done to the follower or its inputs."""

    at: float
    lasting: float = 0.0  # s, for broken odometry and detections
    odometry: Literal["stale", "nan"] | None = None
    detections: Literal["stale", "nan"] | None = None
    clock_jump: float = 0.0  # s
    teleport_to: float | None = None  # a station
    set: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        Parameters.from_mapping(self.set)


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
    road_noise: float = 0.0  # m; the follower is given the road sampled every 0.5 m with this noise
    conditions: Conditions = field(default_factory=Conditions)
    set: dict[str, Any] = field(default_factory=dict)
    events: tuple[Event, ...] = ()
    followers: int = 1
    twin: Literal["mirrored", "moved"] | None = None  # a second run, for the signals that compare two
    unavoidable: bool = False  # contact is no failure

    def __post_init__(self) -> None:
        if not 0 < self.duration <= LONGEST:
            raise ValueError(f"duration must be above 0 and at most {LONGEST:g} s, not {self.duration:g}")
        if not 1 <= self.followers <= 20:
            raise ValueError(f"followers must be from 1 to 20, not {self.followers}")
        if self.conditions.detection_period <= 0:
            raise ValueError("conditions: detection_period must be above 0 s")
        known = [item.name for item in fields(Chassis)]
        for key, value in self.conditions.chassis.items():
            if key not in known:
                raise ValueError(f"conditions: chassis has no key {key!r}; the nearest is {nearest(key, known)!r}")
            if value <= 0 and key.endswith(("_lag", "wheelbase", "friction", "eration")):
                raise ValueError(f"conditions: chassis: {key} must be above 0, not {value:g}")
        if not self.twin and any(rule.of.startswith("twin_") for rule in self.expect):
            raise ValueError("a rule compares with a twin, so twin must be mirrored or moved")
        Parameters.from_mapping(self.set | ({} if self.speed is None else {"speed.max_speed": self.speed}))

    @property
    def scene(self) -> dict[str, Any]:
        return {"roads": list(self.roads), "vehicles": list(self.vehicles), "bumps": list(self.bumps)}


def scaled_conditions(conditions: Conditions, scale: Scale) -> Conditions:
    quicker = scale.length**0.5
    chassis = dict(conditions.chassis)
    if "brake_delay" in chassis:
        chassis["brake_delay"] *= quicker
    return replace(
        conditions,
        start_station=conditions.start_station * scale.length,
        start_offset=conditions.start_offset * scale.length,
        start_speed=conditions.start_speed * scale.speed,
        chassis=chassis,
        pose_noise=conditions.pose_noise * scale.length,
        detection_period=conditions.detection_period * quicker,
        detection_age=conditions.detection_age * quicker,
        detection_noise=conditions.detection_noise * scale.length,
    )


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
