"""Learns what the throttle and the brake do, and predicts the speed through the commands that have yet to act.

The model, with the pedals from 0 to 1 and A and B the stated full acceleration and deceleration:

    dv/dt = throttle_gain × A × throttle(t − delay) − brake_gain × B × brake(t − delay) − drag

An extended Kalman filter estimates (v, throttle_gain, brake_gain, delay, drag) from the measured speed. Drag holds the
slope and all else that the model leaves out, so it may change quickly. The brake's lag counts as part of its delay.
"""

import math
from bisect import bisect_right

import numpy as np

from ...parameters import Parameters, Vehicle
from ...values import Mode, VehicleState
from ...values.estimate import Sent
from ...values.longitudinal import DriveState, LongitudinalEstimate, PedalModel

SPEED, THROTTLE_GAIN, BRAKE_GAIN, DELAY, DRAG = range(5)

PERIOD = 0.1  # s between two steps of the filter, for a car
LONGEST_PERIOD = 0.6  # s; a longer gap between samples teaches nothing
HISTORY = 8.0  # s of commands are kept: the longest delay, and the latest odometry

# Standard deviations at the start. Two of them below a gain, on a ratio scale, lie a third of it.
GAIN_SPREAD = 0.55  # of the gain
DELAY_SPREAD = 0.5  # of the delay
DRAG_SPREAD = 1.0  # m/s^2
MAX_RATIO = 4.0  # between a learned gain or delay and the given one
MAX_DRAG = 4.0  # m/s^2

# Random walks, as standard deviations after one second.
THROTTLE_DRIFT = 0.04  # of the gain while the pedal is down: gears, and power that falls with speed
BRAKE_DRIFT = 0.02  # of the gain while the pedal is down: load and heat
DELAY_DRIFT = 0.01  # of the delay
DRAG_DRIFT = 0.12  # m/s^2

SPEED_NOISE_FLOOR = 0.005  # m/s
MODEL_ERROR = 0.15  # m/s^2 in one step
TIMING_ERROR = 0.1  # s; the error of a step's change in speed, for each m/s^2 by which the effort changed in it
OUTLIER = 9.0  # variances of the innovation, beyond which the step is scaled down and the drag is doubted


class PedalHistory:
    """The integrals over time of the throttle and of the brake. Each command holds until the next."""

    def __init__(self) -> None:
        self._times = [-1e12]
        self._rows = [(0.0, 0.0, 0.0)]  # the two integrals, and the pedal from then on

    def record(self, time: float, pedal: float) -> None:
        throttle, brake, _ = self.at(time)
        self._times.append(time)
        self._rows.append((throttle, brake, pedal))
        if time - self._times[1] > 2 * HISTORY:
            old = slice(1, bisect_right(self._times, time - HISTORY) - 1)
            del self._times[old], self._rows[old]
            self._rows[0] = (*self._rows[1][:2], 0.0)

    def at(self, time: float) -> tuple[float, float, float]:
        """The two integrals up to a time, and the pedal then."""
        row = bisect_right(self._times, time) - 1
        (throttle, brake, pedal), held = self._rows[row], time - self._times[row]
        if pedal > 0:
            return throttle + pedal * held, brake, pedal
        return throttle, brake - pedal * held, pedal


