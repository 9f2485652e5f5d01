"""What goes into and comes out of a tick. SI units; x forward, y left, positive steering left."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..wording import nearest

NO_LIMIT = math.inf


class VehicleState(NamedTuple):
    """One odometry sample in the road's frame, `vehicle.odometry_offset` ahead of the rear axle."""

    time: float
    x: float
    y: float
    yaw: float
    speed: float  # forward, signed
    yaw_rate: float | None = None
    z: float | None = None  # tells the levels of a road apart where it crosses itself
    position_variance: float | None = None  # m^2, the larger of those of x and y, if the source states it


class DetectedObject(NamedTuple):
    """A box in the road's frame, placed by its centre."""

    id: int
    tag: str
    x: float
    y: float
    yaw: float = 0.0
    vx: float = 0.0
    vy: float = 0.0
    length: float = 0.0
    width: float = 0.0
    z: float | None = None  # of its centre
    height: float | None = None
    score: float | None = None  # from 0 to 1: the probability, by this frame alone, that it exists


class Detections(NamedTuple):
    """All that a detector saw at one time. An empty list is a clear road."""

    time: float
    objects: Sequence[DetectedObject] = ()
    range: float | None = None  # how far ahead of the bumper the sensor sees, if it says; infinite for all there is
    rear_range: float | None = None  # the same behind the rear bumper; 0 if it does not look there


class Mode:
    """The values of `Status.mode`. All but the first two bring the vehicle to a stop."""

    DRIVING = "driving"
    EMERGENCY = "emergency"  # driving, and braking harder than is comfortable
    WAITING = "waiting"  # for odometry, or for a road to follow
    ARRIVED = "arrived"
    DISABLED = "disabled"
    FAULT = "fault"


class Limits(Mapping[str, float]):
    """The limits that apply now, in m/s, by name. As an attribute, one of ours that does not apply is `NO_LIMIT`."""

    __slots__ = ("_speeds",)
    NAMES = (
        *("max_speed", "reverse", "curve", "road_limit", "road_end", "cusp", "stop_line", "speed_bump", "following"),
        *("obstacle", "clearance", "detector_range", "sight", "joining", "steering", "localisation", "guard", "stop"),
    )

    def __init__(self, speeds: Mapping[str, float]) -> None:
        self._speeds = dict(speeds)

    def __getitem__(self, name: str) -> float:
        return self._speeds[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._speeds)

    def __len__(self) -> int:
        return len(self._speeds)

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or (name not in self.NAMES and name not in self._speeds):
            raise AttributeError(f"there is no speed limit {name!r}; the nearest is {nearest(name, self.NAMES)}")
        return self._speeds.get(name, NO_LIMIT)

    def __repr__(self) -> str:
        return f"Limits({self._speeds})"


class Learned(NamedTuple):
    """What is known of the vehicle. Each field has the name and unit of a `vehicle.` parameter."""

    steering_offset: float
    steering_gain: float
    understeer: float
    side_slip: float
    steering_delay: float
    steering_lag: float
    steering_play: float
    throttle_gain: float
    brake_gain: float
    brake_delay: float
    drag: float


class Status(NamedTuple):
    """Why the command is what it is. A value that does not apply now is None."""

    mode: str
    reason: str  # one sentence, which changes only when the cause does
    limit: str
    limits: Limits
    target_speed: float
    learned: Learned
    road: str | None = None
    station: float | None = None  # of the rear axle
    cross_track_error: float | None = None  # left of the road is positive
    heading_error: float | None = None
    look_ahead_station: float | None = None
    gap: float | None = None  # bumper to bumper, to the nearest thing in the lane
    lead_id: int | None = None
    stop_station: float | None = None  # where the rear axle is planned to come to rest
    bump_stations: tuple[float, ...] = ()


class Command(NamedTuple):
    """One tick's output. Each of `speed`, `acceleration` and the pedals can drive the vehicle alone."""

    steering_angle: float
    speed: float  # negative in reverse
    acceleration: float  # along the direction of travel, so a negative one is always braking
    throttle: float  # 0 to 1
    brake: float  # 0 to 1
    status: Status
    reverse: bool = False  # the gear, which changes only at rest
    steering_rate: float = 0.0  # above 0 only while the wheels are to be turned before moving off
