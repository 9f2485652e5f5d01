"""The line stage: the route, smoothed as widely as this steering needs.

The width is more for a slow steering, and where the wheels cannot turn fast or far enough.
"""

import math

from ...geometry import clamp
from ...parameters import Parameters, Vehicle
from ...road.smoothed import SURVEY_REACH, survey
from ...road.spline import Road
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate, Prediction, Smoothing
from ...values.plan import Line
from ...values.route import Route, is_parking
from ...values.single_track import Response

# The width is this many seconds of travel, plus shares of the steering's lag and of the tyres' settling time.
SMOOTHING_TIME, LAG_SHARE, SETTLING_SHARE = 0.09, 0.1, 0.3
# While the steering's response is unknown, the line turns in early and gently. That shows it before it matters.
EARLY_START = 0.68  # s of travel, the least width then; a little less for a small vehicle
ROUGH_TIMING, DOUBTFUL_TIMING = 0.3, 0.38  # s of deviation at which none of that applies, and all of it
KNOWN_RESPONSE, UNKNOWN_RESPONSE = 0.06, 0.12  # likewise, for the share by which its size is in doubt
SIZE_SHARE = 0.7  # of EARLY_START is enough to show the size
LEAST_WIDTH = 0.1  # wheelbases, to which the distance to the pivot is added
# Shares of the steering rate and of the lock that the line may ask for: to clip a brief peak costs less than smoothing.
RATE_USAGE, LOCK_USAGE = 1.15, 1.1
NOTICE = 2.0  # s before a place that needs more width, at which the line begins to widen
# The line moves with its width, so that grows well before the place that needs it, and shrinks slowly. Both in 1/s.
WIDENING_RATE, NARROWING_RATE = 1.75, 0.25
MAX_WIDENING = 0.7  # s of travel


class LinePlanner:
    """The line's place follows the route on every tick. Its width is chosen for each new estimate."""

    def __init__(self, parameters: Parameters) -> None:
        self._smoothing: Smoothing | None = None
        self._chosen_at = 0.0
        self.configure(parameters)

    def configure(self, parameters: Parameters) -> None:
        self._vehicle = parameters.vehicle

    def update(self, estimate: Estimate, route: Route) -> Line | None:
        """None while there is no odometry or no road."""
        progress, prediction = route.progress, estimate.lateral.prediction
        if progress is None or estimate.restarted:
            self._smoothing = None
        if progress is None:
            return None
        road, station = progress.road, progress.place.station
        if prediction and (estimate.is_new or self._smoothing is None):
            self._smoothing = self._choose(estimate.lateral, prediction, road, station + prediction.travel)
            self._chosen_at = prediction.time
        return Line(road=road, station=station, is_new=route.is_new, smoothing=self._smoothing or Smoothing())

    def _choose(self, lateral: LateralEstimate, prediction: Prediction, road: Road, station: float) -> Smoothing:
        vehicle, model = self._vehicle, prediction.model
        response = model.response(vehicle, prediction.speed, prediction.acceleration)
        timing = (lateral.timing_deviation - ROUGH_TIMING) / (DOUBTFUL_TIMING - ROUGH_TIMING)
        size = (lateral.response_deviation - KNOWN_RESPONSE) / (UNKNOWN_RESPONSE - KNOWN_RESPONSE)
        unknown = max(clamp(timing, 0.0, 1.0), SIZE_SHARE * clamp(size, 0.0, 1.0))
        smoothing = Smoothing(
            time=SMOOTHING_TIME + LAG_SHARE * response.lag + SETTLING_SHARE * response.settling,
            least=(LEAST_WIDTH + abs(model.pivot) + model.swing) * vehicle.wheelbase,
            widening=self._smoothing.widening if self._smoothing else 0.0,
            early=EARLY_START * unknown * vehicle.time_scale**0.3,
        )
        dt = prediction.time - self._chosen_at if self._smoothing else 0.0
        if is_parking(road, station, vehicle):  # the speed gives way to the steering, so the line need not
            return smoothing._replace(widening=smoothing.widening * math.exp(-WIDENING_RATE * dt))
        width = smoothing.needed(response.speed)
        # A survey reaches only a few widths, so one is sent ahead. What it finds is then watched all the way in.
        farthest = max(NOTICE * response.speed + 3 * vehicle.wheelbase - SURVEY_REACH * width, 0.0)
        distances = (farthest, farthest / 2, 0.0) if smoothing.widening and farthest else (farthest,)
        strain = max(_strain(vehicle, response, road, station + distance, width) for distance in distances)
        growth = clamp(WIDENING_RATE * math.log(strain + 1e-9), -NARROWING_RATE, WIDENING_RATE)
        widest = MAX_WIDENING * response.speed + vehicle.wheelbase
        return smoothing._replace(widening=clamp(smoothing.widening + growth * dt * width, 0.0, widest))


def _strain(vehicle: Vehicle, response: Response, road: Road, station: float, width: float) -> float:
    """Over 1 where the line asks for more than the steering rate or the lock allows."""
    speed, length = response.speed, response.effective_wheelbase
    lead = speed * (response.lag + response.settling * vehicle.wheelbase / length)
    sharpest, steepest = survey(road, station, width, lead)
    of_rate = steepest * length * speed / (RATE_USAGE * response.wheel_rate)
    # Width takes little off a peak of curvature, so a small excess of that counts for much.
    return max(of_rate, (sharpest / (LOCK_USAGE * response.full_lock)) ** 6)
