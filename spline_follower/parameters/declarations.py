"""Every parameter, declared once. The ROS declarations, the default YAML and the manual page come from here."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

from ..wording import nearest
from .scaling import CAR_WHEELBASE, SCALINGS

GRAVITY = 9.81


class ParameterError(ValueError):
    """A parameter is unknown, out of range, or at odds with another."""


def _number(default: float, low: float, high: float, unit: str, description: str, unreal: str = "") -> Any:
    about = {"description": description, "unit": unit, "low": float(low), "high": float(high), "unreal": unreal}
    return field(default=float(default), metadata=about)


def _other(default: bool | str | tuple[str, ...], description: str, unreal: str = "") -> Any:
    return field(default=default, metadata={"description": description, "unreal": unreal})


@dataclass(frozen=True, slots=True)
class Speed:
    max_speed: float = _number(30, 0, 100, "m/s", "Top speed; 0 holds the vehicle still.", "MaxSpeed")
    max_reverse_speed: float = _number(2, 0, 10, "m/s", "Top speed in reverse; 0 forbids reversing.")
    min_speed: float = _number(4, 0, 100, "m/s", "Floor of the curve limit, as far as full grip allows.", "MinSpeed")
    accel_rate: float = _number(1, 0.01, 20, "1/s", "How fast the target speed rises to its limit.", "AccelRate")
    decel_rate: float = _number(
        0.5, 0.01, 20, "1/s", "How fast the target speed falls; comfortable braking is 6 m/s times this.", "DecelRate"
    )
    max_jerk: float = _number(1.8, 0.1, 200, "m/s^3", "How fast comfortable braking builds up.")
    throttle_gain: float = _number(0.2, 0.01, 5, "s/m", "Pedal for each m/s of speed error.", "ThrottleGain")
    coast_deadzone: float = _number(0.05, 0, 0.5, "", "A smaller pedal than this coasts.", "CoastDeadzone")
    rules: tuple[str, ...] = _other((), "Names of speed rules of your own, from the entry point spline_follower.rules.")


@dataclass(frozen=True, slots=True)
class Steering:
    look_ahead_base: float = _number(15, 0.1, 200, "m", "Look-ahead distance at rest.", "LookAheadBase")
    look_ahead_speed_factor: float = _number(
        0.3, 0, 5, "s", "Look-ahead added for each m/s of speed.", "LookAheadSpeedFactor"
    )
    max_yaw_delta: float = _number(0.698, 0.05, 3.15, "rad", "The angle error that gives full lock.", "MaxYawDelta")
    heading_weight: float = _number(
        0.7, 0, 1, "", "Share of heading error, against position error, on a straight.", "HeadingWeight"
    )
    heading_weight_on_sharp_curve: float = _number(
        0.3, 0, 1, "", "Share of heading error in a fully sharp curve.", "HeadingWeightOnSharpCurve"
    )
    sharp_curve_sensitivity: float = _number(
        3, 0, 100, "1/rad", "Sharpness (0 to 1) for each radian of turn ahead.", "SharpCurveSensitivity"
    )
    sharp_curve_look_ahead_scale: float = _number(
        0.5, 0.05, 1, "", "Share of the look-ahead kept in a fully sharp curve.", "SharpCurveLookAheadScale"
    )
    crosstrack_gain: float = _number(
        0.15, 0, 20, "1/m", "Share of full lock for each metre off the road.", "CrosstrackGain"
    )
    learning: bool = _other(True, "Learn the steering's offset, gain, understeer, side-slip, delay and lag.")


@dataclass(frozen=True, slots=True)
class Curvature:
    lateral_friction: float = _number(
        0.8, 0.05, 3, "", "Tyre grip: ice 0.1, snow 0.25, rain 0.5, new asphalt 1.0, racing 1.2.", "LateralFriction"
    )
    grip_usage: float = _number(0.6, 0.05, 1, "", "Share of the grip that curves are planned to use.")
    sample_span: float = _number(
        0.5, 0.01, 50, "m", "Distance between the two tangents that measure a curve.", "CurvatureSampleSpan"
    )
    brake_preview_distance: float = _number(
        50, 0, 1000, "m", "Slowing for a curve begins this far before it at the latest.", "BrakePreviewDist"
    )


@dataclass(frozen=True, slots=True)
class Path:
    search_radius: float = _number(50, 0.1, 10000, "m", "A road farther away than this is not taken.", "SearchRadius")
    end_of_path_threshold: float = _number(
        1, 0.005, 100, "m", "An open road ends when less than this is left.", "EndOfPathThreshold"
    )
    max_deviation: float = _number(1.5, 0.05, 50, "m", "Straying this far, and farther still, stops the vehicle.")


@dataclass(frozen=True, slots=True)
class SpeedBump:
    tag: str = _other("SpeedBump", "Tag of speed bumps, in any letter case.", "SpeedBumpTag")
    slow_speed: float = _number(8, 0.1, 100, "m/s", "Speed while an axle is on a bump.", "BumpSlowSpeed")
    scan_base: float = _number(
        15, 0, 1000, "m", "Slowing for a bump begins this far before it at the latest.", "BumpScanBase"
    )
    scan_speed_factor: float = _number(
        1.5, 0, 30, "s", "Added to that distance for each m/s of speed.", "BumpScanSpeedFactor"
    )


@dataclass(frozen=True, slots=True)
class Following:
    tag: str = _other("NPCVehicle", "Tag of vehicles to follow, in any letter case.", "NPCVehicleTag")
    stop_gap: float = _number(4, 0.05, 100, "m", "Bumper-to-bumper gap at a standstill.", "StopGap")
    min_follow_gap: float = _number(8, 0.05, 200, "m", "Following gap before the time gap is added.", "MinFollowGap")
    time_gap: float = _number(1.2, 0, 10, "s", "Following gap added for each m/s of speed.")
    scan_base: float = _number(
        20, 0, 1000, "m", "Slowing for a slower vehicle begins this far before it at the latest.", "ScanBase"
    )
    scan_speed_factor: float = _number(
        2.5, 0, 30, "s", "Added to that distance for each m/s of speed.", "ScanSpeedFactor"
    )


@dataclass(frozen=True, slots=True)
class Objects:
    lateral_margin: float = _number(0.3, 0, 10, "m", "Clearance each side of the vehicle that counts as its lane.")
    ignored_tags: tuple[str, ...] = _other((), "Tags of things that may be driven through, in any letter case.")
    timeout: float = _number(
        1, 0.05, 60, "s", "A lost object is held this long; a detector silent for longer is a fault."
    )
    range: float = _number(0, 0, 10000, "m", "How far ahead of the bumper the detector sees; 0 if that is not known.")
    rear_range: float = _number(0, 0, 10000, "m", "How far behind the vehicle it sees; 0 if that is not known.")
    sight_clearance: float = _number(2.5, 0.01, 1000, "m", "How far inside a bend the view is free, from the line.")
    required: bool = _other(False, "Never drive without a detector. Setting a range turns this on too.")
    nan_is_clear: bool = _other(False, "A beam of NaN has hit nothing, as in scans from depth cameras.")
    pass_unreported_lights: bool = _other(False, "Pass a map's light that nobody has reported; else it counts as red.")


@dataclass(frozen=True)
class Vehicle:
    wheelbase: float = _number(2.7, 0.05, 15, "m", "Distance between the axles. It sets the scale of what is not set.")
    front_overhang: float = _number(0.9, 0, 10, "m", "Front axle to front bumper.")
    rear_overhang: float = _number(0.9, 0, 20, "m", "Rear axle to rear bumper.")
    width: float = _number(1.8, 0.02, 6, "m", "Width of the body.")
    height: float = _number(2, 0.02, 6, "m", "Height of the body; what is known to be above it is no obstacle.")
    odometry_offset: float = _number(0, -20, 20, "m", "How far ahead of the rear axle odometry's point lies.")
    max_steering_angle: float = _number(0.6, 0.05, 1.4, "rad", "Full lock, at the road wheels.")
    max_steering_rate: float = _number(0.6, 0.02, 50, "rad/s", "Fastest turning of the road wheels.")
    max_acceleration: float = _number(3, 0.1, 30, "m/s^2", "Acceleration at full throttle.")
    max_deceleration: float = _number(8, 0.2, 30, "m/s^2", "Deceleration at full brake, given the grip.")
    throttle_gain: float = _number(
        1, 0.1, 5, "", "Share of max_acceleration that the throttle gives; learning starts here."
    )
    brake_gain: float = _number(1, 0.1, 5, "", "Share of max_deceleration that the brake gives; learning starts here.")
    brake_delay: float = _number(0.3, 0, 3, "s", "Dead time of the throttle and the brake; learning starts here.")
    drag: float = _number(0, -5, 5, "m/s^2", "Deceleration when coasting, slope included; learning starts here.")
    steering_delay: float = _number(0.1, 0, 1, "s", "Dead time of the steering; learning starts here.")
    steering_lag: float = _number(0.1, 0.005, 3, "s", "Time constant of the steering; learning starts here.")
    steering_gain: float = _number(1, 0.3, 3, "", "Wheel angle for each radian commanded; learning starts here.")
    steering_offset: float = _number(0, -0.2, 0.2, "rad", "Wheel angle at a command of 0; learning starts here.")
    steering_play: float = _number(
        0, 0, 0.1, "rad", "Backlash at the road wheels, from one side to the other; learning starts here."
    )
    steering_step: float = _number(
        0, 0, 0.1, "rad", "If the road wheels move only in steps this large, commands alternate between two of them."
    )
    understeer: float = _number(
        0, -0.05, 0.1, "rad/(m/s^2)", "Extra wheel angle that cornering needs; learning starts here."
    )
    side_slip: float = _number(
        0.004, 0, 0.1, "rad/(m/s^2)", "Outward slip of the rear axle in cornering; learning starts here."
    )

    @cached_property
    def nose(self) -> float:
        """Rear axle to front bumper."""
        return self.wheelbase + self.front_overhang

    @cached_property
    def swing(self) -> float:
        """Rear axle to the bumper that swings wide in a bend."""
        return max(self.nose, self.rear_overhang)

    @cached_property
    def speed_scale(self) -> float:
        """Speeds beside a car's, for those that are not parameters: accelerations do not scale, so this is a root."""
        return math.sqrt(self.scale)

    @cached_property
    def time_scale(self) -> float:
        """Times beside a car's. Small vehicles live faster, but large ones get no more time."""
        return min(self.speed_scale, 1.0)

    @cached_property
    def standstill_speed(self) -> float:
        """Below this, in m/s, the vehicle counts as at rest."""
        return 0.12 * self.speed_scale

    @cached_property
    def scale(self) -> float:
        """Size beside a car's, for the lengths that are not parameters."""
        return self.wheelbase / CAR_WHEELBASE


