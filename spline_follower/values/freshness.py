"""The input watchdog: whether an input is sound, fresh and on our clock."""

import math
from numbers import Real
from typing import NamedTuple

MAX_LATENCY = 60.0  # s; no transport is this late, so an older stamp is on another clock
MAX_STAMP = 1e12  # s; beyond it a float no longer holds a millisecond
MAX_VALUE = 1e9  # no place, speed or size on Earth comes near it

OTHER_CLOCK = "Stopped because the stamps of {} are on another clock; give every node the same use_sim_time."


def is_number(value: object, bound: float = MAX_VALUE) -> bool:
    """False for NaN, infinity, text, None, and anything as large as the bound."""
    return isinstance(value, (float, Real)) and -bound < value < bound  # type: ignore[operator]


class Watchdog(NamedTuple):
    """What is known of one input. Its owner offers each message that `is_new`, and uses it if it is `accepted`."""

    name: str  # of the input, as the sentences have it
    parameter: str  # the name of its timeout
    unsound: str  # the sentence for a message that fails its owner's checks
    ordered: bool = True  # if not, a message stamped ahead of the clock counts as of now, and holds back no other
    message: object = None  # the last one offered, good or not
    message_stamp: float = math.inf
    accepted: bool = False  # that message is usable, and newer than any before it
    complaint: str = ""  # about that message
    stamp: float = -math.inf  # of the newest accepted message

    @property
    def started(self) -> bool:
        return self.stamp > -math.inf

    def is_new(self, message: object) -> bool:
        return message is not None and message is not self.message

    def offer(self, message: object, stamp: float | None, now: float, timeout: float) -> "Watchdog":
        """After a new message. One that fails its owner's checks is offered with the stamp None."""
        if stamp is None or not is_number(stamp, MAX_STAMP):
            return self._replace(message=message, accepted=False, complaint=self.unsound)
        repeated, accepted, complaint = stamp == self.message_stamp, False, self.complaint
        if now - MAX_LATENCY < stamp <= now + timeout:
            accepted, complaint = stamp > self.stamp and not (repeated and self.started), ""
        elif not repeated or (stamp < now and not self.started):  # else it is only stale, or from before a rewind
            complaint = OTHER_CLOCK.format(self.name)
        newest = self.stamp if not accepted else stamp if self.ordered else min(stamp, now)
        return Watchdog(
            self.name, self.parameter, self.unsound, self.ordered, message, stamp, accepted, complaint, newest
        )

    def rewind(self, now: float, timeout: float) -> "Watchdog":
        """After the clock has jumped back. The last message is new again if it was already on the new clock."""
        message = None if abs(self.message_stamp - now) <= timeout else self.message
        return self._replace(message=message, accepted=False, complaint="", stamp=-math.inf)

    def is_fresh(self, now: float, timeout: float) -> bool:
        return not self.complaint and now - self.stamp <= timeout

    def fault(self, now: float, timeout: float) -> str:
        """What is wrong, as a sentence. Empty if nothing is, and before the first message."""
        if self.complaint or now - self.stamp <= timeout or not self.started:
            return self.complaint
        return (
            f"Stopped because no {self.name} newer than {self.parameter} ({timeout:g} s) came; "
            "driving resumes on fresh data."
        )
