"""What the tracker gives to the planner. All places are in the road's frame, but none is on a road."""

import math
from typing import NamedTuple

import numpy as np

from .frames import BOX, STOP_LINE_TAGS, WALL_TAG, Signal, Table

__all__ = ["STOP_LINE_TAGS", "TRACK", "WALL_TAG", "Signal", "StopLine", "Tracks"]

TRACK = np.dtype(
    [
        ("box", BOX),  # filtered. Its velocity is exactly 0 if it more likely stands than not
        ("time", float),  # for which it holds
        ("acceleration", complex),
        ("earlier_acceleration", complex),  # as it was known before its last detection
        ("existence", float),  # a probability
        ("continuity", float),  # the probability that its velocity is one object's, not the way from one to another
        ("established", bool),  # it has been seen for long enough to be carried through gaps
        ("missed", bool),  # by its sensor's last frame
        # Standard deviations, each way.
        *((name, float) for name in ("position_deviation", "velocity_deviation", "acceleration_deviation")),
    ]
)


class StopLine(NamedTuple):
    number: int  # the same from frame to frame, whatever the detector's ids
    position: complex  # of its middle
    yaw: float  # of the traffic that it governs
    width: float
    signal: Signal
    confirmed: bool  # by more frames than a classifier's flicker lasts
    in_view: bool


class Tracks(NamedTuple):
    objects: Table = np.empty(0, TRACK)  # of all sensors
    stop_lines: tuple[StopLine, ...] = ()
    is_new: bool = False  # they have changed on this tick
    range: float = math.inf  # m in the direction of travel in which a standing object would be seen
    is_occluded: bool = False  # the sensors do not see through what stands beside the road
