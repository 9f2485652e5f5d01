"""What the driving so far can show of the vehicle. What it cannot show is held, by bounds on the filters' states."""

import math

import numpy as np

from ....geometry import Array
from .hypotheses import LEARNER, PROVEN
from .state import BOUNDS, GAIN, MOTION, SIZE, TYRES, Bounds, vector

# A gust, play or a jump of the pose makes a vehicle look less responsive than it is, and steering by that would weave.
# So on a straight, while it turns less than this, a challenger keeps most of the proven gain and tyre stiffness.
TURNING = 1.0  # m/s^2
STRAIGHT_GAIN, STRAIGHT_COMPLIANCE = 0.75, 0.002  # the least share of the gain; the most rad/(m/s^2) that are added
# At one speed, the gain cannot be told from the understeer, and the two would drift together.
GAIN_TIME, NEW_SPEED = 40.0, 0.85  # s of bends for which it is learned, after one at a speed that is new by this ratio
# After this many s of straight at no new top speed, only the offset is learned: feedback on noise would bias the rest.
LONG_STRAIGHT = 40.0

_ALL, _OFFSET_ALONE = np.ones(SIZE - MOTION), vector(offset=1.0)[MOTION:]


class Excitation:
    def __init__(self) -> None:
        self.time_in_bends = self._nothing_new_for = self._top_speed = 0.0
        self._slowest, self._fastest, self._gain_shows_until = math.inf, 0.0, GAIN_TIME

    @property
    def shown(self) -> Array:
        """1 for each state of the model that can be learned now, and 0 for the others."""
        return _OFFSET_ALONE if self._nothing_new_for > LONG_STRAIGHT else _ALL

    def note(self, speed: float, dt: float, *, in_bend: bool) -> None:
        self._nothing_new_for = 0.0 if in_bend else self._nothing_new_for + dt
        if speed > self._top_speed / NEW_SPEED:
            self._top_speed, self._nothing_new_for = speed, 0.0
        if not in_bend:
            return
        self.time_in_bends += dt
        if not self._slowest * NEW_SPEED < speed < self._fastest / NEW_SPEED:
            self._slowest, self._fastest = min(self._slowest, speed), max(self._fastest, speed)
            self._gain_shows_until = self.time_in_bends + GAIN_TIME

    def bounds(self, states: Array, lateral_acceleration: float, *, in_bend: bool) -> Bounds:
        """For the next update of these states."""
        turning = in_bend or lateral_acceleration > TURNING
        gain_held = self.time_in_bends > self._gain_shows_until
        if turning and not gain_held:
            return BOUNDS
        lowest, highest = np.array(BOUNDS)[:, None].repeat(len(states), axis=1)
        if not turning:
            lowest[:, GAIN] = np.minimum(states[:, GAIN], STRAIGHT_GAIN * states[PROVEN, GAIN])
            highest[:, TYRES] = np.maximum(states[:, TYRES], states[PROVEN, TYRES] + STRAIGHT_COMPLIANCE)
        if gain_held:
            lowest[LEARNER, GAIN] = highest[LEARNER, GAIN] = states[LEARNER, GAIN]
        return Bounds(lowest, highest)
