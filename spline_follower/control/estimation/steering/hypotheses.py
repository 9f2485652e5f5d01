"""The rows of the filter bank, and the model and covariance from which each starts."""

import math

import numpy as np

from ....geometry import Array
from ....values.single_track import Model, log_lag
from .state import MOTION, covariance, vector

# How far vehicles differ from a starting model, in standard deviations. Both axles mostly have the same tyres.
SPREAD = Model(
    offset=0.03,
    play=0.003,
    dead_zone=0.002,
    delay=0.07,
    log_lag=0.35,
    slew=0.004,
    gain=0.15,
    front=0.0015,
    rear=0.0015,
    saturation=0.005,
    load_transfer=0.03,
    progression=0.15,
    pivot=0.02,
    swing=1e-3,
)
CAR_WHEELBASE = 2.7  # m
TYRE_SPREAD = covariance(vector(front=0.004, rear=0.004))[MOTION:, MOTION:]

# The kinds of vehicle from which challengers start. What is not named is as in the proven model.
KINDS: tuple[dict[str, float], ...] = (
    {"delay": 0.02, "log_lag": log_lag(0.03), "front": 0.0, "rear": 0.0},  # a simulator whose tyres do not slip
    {"delay": 0.2, "log_lag": log_lag(0.2), "front": 0.007, "rear": 0.005, "play": 0.003},  # a worn car
    {"delay": 0.36, "log_lag": log_lag(0.15)},
    {"delay": 0.1, "log_lag": log_lag(0.7)},
    {"delay": 0.33, "log_lag": log_lag(1.0)},
    {"saturation": 0.025},  # a wet road
    {"slew": 0.04},  # a power steering whose rate falls with speed
    # Each of the two slacks can pass for the other, so a challenger for one starts without the other.
    {"play": 0.01, "dead_zone": 0.0},
    {"play": 0.03, "dead_zone": 0.0},
    {"dead_zone": 0.012, "play": 0.0},
    {"dead_zone": 0.03, "play": 0.0},
    {"pivot": 0.0, "swing": 0.0},  # wheels that skid, or a wrong `vehicle.odometry_offset`
)
# The spread that is added for a kind that names one of these.
WIDER = {"slew": 0.03, "play": 0.004, "dead_zone": 0.004, "saturation": 0.015, "pivot": 0.4, "swing": 0.4}
REDOUBT = 0.25  # share of the first covariance that is added, for a kind that has slack

# The rows of the bank. The learner goes on from the last winner; the given model and the kinds follow it.
PROVEN, IGNORING, REVERSED, LEARNER, GIVEN = range(5)
ROWS = GIVEN + 1 + len(KINDS)
# These are rare, and can look like what is common: like soft tyres at one speed, and like lag on a straight.
# Once a model has fitted without them, they are ruled out.
RARE = [GIVEN + 1 + KINDS.index(kind) for kind in ({"pivot": 0.0, "swing": 0.0}, {"dead_zone": 0.03, "play": 0.0})]
WET = GIVEN + 1 + KINDS.index({"saturation": 0.025})  # it starts as far behind, since soft tyres look much like it


def first_covariance(wheelbase: float) -> Array:
    """Of a model that has not been driven. A short vehicle has less understeer, and turns with more jerk."""
    scale = min(wheelbase / CAR_WHEELBASE, 1.0)
    axle = SPREAD.front * math.sqrt(scale)
    return np.diag(np.square(SPREAD._replace(front=axle, rear=axle, slew=SPREAD.slew * scale))) + TYRE_SPREAD


def is_other_vehicle(row: int) -> bool:
    """Such a challenger doubts all that has been proven. The others doubt mainly what their kind names."""
    return row == GIVEN or "delay" in KINDS[row - GIVEN - 1]


def start_of_kind(row: int, proven: Model, first: Array, posterior: Array) -> tuple[Model, Array]:
    """`first` and `posterior` are the covariances before any driving, and of the proven model."""
    kind = KINDS[row - GIVEN - 1]
    wider = vector(**{name: spread for name, spread in WIDER.items() if name in kind})[MOTION:]
    # Slack that was not known of has been learned as lag and as a low gain, but a wet road has not.
    doubt = first if is_other_vehicle(row) else posterior + REDOUBT * first * (row != WET)
    return proven._replace(**kind), doubt + np.diag(wider**2)
