"""The steering's estimator: odometry and our own commands in; the model and the predicted motion out."""

import math

from ....geometry import clamp
from ....parameters import Parameters, Vehicle
from ....values import Mode, VehicleState
from ....values.estimate import Sent
from ....values.lateral import LateralEstimate, Prediction, SteeringValues
from ....values.single_track import LAG_KNEE, Model, Motion, advance, turn_per_acceleration
from .bank import IN_A_BEND, MOTION_ONLY, ON_A_STRAIGHT, PROVEN, FilterBank
from .history import CommandHistory
from .kalman import MAX_STEP, STATES, YAW
from .odometry import mean_of

PERIOD = 0.1  # s between two steps of the filters, for a car
SHORTEST_PERIOD = 0.06  # s, for a small vehicle
MAX_GAP = 1.0  # s between two measurements, after which the motion starts afresh
MOVING = 0.3  # m/s, for a car; nothing is learned at less
BEND = 0.1  # m/s^2; a road that asks for less is a straight
BEND_MEMORY = 1.5  # s for which the vehicle's answer outlasts the bend
HARD_BRAKING = 0.7  # of the grip; the tyres are then too busy to show how they usually corner
MAX_DISTURBANCE = 4.0  # m/s^2; more is no wind but a hand or a skid, and is not steered against
MAX_TRIM = 0.03  # rad, the same for an offset that has not been learned

# Tyres and a linkage of which nothing is known.
USUAL = {"dead_zone": 0.0, "saturation": 0.005, "load_transfer": 0.03, "progression": 1 / 3}


def given_values(vehicle: Vehicle) -> SteeringValues:
    return SteeringValues(*(getattr(vehicle, name) for name in SteeringValues._fields))


def model_of(values: SteeringValues) -> Model:
    return Model(
        offset=values.steering_offset,
        play=values.steering_play / values.steering_gain,
        delay=values.steering_delay,
        log_lag=math.log(values.steering_lag + LAG_KNEE),
        gain=values.steering_gain,
        front=max(values.side_slip + values.understeer, 0.0),
        rear=values.side_slip,
        **USUAL,
    )


def values_of(model: Model) -> SteeringValues:
    """Each is within the range of its parameter."""
    return SteeringValues(
        steering_offset=model.offset,
        steering_gain=model.gain,
        understeer=max(model.front - model.rear, -0.05),
        side_slip=model.rear,
        steering_delay=model.delay,
        steering_lag=clamp(float(model.lag), 0.005, 3.0),
        steering_play=min(model.play * model.gain, 0.1),
    )


