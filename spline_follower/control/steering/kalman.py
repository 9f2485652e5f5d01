"""An extended Kalman filter over the motion and the model, fed by odometry and our own commands."""

import copy
import math
from operator import add, le

import numpy as np

from ...values import VehicleState
from ..progress import angle_between
from ..scalars import least, most
from .history import CommandHistory
from .model import Model, slowness_of, wheel_angle_for_one_m_s2
from .motion import (
    CRAB,
    DELAY,
    FRONT,
    GAIN,
    LAG,
    LAGGED,
    LINKAGE,
    OFFSET,
    PUSH,
    PUSH_FADING,
    REAR,
    SATURATION,
    SIDE,
    SIZE,
    TRANSFER,
    YAW,
    Motion,
)
from .preview import Array
from .sensors import Channel, Pose, SpeedFilter, YawRateCheck
from .sparse import Sparse

LOWEST = Model(-0.5, -0.1, -0.2, 0.3, 0.0, 0.0, 0.0, slowness_of(0.005), 0.0, 0.0, 0.0)
HIGHEST = Model(0.5, 0.1, 0.2, 3.0, 0.1, 0.1, 1.0, slowness_of(3.0), 0.007, 0.12, 1.0)
# How far vehicles differ from the starting values. Front and rear compliance also share a part.
SPREAD = Model(0.0, 0.005, 0.03, 0.15, 0.0015, 0.0015, 0.07, 0.35, 0.003, 0.03, 0.15)
SHARED_COMPLIANCE_SPREAD = 0.004

LONGEST_STEP = 0.135  # s
LONGEST_WAY = 1.5  # wheelbases in one step
CREEPING = 0.01  # m/s; the model divides by speed

# What the model leaves out, as variances over one second.
SIDE_NOISE = 1e-3**2  # m
YAW_NOISE = 1e-4**2  # rad
SLIP_NOISE = 1e-4**2  # rad
CRAB_NOISE = 3e-4**2  # rad
COMPLIANCE_NOISE = 1e-4**2  # rad/(m/s^2), on both axles at once
TURN_NOISE = 0.01**2  # m/s^2
PUSH_NOISE = 0.06**2  # m/s^2
PUSH_NOISE_IN_CURVES = 0.015**2  # share of the load
FULL_STEP = 20.0  # the largest misfit, in variances, that is learned from in full
DRIFT = 0.003  # share of SPREAD
TIMING_NOISE = 0.3  # share of the effect of the doubt in delay and lag, for which the tangent is not the curve


def prior(wheelbase: float) -> Array:
    covariance = np.diag(np.r_[np.zeros(PUSH), SPREAD] ** 2)
    # Understeer counts against the wheelbase, so a short vehicle that handles as others do has less of it.
    covariance[FRONT : REAR + 1, FRONT : REAR + 1] *= min(wheelbase / 2.7, 1.0) ** 0.5
    covariance[FRONT : REAR + 1, FRONT : REAR + 1] += SHARED_COMPLIANCE_SPREAD**2
    return covariance


class Freedom:
    """Which states may change: those before an index. The others' doubt still counts, as in Schmidt's filter."""

    def __init__(self, first_held: int) -> None:
        self.first_held = first_held
        self.states = 1.0 * (np.arange(SIZE) < first_held)
        self.pairs = np.maximum.outer(self.states, self.states)


# The process noise is diagonal, but for what the two compliances share.
_NOISE = tuple((row, (FRONT, REAR) if row in (FRONT, REAR) else (row,)) for row in range(SIZE))
_WEIGHTS = tuple((row, (0, 1, 2)) for row in range(4))


