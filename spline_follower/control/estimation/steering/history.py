"""The steering commands of the last few seconds: those that moved the vehicle, and those that have yet to."""

import numpy as np

from ....geometry import Array
from ....values.single_track import Real

CAPACITY = 4000  # commands; half of them outlast the longest delay and late odometry, at the highest rate
LONG = 100.0  # s for which the first command is taken to have held, and the last to go on

# From a signal's integral at the start, middle and end of a period, to the two ends of the ramp that fits it.
_TO_RAMP = np.array([[-3.0, 4.0, -1.0], [1.0, -4.0, 3.0]])


class CommandHistory:
    """Each command holds until the next. The table holds their integral over time, which is easy to interpolate."""

    def __init__(self, time: float, angle: float) -> None:
        self._times, self._integrals = np.empty((2, CAPACITY))
        self._count, self._time, self._integral, self.angle = 0, time - LONG, 0.0, angle
        self.record(time - LONG, angle)

    def record(self, time: float, angle: float) -> None:
        self._integral += self.angle * (time - self._time)
        self._times[self._count], self._integrals[self._count] = time, self._integral
        self._count, self._time, self.angle = self._count + 1, time, angle
        if self._count == CAPACITY:
            half = self._count = CAPACITY // 2
            self._times[:half], self._integrals[:half] = self._times[half:], self._integrals[half:]

    def mean(self, start: float, duration: float) -> float:
        first, last = self._integrals_at(np.array((start, start + duration))).tolist()
        return float(last - first) / duration

    def ramp(self, start: Real, duration: float) -> Array:
        """The first and last value of the straight line that fits the commands of a period, or of many periods."""
        moments = np.add.outer((0.0, duration / 2, duration), start)
        return (_TO_RAMP.dot(self._integrals_at(moments).reshape(3, -1)) / duration).reshape(2, *moments.shape[1:])

    def _integrals_at(self, moments: Array) -> Array:
        self._times[self._count], self._integrals[self._count] = self._time + LONG, self._integral + self.angle * LONG
        return np.interp(moments, self._times[: self._count + 1], self._integrals[: self._count + 1])
