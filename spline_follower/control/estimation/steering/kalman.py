"""Extended Kalman filters over the motion and the model, side by side in one array.

Poses are held in the frame of the last measurement. The Jacobians are finite differences, taken in the same call of
`advance` that moves the states.
"""

import math

import numpy as np

from ....geometry import Array, along_and_across, angle_between
from ....values.single_track import CRAWL, Model, Motion, advance, turn_per_acceleration
from ..sampler import Measurement
from .history import CommandHistory
from .hypotheses import IGNORING
from .noise import DRIFT_NOISE, DRIFT_TIME, MeasurementNoise, ProcessNoise, jumps
from .rates import SpeedFilter, YawRateCheck
from .state import (
    DISTURBANCE,
    DRIFT,
    MEASURED,
    MOTION,
    REAR,
    SIDED,
    SIZE,
    STEPS,
    TURN,
    YAW,
    YAW_BIAS,
    Bounds,
    X,
    Y,
    vector,
)

MAX_STEP = 0.45  # s; a longer gap between measurements is crossed in parts
DISTURBANCE_FADING = 3.0  # s; what lasts longer is an offset
FIRST_YAW_BIAS = 0.02  # rad, its standard deviation before any driving
GOOD_YAW_RATE = 0.02  # rad/s by which a yaw rate may be distrusted, and still show a disturbance
NO_YAW_RATE = 30.0  # rad/s, the standard deviation of one that is missing
TAIL = 4.0  # degrees of freedom of the Student's t by which innovations are scored

# The steps of the finite differences, and the nudges that take them: none, and then one for each state.
_PLAIN, _MIRRORED = (
    (steps, np.c_[np.zeros(SIZE), np.diag(steps)][:, None, :]) for steps in (STEPS, np.where(SIDED, -STEPS, STEPS))
)