class KalmanFilter:
    # fmt: off
    __slots__ = (
        "_drift", "_noise", "_pinned", "_prior", "_rate", "_rate_check", "_side", "_steps", "_weights", "_wheelbase",
        "_yaw", "covariance", "likelihood", "misfit", "model", "motion", "period", "speed", "state", "unit",
    )
    # fmt: on

    def __init__(self, model: Model, wheelbase: float) -> None:
        self._wheelbase, self._prior = wheelbase, prior(wheelbase)
        self.model, self.covariance = model, self._prior.copy()
        self._drift: list[float] = (self._prior.diagonal() * DRIFT**2).tolist()
        self._rate_check, self.likelihood, self._steps = YawRateCheck(), 0.0, 0
        self._pinned, self._noise, self._weights = (
            np.zeros((SIZE, SIZE)),
            Sparse(SIZE, SIZE, _NOISE),
            Sparse(4, 3, _WEIGHTS),
        )
        self._side, self._yaw, self._rate = Channel(0.02, 1e-3), Channel(0.003, 2e-4), Channel(0.005, 5e-4)
        self.place(VehicleState(-math.inf, 0.0, 0.0, 0.0, 0.0), 0.0)

    @property
    def timing_variance(self) -> float:
        """Of the times that the delay, the lag and the tyres take, in s^2."""
        item, by_lag, by_tyres = self.covariance.item, math.exp(self.model.slowness), 2.0 * self.state.speed
        return item(DELAY, DELAY) + item(LAG, LAG) * by_lag * by_lag + item(REAR, REAR) * by_tyres * by_tyres

    @property
    def restlessness(self) -> float:
        """The cornering, in m/s^2, that feedback may ask for just because odometry is noisy."""
        return 5.0 * math.sqrt(self._side.variance) + 3.0 * self.state.speed * math.sqrt(self._yaw.variance)

    def place(self, state: VehicleState, command: float) -> None:
        """Start the motion afresh from one sample, as if it were steady under a command."""
        model = self.model = self.model._replace(push=0.0)
        speed, turn = state.speed, model.gain * command + model.offset
        if state.yaw_rate and speed > 1 and self._rate_check.variance < 0.01:
            turn = min(max(state.yaw_rate * self._wheelbase / speed, -1.0), 1.0)
        slip = model.rear * min(max(speed * speed * turn / self._wheelbase, -10.0), 10.0)
        self.state, self.speed, self.period, self.misfit = state, SpeedFilter(speed), 0.02, 0.0
        self.unit = wheel_angle_for_one_m_s2(self._wheelbase, speed)
        self.motion = Motion(state.x, state.y, state.yaw, turn, slip, command)
        for channel in (self._side, self._yaw, self._rate):
            channel.restart()
        self.covariance[:CRAB] = self.covariance[:, :CRAB] = 0.0
        doubts = self._side.variance, self._yaw.variance, 0.02**2, 0.003**2, 0.02**2, 1e-8
        self.covariance[range(CRAB), range(CRAB)] = doubts

    def adopt(self, model: Model, doubted: bool) -> None:
        """Go on from given values, which are taken for the truth unless they are doubted."""
        covariance = self._prior * doubted
        covariance[CRAB, CRAB] = self._prior[CRAB, CRAB]
        self.restore(model._replace(crab=self.model.crab), covariance)

    def pin_gain(self, pinned: bool) -> None:
        """Take the gain for exact, or give back the doubt that this took away."""
        variance = self.covariance.item(GAIN, GAIN)
        if pinned and variance > 0.0:
            self._pinned = np.outer(self.covariance[GAIN], self.covariance[GAIN]) / variance
            self.covariance -= self._pinned
            self.covariance[GAIN] = self.covariance[:, GAIN] = 0.0
        elif not pinned and variance == 0.0:
            self.covariance[OFFSET:, OFFSET:] += self._pinned[OFFSET:, OFFSET:]

    def reopen(self) -> None:
        """Doubt the whole model again, as at the start."""
        self.adopt(self.model, doubted=True)
        self.place(self.state, self.motion.lagged)

    def restore(self, model: Model, covariance: Array) -> None:
        """Go back to an earlier model. The motion and the push stay."""
        self.model = model._replace(push=self.model.push)
        self.covariance[CRAB:] = self.covariance[:, CRAB:] = 0.0
        self.covariance[CRAB:, CRAB:] = covariance[CRAB:, CRAB:]

    def rival(self, model: Model) -> "KalmanFilter":
        """A copy that keeps what a straight can teach, and starts on the rest from another model."""
        rival = copy.copy(self)
        for part in ("motion", "speed", "_side", "_yaw", "_rate", "_rate_check"):
            setattr(rival, part, copy.copy(getattr(self, part)))
        rival.model = Model(*self.model[: GAIN - PUSH], *model[GAIN - PUSH :])
        rival.covariance, rival.likelihood = self._prior.copy(), 0.0
        rival.covariance[:GAIN, :GAIN] = self.covariance[:GAIN, :GAIN]
        rival.covariance[LAGGED, LAGGED] += self.covariance[OFFSET, OFFSET]
        return rival

    def update(self, state: VehicleState, pose: Pose, history: CommandHistory, freedom: Freedom) -> None:
        start, before = self.state.time, self.speed.speed
        period = self.period = state.time - start
        self.speed.update(state.speed, period)
        parts = math.ceil(least(period * most(1.0 / LONGEST_STEP, before / (self._wheelbase * LONGEST_WAY)), 8.0))
        dt, gained = period / parts, (self.speed.speed - before) / parts
        for part in range(parts):
            sent = start + part * dt - self.model.delay
            self._predict(most(before + gained * (part + 0.5), CREEPING), dt, history.ramp(sent, sent + dt), freedom)
        self._correct(state, pose, period, freedom)
        self.state = state

    def _predict(self, speed: float, dt: float, ramp: tuple[float, float], freedom: Freedom) -> None:
        motion, timing = self.motion, TIMING_NOISE * TIMING_NOISE * self.timing_variance
        jacobian = motion.advance(self.model, self._wheelbase, speed, self.speed.acceleration, dt, ramp)
        self.covariance = jacobian.dot(self.covariance).dot(jacobian.T)

        # Residuals larger than expected mean that the model is missing something, so it is believed less.
        sliding, twisting = most(self._side.surprise, 1.0), most(self._yaw.surprise, 1.0)
        turning, free, drift = most(self._rate.surprise, twisting), freedom.first_held, self._drift
        unit = self.unit = wheel_angle_for_one_m_s2(self._wheelbase, speed)
        load, by_delay, curve_dt = motion.load * motion.load, jacobian.item(LAGGED, DELAY), dt if free == SIZE else 0.0
        shared = COMPLIANCE_NOISE * sliding * curve_dt
        # fmt: off
        self._noise.write(
            dt * SIDE_NOISE * (0.1 + 0.1 * speed) * sliding * sliding,
            dt * YAW_NOISE * twisting,
            dt * (TURN_NOISE * unit * unit + timing * motion.wheel_rate * motion.wheel_rate),
            dt * SLIP_NOISE,
            timing * by_delay * by_delay,
            dt * (PUSH_NOISE + PUSH_NOISE_IN_CURVES * load) * unit * unit * turning,
            dt * CRAB_NOISE * sliding / (1.0 + load) if free > CRAB else 0.0,
            dt * drift[OFFSET] if free > OFFSET else 0.0,
            0.0,  # the gain is geometry
            curve_dt * drift[FRONT] + shared, shared,
            shared, curve_dt * drift[REAR] + shared,
            curve_dt * drift[DELAY], curve_dt * drift[LAG],
            curve_dt * drift[SATURATION], curve_dt * drift[TRANSFER], curve_dt * drift[LINKAGE],
        )
        # fmt: on
        self.covariance += self._noise.matrix

    def _correct(self, state: VehicleState, pose: Pose, dt: float, freedom: Freedom) -> None:
        motion, covariance, (x, y, heading, age, age_squared) = self.motion, self.covariance, pose
        cos, sin, dx, dy = math.cos(motion.yaw), math.sin(motion.yaw), x - motion.x, y - motion.y
        (a, b, c), (_, d, e), (_, _, f) = covariance[:3, :3].tolist()
        turn, turn_variance = self._turn_residual(state, f, dt)
        # The mean pose lies a little way back along the vehicle's path, so bring it up to now.
        back, yawing = self.speed.speed * age, self.speed.speed / self._wheelbase
        turned = yawing * ((motion.turn + turn * f / (f + turn_variance)) * age - 0.5 * motion.turn_rate * age_squared)
        yaw = angle_between(motion.yaw, heading + turned)
        drifted = back * (yaw + self.model.crab - motion.slip) - 0.5 * motion.load * age_squared
        along, side = dx * cos + dy * sin + back, dy * cos - dx * sin + drifted
        # A jump in the pose moves the pose, and teaches nothing.
        if self._side.jumped(side, a, dt):
            covariance[SIDE, SIDE] = a = a + 100 * side * side
        if self._yaw.jumped(yaw, d, dt):
            covariance[YAW, YAW] = d = d + 100 * yaw * yaw
        misfit = self._weigh(
            side, yaw, turn, a + self._side.variance, b, c, d + self._yaw.variance, e, f + turn_variance
        )
        self.misfit += (least(misfit, 300.0) - self.misfit) * least(2.0 * dt, 1.0)

        side, yaw, turn, slip, lagged = self._learn(misfit, dt, freedom)
        noticeable = 25.0 * self._side.variance + 0.0004 * state.speed * state.speed
        along *= 1.0 if along * along > noticeable else 0.5
        motion.x += along * cos - side * sin
        motion.y += along * sin + side * cos
        motion.yaw += yaw
        motion.turn += turn
        motion.slip += slip
        motion.lagged += lagged

    def _weigh(
        self, side: float, yaw: float, turn: float, a: float, b: float, c: float, d: float, e: float, f: float
    ) -> float:
        """The misfit of three residuals, whose covariance has the upper triangle `a` to `f`.

        `_weights` gets the inverse of that, which is several times quicker by hand than by LAPACK, and under it the
        inverse times the residuals.
        """
        p, q, r, s, t, u = d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b
        determinant = a * p + b * q + c * r
        scale = 1.0 / determinant
        p, q, r, s, t, u = p * scale, q * scale, r * scale, s * scale, t * scale, u * scale
        one, two, three = p * side + q * yaw + r * turn, q * side + s * yaw + t * turn, r * side + t * yaw + u * turn
        self._weights.write(p, q, r, q, s, t, r, t, u, one, two, three)
        misfit = one * side + two * yaw + three * turn
        self.likelihood -= 5.0 * math.log1p(0.125 * misfit) + 0.5 * math.log(determinant)
        return misfit

    def _learn(self, misfit: float, dt: float, freedom: Freedom) -> list[float]:
        """Correct the covariance and the model by `_weights`, and give the change of the motion."""
        covariance = self.covariance
        seen = covariance[:3]
        gains = self._weights.matrix.dot(seen)
        step, shrinking = gains[3], seen.T.dot(gains[:3])
        if misfit > FULL_STEP:
            # So far from the prediction the tangent is no guide, and a full step would throw the model anywhere.
            states = freedom.states.copy()
            states[CRAB:] *= FULL_STEP / misfit
            step, shrinking = step * states, shrinking * (1 - np.outer(1 - states, 1 - states))
        elif freedom.first_held < SIZE:
            step, shrinking = step * freedom.states, shrinking * freedom.pairs
        covariance -= shrinking
        self._steps += 1
        if not self._steps % 16:
            self.covariance = 0.5 * (covariance + covariance.T)  # rounding makes it lopsided in time

        change: list[float] = step.tolist()
        change[PUSH] += self.model.push * math.expm1(-dt / PUSH_FADING)
        values = list(map(add, self.model, change[PUSH:]))
        if not all(map(le, LOWEST, values)) or not all(map(le, values, HIGHEST)):
            values, change = self._within_bounds(values, change, freedom)
        self.model = Model._make(values)
        return change[:PUSH]

    def _turn_residual(self, state: VehicleState, predicted_variance: float, dt: float) -> tuple[float, float]:
        """What the yaw rate says of the turn, and the variance of that. Sources with no yaw rate send exactly 0."""
        if not state.yaw_rate:
            self._rate.surprise = 1.0
            return 0.0, 1e6
        yawing = most(self.speed.speed, CREEPING) / self._wheelbase
        residual = state.yaw_rate - yawing * self.motion.turn
        self._rate_check.update(self.state, state, self._yaw.variance)
        distrust = self._rate_check.variance
        if self._rate.jumped(residual, predicted_variance * yawing * yawing + distrust, dt):
            return 0.0, 1e6
        return residual / yawing, (self._rate.variance + distrust) / (yawing * yawing)

    def _within_bounds(
        self, values: list[float], change: list[float], freedom: Freedom
    ) -> tuple[list[float], list[float]]:
        """Bring each value back to its bound, and move the rest of the state as far as it goes with that one."""
        moved = np.array(change[:PUSH] + values)
        for index, (value, low, high) in enumerate(zip(values, LOWEST, HIGHEST, strict=True), PUSH):
            if not low <= value <= high:
                row, now = self.covariance[index], moved.item(index)
                moved += row * freedom.states * ((min(max(now, low), high) - now) / (row.item(index) + 1e-30))
        state = moved.tolist()
        return list(map(min, map(max, state[PUSH:], LOWEST), HIGHEST)), state[:PUSH]
