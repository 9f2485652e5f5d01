"""What the estimator is given of the last tick, and what it gives to every later stage."""

from typing import NamedTuple

from ..road.spline import Place, Road
from .lateral import LateralEstimate, SteeringCommand
from .longitudinal import Effort, LongitudinalEstimate
from .public import VehicleState


class Sent(NamedTuple):
    """What a tick sent."""

    time: float
    steering: SteeringCommand
    applied_angle: float  # what the vehicle got: our angle as a float32, or in a replay the recorded one
    effort: Effort
    mode: str


class Progress(NamedTuple):
    """Where the rear axle is on the road in use."""

    road: Road
    place: Place
    remaining: float  # m of road ahead of odometry's point; infinite on a closed road
    misalignment: float  # 0 on the centre line and along it; 1 and up calls for the joining speed


class Estimate(NamedTuple):
    time: float  # of this tick
    dt: float  # since the last one
    restarted: bool  # on this tick the clock or the vehicle has jumped, so nothing remembered of places or times holds
    sent: Sent | None  # by the last tick; None on the first, and after the clock has jumped back
    state: VehicleState | None  # the last good sample at the rear axle; once that is stale, a dead reckoning
    progress: Progress | None  # of `state`; None while there is no road to drive
    lateral: LateralEstimate
    longitudinal: LongitudinalEstimate
    fault: str  # what is wrong with odometry, as a sentence; empty if nothing
