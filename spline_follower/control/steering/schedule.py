"""What changes slowly with the speed, the road and what is known: the smoothing, the gains and the limits."""

import math

from ...parameters import Parameters, Steering, Vehicle
from ..progress import angle_between
from ..scalars import clamp, least, most, within
from .blend import TURN_LENGTH, blend, look_ahead, position_error, sharpness
from .preview import SURVEY_REACH, Preview
from .response import Response

BANDWIDTH = 5.5  # 1/s at which the default gains take out a heading error, once they are softened
DOUBT = 3.0  # 1/s; a doubt of a third of a second in the steering's timing halves that
DEFAULTS = Steering()
# The road is smoothed over this many seconds, plus a share of the steering's lag and of the tyres' settling time.
SMOOTHING, LAG_SHARE, SETTLING_SHARE = 0.09, 0.1, 0.3
LEAST_WIDTH = 0.1  # wheelbases
# Shares of the steering rate and of the lock that the line may ask for: to clip a brief peak costs less than smoothing.
RATE_USAGE, LOCK_USAGE = 1.15, 1.1
STEEPEST_APPROACH = 0.6  # rad to the road


def softening(vehicle: Vehicle, speed: float, doubt: float) -> float:
    """1 at low speed. Above about 17 m/s, for a car, it falls so that the feedback stays equally quick in time."""
    quickness = speed / vehicle.wheelbase * vehicle.max_steering_angle / DEFAULTS.max_yaw_delta
    return least(1.0, BANDWIDTH / (1.0 + DOUBT * doubt) / quickness)


class Feedback:
    """The blend, as set for one speed and place."""

    __slots__ = ("_brisk", "_far", "_firmer", "_full", "_sharp", "_soft", "_steering", "look_ahead")

    def __init__(
        self, parameters: Parameters, response: Response, preview: Preview, station: float, doubt: float
    ) -> None:
        steering, vehicle, road, speed = parameters.steering, parameters.vehicle, preview.road, response.speed
        turn = angle_between(road.pose(station)[2], road.pose(station + TURN_LENGTH * vehicle.scale)[2])
        self._steering, self._sharp = steering, sharpness(steering, turn)
        self.look_ahead = look_ahead(steering, speed, self._sharp)
        self._soft = soft = softening(vehicle, speed, doubt)
        # A car's cross-track gain, softened for a short vehicle at speed, would hardly hold it to the line at all.
        slack = most(DEFAULTS.crosstrack_gain, steering.crosstrack_gain) / DEFAULTS.crosstrack_gain * vehicle.scale
        self._firmer = most(1.0 / most(math.sqrt(slack), soft), 1.0)
        self._full = vehicle.max_steering_angle * response.length / vehicle.wheelbase
        # The cross-track term is capped where it asks for a steeper approach than the vehicle can turn out of.
        approach = least(STEEPEST_APPROACH, 0.4 * parameters.grip / speed)
        self._far = approach / (
            soft * self._firmer * steering.crosstrack_gain * steering.max_yaw_delta + 0.3 / self.look_ahead
        )
        quickness = speed / response.length * soft * self._full / steering.max_yaw_delta
        self._brisk = response.wheel_rate(vehicle) / quickness

    def angle(self, offset: float, heading_error: float) -> float:
        offset = within(offset, self._far)
        position = position_error(offset, heading_error, self.look_ahead)
        angle = self._full * blend(
            self._steering, position, heading_error, self._firmer * offset, self._sharp, self._soft
        )
        # A larger angle than `brisk` could not be unwound in time at the steering rate, and would start a weave.
        return angle if abs(angle) < self._brisk else math.copysign(math.sqrt(self._brisk * abs(angle)), angle)


class Smoothing:
    """How widely the road is smoothed: more for slow steering, and where the wheels cannot turn fast or far enough."""

    def __init__(self) -> None:
        self._seconds = self._least = self._widening = 0.0

    def width(self, speed: float) -> float:
        return math.hypot(speed * self._seconds, self._least) + self._widening

    def update(self, vehicle: Vehicle, response: Response, preview: Preview, station: float, dt: float) -> None:
        speed, model = response.speed, response.model
        self._seconds = SMOOTHING + LAG_SHARE * response.lag + SETTLING_SHARE * response.settling
        self._least = LEAST_WIDTH * vehicle.wheelbase
        width = self.width(speed)
        lead = speed * (response.lag + response.settling * vehicle.wheelbase / response.length)
        # A survey reaches only a few widths, so one is sent ahead. What it finds is then watched all the way in.
        station, notice = station + speed * model.delay, 2.0 * speed + 3.0 * vehicle.wheelbase
        farthest = most(notice - SURVEY_REACH * width, 0.0)
        sharpest, steepest = preview.survey(station + farthest, width, lead)
        if self._widening and farthest:
            for nearer in (station, station + 0.5 * farthest):
                curvature, change = preview.survey(nearer, width, lead)
                sharpest, steepest = most(sharpest, curvature), most(steepest, change)
        strain = steepest * response.length * speed / (RATE_USAGE * response.wheel_rate(vehicle))
        lock = least(model.gain * vehicle.max_steering_angle, 1.4)
        strain = most(strain, (sharpest * vehicle.wheelbase / math.tan(lock) / LOCK_USAGE) ** 6)
        # The line moves with the width, so it grows well before the place that needs it, and shrinks slowly.
        growth = clamp(1.75 * math.log(strain + 1e-9), -0.25, 1.75) * dt
        self._widening = clamp(self._widening + growth * width, 0.0, 0.7 * speed + vehicle.wheelbase)
