"""The steering of one tick: feed-forward along the smoothed line, and the blend on the errors that are predicted."""

import math
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...road.smoothed import LinePoint, line_at
from ...road.spline import Place, Road
from ...values.estimate import Estimate
from ...values.lateral import LateralEstimate, Prediction, SteeringCommand
from ...values.plan import Line
from ...values.route import is_parking
from ...values.single_track import CRAWL, Model, Motion
from .blend import TURN_LENGTH, Feedback, calming, parking_firmness, rate_limited, softening
from .inverse_model import InverseModel, ReferenceState
from .probe import Probe
from .transfer import BumplessTransfer

TIMING_SHARE = 0.1  # of the delay and the lag; no model of a real steering is closer than that
DOUBT_WEIGHT = 9.0  # standard deviations of the position count as error, so that firm gains do not steer after noise
# Firm gains and a limited steering rate make a weave, so a command that was held back counts as a large error.
SHORTFALL_WEIGHT, SHORTFALL_MEMORY = 7.0, 2.0  # times its angle; s
SHORTFALL_TIME = 0.3  # s at the steering rate; a command that was held back by that much undoes the overdrive
FORESIGHT = 0.4  # s; a sideways speed counts as the offset that it makes in this time
RESERVE = 0.5  # share of the grip that feedback may ask for, however much of it the bend takes
SLACK_GAIN = 3.0  # how much faster than the wheels the command moves, while it crosses the play or the dead zone


class Linearisation(NamedTuple):
    """The model and the gains about one prediction. They serve until the next estimate."""

    prediction: Prediction
    road: Road
    station: float  # of the predicted motion
    progress: float  # along the road, for each metre driven
    straying: float
    heading_error: float
    inverse: InverseModel
    feedback: Feedback
    lowest_feedback: float
    highest_feedback: float


def through_slack(model: Model, wanted: float, linkage: float) -> float:
    """The command that crosses the play and the dead zone. A jump across them would chatter on every noise."""
    command = wanted + clamp(SLACK_GAIN * (wanted - linkage), -model.play / 2, model.play / 2)
    return float(command + clamp(SLACK_GAIN * command, -model.dead_zone, model.dead_zone))


def _feed_forward(about: Linearisation, line: Line, time: float) -> float:
    """The aim that the line needs, where the vehicle will be when a command of that time acts."""
    prediction, inverse, span = about.prediction, about.inverse, time - about.prediction.time
    speed = max(inverse.speed + prediction.acceleration * span, CRAWL)
    station = about.station + about.progress * (inverse.speed + speed) / 2 * span
    point, _ = line_at(about.road, station, line.smoothing.width(speed), inverse.skid)
    return about.progress * inverse.reference(point, speed).request


