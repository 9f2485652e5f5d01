"""Decides when the pedals can be learned, and predicts the speed through the commands that have yet to act."""

import math
from bisect import bisect_right

import numpy as np

from ...geometry import clamp
from ...parameters import Parameters, Vehicle
from ...values import Mode, VehicleState
from ...values.estimate import Sent
from ...values.lateral import Driver
from ...values.longitudinal import DriveState, LongitudinalEstimate, PedalModel, Reference
from .pedal_filter import PedalFilter

PERIOD = 0.095  # s: the filter steps at 10 Hz, or on every sample if they come less often
LONGEST_PERIOD = 1.3  # s; a longer gap between samples teaches nothing
MAX_SPEED_ERROR = 2.0  # m/s by which the reference may differ from a car that does not follow it
HISTORY = 15.0  # s of commands are kept: the longest delay, and the latest odometry


class PedalHistory:
    """The changes of speed that the throttle and the brake were asked for. Each command holds until the next."""

    def __init__(self) -> None:
        self._times = [-1e12]
        self._rows = [(0.0, 0.0, 0.0)]  # the two integrals, and the acceleration from then on

    def record(self, time: float, acceleration: float) -> None:
        throttle, brake = self.integrals(time)
        self._rows.append((throttle, brake, acceleration))
        self._times.append(time)
        if time - self._times[1] > 2 * HISTORY:
            old = slice(1, bisect_right(self._times, time - HISTORY) - 1)
            del self._times[old], self._rows[old]
            self._rows[0] = (*self._rows[1][:2], 0.0)

    def integrals(self, time: float) -> tuple[float, float]:
        row = -1 if time >= self._times[-1] else bisect_right(self._times, time) - 1
        throttle, brake, acceleration = self._rows[row]
        pressed = acceleration * (time - self._times[row])
        return (throttle + pressed, brake) if acceleration > 0 else (throttle, brake - pressed)


