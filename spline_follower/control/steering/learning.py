"""Decides when there is something to learn from, and takes back what was learned from a vehicle that did not obey."""

import math
from collections import defaultdict
from typing import NamedTuple

from ...parameters import Parameters
from ...values import Learned, VehicleState
from ..scalars import least, most
from .contest import LONGEST, Contest
from .history import CommandHistory
from .kalman import Freedom, KalmanFilter
from .model import Model
from .motion import CRAB, GAIN, OFFSET, SIZE
from .preview import Array
from .sensors import mean_pose
from .trust import Trust

# Seconds between two steps of the filter, for a car: while it knows the vehicle, and while it does not.
CALM_PERIOD, BUSY_PERIOD = 0.115, 0.055
CALM_MISFIT = 10.0
LONGEST_PERIOD = 0.5  # s; after a longer gap the motion starts afresh
LONGEST_REPEAT = 0.25  # s for which a source may repeat its position while the vehicle moves
EXCITING = 0.15  # m/s^2 of cornering, or of change in it; less tells of the offset alone
HARD_BRAKING = 0.7  # of the grip; the tyres are then too busy to show how they usually corner
ONE_SPEED = 8.0  # s of curves near one speed from which the gain is learned
TYRE_DOUBT = 0.13  # s of doubt in the timing from which a known steering counts as unknown again
UNKNOWN = 0.4  # s of doubt in the time that an unknown steering takes

MOTION_ONLY, UNLEARNED, STRAIGHT, EVERYTHING = (Freedom(first) for first in (CRAB, OFFSET, GAIN, SIZE))


class Knowledge(NamedTuple):
    model: Model
    covariance: Array
    known: bool


