"""The steering of one tick: feed-forward along the smoothed line, and the blend on the errors that are predicted."""

import math
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate, Prediction, SteeringCommand
from ...values.plan import Line, Plan
from ...values.single_track import CRAWL, Model
from .blend import TURN_LENGTH, Feedback, softening
from .inverse_model import InverseModel
from .preview import line_at
from .smoothing import Smoothing
from .swap import Swap

KNOT_PERIOD = 0.09  # s
TIMING_SHARE = 0.08  # of the delay and the lag, by which no model is closer than
RESERVE = 0.5  # share of the grip that feedback may ask for, however much of it the bend takes
SLACK_GAIN = 3.0  # how much faster than the wheels the command moves, while it crosses the play or the dead zone


class Course(NamedTuple):
    """What is worked out once for each prediction, and steered by until the next. Angles are aims of the wheels."""

    prediction: Prediction
    road: Road
    station: float
    inverse: InverseModel
    feedback: Feedback
    heading_error: float
    curvature: float
    progress: float  # along the road, for each metre driven
    trim: float  # against the disturbance


class Ramp(NamedTuple):
    """The line is smooth, so the feed-forward is worked out at knots, and ramps from one to the next."""

    start: float
    end: float
    first: float
    last: float

    def at(self, time: float) -> float:
        return self.first + (self.last - self.first) * (time - self.start) / (self.end - self.start)


def through_slack(model: Model, wanted: float, linkage: float) -> float:
    """The command that crosses the play and the dead zone. A jump across them would chatter on every noise."""
    command = wanted + clamp(SLACK_GAIN * (wanted - linkage), -model.play / 2, model.play / 2)
    return command + clamp(SLACK_GAIN * command, -model.dead_zone, model.dead_zone)