class KalmanFilters:
    """Row i of `states` and `covariances` is one filter. They share the measurements, and the noise of those."""

    def __init__(self, wheelbase: float, response: Array) -> None:
        """`response` is 1 where the vehicle follows our commands, 0 where it ignores them, and −1 for the opposite."""
        self._wheelbase, self._response = wheelbase, response
        self.states, self.covariances = np.zeros((len(response), SIZE)), np.zeros((len(response), SIZE, SIZE))
        self._measurement_noise, self._rate_check = MeasurementNoise(), YawRateCheck()
        self._begin(Measurement(time=-math.inf, x=0.0, y=0.0, yaw=0.0, speed=0.0, yaw_rate=None))
        self.doubt_yaw_bias()

    def _begin(self, measurement: Measurement) -> None:
        self.origin, self.speed = measurement, SpeedFilter(measurement.speed)
        self.process_noise, self._innovations = ProcessNoise(len(self.states)), np.zeros((len(self.states), MEASURED))

    def place(self, measurement: Measurement, command: float) -> None:
        """Start the motion afresh from one measurement, as if it were steady under a command. The yaw bias stays."""
        self._begin(measurement)
        model, angle = Model(*self.states.T[MOTION:]), command * self._response
        cornering, zero = measurement.speed**2 / self._wheelbase, np.zeros_like(angle)
        turn = model.gain * (angle + model.offset) / (1 + np.maximum(model.front - model.rear, 0) * cornering)
        self.states.T[:MOTION] = Motion(
            x=zero,
            y=zero,
            yaw=zero,
            turn=turn,
            slip=model.rear * cornering * turn,
            actuator=angle,
            linkage=angle,
            settled=turn,
            disturbance=zero,
            drift=zero,
            yaw_bias=self.states[:, YAW_BIAS],
        )
        unit = turn_per_acceleration(self._wheelbase, measurement.speed)
        variances = vector(turn=3 * unit, slip=0.003, disturbance=0.1 * unit) ** 2  # as if up to 3 m/s^2 were missed
        variances[:TURN] = self._measurement_noise.variances[:TURN]
        self.covariances[:, :YAW_BIAS] = self.covariances[:, :, :YAW_BIAS] = 0.0
        self.covariances += np.diag(variances)

    def doubt_yaw_bias(self) -> None:
        """At least as much as before any driving, and the more the worse the position is predicted."""
        variances = FIRST_YAW_BIAS**2 * self.process_noise.scales[:, Y]
        self.covariances[:, YAW_BIAS, YAW_BIAS] = np.maximum(self.covariances[:, YAW_BIAS, YAW_BIAS], variances)

    def select(self, rows: list[int]) -> None:
        """Go on with copies of these filters."""
        self.states, self.covariances, self._response = self.states[rows], self.covariances[rows], self._response[rows]
        self._innovations = self._innovations[rows]
        self.process_noise.select(rows)

    def in_road_frame(self, row: Array) -> tuple[Motion, Model]:
        """One filter's states, or a mean of them."""
        state, origin = row.tolist(), self.origin
        x, y = along_and_across(state[X], state[Y] - state[DRIFT], -origin.yaw)
        return Motion(origin.x + x, origin.y + y, origin.yaw + state[YAW], *state[TURN:MOTION]), Model(*state[MOTION:])

    def turning(self, row: int) -> float:
        """The size of a filter's turn, in m/s²; at low speed the angle itself is what counts."""
        return abs(self.states.item(row, TURN)) / turn_per_acceleration(self._wheelbase, self.speed.speed)

    def pushed(self, row: int) -> float:
        """The same of its disturbance."""
        return abs(self.states.item(row, DISTURBANCE)) / turn_per_acceleration(self._wheelbase, self.speed.speed)

    def update(
        self, measurement: Measurement, history: CommandHistory, road: float, learning: Array, best: int, bounds: Bounds
    ) -> Array:
        """Move on to a measurement, and give each filter's log-likelihood of it.

        `learning` has a row for each filter, with 1 for each state of its model that is learned, and 0 for one that is
        held. The filter `best` judges the measurement noise. `road` is the angle that another driver would steer.
        """
        dt, (before, self.origin) = measurement.time - self.origin.time, (self.origin, measurement)
        self._rate_check.update(before, measurement)
        distrust = NO_YAW_RATE if measurement.yaw_rate is None else self._rate_check.deviation

        jacobians = self._predict(before, measurement, history, road)
        jacobians[:, :MOTION, MOTION:] *= learning[:, None]
        speed = self.speed.speed
        load = speed**2 * self.states.item(best, TURN) / self._wheelbase
        noise = self.process_noise.per_second(
            self._wheelbase, speed, load, learning[:, REAR - MOTION], by_yaw_rate=distrust < GOOD_YAW_RATE
        )
        noise = noise * dt + DRIFT_NOISE * self._measurement_noise.drift
        self.covariances = jacobians @ self.covariances @ jacobians.transpose(0, 2, 1).copy() + noise

        rate_per_turn = math.copysign(max(abs(speed), CRAWL), speed) / self._wheelbase
        units, variances = np.array([1.0, 1.0, 1.0, rate_per_turn]), self._measurement_noise.variances.copy()
        variances[TURN] += distrust**2
        innovations = -self.states[:, :MEASURED]  # the measured pose is the origin
        if measurement.yaw_rate is None:
            innovations[:, TURN] = 0.0
        else:
            innovations[:, TURN] += (measurement.yaw_rate - self._rate_check.bias) / rate_per_turn
        change = (innovations[best] - self._innovations[best]) * units
        self._measurement_noise.update(change, dt, has_yaw_rate=measurement.yaw_rate is not None)
        self._innovations = innovations
        likelihoods = self._correct(innovations, variances / units**2, bounds)
        self._measurement_noise.adapt_colour(self.process_noise.products.item(best, Y))
        return likelihoods

    def _predict(self, before: Measurement, after: Measurement, history: CommandHistory, road: float) -> Array:
        """Move the states from one measurement's time and frame to the next one's, and give the Jacobians."""
        dt, first_speed = after.time - before.time, self.speed.speed
        self.speed.update(after.speed, dt)
        steps, nudges = _MIRRORED if history.angle < 0 else _PLAIN  # mirrored steering, mirrored steps
        nudged = np.add(self.states.T[:, :, None], nudges, order="C")  # state, filter, nudge
        motion, model = Motion(*nudged[:MOTION]), Model(*nudged[MOTION:])
        parts = math.ceil(dt / MAX_STEP)
        for part in range(parts):
            speed = first_speed + (self.speed.speed - first_speed) * (part + 0.5) / parts
            command = history.ramp(before.time + dt * part / parts - model.delay, dt / parts) * self._response[:, None]
            command[:, IGNORING] = road
            motion = advance(motion, model, self._wheelbase, speed, self.speed.acceleration, dt / parts, command)

        ahead, aside = along_and_across(after.x - before.x, after.y - before.y, before.yaw)
        turned = angle_between(before.yaw, after.yaw)
        x, y = along_and_across(motion.x - ahead, motion.y - aside, turned)
        faded = motion.disturbance * math.exp(-dt / DISTURBANCE_FADING)
        drift = motion.drift * math.exp(-dt / DRIFT_TIME)
        y += drift - motion.drift
        nudged[:MOTION] = motion._replace(x=x, y=y, yaw=motion.yaw - turned, disturbance=faded, drift=drift)

        moved = nudged.transpose(1, 0, 2)
        self.states = moved[:, :, 0].copy()
        return (moved[:, :, 1:] - moved[:, :, :1]) / steps

    def _correct(self, innovations: Array, noise: Array, bounds: Bounds) -> Array:
        variances = self.covariances.diagonal(axis1=1, axis2=2)[:, :MEASURED] + noise
        normalised = innovations / np.sqrt(variances)
        self.process_noise.adapt(normalised)
        covariances = self.covariances + jumps(innovations, variances)

        measured = covariances[:, :MEASURED]
        gains = np.linalg.solve(measured[:, :, :MEASURED] + np.diag(noise), measured)  # transposed
        states = self.states + (innovations[:, None] @ gains)[:, 0]
        covariances -= gains.transpose(0, 2, 1) @ measured
        self.covariances = (covariances + covariances.transpose(0, 2, 1)) / 2

        # A state that is past its bound goes back to it, and takes along those that are correlated with it.
        excess = (states - bounds.hold(states)) / (covariances.diagonal(axis1=1, axis2=2) + 1e-30)
        self.states = bounds.hold(states - (excess[:, None] @ covariances)[:, 0])
        return -((TAIL + 1) * np.log1p(normalised**2 / TAIL) + np.log(variances)).sum(axis=1) / 2