class Learner:
    """`filter` has the motion and the model to steer by. `learned` is that model as it last proved itself."""

    _parameters: Parameters
    learned: Learned
    _last: VehicleState
    _samples: list[VehicleState]  # since the last step of the filter
    _moving: float  # m/s
    period: float

    def __init__(self, parameters: Parameters) -> None:
        self._start(parameters)

    @property
    def doubt(self) -> float:
        """How far off the time that the steering takes may be, in s."""
        if self._contest:
            return math.sqrt(self._contest.timing_variance)
        return math.sqrt(self.filter.timing_variance) if self._known else UNKNOWN

    @property
    def waiting(self) -> bool:
        """The steering is unknown, and nothing is happening that would show it."""
        return not self._known and self._excitement < EXCITING and self.filter.state.speed > self._moving

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        old, new = self._parameters.vehicle, parameters.vehicle
        changed = {name: getattr(new, name) for name in Learned._fields if getattr(new, name) != getattr(old, name)}
        if new.wheelbase != old.wheelbase:
            self._start(parameters)
        elif changed or parameters.steering.learning != self._parameters.steering.learning:
            self._adopt(parameters, self.learned._replace(**changed))
        self._parameters = parameters

    def expect_excitement(self) -> None:
        self._excitement = 4 * EXCITING

    def restart(self) -> None:
        """The motion is lost, and the last moments may have been no true record of the vehicle."""
        self._take_back()
        self.placed = False

    def observe(self, state: VehicleState, history: CommandHistory, in_control: bool) -> bool:
        """Take a sample. False if it changed nothing."""
        last, self._last, time = self._last, state, state.time
        dt = time - self.filter.state.time
        repeated = state.x == last.x and state.y == last.y and state.speed > self._moving
        if not repeated:
            self._samples.append(state)
        due = LONGEST_REPEAT if repeated else self.period - 0.5 * (time - last.time)
        if dt < due and dt >= 0.0 and self.placed:
            return False
        if self.placed and in_control and not repeated and 0.0 < dt < LONGEST_PERIOD and state.speed > -self._moving:
            freedom = self._freedom(state, history, dt)
            self._update(state, history, freedom)
            self._judge(state, freedom, dt)
            calm = not (self._contest and self._contest.young) and self.filter.misfit < CALM_MISFIT
            self.period = self._calm_period if calm else BUSY_PERIOD
        else:
            self.assume(state, history)
        return True

    def assume(self, state: VehicleState, history: CommandHistory) -> None:
        """Take a state as it is, and learn nothing from it."""
        self._take_back()
        model = self.filter.model
        end = state.time - model.delay
        self.filter.place(state, history.ramp(end - 2 * model.lag, end)[0])
        self.placed, self._samples = True, []

    def _start(self, parameters: Parameters) -> None:
        vehicle = parameters.vehicle
        given = Learned(*(getattr(vehicle, name) for name in Learned._fields))
        self.filter = KalmanFilter(Model.starting_from(given), vehicle.wheelbase)
        self.placed, self._last, self._moving = False, self.filter.state, 0.3 * vehicle.speed_scale
        self._samples = []
        self.period = self._calm_period = max(CALM_PERIOD * min(1.1 * vehicle.speed_scale, 1.0), BUSY_PERIOD)
        # Moving off shows the offset, and the answer to that shows the rest.
        self._steady, self._excitement = 0.0, 2 * EXCITING
        self._adopt(parameters, given)

    def _adopt(self, parameters: Parameters, given: Learned) -> None:
        learning = parameters.steering.learning
        self._parameters, self.learned, self._known = parameters, given, not learning
        self._contest: Contest | None = None
        self._known_at = 0.0  # m/s
        self.filter.adopt(Model.starting_from(given), doubted=learning)
        self._kept = self._pending = self._knowledge()
        self._trust, self._seconds_at = Trust(), defaultdict[int, float](float)

    def _knowledge(self) -> Knowledge:
        return Knowledge(self.filter.model, self.filter.covariance.copy(), self._known)

    def _take_back(self) -> None:
        self._pending, self._known, self._contest = self._kept, self._kept.known, None
        self._trust.start_over()
        self.filter.restore(self._kept.model, self._kept.covariance)

    def _freedom(self, state: VehicleState, history: CommandHistory, dt: float) -> Freedom:
        self._steady += (history.last - self._steady) * dt
        if state.speed < self._moving or self.filter.speed.sure_braking > HARD_BRAKING * self._parameters.grip:
            return MOTION_ONLY
        if not self._parameters.steering.learning:
            return UNLEARNED
        unit = self.filter.unit
        # An unknown steering may be slow to turn the vehicle at all, so there the command counts too.
        turn = abs(self.filter.motion.turn)
        moved = 0.5 * turn if self._known else most(turn, abs(history.last - self._steady))
        exciting = most(moved / unit - self.filter.restlessness, abs(history.last_planned) / unit - 2.0 * EXCITING)
        self._excitement = most(least(exciting, 10.0 * EXCITING), self._excitement * (1.0 - dt))
        return MOTION_ONLY if self._trust.holding else EVERYTHING if self._excitement > EXCITING else STRAIGHT

    def _update(self, state: VehicleState, history: CommandHistory, freedom: Freedom) -> None:
        pose, self._samples = mean_pose(self._samples), []
        if self._known and state.speed > 2.0 * self._known_at and self._parameters.steering.learning:
            # Tyres take longer the faster the vehicle goes, and at a crawl they do not show at all.
            self._known = self.filter.timing_variance < TYRE_DOUBT**2
        if freedom is EVERYTHING and not self._known and not self._contest:
            self._contest = Contest(self.filter, Model.starting_from(self._parameters.vehicle))
            self._trust.allow_search(LONGEST)
            self._seconds_at.clear()
        if contest := self._contest:
            contest.update(state, pose, history, freedom)
            self.filter, self._known, self._known_at = contest.leader, contest.decided, state.speed
            if self._known or freedom is not EVERYTHING:
                self._contest = None
            return
        if freedom is EVERYTHING:
            # Only a change of speed tells gain from understeer. At one speed, small errors of the model would add up
            # to a false split between them.
            band = math.floor(3.0 * math.log(state.speed) + 0.5)
            self._seconds_at[band] += self.filter.period
            self.filter.pin_gain(self._seconds_at[band] > ONE_SPEED)
        self.filter.update(state, pose, history, freedom)

    def _judge(self, state: VehicleState, freedom: Freedom, dt: float) -> None:
        kalman, trust, parameters = self.filter, self._trust, self._parameters
        if not math.isfinite(sum(kalman.model) + kalman.motion.yaw):
            self.assume(state, CommandHistory())
        elif state.speed < self._moving or not parameters.steering.learning:
            return
        elif trust.obeyed(kalman, parameters, freedom is EVERYTHING, dt):
            if trust.proven():
                self._kept, self._pending = self._pending, self._knowledge()
                self.learned = self._kept.model.as_learned()
        elif not trust.absurd and not trust.holding and (trust.searching or not self._kept.known):
            # There is nothing better to go back to.
            self._pending = self._kept
            if not trust.searching:
                self._known = False
        else:
            if not trust.holding:
                self._take_back()
            trust.hold(kalman, parameters, dt)
            if trust.out_of_patience():
                self._known = False
                kalman.reopen()
