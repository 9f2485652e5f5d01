"""Tells a vehicle that obeys from one that skids, or that someone else is steering."""

import math

from ...parameters import Parameters, Vehicle
from ..scalars import least, most
from .kalman import LOWEST, KalmanFilter
from .model import Model, wheel_angle_for_one_m_s2

# The push, in m/s^2, that is taken for disobedience: a multiple of what is usual for this vehicle, within limits.
LEAST_PUSH, MOST_PUSH, TIMES_USUAL = 0.5, 2.0, 4.0
MOST_USUAL = (MOST_PUSH / TIMES_USUAL) ** 2
PROBATION = 1.0  # s for which the vehicle must go on obeying before what was learned is kept
LONG_PROBATION = 3.0  # s of curves, for a fresh model that is to replace a proven one
HOLD = 2.0  # s without learning after each sign of disobedience
PATIENCE = 3.0  # s of disobedience, after which it may be the model that is wrong
MOST_ABSURD = 1.0  # s for which a filter that is still searching may hold an absurd model


def most_push(parameters: Parameters, speed: float) -> float:
    """The largest push, in rad, that can be a force on the vehicle, and so is worth steering against."""
    # With learning off, the push has to stand in for the offset too.
    slack = 0.005 if parameters.steering.learning else 0.05
    return MOST_PUSH * wheel_angle_for_one_m_s2(parameters.vehicle.wheelbase, speed) + slack


def is_absurd(model: Model, given: Vehicle) -> bool:
    """A vehicle that does not listen looks like one with no gain, an endless lag or a wild offset."""
    return (
        model.gain <= most(LOWEST.gain, 0.45 * given.steering_gain)
        or model.lag / model.gain > (given.steering_lag + 2.3) / given.steering_gain
        or abs(model.offset - given.steering_offset) > 0.08
    )


class Trust:
    """Judges each step of the filter."""

    def __init__(self) -> None:
        self._usual = MOST_USUAL  # mean square of the push in curves
        self._patience = PATIENCE
        self._hold = self._disobeyed_for = 0.0
        self.start_over()

    @property
    def holding(self) -> bool:
        """Nothing is to be learned for now."""
        return self._hold > 0.0

    def start_over(self) -> None:
        self._obeyed_for = self._absurd_for = self._grace = 0.0
        self._long_probations = 0

    def allow_search(self, seconds: float) -> None:
        """A filter that has just begun fits badly, and is not blamed for it."""
        self._grace = seconds

    @property
    def searching(self) -> bool:
        return self._grace > 0

    @property
    def absurd(self) -> bool:
        return self._absurd_for > MOST_ABSURD

    def obeyed(self, kalman: KalmanFilter, parameters: Parameters, excited: bool, dt: float) -> bool:
        push = abs(kalman.model.push) / (kalman.unit + 0.0005)
        self._grace -= dt
        self._absurd_for = self._absurd_for + dt if is_absurd(kalman.model, parameters.vehicle) else 0.0
        if (
            self._absurd_for
            or (push > LEAST_PUSH and push > TIMES_USUAL * math.sqrt(self._usual))
            or abs(kalman.motion.load) > 1.1 * parameters.grip
        ):
            self._obeyed_for = 0.0
            return False
        if self._hold > 0.0:
            self._hold -= dt
        elif excited:
            self._usual = least(self._usual + (push * push - self._usual) * 0.2 * dt, MOST_USUAL)
            self._obeyed_for += dt
        elif not self._long_probations:
            self._obeyed_for += dt
        return True

    def proven(self) -> bool:
        """True once for each probation that has been served."""
        if self._obeyed_for < (LONG_PROBATION if self._long_probations else PROBATION):
            return False
        self._obeyed_for, self._long_probations = 0.0, max(self._long_probations - 1, 0)
        self._disobeyed_for, self._patience = self._disobeyed_for * 0.9, max(self._patience * 0.9, PATIENCE)
        return True

    def hold(self, kalman: KalmanFilter, parameters: Parameters, dt: float) -> None:
        """Stop learning for a while."""
        self._hold = HOLD
        # At the limit of grip no model would fit, so that is no reason to doubt this one.
        model = kalman.model
        if abs(model.gain * kalman.motion.lagged + model.offset) < 0.6 * parameters.grip * kalman.unit:
            self._disobeyed_for += dt

    def out_of_patience(self) -> bool:
        """True when it is time to challenge the model, which gets rarer each time."""
        if self._disobeyed_for < self._patience:
            return False
        # A model is kept one probation after it was noted, so the challenger serves two.
        self._hold, self._disobeyed_for, self._patience, self._long_probations = 0.0, 0.0, 2 * self._patience, 2
        return True
