"""What the estimator is given of the last tick, and what it gives to every later stage."""

import math
from typing import NamedTuple

from ..geometry import angle_between
from .lateral import LateralEstimate, SteeringCommand
from .longitudinal import Effort, LongitudinalEstimate
from .public import VehicleState


class Sent(NamedTuple):
    """What a tick sent."""

    time: float
    steering: SteeringCommand
    applied_angle: float  # what the vehicle got: our angle as a float32, or in a replay the recorded one
    effort: Effort
    applied_acceleration: float  # likewise; NaN if that is not known
    mode: str
    obeyed: bool = True  # False if the vehicle is known to have been sent something else


class OdometryHealth(NamedTuple):
    """What odometry shows when it is checked against itself."""

    twist_contradicted: bool = False  # the twist has for some time disagreed with the pose
    twist_spiked: bool = False  # a spike in the twist was ignored a moment ago
    wrong_heading: bool = False  # the pose moves at an angle to its yaw, by more than any tyre's slip
    too_seldom: bool = False  # the pose keeps getting older than the timeout
    interval: float = 0.0  # s between the last two poses
    position_deviation: float = 0.0  # m, the standard deviation that odometry states; 0 if it states none


class ShortLock(NamedTuple):
    """A side on which a command of full lock turns the wheels by much less."""

    left: bool
    angle: float  # a magnitude


class Estimate(NamedTuple):
    """In reverse, `state`, `lateral` and `longitudinal` are those of a mirrored vehicle that drives forward."""

    time: float  # of this tick
    dt: float  # since the last one
    restarted: bool  # on this tick the clock, the pose or the gear has jumped, so no remembered place or time holds
    is_new: bool  # the steering's filters have stepped on this tick, so `lateral` is new
    sent: Sent | None  # by the last tick; None on the first, and after the clock has jumped back
    state: VehicleState | None  # the last good sample at the rear axle; once that is stale, a dead reckoning
    lateral: LateralEstimate
    longitudinal: LongitudinalEstimate
    fault: str  # what is wrong with odometry, as a sentence; empty if nothing
    health: OdometryHealth = OdometryHealth()
    jumped_off_road: bool = False  # the pose has, since the follower was last enabled
    reverse: bool = False
    short_lock: ShortLock | None = None


def along_travel(state: VehicleState, reverse: bool) -> VehicleState:
    """A state as the stages after the estimator see it, or theirs as it really is."""
    return state._replace(yaw=angle_between(math.pi, state.yaw), speed=-state.speed) if reverse else state
