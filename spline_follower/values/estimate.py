"""What the estimator is given of the last tick, and what it gives to every later stage."""

from typing import Any, NamedTuple

from ..parameters import Vehicle
from ..road.spline import Place, Road
from .lateral import LateralEstimate, SteeringCommand
from .longitudinal import Effort, LongitudinalEstimate
from .public import VehicleState

CUSP_TOLERANCE = 0.03  # wheelbases before a cusp from which it has been reached
PARKING_WHEELBASES = 8.0  # this near the ends of a manoeuvre's legs, and in reverse, there is no room to mend an error


class Sent(NamedTuple):
    """What a tick sent."""

    time: float
    steering: SteeringCommand
    applied_angle: float  # what the vehicle got: our angle as a float32, or in a replay the recorded one
    effort: Effort
    applied_acceleration: float  # likewise; NaN if that is not known
    mode: str


class Progress(NamedTuple):
    """Where the rear axle is on the road in use."""

    road: Road  # where the road in use has cusps, one leg of it
    place: Place
    remaining: float  # m of road ahead of odometry's point; infinite on a closed road
    misalignment: float  # 0 on the centre line and along it; 1 and up calls for the joining speed
    arrived: bool = False
    backward: bool = False  # the vehicle faces against the road
    withdrawn: bool = False  # the road is gone, and serves only to stop along
    strayed: bool = False  # past path.max_deviation, and past the room that joining needs
    beside: bool = False  # it has long been driving beside the road without getting closer
    whole: Road | None = None  # the road that it is a leg of, if any of that is driven backwards


class OdometryHealth(NamedTuple):
    """What odometry shows when it is checked against itself."""

    twist_contradicted: bool = False  # the twist has for some time disagreed with the pose
    twist_spiked: bool = False  # a spike in the twist was ignored a moment ago
    wrong_heading: bool = False  # the pose moves at an angle to its yaw, by more than any tyre's slip
    too_seldom: bool = False  # the pose keeps getting older than the timeout
    interval: float = 0.0  # s between the last two poses


def is_parking(leg: Road, station: Any, vehicle: Vehicle) -> Any:
    """At a station, or at each of many."""
    reach = PARKING_WHEELBASES * vehicle.wheelbase
    return leg.is_manoeuvre and leg.reverse | (station < reach) | (station > leg.length - reach)


class ShortLock(NamedTuple):
    """A side on which a command of full lock turns the wheels by much less."""

    left: bool
    angle: float  # a magnitude


class Estimate(NamedTuple):
    """In reverse, `state`, `lateral` and `longitudinal` are those of a mirrored vehicle that drives forward."""

    time: float  # of this tick
    dt: float  # since the last one
    restarted: bool  # on this tick the clock, the pose or the gear has jumped, so no remembered place or time holds
    sent: Sent | None  # by the last tick; None on the first, and after the clock has jumped back
    state: VehicleState | None  # the last good sample at the rear axle; once that is stale, a dead reckoning
    progress: Progress | None  # of `state`; None while there is no road to drive
    lateral: LateralEstimate
    longitudinal: LongitudinalEstimate
    fault: str  # what is wrong with odometry, as a sentence; empty if nothing
    health: OdometryHealth = OdometryHealth()
    jumped_off_road: bool = False  # the pose has, since the follower was last enabled
    roads: tuple[Road, ...] = ()  # all that are known
    reverse: bool = False
    shifting: bool = False  # the vehicle must be at rest: for a change of gear, and until its wheels have turned
    turning_wheels: bool = False
    wrong_way: bool = False  # it moves against its gear
    short_lock: ShortLock | None = None
