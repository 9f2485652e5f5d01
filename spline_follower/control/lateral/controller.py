"""The steering of one tick: feed-forward along the smoothed line, and the blend on the errors that are predicted."""

import math
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate, Prediction, SteeringCommand
from ...values.plan import Line, Plan
from ...values.route import is_parking
from ...values.single_track import CRAWL, Model, Motion
from .blend import TURN_LENGTH, Feedback, parking_firmness, softening
from .inverse_model import InverseModel, PerfectCar
from .preview import LinePoint, line_at
from .probe import Probe
from .smoothing import Smoothing
from .swap import Swap

KNOT_PERIODS = 0.09, 0.2  # s between two knots of the feed-forward: half that of the predictions, within these
TIMING_SHARE = 0.1  # of the delay and the lag; no model of a real steering is closer than that
DOUBT_WEIGHT = 9.0  # standard deviations of the position count as error, so that firm gains do not steer after noise
# Firm gains and a limited steering rate make a weave, so a command that was held back counts as a large error.
SHORTFALL_WEIGHT, SHORTFALL_MEMORY = 7.0, 2.0  # times its angle; s
SHORTFALL_TIME = 0.3  # s at the steering rate; a command that was held back by that much undoes the overdrive
RESERVE = 0.5  # share of the grip that feedback may ask for, however much of it the bend takes
SLACK_GAIN = 3.0  # how much faster than the wheels the command moves, while it crosses the play or the dead zone


class Course(NamedTuple):
    """What is worked out once for each prediction, and steered by until the next."""

    prediction: Prediction
    road: Road
    station: float  # of the predicted motion
    progress: float  # along the road, for each metre driven
    heading_error: float
    inverse: InverseModel
    feedback: Feedback
    lowest_feedback: float
    highest_feedback: float
    knot_period: float


class Knot(NamedTuple):
    """The line is smooth, so the feed-forward is worked out at knots, and ramps from one to the next."""

    time: float
    feedforward: float  # the aim that the line needs
    wheel: float  # the wheel angle that gives it, against the disturbance


def through_slack(model: Model, wanted: float, linkage: float) -> float:
    """The command that crosses the play and the dead zone. A jump across them would chatter on every noise."""
    command = wanted + clamp(SLACK_GAIN * (wanted - linkage), -model.play / 2, model.play / 2)
    return float(command + clamp(SLACK_GAIN * command, -model.dead_zone, model.dead_zone))