class PedalEstimator:
    def __init__(self, parameters: Parameters, start: PedalModel | None = None) -> None:
        self._vehicle, self._timeout = parameters.vehicle, parameters.control.odometry_timeout
        self._filter = PedalFilter(parameters.vehicle, start or _given(parameters.vehicle))
        self._trusted, self._driver = self._filter.model, Driver.UNKNOWN  # the last who was shown to drive
        self.restart()

    @property
    def knowledge(self) -> PedalModel:
        """What had been learned when the vehicle last answered us."""
        return self._trusted

    def restart(self) -> None:
        """Time or the vehicle has jumped. What was learned stays."""
        self._history = PedalHistory()
        self._anchor: tuple[float, float] | None = None  # the time and the speed from which to predict
        self._reckoning = False
        self._stepped: VehicleState | None = None  # the sample of the filter's last step
        self._integrals = np.zeros((len(self._filter.delays), 2))  # that had acted by then, for each delay
        self._obeyed_since = -math.inf
        self._mode = ""
        self._running = False  # until it is, the reference starts from the measured speed

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        old, new = self._vehicle, parameters.vehicle
        self._vehicle, self._timeout = new, parameters.control.odometry_timeout
        if (old.max_acceleration, old.max_deceleration) != (new.max_acceleration, new.max_deceleration):
            start = _given(new)
        elif _given(old) != _given(new):
            values = zip(self._filter.model, _given(old), _given(new), strict=True)
            start = PedalModel(*(learned if was == given else given for learned, was, given in values))
        else:
            return
        self._filter, self._trusted, self._stepped = PedalFilter(new, start), start, None

    def note_driver(self, driver: Driver) -> None:
        """Another driver takes a while to show. What was learned since the vehicle last answered us is then undone."""
        if driver is Driver.FOLLOWER:
            self._trusted = self._filter.model
        elif driver is Driver.OTHER and self._driver is not Driver.OTHER:
            self._filter, self._stepped = PedalFilter(self._vehicle, self._trusted), None
        self._driver = self._driver if driver is Driver.UNKNOWN else driver

    def update(self, now: float, sample: VehicleState | None, sent: Sent | None) -> LongitudinalEstimate:
        """`sample` is this tick's new odometry."""
        if sent:
            self._note(sent, now)
        if sample:
            self._anchor, self._reckoning = (sample.time, sample.speed), False
            if self._stepped is None or sample.time - self._stepped.time >= PERIOD:
                self._step(sample)
        model, delay = self._filter.model, self._filter.model.brake_delay
        sampled, measured = self._anchor or (now, 0.0)
        age = max(now - sampled, 0.0)
        speed = self._carried(measured, sampled, age) if age else measured
        if age > self._timeout or self._reckoning:
            # Odometry is stale, so the pose is reckoned up to now, and the speed from tick to tick.
            self._anchor, self._reckoning, age = (now, speed), True, 0.0
        predicted = self._carried(speed, now, delay)
        forward, error = max(predicted, 0.0), MAX_SPEED_ERROR * self._vehicle.speed_scale
        reference = sent.effort.reference if sent and self._running else Reference(speed=forward, acceleration=0.0)
        if abs(reference.speed - forward) > error:
            reference = reference._replace(speed=clamp(reference.speed, forward - error, forward + error))
        self._running = True
        travel = (measured + speed) / 2 * age + (speed + predicted) / 2 * delay
        return LongitudinalEstimate(
            model=model,
            least_brake_gain=self._filter.least_brake_gain,
            most_brake_gain=self._filter.most_brake_gain,
            speed=speed,
            time=now + delay,
            predicted_speed=predicted,
            travel=travel,
            reference=reference,
        )

    def _note(self, sent: Sent, now: float) -> None:
        """Only normal driving teaches: in a stop, a vehicle that obeys the speed brakes as it likes."""
        if self._mode == Mode.DISABLED and sent.mode != Mode.DISABLED:
            self._history = PedalHistory()  # someone else may have been driving
            self._stepped = None
        self._mode = sent.mode
        unknown = not sent.obeyed or math.isnan(sent.applied_acceleration)
        self._history.record(sent.time, sent.effort.acceleration if unknown else sent.applied_acceleration)
        if unknown or sent.effort.state in (DriveState.HOLD, DriveState.STOPPING):
            self._obeyed_since = now

    def _carried(self, speed: float, time: float, duration: float) -> float:
        """A speed at a time, after some more of it. The brake stops the vehicle, but cannot reverse it."""
        model = self._filter.model
        throttle0, brake0 = self._history.integrals(time - model.brake_delay)
        throttle1, brake1 = self._history.integrals(time - model.brake_delay + duration)
        free = speed + model.throttle_gain * (throttle1 - throttle0) - model.drag * duration
        braked = model.brake_gain * (brake1 - brake0)
        return math.copysign(max(abs(free) - braked, 0.0), free)

    def _step(self, sample: VehicleState) -> None:
        last, before, bank = self._stepped, self._integrals, self._filter
        self._stepped = sample
        self._integrals = np.array([self._history.integrals(sample.time - delay) for delay in bank.delays.tolist()])
        if (
            last
            and sample.time - last.time < LONGEST_PERIOD
            and last.time - bank.model.brake_delay > self._obeyed_since
            # At rest, friction takes up whatever the pedals do.
            and abs(sample.speed) > self._vehicle.standstill_speed / 4 + 3 * bank.noise
            and sample.speed * last.speed >= 0
        ):
            throttle, brake = (self._integrals - before).T
            bank.update(sample.speed, throttle, brake, sample.time - last.time, obeyed=self._driver is not Driver.OTHER)
        else:
            bank.place(sample.speed)


def _given(vehicle: Vehicle) -> PedalModel:
    return PedalModel(*(getattr(vehicle, name) for name in PedalModel._fields))
