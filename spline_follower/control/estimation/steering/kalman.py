"""Extended Kalman filters over the motion and the model, side by side in one array.

A filter's state is the fields of `Motion` and then those of `Model`. Its pose is in the frame of the last measurement.
The first four states are measured: x, y, yaw, and the turn that the yaw rate shows. The Jacobian is taken by finite
differences, in the same call of `advance` that moves the states.
"""

import math

import numpy as np

from ....geometry import Array, along_and_across, angle_between
from ....values.single_track import CRAWL, LAG_KNEE, Model, Motion, advance, turn_per_acceleration
from .history import CommandHistory
from .odometry import Measurement, SpeedFilter, YawRateCheck

STATES = Motion._fields + Model._fields
SIZE, MOTION, MEASURED = len(STATES), len(Motion._fields), 4
X, Y, YAW, TURN = range(MEASURED)


def vector(**values: float) -> Array:
    """A state with these values, and 0 elsewhere."""
    return np.array([values.pop(name, 0.0) for name in STATES])


def _covariances(*directions: Array) -> Array:
    """For each direction in the state space, the flattened covariance of a unit of noise along it."""
    return np.array([np.outer(direction, direction).ravel() for direction in directions])


# fmt: off
LOWEST = np.r_[
    Motion(-math.inf, -math.inf, -math.inf, turn=-10, slip=-1, actuator=-2, linkage=-2, disturbance=-2, yaw_bias=-0.8),
    Model(offset=-0.2, play=0, dead_zone=0, delay=0, log_lag=math.log(0.005 + LAG_KNEE), gain=0.3,
          front=0, rear=0, saturation=0, load_transfer=0, progression=0),
]
HIGHEST = np.r_[
    -LOWEST[:MOTION],
    Model(offset=0.2, play=0.1, dead_zone=0.05, delay=1, log_lag=math.log(3 + LAG_KNEE), gain=3,
          front=0.1, rear=0.1, saturation=1, load_transfer=0.12, progression=1),
]
# The steps of the finite differences. Those of the play and the dead zone reach across their corners.
STEPS = np.r_[
    np.full(MOTION, 1e-6),
    Model(offset=1e-6, play=1e-3, dead_zone=1e-3, delay=0.01, log_lag=1e-3, gain=1e-3,
          front=1e-5, rear=1e-5, saturation=1e-4, load_transfer=1e-3, progression=1e-3),
]
# fmt: on
_NUDGES = np.c_[np.zeros(SIZE), np.diag(STEPS)][:, None, :]

# Measurement noise of x and y in m, yaw in rad and yaw rate in rad/s. It is measured, but never taken for less than
# the floor: with exact odometry, every error of the model would otherwise count as evidence.
FIRST_NOISE = np.array([0.02, 0.02, 0.003, 0.005])
NOISE_FLOOR = np.array([0.01, 1e-3, 2e-4, 5e-4])
NOISE_MEMORY = 3.0  # s

# Process noise: standard deviations after one second, while the innovations are as small as expected.
ALONG_NOISE = 0.03  # share of the speed
SIDE_NOISE = 1e-3  # m
YAW_NOISE = 1e-4  # rad
YAW_BIAS_NOISE = 3e-4  # rad
DISTURBANCE_NOISE = 0.06  # m/s^2
CORNERING_NOISE = 0.015  # share of the lateral acceleration, added to the disturbance
SATURATION_NOISE = 3e-4  # 1/(m/s^2)^2
SLIP_PER_DISTURBANCE = 0.003  # rad/(m/s^2); a force that turns the vehicle also pushes it sideways
DISTURBANCE_FADING = 10.0  # s
_NOISE_SOURCES = _covariances(
    vector(x=1),
    vector(y=1),
    vector(yaw=1, yaw_bias=-0.5),
    vector(yaw_bias=1),
    vector(disturbance=1),
    vector(saturation=1),
)

# The process noise of each measurement is scaled up while its innovations are larger than usual, and down while not.
MAX_PERSISTENT = 2.5
USUAL_INNOVATION = 0.7  # variances
ADAPTATION = 0.35  # of the scale's logarithm, for each variance of difference
MAX_NOISE_SCALE = 300.0
GATE = 16.0  # variances; what an innovation has beyond this is a jump, and teaches the model nothing
# What jumps when each measurement does. A jump in the yaw mostly leaves the direction of travel as it was.
_JUMPS = _covariances(vector(x=1), vector(y=1), vector(yaw=1, yaw_bias=-0.8), vector(turn=1, disturbance=1))
_JUMPS[YAW] += _covariances(vector(yaw_bias=0.4))[0]
TAIL = 4.0  # degrees of freedom of the Student's t by which innovations are scored

