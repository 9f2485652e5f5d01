"""What the tracker gives to the planner."""

from enum import Enum
from typing import NamedTuple

from ..parameters import Vehicle
from ..road.spline import Place, Road

BEHIND = 4.0  # wheelbases behind the rear axle in which the middle of something that matters can lie
WALL_TAG = "Wall"  # of what a laser scan cannot tell from its surroundings; it counts only where we would touch it


class Track(NamedTuple):
    """An object that is in our way, or may be by the time that we get there."""

    id: int  # the detector's latest
    tag: str
    time: float  # for which `station` and `speed` hold
    station: float  # of its near end, on the road of the estimate's progress
    length: float  # along the road
    speed: float  # along the road, signed; exactly 0 for one that stands
    deceleration: float  # a magnitude: as much braking as noise cannot explain, and 0 unless `speed` is positive
    probability: float  # that it exists and will be in our way
    just_missed: bool = False  # it is new, and the last frames lack it, but too few of them to end hard braking


class Signal(Enum):
    """What a stop line shows. The values are the tags."""

    RED = "RedLight"
    AMBER = "AmberLight"
    GREEN = "GreenLight"
    SIGN = "StopSign"
    UNKNOWN = "UnknownLight"  # a map's light that nobody has reported


STOP_LINE_TAGS = {signal.value.casefold(): signal for signal in Signal}


class StopLine(NamedTuple):
    """One that governs our lane and our direction."""

    station: float  # at which the road crosses it
    number: int  # the same from frame to frame, whatever the detector's ids
    signal: Signal


class Tracks(NamedTuple):
    """Each tuple is nearest first."""

    ahead: tuple[Track, ...] = ()  # vehicles and obstacles, less those that cannot ask for more than a nearer one
    bumps: tuple[Track, ...] = ()  # each is kept until the rear axle is off it
    stop_lines: tuple[StopLine, ...] = ()  # likewise
    range: float = float("inf")  # m ahead of the bumper in which a standing object would be seen
    fault: str = ""  # what is wrong with the detections, as a sentence; empty if nothing


def distance_ahead(road: Road, place: Place, station: float, vehicle: Vehicle) -> float:
    """From the rear axle's place to a station. On a closed road, only what is just behind us is not a lap ahead."""
    if 0 <= station - place.station < road.length / 2:
        return station - place.station
    return road.distance(place.station, station, min(BEHIND * vehicle.wheelbase, road.length / 4))