class PedalEstimator:
    def __init__(self, parameters: Parameters) -> None:
        self._vehicle = parameters.vehicle
        self._noise = 4 * SPEED_NOISE_FLOOR  # of the measured speed
        self._last_innovation = 0.0
        self._start(_given(parameters.vehicle))
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        old, new = self._vehicle, parameters.vehicle
        self._vehicle = new
        if (old.max_acceleration, old.max_deceleration) != (new.max_acceleration, new.max_deceleration):
            self._start(_given(new))
        elif _given(old) != _given(new):
            values = zip(self._model, _given(old), _given(new), strict=True)
            self._start(PedalModel(*(learned if was == given else given for learned, was, given in values)))

    def restart(self) -> None:
        """Time or the vehicle has jumped. What was learned stays."""
        self._history = PedalHistory()
        self._sample: VehicleState | None = None
        self._filtered: VehicleState | None = None  # the sample of the filter's last step
        self._obeyed_since, self._mode = -math.inf, ""

    def update(self, now: float, sample: VehicleState | None, sent: Sent | None) -> LongitudinalEstimate:
        if sent:
            self._note(sent, now)
        if sample:
            self._sample = sample
            self._observe(sample)
        model, delay = self._model, self._model.brake_delay
        if self._sample is None:
            return LongitudinalEstimate(model, self._least_brake_gain, 0.0, now + delay, 0.0, 0.0)
        sampled, measured = self._sample.time, self._sample.speed
        age = max(now - sampled, 0.0)
        speed = self._carried(measured, sampled, age) if age else measured
        predicted = self._carried(speed, now, delay)
        return LongitudinalEstimate(
            model=model,
            least_brake_gain=self._least_brake_gain,
            speed=speed,
            time=now + delay,
            predicted_speed=predicted,
            travel=(measured + speed) / 2 * min(age, LONGEST_PERIOD) + (speed + predicted) / 2 * delay,
        )

    def _start(self, model: PedalModel) -> None:
        given = np.array([0.0, *_given(self._vehicle)])
        spread = np.array([0.0, GAIN_SPREAD, GAIN_SPREAD, DELAY_SPREAD, 0.0]) * given
        spread[DRAG] = DRAG_SPREAD
        self._prior = spread**2
        self._lowest, self._highest = given / MAX_RATIO, given * MAX_RATIO
        self._lowest[[SPEED, DRAG]], self._highest[[SPEED, DRAG]] = (-np.inf, -MAX_DRAG), (np.inf, MAX_DRAG)
        self._state, self._covariance = np.array([0.0, *model]), np.diag(self._prior)
        self._filtered = None
        self._publish()

    def _publish(self) -> None:
        self._model = PedalModel(*self._state[THROTTLE_GAIN:].tolist())
        gain = self._model.brake_gain
        spread = min(math.sqrt(self._covariance[BRAKE_GAIN, BRAKE_GAIN]) / gain, GAIN_SPREAD)
        self._least_brake_gain = gain * math.exp(-2 * spread)

    def _note(self, sent: Sent, now: float) -> None:
        """Only commands of normal driving teach: in a stop, a vehicle that obeys the speed brakes as it likes."""
        if self._mode == Mode.DISABLED != sent.mode:
            self._history = PedalHistory()  # someone else may have been driving
        self._mode = sent.mode
        self._history.record(sent.time, sent.effort.pedal)
        if sent.effort.state in (DriveState.HOLD, DriveState.STOPPING):
            self._obeyed_since = now

    def _carried(self, speed: float, time: float, duration: float) -> float:
        """A speed at a time, after some more of it. The brake stops the vehicle, but cannot reverse it."""
        model, vehicle, start = self._model, self._vehicle, time - self._model.brake_delay
        (throttle0, brake0, _), (throttle1, brake1, _) = self._history.at(start), self._history.at(start + duration)
        free = speed + model.throttle_gain * vehicle.max_acceleration * (throttle1 - throttle0) - model.drag * duration
        braked = model.brake_gain * vehicle.max_deceleration * (brake1 - brake0)
        return math.copysign(max(abs(free) - braked, 0.0), free)

    def _observe(self, sample: VehicleState) -> None:
        last = self._filtered
        if last and sample.time - last.time < 0.99 * PERIOD * min(self._vehicle.speed_scale + 0.2, 1.0):
            return
        self._filtered = sample
        moving = self._vehicle.standstill_speed / 4 + 3 * self._noise
        if (
            last
            and sample.time - last.time < LONGEST_PERIOD
            and last.time - self._model.brake_delay > self._obeyed_since
            and abs(sample.speed) > moving  # at rest, friction takes up whatever the pedals do
            and sample.speed * last.speed >= 0
        ):
            self._predict(last.time, sample.time, math.copysign(1.0, sample.speed))
            self._correct(sample.speed)
        else:
            self._state[SPEED] = sample.speed
            self._covariance[SPEED] = self._covariance[:, SPEED] = 0.0
            self._covariance[SPEED, SPEED] = self._noise**2

    def _predict(self, start: float, end: float, direction: float) -> None:
        model, vehicle, dt = self._model, self._vehicle, end - start
        throttle0, brake0, pedal0 = self._history.at(start - model.brake_delay)
        throttle1, brake1, pedal1 = self._history.at(end - model.brake_delay)

        def effort(pedal: float) -> float:
            if pedal > 0:
                return pedal * model.throttle_gain * vehicle.max_acceleration
            return pedal * model.brake_gain * vehicle.max_deceleration * direction

        jacobian = np.eye(5)
        jacobian[SPEED, THROTTLE_GAIN] = by_throttle = vehicle.max_acceleration * (throttle1 - throttle0)
        jacobian[SPEED, BRAKE_GAIN] = by_brake = -vehicle.max_deceleration * (brake1 - brake0) * direction
        jacobian[SPEED, DELAY] = by_delay = effort(pedal0) - effort(pedal1)
        jacobian[SPEED, DRAG] = -dt
        self._state[SPEED] += by_throttle * model.throttle_gain + by_brake * model.brake_gain - model.drag * dt

        noise = np.zeros(5)
        noise[SPEED] = (TIMING_ERROR * by_delay) ** 2 + (MODEL_ERROR * dt) ** 2
        noise[THROTTLE_GAIN] = (THROTTLE_DRIFT * model.throttle_gain) ** 2 * (throttle1 - throttle0)
        noise[BRAKE_GAIN] = (BRAKE_DRIFT * model.brake_gain) ** 2 * (brake1 - brake0)
        noise[DELAY] = (DELAY_DRIFT * model.brake_delay) ** 2 * dt
        noise[DRAG] = DRAG_DRIFT**2 * dt
        self._covariance = jacobian @ self._covariance @ jacobian.T + np.diag(noise)

    def _correct(self, measured: float) -> None:
        innovation = measured - self._state.item(SPEED)
        # A wrong model leaves the innovations smooth, so their changes show the sensor's noise.
        roughness = min(abs(innovation - self._last_innovation) / 2, 3 * self._noise)
        self._noise += 0.05 * (max(roughness, SPEED_NOISE_FLOOR) - self._noise)
        self._last_innovation = innovation

        covariance = self._covariance
        variance = covariance.item(SPEED, SPEED) + self._noise**2
        if (excess := innovation**2 / OUTLIER - variance) > 0:
            covariance[SPEED, SPEED] += excess
            covariance[DRAG, DRAG] = min(2 * covariance[DRAG, DRAG], self._prior[DRAG])
            variance += excess
        gain = covariance[SPEED] / variance
        state = self._state + gain * innovation
        self._covariance = covariance - variance * np.outer(gain, gain)
        self._state = np.clip(state, self._lowest, self._highest)
        # No vehicle that obeys lies beyond the bounds, so whatever has reached one is unknown again.
        for index in np.flatnonzero(self._state != state):
            self._covariance[index] = self._covariance[:, index] = 0.0
            self._covariance[index, index] = self._prior[index]
        self._publish()


def _given(vehicle: Vehicle) -> PedalModel:
    return PedalModel(vehicle.throttle_gain, vehicle.brake_gain, vehicle.brake_delay, vehicle.drag)
