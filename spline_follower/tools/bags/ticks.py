"""The ticks of a replay, and where they fall in a bag that holds none of the follower's commands."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ...io.bag import Bag
from ...io.bag_messages import leading_stamp
from ...io.bag_topics import Topics
from ...runtime.conversion import seconds
from .receivers import Receiver

SECOND = 1_000_000_000
_LONGEST_GAP = 10 * SECOND  # a longer one between stamps is a jump of the clock


class Tick(NamedTuple):
    """Times are in ns."""

    now: int  # on the clock of the stamps
    received: int  # on the recorder's
    recorded: Any  # the AckermannDrive that the vehicle was sent, or None


class SteadyTicks:
    """Ticks at the control rate on the clock of odometry's stamps, which need not be the recorder's."""

    faithful = False

    def __init__(self, bag: Bag, topics: Topics, receivers: Mapping[str, Receiver], rate: Callable[[], float]) -> None:
        self._bag, self._topics, self._receivers, self._rate = bag, topics, receivers, rate
        self._next: int | None = None
        self._offset = 0  # from the recorder's clock to that of the stamps
        self._recorded: Any = None

    def __iter__(self) -> Iterator[Tick]:
        bag, topics = self._bag, self._topics
        decode = bag.decoder(topics.drive) if topics.drive else None
        for topic, received, data in bag.undecoded([*self._receivers, topics.drive or ""]):
            if topic == topics.odom:
                stamp = leading_stamp(data) or received
                if self._next is None or stamp < self._next - SECOND:
                    self._next = stamp
                yield from self._until(stamp, received)
                self._offset = stamp - received
            elif topic in topics.sensors.values():  # they keep the clock going while odometry is silent
                yield from self._until(min(leading_stamp(data), received + self._offset), received)
            if decode and topic == topics.drive:
                self._recorded = decode(data).drive
            else:
                self._receivers[topic](data, seconds(received + self._offset))
        yield from self._until(bag.end + self._offset + 1, bag.end)

    def _until(self, time: int, received: int) -> Iterator[Tick]:
        if self._next is None:
            return
        last = min(time, self._next + _LONGEST_GAP)
        while self._next < last:
            yield Tick(self._next, min(self._next - self._offset, received), self._recorded)
            self._next += round(SECOND / self._rate())
        self._next = max(self._next, time)
