"""How widely the road is smoothed: more for slow steering, and where the wheels cannot turn fast or far enough."""

import math

from ...geometry import clamp
from ...parameters import Vehicle
from ...road.spline import Road
from ...values.lateral import LateralEstimate
from ...values.route import is_parking
from .inverse_model import InverseModel
from .preview import SURVEY_REACH, survey

# The width is this many seconds of travel, plus shares of the steering's lag and of the tyres' settling time.
SMOOTHING_TIME, LAG_SHARE, SETTLING_SHARE = 0.09, 0.1, 0.3
# While the steering's response is unknown, the line turns in early and gently. That shows it before it matters.
EARLY_START = 0.68  # s of travel, the least width then; a little less for a small vehicle
KNOWN_TIMING, UNKNOWN_TIMING = 0.3, 0.38  # s of deviation at which none of that applies, and all of it
KNOWN_RESPONSE, UNKNOWN_RESPONSE = 0.06, 0.12  # likewise, for the share by which its size is in doubt
SIZE_SHARE = 0.7  # of EARLY_START is enough to show the size
LEAST_WIDTH = 0.1  # wheelbases
PIVOT_SHARE = 1.0  # of the distance to the pivot, added to that
# Shares of the steering rate and of the lock that the line may ask for: to clip a brief peak costs less than smoothing.
RATE_USAGE, LOCK_USAGE = 1.15, 1.1
NOTICE = 2.0  # s before a place that needs more width, at which the line begins to widen
# The line moves with its width, so that grows well before the place that needs it, and shrinks slowly. Both in 1/s.
WIDENING_RATE, NARROWING_RATE = 1.75, 0.25
MAX_WIDENING = 0.7  # s of travel


class Smoothing:
    def __init__(self) -> None:
        self._seconds = self._early = self._least = self._widening = 0.0

    def width(self, speed: float) -> float:
        return max(self._needed(speed), speed * self._early)

    def _needed(self, speed: float) -> float:
        return math.hypot(speed * self._seconds, self._least) + self._widening

    def update(
        self, vehicle: Vehicle, inverse: InverseModel, road: Road, station: float, lateral: LateralEstimate, dt: float
    ) -> None:
        speed = inverse.speed
        timing = (lateral.timing_deviation - KNOWN_TIMING) / (UNKNOWN_TIMING - KNOWN_TIMING)
        size = (lateral.response_deviation - KNOWN_RESPONSE) / (UNKNOWN_RESPONSE - KNOWN_RESPONSE)
        unknown = max(clamp(timing, 0.0, 1.0), SIZE_SHARE * clamp(size, 0.0, 1.0))
        self._seconds = SMOOTHING_TIME + LAG_SHARE * inverse.lag + SETTLING_SHARE * inverse.settling
        self._early = EARLY_START * unknown * min(vehicle.speed_scale, 1.0) ** 0.3
        self._least = (LEAST_WIDTH + PIVOT_SHARE * (abs(inverse.model.pivot) + inverse.model.swing)) * vehicle.wheelbase
        if is_parking(road, station, vehicle):  # the speed gives way to the steering, so the line need not
            self._widening *= math.exp(-WIDENING_RATE * dt)
            return
        width = self._needed(speed)
        # A survey reaches only a few widths, so one is sent ahead. What it finds is then watched all the way in.
        farthest = max(NOTICE * speed + 3 * vehicle.wheelbase - SURVEY_REACH * width, 0.0)
        distances = (farthest, farthest / 2, 0.0) if self._widening and farthest else (farthest,)
        strain = max(_strain(vehicle, inverse, road, station + distance, width) for distance in distances)
        growth = clamp(WIDENING_RATE * math.log(strain + 1e-9), -NARROWING_RATE, WIDENING_RATE)
        self._widening = clamp(self._widening + growth * dt * width, 0.0, MAX_WIDENING * speed + vehicle.wheelbase)


def _strain(vehicle: Vehicle, inverse: InverseModel, road: Road, station: float, width: float) -> float:
    """Over 1 where the line asks for more than the steering rate or the lock allows."""
    speed, length = inverse.speed, inverse.effective_wheelbase
    lead = speed * (inverse.lag + inverse.settling * vehicle.wheelbase / length)
    sharpest, steepest = survey(road, station, width, lead)
    full_lock = math.tan(min(inverse.model.gain * vehicle.max_steering_angle, 1.4)) / vehicle.wheelbase
    of_rate = steepest * length * speed / (RATE_USAGE * inverse.wheel_rate)
    # Width takes little off a peak of curvature, so a small excess of that counts for much.
    return max(of_rate, (sharpest / (LOCK_USAGE * full_lock)) ** 6)
