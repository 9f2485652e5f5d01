"""How a drive starts, and how the vehicle and its sensors fall short of the ideal."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Interface = Literal["ackermann", "pedals", "speed", "acceleration"]


@dataclass(frozen=True)
class Conditions:
    """Each noise is a standard deviation."""

    interface: Interface = "ackermann"  # which fields of a command the vehicle obeys
    start_station: float = 0.0
    start_offset: float = 0.0
    start_angle: float = 0.0  # degrees left of the road's direction
    start_speed: float = 0.0
    chassis: Mapping[str, float] = field(default_factory=dict)  # fields of Chassis that differ from the parameters
    grade: float | None = None  # rise over run; from the road's heights unless given

    odometry_period: float = 0.0  # s; 0 is every tick
    odometry_age: float = 0.0  # s from a sample to its arrival
    stamped_on_arrival: bool = False  # so that its age does not show
    pose_noise: float = 0.0  # m
    pose_drift: float = 0.0  # m, a noise that wanders slowly
    pose_jump: float = 0.0  # m, the most by which the pose jumps when it is estimated afresh
    pose_jump_period: float = 3.0  # s
    heading_bias: float = 0.0  # degrees left; objects are put on the map by that heading too
    speed_error: float = 0.0  # the share by which the twist reads high
    wheelspin: float = 0.0  # the further share when the drive takes all the grip
    twist: Literal["sound", "map_frame", "unsigned", "spiky"] = "sound"

    detection_period: float = 0.1
    detection_age: float = 0.1
    detection_range: float | None = None  # m ahead of the bumper
    detection_noise: float = 0.0  # m; velocities get half as many m/s
    size_noise: float = 0.0  # m
    heading_noise: float = 0.0  # degrees
    velocity_noise: float = 0.0  # m/s more
    velocity_gain: float = 1.0  # the share of an object's velocity that is reported; 0 is none
    dropped_in_ten: int = 0  # frames in a row that miss every object
    missed_share: float = 0.0  # of objects, each by itself
    ghost_period: float | None = None  # s between things in our lane that one frame reports, and that are not there
    ghost_tag: str = "unknown"
    new_ids: bool = False  # in every frame
    gantries: tuple[float, ...] = ()  # the stations of signs above the road, which are reported with their heights
    sees_itself: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("detection_period", "pose_jump_period", "ghost_period"):
            if (period := getattr(self, name)) is not None and period <= 0:
                raise ValueError(f"{name} must be above 0 s, not {period:g}")
        if not 0 <= self.missed_share <= 1:
            raise ValueError(f"missed_share must be from 0 to 1, not {self.missed_share:g}")
