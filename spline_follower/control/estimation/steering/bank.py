"""The filter bank: hypotheses about the vehicle, which compete by their likelihood.

The proven model never changes by itself. Challengers learn, and one replaces it when it has explained the odometry
better by one likelihood ratio. An EKF started at a 0.1 s lag does not converge to a true lag of 1 s, so the challengers
start from different places, and start again when they are beaten. Two more hypotheses say that someone else steers
along the road whatever we command, and that the vehicle does the opposite of our commands.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ....geometry import Array
from ....values.knowledge import ProvenSteering
from ....values.lateral import Driver
from ....values.single_track import Model, Motion
from ..sampler import Measurement
from .excitation import Excitation
from .history import CommandHistory
from .hypotheses import (
    GIVEN,
    IGNORING,
    LEARNER,
    PROVEN,
    RARE,
    REVERSED,
    ROWS,
    WET,
    first_covariance,
    is_other_vehicle,
    start_of_kind,
)
from .kalman import KalmanFilters
from .state import BOUNDS, DELAY, DISTURBANCE, FRONT, GAIN, LOG_LAG, MOTION, OFFSET, REAR, TYRES, YAW, Y

# Scores are log-likelihoods, less that of the leader.
PROOF = 10.0  # the lead by which a hypothesis wins
REFINEMENT = 2.0  # the lead by which the learner does, over the model that it came from
FIRST_HANDICAP = 2.0  # of the challengers that start from somewhere else than the given model
HANDICAP = 15.0  # a challenger whose log-likelihood falls twice this far below the best is reset, to this far below it
LETTING_GO = 2.0  # 1/s; someone else at the wheel is not believed in for longer than there is evidence
SUSPICION = 7.0  # the lead by which reversed steering is suspected
MAX_EVIDENCE = 30.0  # 1/s; a gust or a hand is over before it has proven anything
LONGEST_EVIDENCE = 0.1  # s, the most that one measurement counts for
MAX_WINNING_NOISE = 10.0  # the scale of its process noise from which a hypothesis fits too badly to win
MAX_REPLACING_NOISE = 1.5  # the same, to replace a model that has been proven
ESTABLISHED = 3.0  # s of bends, before which a proven model has shown little but its timing
# What answers the steering much less than an established model is rather another driver, who follows the same bends.
LEAST_GAIN, MAX_ADDED_UNDERSTEER = 0.7, 0.008  # a share of the proven gain, or of the given one; rad/(m/s^2)
MAX_ADDED_TIME = 0.6  # s of delay and lag; a later one is steered by, since to ignore it would weave, but is not proven
MAX_WIND, CALM = 1.5, 10.0  # m/s^2, s; so soon after a larger disturbance or another driver, nothing is replaced
WRONG_WAY = 0.4  # m/s^2 at which a vehicle must be turning, to be suspected of reversed steering
SETTLED = 0.08  # s of deviation in the timing, under which the vehicle is known
TEMPERATURE = 1.5  # divides the scores in the weights, since innovations are not quite independent
LEAST_WEIGHT = 0.3  # of the leader's, taken off each weight: a kind has no say until there is evidence for it

_WOKEN = [*range(GIVEN)] + [PROVEN] * (ROWS - GIVEN)
_LEARNS = 1.0 * (np.arange(ROWS) != PROVEN)


class FilterBank:
    def __init__(self, wheelbase: float, given: Model) -> None:
        response = np.ones(ROWS)
        response[IGNORING], response[REVERSED] = 0.0, -1.0
        self.filters = KalmanFilters(wheelbase, response)
        self._prior = first_covariance(wheelbase)
        self._wheelbase, self.suspected_reversed = wheelbase, False
        self.just_promoted = False  # by the last update
        self.start_from(given)

    def start_from(self, given: Model) -> None:
        """Take a model as the proven one, and doubt it as much as any that has not been driven."""
        self.given = self.proven = given
        self.has_learned = False  # a challenger has replaced the given model
        self._excitation, self._calm_for, self._has_fitted = Excitation(), CALM, False
        self._posterior, self._scores = self._prior, np.zeros(ROWS)
        self._trusted = given, self._prior, False  # what was proven when the vehicle last answered us
        self.filters.select(_WOKEN)
        self.filters.states[:, DISTURBANCE] = 0.0
        for row in range(ROWS):
            self._restart(row, 0.0 if row <= LEARNER else -FIRST_HANDICAP)
        self._scores[[*RARE, WET]] = -PROOF

    @property
    def knowledge(self) -> ProvenSteering | None:
        """What was proven when the vehicle last answered us."""
        model, posterior, has_learned = self._trusted
        return ProvenSteering(model=model, covariance=tuple(map(tuple, posterior.tolist()))) if has_learned else None

    def resume(self, steering: ProvenSteering) -> None:
        """Go on from an earlier drive. The vehicle may have changed since, so the challengers start as on a first one.

        The given model stays the one to fall back on.
        """
        given = self.given
        self.start_from(Model(*np.clip(steering.model, BOUNDS.lowest[MOTION:], BOUNDS.highest[MOTION:]).tolist()))
        self.given, self._posterior, self.has_learned = given, np.array(steering.covariance), True
        self._trusted = self.proven, self._posterior, True
        self._restart(LEARNER, 0.0)

    def fall_back(self, model: Model) -> None:
        """Start again from a model, which is not taken for the given one."""
        given, push = self.given, self.filters.states.item(PROVEN, DISTURBANCE)
        self.start_from(model)
        self.given, self.filters.states[:, DISTURBANCE] = given, push

    def discard_unproven(self) -> None:
        self._calm_for = 0.0
        for row in range(REVERSED, len(self._scores)):
            self._restart(row, min(self._scores[row], self._scores[PROVEN]))

    def forget_suspicion(self) -> None:
        if self.suspected_reversed:
            self.suspected_reversed = False
            self.start_from(self.given)

    @property
    def driver(self) -> Driver:
        """A person who follows the same bends can pass for a slow steering, so the doubt outlasts its evidence."""
        scores = self._scores.tolist()
        lead = scores[IGNORING] - max([scores[PROVEN], *scores[LEARNER:]])
        if lead > PROOF:
            return Driver.OTHER
        return Driver.FOLLOWER if lead < -PROOF and self._calm_for >= CALM else Driver.UNKNOWN

    @property
    def _established(self) -> bool:
        """The proven model has been through bends, and so is not given up easily."""
        return self.has_learned and self._excitation.time_in_bends > ESTABLISHED

    def _too_weak(self) -> NDArray[np.bool_]:
        states, proven = self.filters.states.T, self.proven
        added_understeer = states[FRONT] - states[REAR] - (proven.front - proven.rear)
        return (states[GAIN] < LEAST_GAIN * min(proven.gain, self.given.gain)) | (
            added_understeer > MAX_ADDED_UNDERSTEER
        )

    def by_proven_model(self) -> tuple[Motion, Model]:
        return self.filters.in_road_frame(self.filters.states[PROVEN])[0], self.proven

    def by_likelihood(self) -> tuple[Motion, Model]:
        """The mean of the hypotheses, each weighted by its probability. Another driver's goes to the proven one."""
        weights = np.exp(self._scores / TEMPERATURE)
        weights[PROVEN] += weights[IGNORING]
        weights[IGNORING] = weights[REVERSED] = 0.0
        if self._established:
            too_weak = self._too_weak()
            weights[PROVEN] += weights @ too_weak
            weights *= ~too_weak
        weights = np.maximum(weights - LEAST_WEIGHT * weights.max(), 0.0)
        return self.filters.in_road_frame(weights @ self.filters.states / weights.sum())

    def timing_deviation(self, model: Model, speed: float) -> float:
        """How far the time that the steering and the tyres take may be from a model's, in s."""
        states, covariances, time = self.filters.states, self.filters.covariances, model.delay + math.exp(model.log_lag)
        variance = total = 0.0
        for row, score in enumerate(self._scores[LEARNER:].tolist(), LEARNER):
            lag, weight = math.exp(states.item(row, LOG_LAG)), math.exp(score / TEMPERATURE)  # each lag with the knee
            of_delay, of_lag, of_tyres = (covariances.item(row, index, index) for index in (DELAY, LOG_LAG, REAR))
            own = of_delay + of_lag * lag**2 + of_tyres * (2 * speed) ** 2
            variance, total = variance + weight * (own + (states.item(row, DELAY) + lag - time) ** 2), total + weight
        return math.sqrt(max(variance / total, 0.0))

    def response_deviation(self, model: Model, speed: float) -> float:
        """By what share a steady turn at this speed may differ from the model's."""
        per_understeer = speed**2 / (self._wheelbase + max(model.front - model.rear, 0.0) * speed**2)
        slopes = np.array([1 / model.gain, -per_understeer, per_understeer])
        sizes = slice(GAIN, TYRES.stop)
        return math.sqrt(max(slopes @ self.filters.covariances[LEARNER, sizes, sizes] @ slopes, 0.0))

    def update(
        self,
        measurement: Measurement,
        history: CommandHistory,
        road: float,
        weight: float,
        *,
        enabled: bool,
        learning: bool,
    ) -> None:
        """`road` is the wheel angle that the road asks for, and `weight` how much the measurement counts as evidence.

        While disabled, that is only evidence of who is steering.
        """
        scores, dt = self._scores, measurement.time - self.filters.origin.time
        self.just_promoted = False
        best = LEARNER + int(scores[LEARNER:].argmax())
        learned = _LEARNS[: len(scores), None] * (self._excitation.shown * (enabled and weight > 0))
        bounds = self._excitation.bounds(self.filters.states, self.filters.turning(PROVEN), in_bend=weight == 1)
        likelihoods = self.filters.update(measurement, history, road, learned, best, bounds)
        if not weight:
            return
        evidence = np.maximum(likelihoods - likelihoods.max(), -MAX_EVIDENCE * min(dt, LONGEST_EVIDENCE))
        misfits = self.filters.process_noise.scales[:, YAW:].max(axis=1) > MAX_WINNING_NOISE
        if not enabled:
            evidence[REVERSED:] = evidence[PROVEN]
        elif self._established:  # to be less wrong about a skid or another driver is no merit
            np.minimum(evidence[GIVEN:], evidence[PROVEN], out=evidence[GIVEN:], where=misfits[GIVEN:])
        followed = self.driver is not Driver.OTHER
        scores += weight * evidence
        if enabled and (self.has_learned or scores[PROVEN] > scores[IGNORING]):  # a first model must win by evidence
            scores[IGNORING] -= LETTING_GO * dt
        leader = int(scores.argmax())
        scores -= scores[leader]
        if enabled:
            self._excitation.note(measurement.speed, dt, in_bend=weight == 1)
        disturbed = leader == IGNORING or self.filters.pushed(leader) > MAX_WIND
        self._calm_for = 0.0 if disturbed else self._calm_for + dt
        if enabled and not misfits[leader]:
            self._judge(leader, weight, learning=learning)
        if (driver := self.driver) is Driver.FOLLOWER:
            self._trusted = self.proven, self._posterior, self.has_learned
        elif followed and driver is Driver.OTHER:  # all that was learned on the way here is of another driver
            self.proven, self._posterior, self.has_learned = self._trusted
            self._restart(PROVEN, scores[PROVEN])
            self.discard_unproven()
        self._restart_the_beaten()
        self._rest_or_wake()

    def _judge(self, leader: int, weight: float, *, learning: bool) -> None:
        scores = self._scores.tolist()
        if leader == REVERSED:  # a wrong sign cannot wait for a bend, so its evidence counts in full
            self.suspected_reversed |= (
                sorted(scores)[-2] < -SUSPICION * weight and self.filters.turning(REVERSED) > WRONG_WAY
            )
        elif leader >= LEARNER and learning and self._is_proven(leader, scores):
            self._promote(leader)

    def _is_proven(self, leader: int, scores: list[float]) -> bool:
        """What has been proven gives way only to a model that fits well, and easily only to its own refinement."""
        if not self._established:
            return max(scores[:LEARNER]) < -PROOF
        model = Model(*self.filters.states[leader, MOTION:].tolist())
        added_time = model.delay + model.lag - (self.proven.delay + self.proven.lag)
        if self._calm_for < CALM or self._too_weak()[leader] or added_time > MAX_ADDED_TIME:
            return False
        lead = REFINEMENT if leader == LEARNER else PROOF
        fits = self.filters.process_noise.scales[leader, YAW:].max() < MAX_REPLACING_NOISE
        return bool(fits and scores[PROVEN] < -lead and max(scores[IGNORING], scores[REVERSED]) < -PROOF)

    def _promote(self, row: int) -> None:
        filters = self.filters
        self.proven = Model(*filters.states[row, MOTION:].tolist())
        self.has_learned = self.just_promoted = True
        self._posterior = filters.covariances[row, MOTION:, MOTION:].copy()
        for table in (filters.states, filters.covariances, filters.process_noise.scales, self._scores):
            table[[PROVEN, LEARNER]] = table[row]
        self._restart(PROVEN, 0.0)
        if row != LEARNER:
            self._restart(row, -self._handicap(row))

    def _restart_the_beaten(self) -> None:
        """Only the reversed steering can fall out of reach: a vehicle may change, but not its sign."""
        scores = self._scores
        scores[:REVERSED] = np.maximum(scores[:REVERSED], -HANDICAP - PROOF)
        if scores[LEARNER] < scores[PROVEN] - PROOF:
            self._restart(LEARNER, scores[PROVEN])
        for row, score in enumerate(scores[GIVEN:].tolist(), GIVEN):
            if score < -self._handicap(row) - HANDICAP:
                self._restart(row, -self._handicap(row))

    def _handicap(self, row: int) -> float:
        """A vehicle seldom becomes another, but a gust, a hand or a skid often looks as if it had."""
        if self._has_fitted and row in RARE:
            return math.inf
        return 2 * HANDICAP if is_other_vehicle(row) and self._established else HANDICAP

    def _rest_or_wake(self) -> None:
        """Once the timing is known, the challengers after the learner are left out for as long as it fits."""
        misfit, resting = max(self.filters.process_noise.scales[LEARNER, Y:].tolist()), len(self._scores) == GIVEN
        if resting and misfit > MAX_WINNING_NOISE:
            self.filters.select(_WOKEN)
            self._scores = self._scores[_WOKEN]
            for row in range(GIVEN, ROWS):
                self._restart(row, -self._handicap(row))
        elif not resting and misfit == 1 and self._is_settled():
            self.filters.select(_WOKEN[:GIVEN])
            self._scores, self._has_fitted = self._scores[:GIVEN], True

    def _is_settled(self) -> bool:
        # A challenger that started as the learner did is exactly its handicap behind, so rounding must not decide.
        if self._scores[GIVEN:].max() > 1e-3 - FIRST_HANDICAP:
            return False
        return self.timing_deviation(self.proven, self.filters.speed.speed) < SETTLED

    def _restart(self, row: int, score: float) -> None:
        """Give a hypothesis its starting model. A challenger also takes the motion of the proven one."""
        states, covariances = self.filters.states, self.filters.covariances
        if row >= LEARNER:
            states[row], covariances[row] = states[PROVEN], covariances[PROVEN]
        covariances[row, MOTION:] = covariances[row, :, MOTION:] = 0.0
        states[row, MOTION:], covariances[row, MOTION:, MOTION:] = self._start_of(row)
        if row >= GIVEN and not self.has_learned:  # what has passed for a disturbance may be the offset
            states[row, OFFSET] = self.proven.offset + states[row, DISTURBANCE] / self.proven.gain
            states[row, DISTURBANCE] = 0.0
        self._scores[row] = score

    def _start_of(self, row: int) -> tuple[Model, Array | float]:
        if row == PROVEN:
            return self.proven, 0.0
        if row == LEARNER:
            return self.proven, self._posterior
        if row <= GIVEN:
            return self.given, self._prior
        return start_of_kind(row, self.proven, self._prior, self._posterior)
