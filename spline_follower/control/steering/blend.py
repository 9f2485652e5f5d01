"""The feedback: look-ahead, sharpness, the three errors and their blend.

The errors are what is left after subtracting what a perfectly placed car would see. That straightens the road: the
look-ahead point lies dead ahead of such a car, and the road there runs its way.
"""

import math

from ...parameters import Steering
from ..scalars import within

TURN_LENGTH = 10.0  # m of road, for a car, over which the turn that gives sharpness is measured


def sharpness(steering: Steering, turn: float) -> float:
    """0 on a straight, 1 in a fully sharp curve."""
    return within(abs(turn) * steering.sharp_curve_sensitivity, 1.0)


def look_ahead(steering: Steering, speed: float, sharp: float) -> float:
    on_straight = steering.look_ahead_base + speed * steering.look_ahead_speed_factor
    return on_straight * (1.0 + (steering.sharp_curve_look_ahead_scale - 1.0) * sharp)


def position_error(offset: float, heading_error: float, distance: float) -> float:
    """Bearing of the look-ahead point less the direction of travel."""
    return heading_error - math.atan2(offset, distance)


def blend(steering: Steering, position: float, heading: float, offset: float, sharp: float, soft: float = 1.0) -> float:
    """The three errors as a share of full lock. `soft` scales the angles, and its square the offset."""
    weight = steering.heading_weight + (steering.heading_weight_on_sharp_curve - steering.heading_weight) * sharp
    angle = (1.0 - weight) * position + weight * heading
    return within(soft * (angle / steering.max_yaw_delta - soft * steering.crosstrack_gain * offset), 1.0)