class SteeringEstimator:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._values = parameters, given_values(parameters.vehicle)
        self._bank = FilterBank(parameters.vehicle.wheelbase, model_of(self._values))
        self._history: CommandHistory | None = None
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        old, self._parameters = self._parameters, parameters
        before, after = given_values(old.vehicle), given_values(parameters.vehicle)
        if parameters.vehicle.wheelbase != old.vehicle.wheelbase:
            self._values, self._bank = after, FilterBank(parameters.vehicle.wheelbase, model_of(after))
            self.restart()
        elif after != before:
            self._values = SteeringValues(
                *(new if new != was else learned for was, new, learned in zip(before, after, self._values, strict=True))
            )
            self._bank.start_from(model_of(self._values))
        self._estimate = self._report(self._estimate.prediction)

    def restart(self) -> None:
        """The clock or the vehicle has jumped. The proven model stays."""
        self._bank.discard_unproven()
        self._samples: list[VehicleState] = []
        self._latest: VehicleState | None = None
        self._stepped_at = self._bend_at = -math.inf
        self._estimate = self._report(None)

    def forget_suspicion(self) -> None:
        self._bank.forget_suspicion()
        self._estimate = self._report(self._estimate.prediction)

    def update(
        self, now: float, sample: VehicleState | None, state: VehicleState | None, sent: Sent | None
    ) -> LateralEstimate:
        """`sample` is this tick's new odometry. `state` is the last, or a dead reckoning once that is stale."""
        history = self._remember(now, sent)
        if state is None:
            return self._estimate
        latest, filters, vehicle = self._latest, self._bank.filters, self._parameters.vehicle
        period = clamp(PERIOD * vehicle.speed_scale, SHORTEST_PERIOD, PERIOD)
        if latest is None or (
            state.time > latest.time and (sample is None or state.time - filters.origin.time > MAX_GAP)
        ):
            if latest is None and state.yaw_rate and state.speed > vehicle.speed_scale:
                # What was sent before we knew of the vehicle says nothing. Its turn shows how it has been steered.
                model, lock = self._bank.proven, vehicle.max_steering_angle
                wheel = state.yaw_rate * (vehicle.wheelbase / state.speed + (model.front - model.rear) * state.speed)
                history = self._history = CommandHistory(
                    now - 1e-3, clamp((wheel - model.offset) / model.gain, -lock, lock)
                )
            filters.place(mean_of([state]), history.angle)
            self._samples, self._latest, self._stepped_at = [], state, state.time
        elif sample is not None and self._collect(sample, latest, period):
            self._step(history, sent)
        elif (prediction := self._estimate.prediction) and now - prediction.time < 1.5 * period:
            return self._estimate
        self._estimate = self._report(self._predict(now, state, history, period))
        return self._estimate

    def _remember(self, now: float, sent: Sent | None) -> CommandHistory:
        if self._history is None or sent is None:
            self._history = CommandHistory(now, self._history.angle if self._history else 0.0)
        if sent is not None:
            self._history.record(sent.time, sent.applied_angle)
            unit = turn_per_acceleration(self._parameters.vehicle.wheelbase, self._bank.filters.speed.speed)
            if abs(sent.steering.feedforward) > BEND * unit:
                self._bend_at = now
        return self._history

    def _collect(self, sample: VehicleState, latest: VehicleState, period: float) -> bool:
        """Keep a sample, and say whether a step is due. Some sources repeat a position until they have the next."""
        self._latest = sample
        if (
            sample.x == latest.x
            and sample.y == latest.y
            and abs(sample.speed) > MOVING * self._parameters.vehicle.speed_scale
        ):
            return False
        self._samples.append(sample)
        return sample.time - self._stepped_at > period - (sample.time - latest.time) / 2

    def _step(self, history: CommandHistory, sent: Sent | None) -> None:
        parameters, bank, measurement = self._parameters, self._bank, mean_of(self._samples)
        self._stepped_at, self._samples = self._samples[-1].time, []
        in_control = sent is not None and sent.mode != Mode.DISABLED
        slow = measurement.speed < MOVING * parameters.vehicle.speed_scale
        if slow or not in_control or -bank.filters.speed.acceleration > HARD_BRAKING * parameters.grip:
            free = MOTION_ONLY
        else:
            free = IN_A_BEND if measurement.time - self._bend_at < BEND_MEMORY else ON_A_STRAIGHT
        proven = bank.proven
        bank.update(measurement, history, free, learning=parameters.steering.learning)
        if bank.proven is not proven:
            self._values = values_of(bank.proven)

    def _predict(self, now: float, state: VehicleState, history: CommandHistory, period: float) -> Prediction:
        """Drive the proven model through the commands that have been sent, and have yet to show in the odometry."""
        filters, wheelbase = self._bank.filters, self._parameters.vehicle.wheelbase
        motion, model = filters.mean(self._bank.weights(self._parameters.steering.learning))
        speed, acceleration = filters.speed.speed, filters.speed.acceleration
        most = MAX_DISTURBANCE * turn_per_acceleration(wheelbase, speed) + MAX_TRIM * (
            not self._parameters.steering.learning
        )
        most *= not self._bank.ignored
        motion = motion._replace(disturbance=clamp(motion.disturbance, -most, most))
        start = max(filters.origin.time, now - MAX_GAP) - model.delay
        parts = max(math.ceil((now - start) / MAX_STEP), 1)
        dt, travel = max(now - start, 1e-3) / parts, speed * (filters.origin.time - state.time)
        for part in range(parts):
            later = max(speed + acceleration * dt, min(speed, 0.0))  # braking ends at rest
            command = history.ramp(start + part * dt, dt)
            motion = advance(motion, model, wheelbase, (speed + later) / 2, acceleration, dt, command)
            speed, travel = later, travel + (speed + later) / 2 * dt
        return Prediction(
            time=now,
            period=period,
            model=model,
            motion=Motion(*map(float, motion)),
            speed=speed,
            acceleration=acceleration,
            travel=travel,
        )

    def _report(self, prediction: Prediction | None) -> LateralEstimate:
        bank, parameters, bias = self._bank, self._parameters, STATES.index("yaw_bias")
        covariance, saturation = (
            bank.filters.covariances[PROVEN],
            (prediction.model if prediction else bank.proven).saturation,
        )
        return LateralEstimate(
            proven=self._values,
            grip=min(parameters.grip, saturation**-0.5 if saturation else math.inf),
            yaw_bias=float(bank.filters.states[PROVEN, bias]),
            yaw_deviation=math.sqrt(
                max(covariance[YAW, YAW] + 2 * covariance[YAW, bias] + covariance[bias, bias], 0.0)
            ),
            suspected_reversed=bank.suspected_reversed,
            timing_deviation=bank.timing_deviation(bank.filters.speed.speed) if parameters.steering.learning else 0.0,
            prediction=prediction,
        )
