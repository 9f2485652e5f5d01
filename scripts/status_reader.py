"""What the node publishes, back as the follower's values, for the demo, the tests and the benchmarks."""

import math
from typing import Any

from spline_follower.runtime.conversion import LEARNED_IN_STATUS
from spline_follower.values import Command, Learned, Limits, Status


def read_status(message: Any, learned: Any = None) -> Status:
    """From a FollowerStatus and its LearnedValues. Without the latter, what only that holds is NaN."""
    on_road, led = message.has_road, message.has_lead
    values = dict(zip(learned.names, learned.values, strict=True)) if learned else {}
    values |= {name: getattr(message, name) for name in LEARNED_IN_STATUS}
    return Status(
        mode=message.mode,
        reason=message.reason,
        limit=message.limit,
        limits=Limits(dict(zip(message.limit_names, message.limit_speeds, strict=True))),
        target_speed=message.target_speed,
        learned=Learned(*(values.get(name, math.nan) for name in Learned._fields)),
        road=message.road if on_road else None,
        station=message.station if on_road else None,
        cross_track_error=message.cross_track_error if on_road else None,
        heading_error=message.heading_error if on_road else None,
        gap=message.gap if led else None,
        lead_id=message.lead_id if led else None,
    )


def read_command(drive: Any, speed: float, status: Status, throttle: float = 0.0, brake: float = 0.0) -> Command:
    """From an AckermannDrive. The vehicle's speed gives the acceleration its sign back."""
    return Command(
        steering_angle=drive.steering_angle,
        speed=drive.speed,
        acceleration=math.copysign(drive.acceleration, abs(drive.speed) - abs(speed)),
        throttle=throttle,
        brake=brake,
        status=status,
        reverse=drive.speed < 0,
    )