@dataclass(frozen=True, slots=True)
class Control:
    rate: float = _number(50, 5, 500, "Hz", "Commands a second.")
    odometry_timeout: float = _number(0.5, 0.02, 10, "s", "Odometry older than this stops the vehicle.")
    start_enabled: bool = _other(True, "Drive from the start; false waits for ~/enable.")
    use_pose_covariance: bool = _other(True, "Slow down, and then stop, as the doubt that odometry states grows.")
    learned_file: str = _other("", "A file in which the node keeps what it learns, and from which it starts.")


@dataclass(frozen=True, slots=True)
class FollowPath:
    lateral_tolerance: float = _number(0.5, 0.01, 50, "m", "A goal is reached only this near the path.")
    yaw_tolerance: float = _number(3.15, 0.01, 3.15, "rad", "The same for the goal's yaw.")
    patience: float = _number(10, 0.5, 3600, "s", "A goal fails after this long without progress.")


@dataclass(frozen=True, slots=True)
class Debug:
    view_frame: bool = _other(False, "Publish the TF frame follower_view, for RViz's camera.")
    log_commands: bool = _other(False, "Log the commands of every tick.", "bDebugLogCommands")


class Declaration(NamedTuple):
    """One parameter. `low` and `high` are set for numbers only; `unreal` is its name in the Unreal component."""

    name: str
    default: float | bool | str | tuple[str, ...]
    description: str
    unreal: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf

    @property
    def allowed(self) -> str:
        """What the parameter takes, in words."""
        if isinstance(self.default, float):
            return f"a number from {self.low:g} to {self.high:g} {self.unit}".rstrip()
        word = "a word" if self.default else "a path, or nothing"
        return {bool: "true or false", str: word, tuple: "a list of words"}[type(self.default)]

    def checked(self, value: Any) -> Any:
        """The value in this parameter's own type, or a ParameterError that says what it takes."""
        if isinstance(self.default, float):
            if isinstance(value, Real) and not isinstance(value, bool) and self.low <= value <= self.high:  # type: ignore[operator]
                return float(value)
        elif isinstance(self.default, tuple):
            # ROS cannot load an empty list from YAML, so [""] and no value both stand for one.
            words = [] if value is None else [value] if isinstance(value, str) else value
            if isinstance(words, list | tuple) and all(isinstance(word, str) for word in words):
                return tuple(word for word in words if word)
        elif type(value) is type(self.default) and (value != "" or self.default == ""):
            return value
        raise ParameterError(f"{self.name} must be {self.allowed}, not {reprlib.repr(value)}")


