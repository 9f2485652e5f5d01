"""The filter bank: hypotheses about the vehicle, which compete by their likelihood.

The proven model steers, and never changes by itself. Challengers learn, and one replaces the proven model when it has
explained the odometry better by one likelihood ratio. An EKF started at a 0.1 s lag does not converge to a true lag of
1 s, so the challengers start from different places. Two more hypotheses say that the vehicle is not following our
commands, and that it does their opposite.
"""

import math
from enum import Enum, auto

import numpy as np

from ....geometry import Array
from ....values.single_track import LAG_KNEE, Model
from .history import CommandHistory
from .kalman import MOTION, SIZE, STATES, YAW, KalmanFilters, vector
from .odometry import Measurement

# How far vehicles differ from a starting model. Tyres differ more than the two axles of one vehicle do.
# fmt: off
SPREAD = vector(offset=0.03, play=0.003, dead_zone=0.002, delay=0.07, log_lag=0.35, gain=0.15,
                front=0.0015, rear=0.0015, saturation=0.005, load_transfer=0.03, progression=0.15)
# fmt: on
TYRE_SPREAD = vector(front=0.004, rear=0.004)
PRIOR = (np.diag(SPREAD**2) + np.outer(TYRE_SPREAD, TYRE_SPREAD))[MOTION:, MOTION:]


def _log_lag(lag: float) -> float:
    return math.log(lag + LAG_KNEE)


# Where each challenger's start differs from the given model.
STARTS: tuple[dict[str, float], ...] = (
    {},
    {"delay": 0.02, "log_lag": _log_lag(0.03), "front": 0.0, "rear": 0.0},
    {"delay": 0.2, "log_lag": _log_lag(0.2), "front": 0.007, "rear": 0.005, "play": 0.003},
    {"delay": 0.36, "log_lag": _log_lag(0.15)},
    {"delay": 0.1, "log_lag": _log_lag(0.7)},
    {"delay": 0.33, "log_lag": _log_lag(1.0)},
    {"saturation": 0.025, "front": 0.007, "rear": 0.005},
    {"play": 0.01},
    {"play": 0.03},
    {"dead_zone": 0.012},
)
PROVEN, IGNORING, REVERSED, LEARNER = range(4)  # rows; the learner goes on from the last winner, and the starts follow
ROWS = LEARNER + 1 + len(STARTS)

PROOF = 8.0  # the log-likelihood ratio by which a hypothesis wins
MAX_EVIDENCE = 30.0
STRAIGHT_WEIGHT = 0.3
FIRST_HANDICAP = 2.0
HANDICAP = 15.0  # with which a beaten hypothesis starts again; twice as far behind, it is beaten
MAX_WINNING_NOISE = 30.0  # the noise scale from which a hypothesis fits too badly to win


# Which states may change. Feedback goes with the disturbance that caused it, so the size of the vehicle's response is
# learned only from steering that the road asked for.
def _free(count: int) -> Array:
    free = np.zeros((ROWS, SIZE))
    free[:, :count] = 1.0
    free[PROVEN, MOTION:] = 0.0
    return free


class Lesson(Enum):
    NOTHING = auto()
    WHO_STEERS = auto()
    STRAIGHT = auto()
    BEND = auto()


FREE = {
    Lesson.NOTHING: _free(MOTION),
    Lesson.WHO_STEERS: _free(MOTION),
    Lesson.STRAIGHT: _free(STATES.index("gain")),
    Lesson.BEND: _free(SIZE),
}
MISFIT_WEIGHT = 1.0
INHERITED = "offset", "gain", "front", "rear", "load_transfer", "progression"
TEMPER = 1.5


