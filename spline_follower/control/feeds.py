"""Whether an input is fresh, sound and on our clock."""

import math
from numbers import Real

from . import reasons

OTHER_CLOCK = 60.0  # s; no transport is this late
LARGEST_VALUE = 1e9  # no place, speed or size on Earth comes near it
MALFORMED = (TypeError, ValueError, AttributeError, OverflowError)  # such as text where a number belongs


class Feed:
    def __init__(self, what: str, parameter: str, unsound: str, ordered: bool) -> None:
        """Unless messages must be `ordered`, one stamped ahead of the clock does not hold back those after it."""
        self._what, self._parameter, self._unsound = what, parameter, unsound
        self._ordered = ordered
        self.timeout = math.inf
        self.stamp = -math.inf  # of the newest good message
        self._offered = math.inf  # the stamp of the last message, good or not
        self._complaint = ""  # about that message

    def restart(self, now: float) -> bool:
        """After the clock has jumped back. True if the last message was already on the new clock."""
        self.stamp, self._complaint = -math.inf, ""
        return abs(self._offered - now) <= self.timeout

    def accepts(self, stamp: float | None, now: float) -> bool:
        """True for a message that is newer than the last and can be used. An unsound one has the stamp None."""
        if stamp is None or not (type(stamp) is float or isinstance(stamp, Real)) or not abs(stamp) < 1e12:
            self._complaint = self._unsound
            return False
        repeated, self._offered = stamp == self._offered, stamp
        if now - OTHER_CLOCK < stamp <= now + self.timeout:
            self._complaint = ""
            if stamp > self.stamp and not (repeated and self.stamp > -math.inf):
                self.stamp = stamp if self._ordered or stamp < now else now
                return True
        elif not repeated or (self.stamp == -math.inf and stamp < now):
            self._complaint = reasons.other_clock(self._what)
        return False

    def is_fresh(self, now: float) -> bool:
        return not self._complaint and now - self.stamp <= self.timeout

    def fault(self, now: float) -> str:
        """Empty also while the input has never spoken."""
        if self._complaint or now - self.stamp <= self.timeout or self.stamp == -math.inf:
            return self._complaint
        return reasons.stale(self._what, self._parameter, self.timeout)
