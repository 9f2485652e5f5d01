"""The steering's estimator: odometry and our own commands in; the model and the predicted motion out."""

import math

from ....geometry import clamp
from ....parameters import Parameters, Vehicle
from ....values import Mode, VehicleState
from ....values.estimate import Sent
from ....values.knowledge import ProvenSteering
from ....values.lateral import Driver, LateralEstimate, Prediction, SteeringValues
from ....values.single_track import Model, Motion, advance, log_lag, turn_per_acceleration, within
from ..sampler import Measurement
from .bank import MAX_WIND, FilterBank
from .history import CommandHistory
from .hypotheses import PROVEN
from .monitor import ModelMonitor, with_slack_of
from .state import DRIFT, TURN, YAW, YAW_BIAS, Y

PREDICTION_STEP = 0.15  # s, at most
MAX_GAP = 1.0  # s between two measurements, after which the motion starts afresh
MOVING = 0.3  # m/s, for a car; at less, the least bias of a yaw rate would pass for a sharp turn
BEND = 0.1  # m/s^2; a road that asks for less is a straight
BEND_MEMORY = 1.5  # s for which the vehicle's answer outlasts the bend
# Feedback goes with the disturbance that caused it, so only steering that the road asked for is evidence in full.
STRAIGHT_WEIGHT = 0.3
HARD_BRAKING, HARD_CORNERING = 0.7, 0.9  # of the stated grip; tyres then do not show how they usually corner
USABLE_GRIP = 0.85  # of the modelled tyres' limit, which they near more slowly than real ones do
DRY_GRIP = 12.0  # m/s^2
DISTURBANCE_SMOOTHING = 0.08  # s; steering against it any faster would make an error of timing ring
MAX_DISTURBANCE = 4.0  # m/s^2; more is no wind but a hand or a skid, and is not steered against
GIVEN_TIMING = 0.22  # s by which the given delay and lag are taken to be off, while learning is off
MAX_TRIM = 0.05  # rad that may be added to MAX_DISTURBANCE, for an offset that has not been learned

# Tyres and a linkage of which nothing is known.
USUAL = {"dead_zone": 0.0, "slew": 0.0, "load_transfer": 0.03, "progression": 1 / 3, "pivot": 0.0, "swing": 0.0}


def given_values(vehicle: Vehicle) -> SteeringValues:
    return SteeringValues(*(getattr(vehicle, name) for name in SteeringValues._fields))


def model_of(values: SteeringValues, grip: float) -> Model:
    """The tyres start as dry ones, or better if the stated grip is more."""
    return Model(
        offset=values.steering_offset / values.steering_gain,
        play=values.steering_play / values.steering_gain,
        delay=values.steering_delay,
        log_lag=log_lag(values.steering_lag),
        gain=values.steering_gain,
        front=max(values.side_slip + values.understeer, 0.0),
        rear=values.side_slip,
        saturation=(USABLE_GRIP / max(grip, DRY_GRIP)) ** 2,
        **USUAL,
    )


def values_of(model: Model) -> SteeringValues:
    """Each is within the range of its parameter."""
    return SteeringValues(
        steering_offset=clamp(model.offset * model.gain, -0.2, 0.2),
        steering_gain=model.gain,
        understeer=max(model.front - model.rear, -0.05),
        side_slip=model.rear,
        steering_delay=model.delay,
        steering_lag=clamp(float(model.lag), 0.005, 3.0),
        steering_play=min(model.play * model.gain, 0.1),
    )


