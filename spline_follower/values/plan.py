"""What the planner and the supervisor give to the controllers."""

from typing import NamedTuple

from ..road.spline import Road
from .lateral import Smoothing
from .public import Limits


class Line(NamedTuple):
    """What the steering follows."""

    road: Road
    station: float  # of the estimate's state on it
    is_new: bool = False  # the road is another than on the last tick
    smoothing: Smoothing = Smoothing()


class Braking(NamedTuple):
    """Decelerations on a straight, of the vehicle as it really is and with the slope, in m/s^2."""

    planned: float  # what braking curves count on: less than `comfortable` until the brakes have been felt
    comfortable: float
    firm: float  # the most that is no emergency
    assured: float  # what an emergency stop can count on


class Emergency(NamedTuple):
    """A constraint that comfortable braking will not meet."""

    limit: str
    reason: str
    deceleration: float  # with which to meet it
    least_deceleration: float = 0.0  # that avoids a contact; no cautious figure of the grip limits this much


class SpeedPlan(NamedTuple):
    """What the speed rules ask for."""

    limits: Limits
    limit: str  # the name of the one that wins
    reason: str  # why it does, as a sentence
    speed: float  # that it allows
    acceleration: float  # the most that every constraint allows
    jerk: float  # the comfortable limit
    emergency: Emergency | None
    braking: Braking
    spare_grip: float  # m/s^2 that cornering leaves for braking
    cornering: float = 0.0  # m/s^2 that the bend needs, to the left
    offset: float = 0.0  # of the vehicle from its line, to the left
    stop_station: float | None = None
    bump_stations: tuple[float, ...] = ()


class Plan(NamedTuple):
    speeds: SpeedPlan
    gap: float | None = None  # to the nearest thing in the lane, at the last sample
    lead_id: int | None = None


class Decision(NamedTuple):
    """The supervisor's. The fields are those of `Status`."""

    mode: str
    reason: str
    limit: str