class LateralController:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._angle = parameters, 0.0
        self._restart()

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def steer(self, estimate: Estimate, plan: Plan) -> SteeringCommand:
        """With no line to follow the wheels stay as they are. If they seem to be reversed, they are centred."""
        lateral, line, dt = estimate.lateral, plan.line, estimate.dt
        if estimate.restarted or line is None:
            self._restart()
        if lateral.suspected_reversed:
            return SteeringCommand(angle=self._limit(0.0, dt))
        if line is None or lateral.prediction is None:
            return SteeringCommand(angle=self._angle)

        course = self._course
        if course is None or course.prediction is not lateral.prediction:
            course = self._course = self._set_course(lateral, lateral.prediction, line)
        else:
            self._carry_errors(course, dt)
        inverse = course.inverse
        middle = estimate.time + dt / 2  # of the time for which the command holds
        if middle >= self._ramp.end:
            self._ramp = self._next_ramp(course, max(self._ramp.end + KNOT_PERIOD, middle))
        feedforward = self._ramp.at(middle)
        # Feedback gets the grip that the bend leaves, and always some: lost grip is met by slowing.
        aim_per_load = inverse.effective_wheelbase / inverse.speed**2
        gripping, reserve = lateral.grip * aim_per_load, RESERVE * lateral.grip * aim_per_load
        bend = course.curvature * inverse.effective_wheelbase
        self._swap.fade(inverse.speed, dt)
        feedback = course.feedback.angle(self._offset - self._swap.offset, self._swap.angle - self._direction)
        feedback = clamp(feedback, min(-gripping - bend, -reserve), max(gripping - bend, reserve))
        aim = feedforward + course.trim + feedback

        wanted = inverse.wheel_angle(aim) / inverse.model.gain - inverse.model.offset
        command = through_slack(inverse.model, wanted, course.prediction.motion.linkage)
        angle = self._limit(command, dt)
        self._surplus = aim + (angle - command) * inverse.model.gain - feedforward - course.trim
        return SteeringCommand(
            angle=angle,
            feedforward=feedforward,
            heading_error=course.heading_error,
            look_ahead_station=line.road.wrap(line.station + course.feedback.look_ahead),
        )

    def _restart(self) -> None:
        self._course: Course | None = None
        self._smoothing = Smoothing()
        self._swap = Swap(self._parameters.vehicle)
        self._offset = self._direction = 0.0  # of the car without lags, from the line
        self._surplus = 0.0  # the aim that was last sent, beyond what holds the line

    def _set_course(self, lateral: LateralEstimate, prediction: Prediction, line: Line) -> Course:
        """Hold the predicted motion against that of a perfectly placed car."""
        vehicle, road, motion, model = self._parameters.vehicle, line.road, prediction.motion, prediction.model
        speed = max(prediction.speed, CRAWL)
        period = prediction.time - self._course.prediction.time if self._course else 0.0
        inverse = InverseModel(vehicle, model, speed, prediction.acceleration)
        place = road.project(motion.x, motion.y, line.station + prediction.travel)
        if (last := self._course) and last.road is not road:
            self._swap.begin(old=last.road.project(motion.x, motion.y, last.station), new=place)
        self._smoothing.update(vehicle, inverse, road, place.station, period)

        point = line_at(road, place.station, self._smoothing.width(speed))
        perfect = inverse.perfect_car(point, speed)
        heading_error = angle_between(
            motion.yaw + motion.yaw_bias - motion.slip - model.pivot * motion.turn, place.heading
        )
        progress = math.cos(heading_error) / max(1 - point.curvature * place.offset, 0.5)  # for each metre driven
        slip, trim = motion.slip - progress * perfect.slip, inverse.aim_against(motion)
        wheel = model.gain * (motion.linkage + model.offset)
        turn = motion.turn - progress * perfect.turn
        yaw = slip + model.pivot * turn - heading_error - point.angle
        self._offset, self._direction = inverse.without_lags(
            offset=place.offset - point.offset + model.pivot * vehicle.wheelbase * math.sin(yaw),
            yaw=yaw,
            turn=turn,
            slip=slip,
            aim=wheel + model.progression * wheel**3 - trim - progress * perfect.aim,
        )

        request = progress * perfect.request
        self._ramp = Ramp(start=prediction.time, end=prediction.time, first=request, last=request)
        bend = angle_between(place.heading, road.pose(place.station + TURN_LENGTH * vehicle.scale)[2])
        error = abs(self._offset) + vehicle.wheelbase * abs(self._direction)
        timing_deviation = math.hypot(lateral.timing_deviation, TIMING_SHARE * (model.delay + inverse.lag))
        return Course(
            prediction=prediction,
            road=road,
            station=place.station,
            inverse=inverse,
            feedback=Feedback(
                self._parameters, inverse, bend, softening(vehicle, speed, timing_deviation, error)
            ),
            heading_error=heading_error,
            curvature=progress * point.curvature,
            progress=progress,
            trim=trim,
        )

    def _next_ramp(self, course: Course, end: float) -> Ramp:
        prediction, speed = course.prediction, course.inverse.speed
        later = max(speed + prediction.acceleration * (end - prediction.time), CRAWL)
        station = course.station + course.progress * (speed + later) / 2 * (end - prediction.time)
        perfect = course.inverse.perfect_car(line_at(course.road, station, self._smoothing.width(later)), later)
        return Ramp(start=self._ramp.end, end=end, first=self._ramp.last, last=course.progress * perfect.request)

    def _carry_errors(self, course: Course, dt: float) -> None:
        """Between two predictions, the car without lags turns by what was sent beyond the line's need."""
        travel = course.inverse.speed * dt
        turned = self._surplus * travel / course.inverse.effective_wheelbase
        self._offset += travel * math.sin(self._direction + turned / 2)
        self._direction += turned

    def _limit(self, wanted: float, dt: float) -> float:
        vehicle = self._parameters.vehicle
        step, lock = vehicle.max_steering_rate * dt, vehicle.max_steering_angle
        self._angle = clamp(clamp(wanted, self._angle - step, self._angle + step), -lock, lock)
        return self._angle
