"""How the parameters that nobody has set follow the wheelbase.

Accelerations are the same at any size, so a model of a car has its lengths times the size, and its speeds and times
times the root of that. A vehicle that is larger than a car drives a car's roads, so only its body and its
look-ahead grow.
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
    power: float  # of the size
    largest_size: float = 1.0

    def of(self, default: float, wheelbase: float) -> float:
        """To three figures, which read well in a parameter dump."""
        return float(f"{default * min(size(wheelbase), self.largest_size) ** self.power:.3g}")


LENGTH, PER_LENGTH = Scaling(1), Scaling(-1)
SPEED = TIME = Scaling(1 / 2)
PER_TIME = Scaling(-1 / 2)
LOCALISED = Scaling(1 / 2)  # a length that the localiser's error takes up, which shrinks less than the vehicle

SCALINGS = {
    "speed.max_speed": SPEED,
    "speed.max_reverse_speed": SPEED,
    "speed.min_speed": SPEED,
    "speed.accel_rate": PER_TIME,
    "speed.max_jerk": PER_TIME,
    "speed.throttle_gain": Scaling(-0.4),  # less than a rate, since a small motor may be as late as a car's
    "steering.look_ahead_base": Scaling(1, largest_size=math.inf),
    "steering.look_ahead_speed_factor": TIME,
    "steering.crosstrack_gain": PER_LENGTH,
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
    "objects.timeout": Scaling(1 / 4),  # a small vehicle's detector is hardly faster
    "vehicle.front_overhang": Scaling(1, largest_size=math.inf),
    "vehicle.rear_overhang": Scaling(1, largest_size=math.inf),
    # Small vehicles are squat, and roads allow no more than 2.55 m by 4 m.
    "vehicle.width": Scaling(0.85, largest_size=1.506),
    "vehicle.height": Scaling(1, largest_size=2.0),
    "vehicle.max_steering_rate": PER_TIME,
    "vehicle.brake_delay": TIME,
    "vehicle.steering_delay": TIME,
    "vehicle.steering_lag": TIME,
    "follow_path.lateral_tolerance": LOCALISED,
}
