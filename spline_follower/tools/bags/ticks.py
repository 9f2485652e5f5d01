"""When replay ticks, and which messages the follower has heard by then.

Each source reads the bag once, gives the messages to their receivers, and yields a `Tick` whenever one is due.
"""

import json
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ...io.bag import Bag
from ...runtime.conversion import seconds, stamp_nanoseconds
from . import messages
from .messages import leading_stamp
from .pipeline import Receiver
from .topics import Topics

SECOND = 1_000_000_000
_LOOK_AHEAD = SECOND  # the recorder may hear an input this long after the command that answered it
_LONGEST_WAIT = 30 * SECOND  # bounds the memory that messages take which no tick ever names
_LONGEST_GAP = 10 * SECOND  # a longer one between stamps is a jump of the clock


class Tick(NamedTuple):
    """Times are in ns."""

    now: int  # on the clock of the stamps
    received: int  # on the recorder's
    recorded: Any  # the AckermannDrive that the vehicle was sent, or None


class _Stream:
    """Messages that have been read from the bag, and that the follower has not heard yet."""

    def __init__(self) -> None:
        self.waiting: deque[tuple[int, int, bytes, Receiver]] = deque()  # receive time, key, bytes, receiver
        self._named = -1  # the key of none

    def give_arrived(self, received: int, now: float) -> None:
        while self.waiting and self.waiting[0][0] <= received:
            self._give(now)

    def give_named(self, key: int, received: int, now: float) -> bool:
        """Up to the message that the node says it used. False if the bag lacks that one, or has it twice."""
        waiting, certain = self.waiting, True
        if key != self._named and key >= 0:
            self._named = key
            if not any(message[1] == key for message in waiting):
                self.give_arrived(received, now)
                return False
            while self._give(now) != key:
                pass
        while waiting and waiting[0][1] == key and waiting[0][0] <= received:
            self._give(now)
            certain = False
        return certain

    def _give(self, now: float) -> int:
        _, key, data, receiver = self.waiting.popleft()
        receiver(data, now)
        return key


class RecordedTicks:
    """A tick at the stamp of each recorded command, with the inputs that `~/inputs` names, or else those that came."""

    def __init__(self, bag: Bag, topics: Topics, receivers: Mapping[str, Receiver]) -> None:
        self.faithful = False  # the follower has heard just what the node did, from before the first odometry on
        self._bag, self._topics, self._receivers = bag, topics, receivers
        self._streams = {name: _Stream() for name in ("settings", "transforms", "road", "odometry", "objects")}
        self._named: dict[int, bytes] = {}
        self._decode_named = bag.decoder(topics.tick_inputs) if topics.tick_inputs else None
        # A node that waits for its recorder passes over odometry which the bag holds.
        accounts = bag.first(topics.tick_inputs, 1) if topics.tick_inputs else []
        self._under_way = not (self._decode_named and accounts and self._decode_named(accounts[0][2]).odometry.sec < 0)

    def __iter__(self) -> Iterator[Tick]:
        bag, topics = self._bag, self._topics
        assert topics.drive
        routes = {topic: self._route(topic) for topic in self._receivers}
        decode, due = bag.decoder(topics.drive), deque[Tick]()
        now = 0
        for topic, received, data in bag.undecoded([*routes, topics.drive, topics.tick_inputs or ""]):
            while due and due[0].received < received - _LOOK_AHEAD:
                yield self._prepared(due.popleft())
            if topic == topics.drive:
                # The node's stops between ticks, at exit and when the clock stalls, repeat the last tick's stamp.
                if (stamp := leading_stamp(data)) != now:
                    now = stamp
                    due.append(Tick(now, received, decode(data).drive))
            elif topic == topics.tick_inputs:
                self._named[leading_stamp(data)] = data
            else:
                stream, key, receiver = routes[topic]
                stream.waiting.append((received, key(data), data, receiver))
                if stream.waiting[0][0] < received - _LONGEST_WAIT:
                    if self._is_heard(stream):
                        stream.give_arrived(received - _LONGEST_WAIT, seconds(now))
                    else:
                        stream.waiting.popleft()
        while due:
            was_faithful, tick = self.faithful and self._under_way, self._prepared(due.popleft())
            if was_faithful and not self.faithful:
                self.faithful = True  # the recorder stopped between this command and what it answered
                return
            yield tick

    def _route(self, topic: str) -> tuple[_Stream, Callable[[bytes], int], Receiver]:
        kind, receiver = self._bag.types[topic], self._receivers[topic]
        if kind == messages.SETTINGS:
            decode = self._bag.decoder(topic)
            return self._streams["settings"], lambda data: _revision(decode(data).data), receiver
        stream = {
            messages.ODOMETRY: "odometry",
            messages.OBJECTS: "objects",
            messages.ROAD: "road",
            messages.PATH: "road",
        }.get(kind, "transforms")
        return self._streams[stream], leading_stamp, receiver

    def _is_heard(self, stream: _Stream) -> bool:
        return self._under_way or stream is not self._streams["odometry"]

    def _prepared(self, tick: Tick) -> Tick:
        now, streams = seconds(tick.now), self._streams
        data = self._named.pop(tick.now, None)
        if data is None or self._decode_named is None:
            self.faithful = False
            for stream in streams.values():
                if stream.waiting and self._is_heard(stream):
                    stream.give_arrived(tick.received, now)
            return tick
        named, odometry = self._decode_named(data), streams["odometry"]
        streams["transforms"].give_arrived(tick.received, now)
        found = streams["settings"].give_named(named.settings, tick.received, now)
        found &= streams["road"].give_named(stamp_nanoseconds(named.road), tick.received, now)
        found &= odometry.give_named(stamp_nanoseconds(named.odometry), tick.received, now)
        found &= streams["objects"].give_named(stamp_nanoseconds(named.objects), tick.received, now)
        self._under_way = self._under_way or named.odometry.sec >= 0
        self.faithful = not self._under_way or (self.faithful and found)
        return tick


def _revision(text: str) -> int:
    try:
        return int(json.loads(text)["revision"])
    except (ValueError, KeyError, TypeError):
        return -1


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
            elif topic == topics.objects:  # they keep the clock going while odometry is silent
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