@dataclass(frozen=True)
class Parameters:
    """A complete, valid and immutable set. Build one with `from_mapping`; change one with `updated`.

    `derived` names the parameters that nobody has set, and that therefore follow the wheelbase.
    """

    speed: Speed = field(default_factory=Speed)
    steering: Steering = field(default_factory=Steering)
    curvature: Curvature = field(default_factory=Curvature)
    path: Path = field(default_factory=Path)
    speed_bump: SpeedBump = field(default_factory=SpeedBump)
    following: Following = field(default_factory=Following)
    objects: Objects = field(default_factory=Objects)
    vehicle: Vehicle = field(default_factory=Vehicle)
    control: Control = field(default_factory=Control)
    follow_path: FollowPath = field(default_factory=FollowPath)
    debug: Debug = field(default_factory=Debug)
    derived: frozenset[str] = field(default=frozenset(SCALINGS), compare=False, repr=False)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Parameters":
        """The defaults with these values, which may have dotted names or be nested."""
        return cls().updated(values)

    def updated(self, values: Mapping[str, Any]) -> "Parameters":
        """A copy with these values. All are checked before any is taken."""
        checked = {name: declaration(name).checked(value) for name, value in flatten(values).items()}
        result = self._with(checked).deriving(self.derived - checked.keys())
        if "vehicle.wheelbase" in checked or "following.stop_gap" in checked:
            result = result._with({name: result._scaled_default(name) for name in result.derived})
        result._refuse_conflicts()
        return result

    def deriving(self, names: Iterable[str]) -> "Parameters":
        """A copy in which just these parameters will follow a change of the wheelbase."""
        return replace(self, derived=frozenset(names).intersection(SCALINGS))

    def _with(self, values: Mapping[str, Any]) -> "Parameters":
        groups: dict[str, Any] = {}
        for name, value in values.items():
            group, key = name.split(".")
            groups[group] = replace(groups.get(group, getattr(self, group)), **{key: value})
        return replace(self, **groups)

    def _scaled_default(self, name: str) -> float:
        declared = DECLARATIONS[name]
        assert isinstance(declared.default, float)
        value = SCALINGS[name].of(declared.default, self.vehicle.wheelbase)
        if name == "following.min_follow_gap" and "following.stop_gap" not in self.derived:
            value = min(max(2 * self.following.stop_gap, value), declared.default)  # as for a car, so that they agree
        return min(max(value, declared.low), declared.high)

    def as_mapping(self) -> dict[str, Any]:
        """Every value under its dotted name."""
        return {name: getattr(getattr(self, name.split(".")[0]), name.split(".")[1]) for name in DECLARATIONS}

    @cached_property
    def mirrored(self) -> "Parameters":
        """Those of the vehicle that this one is in reverse: its nose is our tail."""
        vehicle = self.vehicle
        front, rear = vehicle.rear_overhang - vehicle.wheelbase, vehicle.nose
        return self._with({"vehicle.front_overhang": front, "vehicle.rear_overhang": rear})

    @cached_property
    def grip(self) -> float:
        """All the acceleration that the tyres can give, in m/s^2."""
        return self.curvature.lateral_friction * GRAVITY

    @cached_property
    def hardest_braking(self) -> float:
        """On a straight, in m/s^2."""
        return min(self.vehicle.max_deceleration, self.grip)

    @cached_property
    def comfortable_braking(self) -> float:
        """On a straight, in m/s^2. Some braking is always kept in reserve."""
        return min(6 * self.speed.decel_rate, 0.75 * self.hardest_braking)

    def warnings(self) -> list[str]:
        """Combinations that are allowed but physically doubtful, a sentence each."""
        speed, vehicle, following = self.speed, self.vehicle, self.following
        reaction = vehicle.brake_delay + 1 / self.control.rate
        doubts = [
            (
                6 * speed.decel_rate > self.hardest_braking,
                f"speed.decel_rate asks for {6 * speed.decel_rate:.1f} m/s^2, but the brakes and grip give "
                f"{self.hardest_braking:.1f}; comfortable braking is capped at {self.comfortable_braking:.1f}.",
            ),
            (
                following.min_follow_gap + following.time_gap * speed.max_speed < reaction * speed.max_speed,
                "The following gap at speed.max_speed is shorter than the way covered during vehicle.brake_delay; "
                "raise following.time_gap.",
            ),
            (
                self.steering.look_ahead_base < vehicle.wheelbase,
                "steering.look_ahead_base is shorter than vehicle.wheelbase, which makes the steering nervous.",
            ),
            (
                not -vehicle.rear_overhang <= vehicle.odometry_offset <= vehicle.nose,
                "vehicle.odometry_offset lies outside the vehicle's body.",
            ),
            (
                self.curvature.grip_usage > 0.9,
                "curvature.grip_usage leaves little grip for braking or correcting in a curve.",
            ),
        ]
        return [sentence for applies, sentence in doubts if applies]

    def _refuse_conflicts(self) -> None:
        following, bump_tag = self.following, self.speed_bump.tag
        if following.stop_gap > following.min_follow_gap:
            raise ParameterError(
                f"following.stop_gap ({following.stop_gap:g} m) must not be over "
                f"following.min_follow_gap ({following.min_follow_gap:g} m)"
            )
        if following.tag.casefold() == bump_tag.casefold():
            raise ParameterError(f"following.tag and speed_bump.tag must differ, but both are {bump_tag!r}")
        if self.control.odometry_timeout < 1 / self.control.rate:
            raise ParameterError(
                f"control.odometry_timeout ({self.control.odometry_timeout:g} s) must be at least one period of "
                f"control.rate ({self.control.rate:g} Hz)"
            )


DECLARATIONS: dict[str, Declaration] = {
    f"{group.name}.{item.name}": Declaration(f"{group.name}.{item.name}", item.default, **item.metadata)  # type: ignore[arg-type]
    for group in fields(Parameters)
    if group.name != "derived"
    for item in fields(getattr(Parameters(), group.name))
}


def declaration(name: str) -> Declaration:
    """The parameter of this name, or a ParameterError that names the nearest one."""
    if name not in DECLARATIONS:
        raise unknown_parameter(name, DECLARATIONS)
    return DECLARATIONS[name]


def unknown_parameter(name: str, known: Iterable[str]) -> ParameterError:
    return ParameterError(f"there is no parameter {name!r}; the nearest is {nearest(name, known)}")


def flatten(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one with dotted names."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        inner = flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
        if twice := inner.keys() & flat.keys():
            raise ParameterError(f"{min(twice)} is given twice")
        flat.update(inner)
    return flat