class LateralController:
    _knots: tuple[Knot, Knot]  # those before and after this tick

    def __init__(self, parameters: Parameters, angle: float = 0.0) -> None:
        """`angle` is the last that was sent."""
        self._parameters, self._angle = parameters, angle
        self._probe = Probe()
        self._rounded_off = 0.0  # of the last angle, by `vehicle.steering_step`
        self._restart()

    def _restart(self) -> None:
        self._course: Course | None = None
        self._smoothing, self._swap = Smoothing(), Swap(self._parameters.vehicle)
        self._offset = self._direction = 0.0  # of the car without lags, from the line
        self._aim_error = 0.0  # of the wheels, from those of the perfect car
        self._shortfall = 0.0  # the most by which the limits have lately held the command back
        self._surplus = 0.0  # the wheel angle that was last sent, beyond what holds the line

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def steer(self, estimate: Estimate, plan: Plan) -> SteeringCommand:
        """With no line to follow the wheels stay as they are. If they seem to be reversed, they are centred."""
        lateral, line, dt = estimate.lateral, plan.line, estimate.dt
        if estimate.restarted or line is None or lateral.suspected_reversed:
            self._restart()
        if lateral.suspected_reversed:
            return SteeringCommand(angle=self._limit(0.0, dt))
        if line is None or lateral.prediction is None:
            return SteeringCommand(angle=self._angle)

        course = self._course
        if course is None or course.prediction is not lateral.prediction:
            course = self._course = self._set_course(lateral, lateral.prediction, line)
        else:
            self._carry_errors(course.inverse, dt)
        self._swap.fade(course.inverse.speed, dt)
        feedback = course.feedback.angle(self._offset - self._swap.offset, self._swap.angle - self._direction)
        feedback = clamp(feedback, course.lowest_feedback, course.highest_feedback)
        feedforward, wheel = self._feed_forward(course, estimate.time + dt / 2)  # the command holds for a tick

        model, overdrive = course.prediction.model, course.inverse.overdrive
        overdriven = self._aim_error + overdrive * (feedback - self._aim_error)
        pressed = clamp(overdriven, course.lowest_feedback, course.highest_feedback)
        if self._parameters.steering.learning and not line.road.is_manoeuvre:
            wheel += self._probe.angle(
                self._parameters.vehicle, line, course.inverse.speed, lateral.timing_deviation, dt
            )
        wanted = through_slack(model, (wheel + pressed) / model.gain - model.offset, course.prediction.motion.linkage)
        angle = self._limit(wanted, dt)
        self._shortfall = max(self._shortfall, abs(angle - wanted))
        self._surplus = feedback + (pressed - overdriven + (angle - wanted) * model.gain) / overdrive
        angle = self._in_steps(angle) if lateral.prediction.speed > CRAWL else angle
        look_ahead_station = line.road.wrap(line.station + course.feedback.look_ahead)
        return SteeringCommand(angle, feedforward, course.heading_error, look_ahead_station)

    def _set_course(self, lateral: LateralEstimate, prediction: Prediction, line: Line) -> Course:
        """Hold the predicted motion against that of a perfectly placed car."""
        vehicle, last, road = self._parameters.vehicle, self._course, line.road
        motion, model, speed = prediction.motion, prediction.model, max(prediction.speed, CRAWL)
        inverse = InverseModel(vehicle, model, speed, prediction.acceleration)
        place = road.project(motion.x, motion.y, line.station + prediction.travel)
        if last and last.road is not road:
            self._swap.begin(old=last.road.project(motion.x, motion.y, last.station), new=place)
        period = prediction.time - last.prediction.time if last else 0.0
        self._smoothing.update(vehicle, inverse, road, place.station, lateral, period)

        point, settled = line_at(road, place.station, self._smoothing.width(speed), inverse.skid)
        travelling = motion.yaw + motion.yaw_bias - motion.slip - model.skid(motion.turn, motion.settled)
        heading_error = angle_between(travelling, place.heading)
        progress = math.cos(heading_error) / max(1 - point.curvature * place.offset, 0.5)
        perfect = PerfectCar(*[progress * value for value in inverse.perfect_car(point, speed)])
        settled_error = motion.settled - progress * settled * vehicle.wheelbase
        self._find_errors(inverse, motion, perfect, place, point, heading_error, settled_error)
        first = self._knot(inverse, motion, prediction.time, perfect.request)
        self._knots = first, first

        timing_deviation = math.hypot(lateral.timing_deviation, TIMING_SHARE * (model.delay + inverse.lag))
        self._shortfall *= math.exp(-period / SHORTFALL_MEMORY)
        offset = math.hypot(self._offset, DOUBT_WEIGHT * lateral.side_deviation)
        error = offset + vehicle.wheelbase * (abs(self._direction) + SHORTFALL_WEIGHT * self._shortfall)
        soft = softening(vehicle, speed, timing_deviation, model.delay, error)
        soft /= 1 + (inverse.overdrive - 1) * min(self._shortfall / (SHORTFALL_TIME * vehicle.max_steering_rate), 1.0)
        if is_parking(road, place.station, vehicle):
            soft = max(soft, parking_firmness(vehicle, speed))
        turn_ahead = angle_between(place.heading, road.pose(place.station + TURN_LENGTH * vehicle.scale)[2])
        # Feedback gets the grip that the bend leaves, and always some: lost grip is met by slowing.
        gripping = lateral.grip * inverse.effective_wheelbase / speed**2
        bend = progress * point.curvature * inverse.effective_wheelbase
        return Course(
            prediction=prediction,
            road=road,
            station=place.station,
            progress=progress,
            heading_error=heading_error,
            inverse=inverse,
            feedback=Feedback(self._parameters, inverse, turn_ahead, soft),
            lowest_feedback=-max(gripping + bend, RESERVE * gripping),
            highest_feedback=max(gripping - bend, RESERVE * gripping),
            knot_period=clamp(period / 2, *KNOT_PERIODS),
        )

    def _find_errors(
        self,
        inverse: InverseModel,
        motion: Motion,
        perfect: PerfectCar,
        place: Place,
        point: LinePoint,
        heading_error: float,
        settled_error: float,
    ) -> None:
        """They are taken at the pivot, which does not swing out before it turns in."""
        model, turn, slip = inverse.model, motion.turn - perfect.turn, motion.slip - perfect.slip
        yaw = slip + model.skid(turn, settled_error) - heading_error - point.angle
        swung = inverse.skid.settling * model.swing * settled_error
        self._aim_error = model.aim(motion.linkage) + inverse.aim_of(motion.disturbance) - perfect.aim
        self._offset, self._direction = inverse.without_lags(
            offset=place.offset - point.offset + swung + inverse.skid.pivot * math.sin(yaw),
            yaw=yaw,
            turn=turn,
            slip=slip,
            aim=self._aim_error,
        )

    def _carry_errors(self, inverse: InverseModel, dt: float) -> None:
        """Between two predictions, the car without lags turns by what was sent beyond the line's need."""
        travel = inverse.speed * dt
        turned = self._surplus * travel / inverse.effective_wheelbase
        self._offset += travel * math.sin(self._direction + turned / 2)
        self._direction += turned
        self._aim_error += (self._surplus - self._aim_error) * -math.expm1(-dt * inverse.overdrive / inverse.lag)

    def _feed_forward(self, course: Course, time: float) -> tuple[float, float]:
        """The fields of a Knot, at any time."""
        start, end = self._knots
        if time >= end.time:
            start, end = self._knots = end, self._knot_ahead(course, max(end.time + course.knot_period, time))
        share = (time - start.time) / (end.time - start.time)
        feedforward = start.feedforward + share * (end.feedforward - start.feedforward)
        return feedforward, start.wheel + share * (end.wheel - start.wheel)

    def _knot_ahead(self, course: Course, time: float) -> Knot:
        prediction, inverse, span = course.prediction, course.inverse, time - course.prediction.time
        speed = max(inverse.speed + prediction.acceleration * span, CRAWL)
        station = course.station + course.progress * (inverse.speed + speed) / 2 * span
        point, _ = line_at(course.road, station, self._smoothing.width(speed), inverse.skid)
        perfect = inverse.perfect_car(point, speed)
        return self._knot(inverse, prediction.motion, time, course.progress * perfect.request)

    @staticmethod
    def _knot(inverse: InverseModel, motion: Motion, time: float, request: float) -> Knot:
        wheel = inverse.wheel_angle(request - inverse.aim_of(motion.disturbance))
        return Knot(time=time, feedforward=request, wheel=wheel)

    def _in_steps(self, angle: float) -> float:
        """For a steering that moves in steps: error diffusion between two of them, so that their mean is the angle."""
        step, lock = self._parameters.vehicle.steering_step, self._parameters.vehicle.max_steering_angle
        if not step:
            return angle
        wanted = angle + self._rounded_off
        # Between two steps, where f1tenth_gym's servo rests; just off the middle, which is a tie for one that rounds.
        sent = (math.floor(wanted / step) + 0.499) * step
        self._rounded_off = wanted - sent
        return clamp(sent, -lock, lock)

    def _limit(self, wanted: float, dt: float) -> float:
        vehicle = self._parameters.vehicle
        step, lock = vehicle.max_steering_rate * dt, vehicle.max_steering_angle
        self._angle = clamp(clamp(wanted, self._angle - step, self._angle + step), -lock, lock)
        return self._angle