class FilterBank:
    def __init__(self, wheelbase: float, given: Model) -> None:
        response = np.ones(ROWS)
        response[IGNORING], response[REVERSED] = 0.0, -1.0
        self.filters = KalmanFilters(wheelbase, response)
        self.suspected_reversed = False
        self.start_from(given)

    def start_from(self, given: Model) -> None:
        """Take a model for proven, and doubt it as much as any that has not been driven."""
        self.proven = given
        self._starts = np.array([given] * (LEARNER + 1) + [given._replace(**start) for start in STARTS])
        self._priors = np.array([PRIOR] * ROWS)
        self._priors[[PROVEN, IGNORING]] = 0.0
        self._priors[IGNORING, 0, 0] = PRIOR[0, 0]
        self._scores = np.zeros(ROWS)  # log-likelihoods, less that of the likeliest
        for row in range(ROWS):
            self._restart(row, 0.0 if row <= LEARNER else -FIRST_HANDICAP)

    @property
    def ignored(self) -> bool:
        """The vehicle is not following our commands."""
        return bool(self._scores[IGNORING] > max(self._scores[PROVEN], self._scores[LEARNER + 1 :].max()) + PROOF)

    def discard_unproven(self) -> None:
        for row in range(REVERSED, ROWS):
            self._restart(row, min(self._scores[row], self._scores[PROVEN]))

    def forget_suspicion(self) -> None:
        if self.suspected_reversed:
            self.suspected_reversed = False
            self.start_from(self.proven)

    def weights(self, learning: bool) -> Array:
        scores = self._scores.copy()
        scores[PROVEN] = scores[:LEARNER].max()
        scores[IGNORING : LEARNER if learning else None] = -np.inf
        weights = np.exp((scores - scores.max()) / TEMPER)
        return weights / weights.sum()

    def timing_deviation(self, speed: float) -> float:
        """How far the time that the steering and the tyres take may be from the proven model's, in s."""
        models, proven = Model(*self.filters.states[LEARNER:, MOTION:].T), self.proven
        own = Model(*self.filters.covariances[LEARNER:].diagonal(axis1=1, axis2=2)[:, MOTION:].T)
        lags = models.lag
        variances = (models.delay + lags - (proven.delay + proven.lag)) ** 2
        variances += own.delay + own.log_lag * (lags + LAG_KNEE) ** 2 + own.rear * (2 * speed) ** 2
        weights = np.exp((self._scores[LEARNER:] - self._scores[LEARNER:].max()) / 2)
        return math.sqrt(weights @ variances / weights.sum())

    def update(self, measurement: Measurement, history: CommandHistory, lesson: Lesson, *, enabled: bool) -> None:
        scores, dt = self._scores, measurement.time - self.filters.origin.time
        likelihoods = self.filters.update(measurement, history, FREE[lesson], LEARNER + int(scores[LEARNER:].argmax()))
        if lesson is Lesson.NOTHING:
            return
        evidence = np.maximum(likelihoods - likelihoods.max(), -MAX_EVIDENCE * min(dt, 0.1))
        if not enabled:
            evidence[REVERSED:] = evidence[PROVEN]
        if self.filters.noise_scales[:, YAW:].max(axis=1).min() > MAX_WINNING_NOISE:
            evidence *= MISFIT_WEIGHT
        scores += evidence * (1.0 if lesson is Lesson.BEND else STRAIGHT_WEIGHT)
        scores -= scores.max()
        leader, incumbent = int(scores.argmax()), max(scores[PROVEN], scores[IGNORING])
        if enabled and self.filters.noise_scales[leader, YAW:].max() < MAX_WINNING_NOISE:
            if leader == REVERSED and np.delete(scores, REVERSED).max() < -PROOF:
                self.suspected_reversed = True
            elif leader >= LEARNER and max(incumbent, scores[REVERSED]) < -PROOF and lesson is not Lesson.WHO_STEERS:
                self._promote(leader)
        scores[:REVERSED] = np.maximum(scores[:REVERSED], -1.5 * HANDICAP)
        if scores[LEARNER] < incumbent - PROOF:
            self._restart(LEARNER, incumbent)
        for row in range(LEARNER + 1, ROWS):
            if scores[row] < -2 * HANDICAP:
                self._restart(row, -HANDICAP)

    def _promote(self, row: int) -> None:
        filters = self.filters
        self.proven = Model(*filters.states[row, MOTION:].tolist())
        self._starts[: LEARNER + 1], self._priors[LEARNER] = self.proven, filters.covariances[row, MOTION:, MOTION:]
        for table in (filters.states, filters.covariances, filters.noise_scales, self._scores):
            table[[PROVEN, LEARNER]] = table[row]
        self._restart(PROVEN, 0.0)
        if row != LEARNER:
            self._restart(row, -HANDICAP)

    def _restart(self, row: int, score: float) -> None:
        """Give a hypothesis its starting model, and the motion of the proven one."""
        states, covariances = self.filters.states, self.filters.covariances
        if row not in (IGNORING, REVERSED):
            states[row, :MOTION] = states[PROVEN, :MOTION]
            covariances[row, :MOTION, :MOTION] = covariances[PROVEN, :MOTION, :MOTION]
        states[row, MOTION:], self._scores[row] = self._starts[row], score
        if row > LEARNER + 1:
            inherited = {name: getattr(self.proven, name) for name in INHERITED}
            states[row, MOTION:] = Model(*self._starts[row])._replace(**inherited | STARTS[row - LEARNER - 1])
        covariances[row, MOTION:] = covariances[row, :, MOTION:] = 0.0
        covariances[row, MOTION:, MOTION:] = self._priors[row]
