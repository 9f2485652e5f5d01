"""Fits a scenario, whose figures are a car's, to the vehicle under test."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...io.actors import Actor, scaled_actor
from ...parameters import Parameters, declaration, flatten
from ...values.tracks import STOP_LINE_TAGS
from ..conditions import Conditions
from ..session import Event
from .local_planner import LocalPlanner

CAR = Parameters()

# The fields of Conditions by what they scale with. A small vehicle's sensors and actuators are quicker.
LENGTHS = "start_station", "start_offset", "pose_noise", "pose_drift", "pose_jump", "detection_range", "detection_noise"
SPEEDS = "start_speed", "velocity_noise"
DELAYS = "odometry_period", "odometry_age", "detection_period", "detection_age"
TIMES = "pose_jump_period", "ghost_period"
CHASSIS_DELAYS = "brake_delay", "pedal_lag"


class Scale(NamedTuple):
    """What a car's lengths, speeds and widths are multiplied by."""

    length: float = 1.0
    speed: float = 1.0
    width: float = 1.0

    @classmethod
    def of(cls, parameters: Parameters, grows: bool = False) -> "Scale":
        """A vehicle larger than a car drives a car's roads, unless the scenario grows with it.

        With weak brakes or little grip, all traffic is slower.
        """
        length = parameters.vehicle.scale if grows else min(parameters.vehicle.scale, 1.0)
        braking = min(parameters.hardest_braking / CAR.hardest_braking, 1.0)
        return cls(length, (min(length, 1.0) * braking) ** 0.5, parameters.vehicle.width / CAR.vehicle.width)

    @property
    def time(self) -> float:
        return self.length / self.speed

    @property
    def delay(self) -> float:
        return min(self.length, 1.0) ** 0.5

    def settings(self, values: dict[str, Any]) -> dict[str, Any]:
        """A car's parameter values, scaled by their units."""
        factors = {"m": self.length, "m/s": self.speed, "s": self.time, "rad/s": 1 / self.time}
        return {
            name: value * factors[unit] if (unit := declaration(name).unit) in factors else value
            for name, value in flatten(values).items()
        }

    def conditions(self, conditions: Conditions) -> Conditions:
        groups = (LENGTHS, self.length), (SPEEDS, self.speed), (DELAYS, self.delay), (TIMES, self.time)
        factors = {name: factor for names, factor in groups for name in names} | {"size_noise": self.width}
        scaled = {name: value * factors[name] for name in factors if (value := getattr(conditions, name)) is not None}
        factors = dict.fromkeys(CHASSIS_DELAYS, self.delay) | {"min_speed": self.speed}
        chassis = {name: value * factors.get(name, 1.0) for name, value in conditions.chassis.items()}
        gantries = tuple(station * self.length for station in conditions.gantries)
        return replace(conditions, **scaled, chassis=chassis, gantries=gantries)

    def event(self, event: Event) -> Event:
        return replace(
            event,
            at=event.at * self.time,
            lasting=event.lasting * self.time,
            pose_shift=event.pose_shift * self.width,
            teleport_to=None if event.teleport_to is None else event.teleport_to * self.length,
            set=self.settings(event.set),
        )

    def planner(self, planner: LocalPlanner) -> LocalPlanner:
        return replace(planner, length=planner.length * self.length, spacing=planner.spacing * self.length)

    def actor(self, actor: Actor, parameters: Parameters, from_rest: bool) -> Actor:
        """Under the user's tags, and as far from their bumper (at rest, their stop gap) as from a car's."""
        actor = scaled_actor(actor, *self)
        if actor.tag == CAR.speed_bump.tag:
            return replace(actor, tag=parameters.speed_bump.tag)
        shift = parameters.vehicle.nose - CAR.vehicle.nose * self.length
        if actor.tag.casefold() in STOP_LINE_TAGS:
            return replace(actor, station=actor.station + shift)
        shift += from_rest * (parameters.following.stop_gap - CAR.following.stop_gap * self.length)
        tag = parameters.following.tag if actor.tag == CAR.following.tag else actor.tag
        return replace(actor, tag=tag, station=actor.station + shift)
