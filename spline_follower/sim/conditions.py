"""How a drive starts, and how the vehicle and its sensors fall short of the ideal."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..io.validation import Finite, NonNegative, Positive

Interface = Literal["ackermann", "pedals", "speed", "acceleration"]


@dataclass(frozen=True)
class Conditions:
    """Each noise is a standard deviation."""

    interface: Interface = "ackermann"  # which fields of a command the vehicle obeys
    start_station: Finite = 0.0
    start_offset: Finite = 0.0
    start_angle: Finite = 0.0  # degrees left of the road's direction
    start_speed: Finite = 0.0
    chassis: Mapping[str, Finite] = field(default_factory=dict)  # fields of Chassis that differ from the parameters
    grade: Finite | None = None  # rise over run; from the road's heights unless given

    odometry_period: NonNegative = 0.0  # s; 0 is every tick
    odometry_age: NonNegative = 0.0  # s from a sample to its arrival
    stamped_on_arrival: bool = False  # so that its age does not show
    pose_noise: NonNegative = 0.0  # m
    pose_drift: NonNegative = 0.0  # m, a noise that wanders slowly
    pose_jump: NonNegative = 0.0  # m, the most by which the pose jumps when it is estimated afresh
    pose_jump_period: Positive = 3.0  # s
    heading_bias: Finite = 0.0  # degrees left; objects are put on the map by that heading too
    speed_error: Finite = 0.0  # the share by which the twist reads high
    wheelspin: Finite = 0.0  # the further share when the drive takes all the grip
    twist: Literal["sound", "map_frame", "unsigned", "spiky"] = "sound"

    detection_period: Positive = 0.1
    detection_age: NonNegative = 0.1
    detection_range: NonNegative | None = None  # m ahead of the bumper
    states_range: bool = True  # in its frames
    detection_noise: NonNegative = 0.0  # m; velocities get half as many m/s
    size_noise: NonNegative = 0.0  # m
    heading_noise: NonNegative = 0.0  # degrees
    velocity_noise: NonNegative = 0.0  # m/s more
    velocity_gain: Finite = 1.0  # the share of an object's velocity that is reported; 0 is none
    dropped_in_ten: int = 0  # frames in a row that miss every object
    missed_share: NonNegative = 0.0  # of objects, each by itself
    ghost_period: Positive | None = None  # s between things in our lane that one frame reports, and that are not there
    ghost_tag: str = "unknown"
    new_ids: bool = False  # in every frame
    gantries: tuple[Finite, ...] = ()  # the stations of signs above the road, which are reported with their heights
    sees_itself: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.missed_share <= 1:
            raise ValueError(f"missed_share must be from 0 to 1, not {self.missed_share:g}")
