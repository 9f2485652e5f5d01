"""The first look at an unknown steering.

One Kalman filter cannot find a lag of a second from a start at a tenth: it blames the gain, and grows sure of it. So
for the first seconds of real steering, filters with different delays and lags compete, and the likeliest one steers.
"""

import math

from ...values import VehicleState
from .history import CommandHistory
from .kalman import Freedom, KalmanFilter
from .model import Model, slowness_of
from .sensors import Pose

# Delay and lag in s, and the tyres' compliance; 0 is a simulator whose tyres do not slip.
RIVALS = (
    (0.02, 0.03, 0.0),
    (0.15, 0.15, 0.0),
    (0.02, 0.03, 0.006),
    (0.33, 0.1, 0.003),
    (0.1, 0.4, 0.003),
    (0.33, 0.4, 0.003),
    (0.1, 1.0, 0.003),
    (0.33, 1.0, 0.003),
)
HEAD_START = 2.0  # of the given values, in log-likelihood
BEATEN = 15.0  # this far behind
YOUNG = 1.5  # s; most contests are over by then, and a slow one gains nothing from quick steps
AGREED = 0.06  # s of doubt in the timing
LONGEST = 6.0  # s


class Contest:
    def __init__(self, holder: KalmanFilter, given: Model) -> None:
        entrants = [given._replace(delay=delay, slowness=slowness_of(lag), front=c, rear=c) for delay, lag, c in RIVALS]
        self._filters = [holder, *(holder.rival(model) for model in entrants)]
        holder.likelihood = HEAD_START
        self._ends = holder.state.time + LONGEST
        self.leader = holder

    @property
    def young(self) -> bool:
        return self.leader.state.time < self._ends - LONGEST + YOUNG

    @property
    def decided(self) -> bool:
        return len(self._filters) == 1 or self.timing_variance < AGREED**2 or self.leader.state.time > self._ends

    @property
    def timing_variance(self) -> float:
        """Of the time that the steering takes, over all that are still in the running."""
        leader, total, variance = self.leader, 0.0, 0.0
        for rival in self._filters:
            weight = math.exp((rival.likelihood - leader.likelihood) / 3)
            apart = rival.model.delay + rival.model.lag - leader.model.delay - leader.model.lag
            tyres = 2 * leader.state.speed * (rival.model.rear - leader.model.rear)
            total, variance = (
                total + weight,
                variance + weight * (apart * apart + tyres * tyres + rival.timing_variance),
            )
        return variance / total

    def update(self, state: VehicleState, pose: Pose, history: CommandHistory, freedom: Freedom) -> None:
        for rival in self._filters:
            rival.update(state, pose, history, freedom)
        self.leader = leader = max(self._filters, key=lambda rival: rival.likelihood)
        self._filters = [f for f in self._filters if f is leader or f.likelihood > leader.likelihood - BEATEN]
