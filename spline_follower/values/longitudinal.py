"""The vehicle's longitudinal model and motion, and the effort that is asked of it."""

from enum import Enum
from typing import NamedTuple


class PedalModel(NamedTuple):
    """Each field has the name and unit of a `vehicle.` parameter."""

    throttle_gain: float
    brake_gain: float
    brake_delay: float
    drag: float


class Reference(NamedTuple):
    """The motion that the vehicle should have when the command acts."""

    speed: float
    acceleration: float


class LongitudinalEstimate(NamedTuple):
    """The vehicle now, and at `time`, when this tick's command will act."""

    model: PedalModel
    least_brake_gain: float  # confidence bounds, which lie far apart until the brakes have been felt
    most_brake_gain: float
    speed: float  # now, carried on from the last sample through the commands that have acted since
    time: float
    predicted_speed: float  # at `time`
    travel: float  # from the place of the last sample to that at `time`
    reference: Reference  # from which this tick goes on: the last tick's, kept near the vehicle


class DriveState(Enum):
    DRIVE = "drive"  # follow the plan, within the jerk limit
    STOPPING = "stopping"  # the mode asks for a stop
    HOLD = "hold"  # at rest, on the brake
    EMERGENCY = "emergency"  # comfortable braking will not do


class Effort(NamedTuple):
    """Each of `speed`, `acceleration` and `pedal` can drive the vehicle alone."""

    state: DriveState
    reference: Reference
    speed: float
    acceleration: float
    pedal: float  # from −1, full brake, to 1, full throttle
    coasting: bool = False  # `pedal` is inside the dead zone, and so is not pressed
