"""The filters' state vector: the fields of `Motion`, and then those of `Model`."""

import math
from typing import NamedTuple

import numpy as np

from ....geometry import Array
from ....values.single_track import Model, Motion, log_lag

NAMES = Motion._fields + Model._fields
SIZE, MOTION = len(NAMES), len(Motion._fields)
X, Y, YAW, TURN = range(4)  # the states that are measured, the last by the yaw rate
MEASURED = TURN + 1
DISTURBANCE, YAW_BIAS, OFFSET, GAIN = (NAMES.index(name) for name in ("disturbance", "yaw_bias", "offset", "gain"))
DELAY, LOG_LAG, FRONT, REAR = (NAMES.index(name) for name in ("delay", "log_lag", "front", "rear"))
DRIFT = NAMES.index("drift")
TYRES = slice(FRONT, REAR + 1)
SIDED = np.isin(NAMES, [*Motion._fields[Y:], "offset"])  # the states that change sign in a mirror


def vector(**values: float) -> Array:
    """A state with these values, and 0 elsewhere."""
    state = np.zeros(SIZE)
    for name, value in values.items():
        state[NAMES.index(name)] = value
    return state


def covariance(*directions: Array) -> Array:
    """Of independent noises, each with one standard deviation along a direction in the state space."""
    return np.array(directions).T @ np.array(directions)


# The lowest and highest value of each state, and the step of its finite difference.
_TABLE = {
    "x": (-math.inf, math.inf, 1e-6),
    "y": (-math.inf, math.inf, 1e-6),
    "yaw": (-math.inf, math.inf, 1e-6),
    "turn": (-10, 10, 1e-6),
    "slip": (-1, 1, 1e-6),
    "actuator": (-2, 2, 1e-6),
    "linkage": (-2, 2, 1e-6),
    "settled": (-10, 10, 1e-6),
    "disturbance": (-2, 2, 1e-6),
    "drift": (-math.inf, math.inf, 1e-6),
    "yaw_bias": (-0.8, 0.8, 1e-6),
    "offset": (-0.7, 0.7, 1e-6),
    "play": (0, 0.1, 1e-3),  # this step and the next reach across a corner of the response
    "dead_zone": (0, 0.05, 1e-3),
    "delay": (0, 1, 0.01),
    "log_lag": (log_lag(0.005), log_lag(3), 1e-3),
    "slew": (0, 1, 1e-4),
    "gain": (0.3, 3, 1e-3),
    "front": (0, 0.1, 1e-5),
    "rear": (0, 0.1, 1e-5),
    "saturation": (0, 1, 1e-4),
    "load_transfer": (0, 0.12, 1e-3),
    "progression": (0, 1, 1e-3),
    "pivot": (-1, 1, 1e-3),
    "swing": (0, 1, 1e-3),
}
_LOWEST, _HIGHEST, STEPS = np.array([_TABLE[name] for name in NAMES]).T


class Bounds(NamedTuple):
    """Of a state, or of each filter's."""

    lowest: Array
    highest: Array

    def hold(self, states: Array) -> Array:
        return np.minimum(np.maximum(states, self.lowest), self.highest)


BOUNDS = Bounds(_LOWEST, _HIGHEST)