DRIFT = 0.02
_DRIFT = _covariances(vector(front=.004, rear=.004), vector(front=.0015), vector(load_transfer=.03), vector(progression=.15)).sum(axis=0)[None]
SP, BP = 1.0, 0.5
NO_YAW_RATE = 1e3  # (rad/s)^2, the variance of a yaw rate that is missing
MAX_STEP = 0.32  # s; a longer gap between measurements is crossed in parts


class KalmanFilters:
    """Row i of `states` and `covariances` is one filter. They share the measurements, and what is known of the noise.

    `response` is 1 for a filter whose vehicle follows our commands, 0 if it ignores them and −1 if it does the opposite.
    """

    def __init__(self, wheelbase: float, response: Array) -> None:
        self._wheelbase, self._response = wheelbase, response[:, None]
        self.states, self.covariances = np.zeros((len(response), SIZE)), np.zeros((len(response), SIZE, SIZE))
        self.covariances[:] = np.diag(vector(yaw_bias=0.02) ** 2)
        self._noise, self._noise_age, self._rate_check = FIRST_NOISE**2, 0.1, YawRateCheck()
        self.place(Measurement(time=-math.inf, x=0.0, y=0.0, yaw=0.0, speed=0.0, yaw_rate=None), command=0.0)

    def place(self, measurement: Measurement, command: float) -> None:
        """Start the motion afresh from one measurement, as if it were steady under a command. The yaw bias stays."""
        self.origin, self.speed = measurement, SpeedFilter(measurement.speed)
        self.noise_scales = np.ones((len(self.states), MEASURED))
        self._innovations = self._normalised = np.zeros((len(self.states), MEASURED))
        model, speed, angle = Model(*self.states.T[MOTION:]), measurement.speed, command * self._response[:, 0]
        cornering = speed**2 / self._wheelbase
        turn = (model.gain * angle + model.offset) / (1 + np.maximum(model.front - model.rear, 0) * cornering)
        self.states[:, : MOTION - 1] = 0.0
        for name, value in (
            ("turn", turn),
            ("slip", model.rear * cornering * turn),
            ("actuator", angle),
            ("linkage", angle),
        ):
            self.states[:, STATES.index(name)] = value
        self.covariances[:, : MOTION - 1] = self.covariances[:, :, : MOTION - 1] = 0.0
        unit = turn_per_acceleration(self._wheelbase, speed)
        spread = vector(turn=3 * unit, slip=0.003, disturbance=0.1 * unit)
        spread[:TURN] = np.sqrt(self._noise[:TURN])
        self.covariances += np.diag(spread**2)

    def mean(self, weights: Array) -> tuple[Motion, Model]:
        """The weighted mean of the filters, in the road's frame."""
        state, origin = (weights @ self.states).tolist(), self.origin
        x, y = along_and_across(state[X], state[Y], -origin.yaw)
        return Motion(origin.x + x, origin.y + y, origin.yaw + state[YAW], *state[TURN:MOTION]), Model(*state[MOTION:])

    def update(self, measurement: Measurement, history: CommandHistory, free: Array, best: int) -> Array:
        """Move on to a measurement, and give each filter's log-likelihood of it.

        Only the states that are 1 in `free` change; the doubt of the others still counts, as in Schmidt's filter.
        The measurement noise is judged by the filter `best`.
        """
        dt = measurement.time - self.origin.time
        self._rate_check.update(self.origin, measurement)
        self._rate_is_good = measurement.yaw_rate is not None and self._rate_check.variance < 0.02**2
        self._predict(measurement, history, dt)
        self.covariances += self._process_noise(free, dt)
        self.origin = measurement

        yaw_rate_per_turn = math.copysign(max(abs(self.speed.speed), CRAWL), self.speed.speed) / self._wheelbase
        units, noise = np.array([1.0, 1.0, 1.0, yaw_rate_per_turn]), self._noise.copy()
        noise[TURN] += NO_YAW_RATE if measurement.yaw_rate is None else self._rate_check.variance
        innovations = -self.states[:, :MEASURED]
        innovations[:, TURN] += (measurement.yaw_rate or 0.0) / yaw_rate_per_turn
        if measurement.yaw_rate is None:
            innovations[:, TURN] = 0.0
        likelihoods = self._correct(innovations, np.diag(noise / units**2), free)
        self._measure_noise(innovations * units, best, dt)
        return likelihoods

    def _predict(self, measurement: Measurement, history: CommandHistory, dt: float) -> None:
        """Move the states to the time of a measurement, and into its frame."""
        origin, before = self.origin, self.speed.speed
        self.speed.update(measurement.speed, dt)
        nudged = self.states.T[:, :, None] + _NUDGES  # state, filter, nudge
        motion, model = Motion(*nudged[:MOTION]), Model(*nudged[MOTION:])
        parts = math.ceil(dt / MAX_STEP)
        for part in range(parts):
            speed = before + (self.speed.speed - before) * (part + 0.5) / parts
            command = history.ramp(origin.time + dt * part / parts - model.delay, dt / parts) * self._response
            motion = advance(motion, model, self._wheelbase, speed, self.speed.acceleration, dt / parts, command)

        ahead, aside = along_and_across(measurement.x - origin.x, measurement.y - origin.y, origin.yaw)
        turned = angle_between(origin.yaw, measurement.yaw)
        x, y = along_and_across(motion.x - ahead, motion.y - aside, turned)
        faded = motion.disturbance * math.exp(-dt / DISTURBANCE_FADING)
        nudged[:MOTION] = motion._replace(x=x, y=y, yaw=motion.yaw - turned, disturbance=faded)

        moved = nudged.transpose(1, 0, 2)
        self.states = moved[:, :, 0].copy()
        jacobians = (moved[:, :, 1:] - moved[:, :, :1]) / STEPS
        self.covariances = jacobians @ self.covariances @ jacobians.transpose(0, 2, 1).copy()

    def _process_noise(self, free: Array, dt: float) -> Array:
        """Innovations that are larger than expected mean that the model is missing something, so it is believed less."""
        speed, unit = abs(self.speed.speed), turn_per_acceleration(self._wheelbase, self.speed.speed)
        along, side, yaw, turn = self.noise_scales.T
        turning, load = (turn if self._rate_is_good else yaw), self.states[:, TURN] * (speed**2 / self._wheelbase)
        disturbance = (DISTURBANCE_NOISE**2 + (CORNERING_NOISE * load) ** 2) * turning
        learns_grip = free[:, STATES.index("saturation")]
        variances = np.array(
            [
                (ALONG_NOISE * (speed + 1)) ** 2 * along,
                SIDE_NOISE**2 * (speed + 1) / 10 * side**SP,
                YAW_NOISE**2 * yaw,
                YAW_BIAS_NOISE**2 * side**BP + SLIP_PER_DISTURBANCE**2 * disturbance,
                unit**2 * disturbance,
                SATURATION_NOISE**2 * turning * learns_grip * (abs(load) > 1),
            ]
        )
        variances = np.r_[variances, [variances[-1] * (DRIFT / SATURATION_NOISE) ** 2]]
        return (variances.T * dt @ np.r_[_NOISE_SOURCES, _DRIFT]).reshape(-1, SIZE, SIZE)

    def _correct(self, innovations: Array, noise: Array, free: Array) -> Array:
        covariances = self.covariances
        variances = covariances.diagonal(axis1=1, axis2=2)[:, :MEASURED] + noise.diagonal()
        normalised = innovations / np.sqrt(variances)
        squares = normalised**2
        likelihoods = -((TAIL + 1) * np.log1p(squares / TAIL) + np.log(variances)).sum(axis=1) / 2

        normalised = normalised.clip(-MAX_PERSISTENT, MAX_PERSISTENT)
        growth = np.exp(ADAPTATION * (normalised * self._normalised - USUAL_INNOVATION))
        self.noise_scales, self._normalised = (self.noise_scales * growth).clip(1.0, MAX_NOISE_SCALE), normalised
        covariances += ((np.maximum(squares - GATE, 0.0) * variances) @ _JUMPS).reshape(-1, SIZE, SIZE)

        seen = covariances[:, :MEASURED]
        gains = np.linalg.solve(seen[:, :, :MEASURED] + noise, seen)  # transposed
        states = self.states + (innovations[:, None] @ gains)[:, 0] * free
        covariances = covariances - gains.transpose(0, 2, 1) @ seen * np.maximum(free[:, :, None], free[:, None])
        self.covariances = covariances = (covariances + covariances.transpose(0, 2, 1)) / 2

        # A state that is past its bound goes back to it, and takes along those that are correlated with it.
        excess = (states - states.clip(LOWEST, HIGHEST)) / (covariances.diagonal(axis1=1, axis2=2) + 1e-30)
        self.states = (states - (excess[:, None] @ covariances)[:, 0] * free).clip(LOWEST, HIGHEST)
        return likelihoods

    def _measure_noise(self, innovations: Array, row: int, dt: float) -> None:
        """Track the median of how the innovations change: a wrong model leaves them smooth, and jumps are few."""
        change = (innovations[row] - self._innovations[row]) ** 2
        self._innovations, self._noise_age = innovations, min(self._noise_age + dt, NOISE_MEMORY)
        step = np.sign(change + NOISE_FLOOR**2 - self._noise) * min(2 * dt / self._noise_age, 1.0)
        self._noise *= np.exp(step)