class LateralController:
    """It is linearised for each new estimate. The feed-forward and the feedback are worked out on every tick."""

    def __init__(self, parameters: Parameters, angle: float = 0.0) -> None:
        """`angle` is the last that was sent."""
        self._parameters, self._angle = parameters, angle
        self._probe = Probe()
        self._rounded_off = 0.0  # of the last angle, by `vehicle.steering_step`
        self._restart()

    def _restart(self) -> None:
        self._linearisation: Linearisation | None = None
        self._transfer = BumplessTransfer(self._parameters.vehicle)
        self._road_is_new = False  # since the last linearisation
        self._offset = self._direction = 0.0  # of the car without lags, from the line
        self._aim_error = 0.0  # of the wheels, from those of the reference state
        self._shortfall = 0.0  # the most by which the limits have lately held the command back
        self._surplus = 0.0  # the wheel angle that was last sent, beyond what holds the line

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters

    def steer(self, estimate: Estimate, line: Line | None) -> SteeringCommand:
        """With no line to follow the wheels stay as they are. If they seem to be reversed, they are centred."""
        lateral, dt = estimate.lateral, estimate.dt
        if estimate.restarted or line is None or lateral.suspected_reversed:
            self._restart()
        if lateral.suspected_reversed:
            return SteeringCommand(angle=self._limit(0.0, dt))
        if line is None or lateral.prediction is None:
            return SteeringCommand(angle=self._angle)

        self._road_is_new |= line.is_new
        if estimate.is_new or self._linearisation is None:
            self._linearisation = self._linearise(lateral, lateral.prediction, line)
        else:
            self._carry_errors(self._linearisation.inverse, dt)
        about = self._linearisation
        self._transfer.fade(about.inverse.speed, dt)
        feedback = about.feedback.angle(self._offset - self._transfer.offset, self._transfer.angle - self._direction)
        feedback = clamp(feedback, about.lowest_feedback, about.highest_feedback)
        feedforward = _feed_forward(about, line, estimate.time + dt / 2)  # the command holds for a tick
        wheel = about.inverse.wheel_angle(feedforward - about.inverse.aim_of(about.prediction.motion.disturbance))

        model, overdrive = about.prediction.model, about.inverse.overdrive
        overdriven = self._aim_error + overdrive * (feedback - self._aim_error)
        pressed = clamp(overdriven, about.lowest_feedback, about.highest_feedback)
        if self._parameters.steering.learning and not line.road.is_manoeuvre:
            wheel += self._probe.angle(
                self._parameters.vehicle, line, about.inverse.speed, lateral.timing_deviation, dt
            )
        wanted = through_slack(model, (wheel + pressed) / model.gain - model.offset, about.prediction.motion.linkage)
        angle = self._limit(wanted, dt)
        self._shortfall = max(self._shortfall, abs(angle - wanted))
        self._surplus = feedback + (pressed - overdriven + (angle - wanted) * model.gain) / overdrive
        angle = self._in_steps(angle) if lateral.prediction.speed > CRAWL else angle
        return SteeringCommand(
            angle=angle,
            feedforward=feedforward,
            straying=about.straying,
            heading_error=about.heading_error,
            look_ahead_station=line.road.wrap(line.station + about.feedback.look_ahead),
        )

    def _linearise(self, lateral: LateralEstimate, prediction: Prediction, line: Line) -> Linearisation:
        """Compare the predicted motion with the reference state, and schedule the gains."""
        vehicle, last, road = self._parameters.vehicle, self._linearisation, line.road
        motion, model, speed = prediction.motion, prediction.model, max(prediction.speed, CRAWL)
        inverse = InverseModel(vehicle, model, speed, prediction.acceleration)
        place = road.project(motion.x, motion.y, line.station + prediction.travel)
        if last and self._road_is_new:
            self._transfer.begin(old=last.road.project(motion.x, motion.y, last.station), new=place)
        self._road_is_new = False
        period = prediction.time - last.prediction.time if last else 0.0

        point, settled = line_at(road, place.station, line.smoothing.width(speed), inverse.skid)
        travelling = motion.yaw + motion.yaw_bias - motion.slip - model.skid(motion.turn, motion.settled)
        heading_error = angle_between(travelling, place.heading)
        progress = math.cos(heading_error) / max(1 - point.curvature * place.offset, 0.5)
        reference = ReferenceState(*[progress * value for value in inverse.reference(point, speed)])
        settled_error = motion.settled - progress * settled * vehicle.wheelbase
        self._find_errors(inverse, motion, reference, place, point, heading_error, settled_error)

        timing_deviation = math.hypot(lateral.timing_deviation, TIMING_SHARE * (model.delay + inverse.lag))
        self._shortfall *= math.exp(-period / SHORTFALL_MEMORY)
        offset = math.hypot(self._offset, DOUBT_WEIGHT * lateral.side_deviation)
        error = offset + vehicle.wheelbase * (abs(self._direction) + SHORTFALL_WEIGHT * self._shortfall)
        soft = softening(vehicle, speed, timing_deviation, model.delay, error)
        amplitude = math.hypot(self._offset, FORESIGHT * speed * self._direction)
        soft *= calming(vehicle, speed, soft, lateral.side_deviation, amplitude)
        soft /= 1 + (inverse.overdrive - 1) * min(self._shortfall / (SHORTFALL_TIME * vehicle.max_steering_rate), 1.0)
        soft = min(soft, rate_limited(vehicle, inverse, amplitude))
        if is_parking(road, place.station, vehicle):
            soft = max(soft, parking_firmness(vehicle, speed))
        turn_ahead = angle_between(place.heading, road.pose(place.station + TURN_LENGTH * vehicle.scale)[2])
        # Feedback gets the grip that the bend leaves, and always some: lost grip is met by slowing.
        gripping = lateral.grip * inverse.effective_wheelbase / speed**2
        bend = progress * point.curvature * inverse.effective_wheelbase
        return Linearisation(
            prediction=prediction,
            road=road,
            station=place.station,
            progress=progress,
            straying=abs(place.offset) + FORESIGHT * speed * abs(heading_error),
            heading_error=heading_error,
            inverse=inverse,
            feedback=Feedback(self._parameters, inverse, turn_ahead, soft),
            lowest_feedback=-max(gripping + bend, RESERVE * gripping),
            highest_feedback=max(gripping - bend, RESERVE * gripping),
        )

    def _find_errors(
        self,
        inverse: InverseModel,
        motion: Motion,
        reference: ReferenceState,
        place: Place,
        point: LinePoint,
        heading_error: float,
        settled_error: float,
    ) -> None:
        """They are taken at the pivot, which does not swing out before it turns in."""
        model, turn, slip = inverse.model, motion.turn - reference.turn, motion.slip - reference.slip
        yaw = slip + model.skid(turn, settled_error) - heading_error - point.angle
        swung = inverse.skid.settling * model.swing * settled_error
        self._aim_error = model.aim(motion.linkage) + inverse.aim_of(motion.disturbance) - reference.aim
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