class SteeringEstimator:
    """`record` takes the command of every tick, and `update` each measurement."""

    estimate: LateralEstimate

    def __init__(self, parameters: Parameters, known: ProvenSteering | None = None) -> None:
        self._parameters, self._values = parameters, given_values(parameters.vehicle)
        self._bank = FilterBank(parameters.vehicle.wheelbase, model_of(self._values, parameters.grip))
        if known:
            self._bank.resume(known)
            self._values = values_of(self._bank.proven)
        self._history = CommandHistory(0.0, 0.0)
        self._monitor = ModelMonitor()
        self._saturation = 0.0  # of the last estimate
        self.restart()

    @property
    def knowledge(self) -> ProvenSteering | None:
        return self._bank.knowledge

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        old, self._parameters = self._parameters, parameters
        before, after = given_values(old.vehicle), given_values(parameters.vehicle)
        if parameters.vehicle.wheelbase != old.vehicle.wheelbase:
            self._values, self._bank = after, FilterBank(parameters.vehicle.wheelbase, model_of(after, parameters.grip))
            self.restart()
        elif after != before or parameters.grip > max(old.grip, DRY_GRIP):
            self._values = SteeringValues(
                *(new if new != was else learned for was, new, learned in zip(before, after, self._values, strict=True))
            )
            self._bank.start_from(model_of(self._values, parameters.grip))
        self.estimate = self._report(self.estimate.prediction)

    def restart(self) -> None:
        """The clock or the vehicle has jumped. The proven model stays."""
        self._bank.discard_unproven()
        self._push = 0.0
        self._bend_at, self._in_bend = -math.inf, False
        self.estimate = self._report(None)

    def doubt_yaw_bias(self) -> None:
        self._bank.filters.doubt_yaw_bias()

    def forget_suspicion(self) -> None:
        self._bank.forget_suspicion()
        self.estimate = self._report(self.estimate.prediction)

    def record(self, now: float, sent: Sent | None) -> None:
        if sent is None:
            self._history = CommandHistory(now, self._history.angle)
        else:
            self._history.record(sent.time, sent.applied_angle)

    def update(
        self, now: float, measurement: Measurement, state: VehicleState, sent: Sent | None, afresh: bool
    ) -> None:
        """`state` is the last sample in the measurement. `afresh` says that it does not follow from the one before."""
        if afresh or self.estimate.prediction is None or measurement.time - self._bank.filters.origin.time > MAX_GAP:
            self._place(now, measurement)
            self._monitor.restart()
        else:
            self._step(measurement, sent)
        motion, model = self._choose_model(measurement, sent.steering.straying if sent else 0.0)
        self.estimate = self._report(self._predict(now, state, motion, model))

    @property
    def _learning(self) -> bool:
        return self._parameters.steering.learning and not self._monitor.tripped

    def _choose_model(self, measurement: Measurement, straying: float) -> tuple[Motion, Model]:
        """The learned one, unless learning is off or the monitor has found it wrong."""
        bank, monitor, was_tripped = self._bank, self._monitor, self._monitor.tripped
        if not self._parameters.steering.learning:
            return bank.by_proven_model()
        motion, model = bank.by_likelihood()
        monitor.update(self._parameters.vehicle, measurement, self._history, straying, learned=model, given=bank.given)
        if monitor.tripped and not was_tripped:
            bank.fall_back(with_slack_of(bank.proven, bank.given))
            self._values = values_of(bank.proven)
        return bank.by_proven_model() if monitor.tripped else (motion, model)

    def _place(self, now: float, state: Measurement) -> None:
        """Take a measurement as it is, and learn nothing from it."""
        vehicle, model, filters = self._parameters.vehicle, self._bank.proven, self._bank.filters
        if filters.origin.time == -math.inf and state.yaw_rate and state.speed > vehicle.speed_scale:
            # What was sent before the first odometry says nothing. The turn shows how the vehicle has been steered.
            wheel = state.yaw_rate * (vehicle.wheelbase / state.speed + (model.front - model.rear) * state.speed)
            angle = within(wheel / model.gain - model.offset, vehicle.max_steering_angle)
            self._history = CommandHistory(now, angle)
        filters.place(state, self._history.angle)

    def _step(self, measurement: Measurement, sent: Sent | None) -> None:
        vehicle, bank = self._parameters.vehicle, self._bank
        if sent and abs(sent.steering.feedforward) > BEND * turn_per_acceleration(vehicle.wheelbase, measurement.speed):
            self._bend_at = measurement.time
        in_bend = measurement.time - self._bend_at < BEND_MEMORY
        if abs(measurement.speed) < MOVING * vehicle.speed_scale:
            measurement = measurement._replace(yaw_rate=None)
        if measurement.speed < -vehicle.standstill_speed or self._tyres_are_busy(measurement):
            weight = 0.0
        else:
            weight = 1.0 if in_bend else STRAIGHT_WEIGHT
        enabled = sent is not None and sent.obeyed and sent.mode != Mode.DISABLED
        bank.update(
            measurement,
            self._history,
            sent.steering.feedforward if sent else 0.0,
            weight,
            enabled=enabled,
            learning=self._learning,
        )
        self._show(promoted=bank.just_promoted, in_bend=in_bend)

    def _tyres_are_busy(self, measurement: Measurement) -> bool:
        filters, grip = self._bank.filters, self._parameters.grip
        cornering = measurement.speed**2 * abs(filters.states.item(PROVEN, TURN)) / self._parameters.vehicle.wheelbase
        return -filters.speed.acceleration > HARD_BRAKING * grip or cornering > HARD_CORNERING * grip

    def _show(self, *, promoted: bool, in_bend: bool) -> None:
        """The response is shown only once it has been proven in a bend, or has come through one."""
        bend_ended, self._in_bend = self._in_bend and not in_bend, in_bend
        if self._bank.driver is Driver.OTHER:
            self._values = values_of(self._bank.proven)
        elif (promoted or bend_ended) and self._bank.has_learned:
            proven = values_of(self._bank.proven)
            on_straight = not in_bend and not bend_ended
            self._values = self._values._replace(steering_offset=proven.steering_offset) if on_straight else proven

    def _predict(self, now: float, state: VehicleState, motion: Motion, model: Model) -> Prediction:
        """Drive the model through the commands that have been sent, and have yet to show in the odometry."""
        bank, wheelbase = self._bank, self._parameters.vehicle.wheelbase
        speed, acceleration, time = bank.filters.speed.speed, bank.filters.speed.acceleration, bank.filters.origin.time
        unit, trim = turn_per_acceleration(wheelbase, speed), 0.0 if bank.has_learned else MAX_TRIM
        # Someone else who is steering may let go at any moment.
        disturbance = within(
            motion.disturbance, MAX_WIND * unit if bank.driver is Driver.OTHER else MAX_DISTURBANCE * unit + trim
        )
        kept = math.exp((last.time - now) / DISTURBANCE_SMOOTHING) if (last := self.estimate.prediction) else 0.0
        # Offset and disturbance trade against each other as the weights move, so it is their sum that is smoothed.
        offset = model.gain * model.offset
        self._push = kept * self._push + (1 - kept) * (disturbance + offset)
        motion = motion._replace(disturbance=self._push - offset)

        span = clamp(now - time + model.delay, 1e-3, MAX_GAP + model.delay)
        parts = math.ceil(span / PREDICTION_STEP)
        dt, travel = span / parts, speed * (time - state.time)
        for part in range(parts):
            later = max(speed + acceleration * dt, min(speed, 0.0))  # braking ends at rest
            command = self._history.ramp(now - span + part * dt, dt).tolist()
            motion = advance(motion, model, wheelbase, (speed + later) / 2, acceleration, dt, command)
            speed, travel = later, travel + (speed + later) / 2 * dt
        motion = Motion(*map(float, motion))
        return Prediction(time=now, model=model, motion=motion, speed=speed, acceleration=acceleration, travel=travel)

    def _report(self, prediction: Prediction | None) -> LateralEstimate:
        bank, parameters = self._bank, self._parameters
        model, covariance = prediction.model if prediction else bank.proven, bank.filters.covariances[PROVEN]
        course_variance = covariance[YAW, YAW] + 2 * covariance[YAW, YAW_BIAS] + covariance[YAW_BIAS, YAW_BIAS]
        learning, speed = self._learning, bank.filters.speed.speed
        # The grip falls only when two estimates in a row agree, since one step can mislead the weights.
        saturation, self._saturation = min(model.saturation, self._saturation), model.saturation
        limit = 1 / math.sqrt(saturation) if saturation else math.inf
        return LateralEstimate(
            proven=self._values,
            grip=min(parameters.grip, USABLE_GRIP * limit),
            peak_grip=min(parameters.grip, limit),
            side_deviation=math.sqrt(max(covariance[Y, Y] - 2 * covariance[Y, DRIFT] + covariance[DRIFT, DRIFT], 0.0)),
            yaw_bias=bank.filters.states.item(PROVEN, YAW_BIAS),
            yaw_deviation=math.sqrt(max(course_variance, 0.0)),
            suspected_reversed=bank.suspected_reversed,
            driver=bank.driver,
            fallback=parameters.steering.learning and self._monitor.tripped,
            timing_deviation=bank.timing_deviation(model, speed) if learning else GIVEN_TIMING,
            response_deviation=bank.response_deviation(model, speed) if learning else 0.0,
            prediction=prediction,
        )
