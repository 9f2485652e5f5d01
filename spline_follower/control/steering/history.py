"""The commands of the last few seconds: those that moved the vehicle, and those that have yet to."""

import math
from bisect import bisect_right

MOST_KEPT = 2000  # half of these outlast the longest delay and late odometry, at the highest rate


class CommandHistory:
    """Each command holds until the next. Beside it stands the wheel angle that the road alone asked for."""

    def __init__(self, angle: float = 0.0) -> None:
        self._times, self._angles, self._plans = [-math.inf], [angle], [0.0]
        self.last, self.last_planned = angle, 0.0

    def record(self, time: float, angle: float, planned: float) -> None:
        """A command replaces any that is no older."""
        times, angles, plans = self._times, self._angles, self._plans
        while times[-1] >= time:
            del times[-1], angles[-1], plans[-1]
        self.last, self.last_planned = angle, planned
        times.append(time)
        angles.append(angle)
        plans.append(planned)
        if len(times) > MOST_KEPT:
            old = slice(1, MOST_KEPT // 2)
            del times[old], angles[old], plans[old]

    def replan(self, planned: float) -> None:
        """Take it that the road has asked for this angle all along."""
        self._plans = [planned] * len(self._times)

    def ramp(self, start: float, end: float) -> tuple[float, float]:
        """The mean command of a period, and how much it changed from start to end."""
        times, angles = self._times, self._angles
        row = bisect_right(times, start)
        first = angle = angles[row - 1]
        added = 0.0
        for later in range(row, bisect_right(times, end, row)):
            added += (angles[later] - angle) * (end - times[later])
            angle = angles[later]
        return first + added / (end - start), angle - first

    def surplus(self, start: float, end: float, gain: float, offset: float) -> tuple[float, float]:
        """The first and second integrals, over a period that ends now, of the wheel angle sent beyond the plan."""
        times, angles, plans, row = self._times, self._angles, self._plans, bisect_right(self._times, start)
        held = gain * angles[row - 1] - plans[row - 1]
        once = (held + offset) * (end - start)
        twice = once * (end - start)
        for later in range(row, len(times)):
            beyond, left = gain * angles[later] - plans[later], end - times[later]
            added, held = (beyond - held) * left, beyond
            once += added
            twice += added * left
        return once, 0.5 * twice
