"""The road in use, where the vehicle is on it, and the gear that it calls for."""

from typing import Any, NamedTuple

from ..parameters import Vehicle
from ..road.spline import Place, Road

CUSP_TOLERANCE = 0.03  # wheelbases before a cusp from which it has been reached
PARKING_WHEELBASES = 8.0  # this near the ends of a manoeuvre's legs, and in reverse, there is no room to mend an error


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


class Route(NamedTuple):
    progress: Progress | None = None  # of the estimate's state; None while there is no road to drive
    is_new: bool = False  # the road of `progress` is another than on the last tick
    roads: tuple[Road, ...] = ()  # all that are known
    reverse: bool = False
    shifting: bool = False  # the vehicle must be at rest: for a change of gear, and until its wheels have turned
    turning_wheels: bool = False
    wrong_way: bool = False  # it moves against its gear


def is_parking(leg: Road, station: Any, vehicle: Vehicle) -> Any:
    """At a station, or at each of many."""
    reach = PARKING_WHEELBASES * vehicle.wheelbase
    return leg.is_manoeuvre and leg.reverse | (station < reach) | (station > leg.length - reach)
