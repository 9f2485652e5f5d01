"""How the parameters that nobody has set follow the wheelbase.

Accelerations are the same at any size, so a model of a car has its lengths times the size, and its speeds and times
times the root of that. A vehicle that is larger than a car drives a car's roads, so little but its body
and its look-ahead change.
"""

import math
from typing import NamedTuple

CAR_WHEELBASE = 2.7  # m
CARS = 1.8, 3.8  # m of wheelbase between which a vehicle is a passenger car, and keeps the defaults
TRANSITION = 1.2  # beyond those by this factor, its size is its wheelbase over a car's; in between, part of the way


def size(wheelbase: float) -> float:
    """Beside a passenger car's."""
    beyond = max(CARS[0] / wheelbase, wheelbase / CARS[1])
    return 1 + min(max(beyond - 1, 0.0) / (TRANSITION - 1), 1.0) * (wheelbase / CAR_WHEELBASE - 1)


class Scaling(NamedTuple):
    """Powers of the size."""

    smaller: float  # for a vehicle that is smaller than a car
    larger: float = 0.0
    most: float = math.inf

    def of(self, default: float, wheelbase: float) -> float:
        """To three figures, which read well in a parameter dump."""
        ratio = size(wheelbase)
        return float(f"{min(default * ratio ** (self.smaller if ratio < 1 else self.larger), self.most):.3g}")


LENGTH, GROWING_LENGTH = Scaling(1), Scaling(1, 1)
SPEED = TIME = Scaling(1 / 2)
PER_TIME = Scaling(-1 / 2)
LOCALISED = Scaling(1 / 2)  # a length that the localiser's error takes up, which shrinks less than the vehicle

SCALINGS = {
    "speed.max_speed": SPEED,
    "speed.max_reverse_speed": SPEED,
    "speed.min_speed": Scaling(1 / 2, -1 / 3),  # a long vehicle's front axle needs more grip in a tight bend
    "speed.accel_rate": PER_TIME,
    "speed.max_jerk": PER_TIME,
    "speed.throttle_gain": Scaling(-0.4),  # less than a rate, since a small motor may be as late as a car's
    "steering.look_ahead_base": GROWING_LENGTH,
    "steering.look_ahead_speed_factor": TIME,
    "steering.crosstrack_gain": Scaling(
        -1, -0.15
    ),  # a long vehicle turns out of its approach late, and would overshoot
    "curvature.sample_span": LENGTH,
    "curvature.brake_preview_distance": LENGTH,
    "path.search_radius": LENGTH,
    "path.end_of_path_threshold": LENGTH,
    "path.max_deviation": LOCALISED,
    "speed_bump.slow_speed": SPEED,
    "speed_bump.scan_base": LENGTH,
    "speed_bump.scan_speed_factor": TIME,
    "following.stop_gap": LENGTH,
    "following.min_follow_gap": LENGTH,
    "following.time_gap": TIME,
    "following.scan_base": LENGTH,
    "following.scan_speed_factor": TIME,
    "objects.lateral_margin": LENGTH,
    "objects.sight_clearance": LENGTH,
    "objects.timeout": Scaling(1 / 4),  # a small vehicle's detector is hardly faster
    "vehicle.front_overhang": GROWING_LENGTH,
    "vehicle.rear_overhang": GROWING_LENGTH,
    # Small vehicles are squat, and roads allow no more than 2.55 m by 4 m.
    "vehicle.width": Scaling(0.85, 1, most=2.55),
    "vehicle.height": Scaling(1, 1, most=4.0),
    "vehicle.max_steering_rate": PER_TIME,
    "vehicle.brake_delay": TIME,
    "vehicle.steering_delay": TIME,
    "vehicle.steering_lag": TIME,
    "follow_path.lateral_tolerance": LOCALISED,
}
