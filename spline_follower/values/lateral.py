"""The vehicle's lateral model and motion, and the steering command."""

import math
from enum import Enum
from typing import NamedTuple

from .single_track import Model, Motion


class Driver(Enum):
    """Whose steering the vehicle has been shown to answer."""

    FOLLOWER = "follower"
    UNKNOWN = "unknown"
    OTHER = "other"


class SteeringValues(NamedTuple):
    """Each field has the name and unit of a `vehicle.` parameter."""

    steering_offset: float
    steering_gain: float
    understeer: float
    side_slip: float
    steering_delay: float
    steering_lag: float
    steering_play: float


class Prediction(NamedTuple):
    """The vehicle at the moment when a command that is sent at `time` begins to act."""

    time: float
    model: Model  # to steer by
    motion: Motion  # in the road's frame
    speed: float
    acceleration: float
    travel: float  # m from the estimate's state to there


class LateralEstimate(NamedTuple):
    """How the vehicle answers its steering, and how it is turning now."""

    proven: SteeringValues  # what is shown, and offered for saving
    grip: float  # m/s^2 that the tyres give: the stated grip, or less where they have shown less
    peak_grip: float  # the same, without the reserve that cornering keeps from a limit that they have shown
    side_deviation: float  # m, the standard deviation of the estimated position across the vehicle
    yaw_bias: float  # rad from odometry's yaw to the direction of travel on a straight
    yaw_deviation: float  # rad, the standard deviation of odometry's yaw once that bias is taken out
    suspected_reversed: bool  # the vehicle seems to turn opposite to its steering
    driver: Driver
    fallback: bool  # the learned model has failed, so the steering goes by the given values
    timing_deviation: float  # s, the standard deviation of the time that the steering and the tyres take
    response_deviation: float  # that of how sharply it turns for a command, as a share
    prediction: Prediction | None  # None until there is odometry


class Smoothing(NamedTuple):
    """How widely a road is smoothed into the line that the steering follows."""

    time: float = 0.0  # s of travel that the steering and the tyres need
    least: float = 0.0  # m, at rest
    widening: float = 0.0  # m that are added where the steering's rate or lock would not do
    early: float = 0.0  # s of travel, the least while the steering's response is unknown

    def needed(self, speed: float) -> float:
        """The width in metres, for a steering that is known."""
        return math.hypot(speed * self.time, self.least) + self.widening

    def width(self, speed: float) -> float:
        return max(self.needed(speed), speed * self.early)


class SteeringCommand(NamedTuple):
    angle: float = 0.0  # within the lock and the steering rate
    feedforward: float = 0.0  # the wheel angle that the road alone asks for
    straying: float = 0.0  # m from the line: where the vehicle is, and what its sideways speed will soon add
    heading_error: float | None = None
    look_ahead_station: float | None = None
