"""A tick for each recorded command, with the inputs that the node says it used, or else those that had come."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...io import bag_messages as messages
from ...io.bag import Bag
from ...io.bag_messages import leading_stamp
from ...io.bag_topics import Topics, parse_settings
from ...runtime.conversion import NEVER, seconds, stamp_nanoseconds
from ...runtime.sensors import SENSORS
from .receivers import Receiver
from .ticks import SECOND, Tick

LOOK_AHEAD = SECOND  # the recorder may get an input this long after the command that answered it
LONGEST_WAIT = 30 * SECOND  # bounds the memory that messages take which no tick ever names


class _Queued(NamedTuple):
    received: int
    key: int  # by which ~/inputs names it: its stamp, or the revision of the settings
    data: bytes
    receiver: Receiver


class _Queue:
    """Messages of one input that have been read from the bag, and that the follower has not been given yet."""

    def __init__(self) -> None:
        self.waiting: deque[_Queued] = deque()
        self._last_named = NEVER

    def deliver_arrived(self, received: int, now: float) -> None:
        while self.waiting and self.waiting[0].received <= received:
            self._deliver(now)

    def deliver_named(self, key: int, received: int, now: float) -> bool:
        """Up to the message that the node says it used. False if the bag lacks that one, or has it twice."""
        waiting, certain = self.waiting, True
        if key != self._last_named and key >= 0:
            self._last_named = key
            if not any(message.key == key for message in waiting):
                self.deliver_arrived(received, now)
                return False
            while self._deliver(now) != key:
                pass
        while waiting and waiting[0].key == key and waiting[0].received <= received:
            self._deliver(now)
            certain = False
        return certain

    def _deliver(self, now: float) -> int:
        message = self.waiting.popleft()
        message.receiver(message.data, now)
        return message.key


class RecordedTicks:
    """Reads the bag once, gives its messages to their receivers, and yields a `Tick` whenever one is due."""

    def __init__(self, bag: Bag, topics: Topics, receivers: Mapping[str, Receiver]) -> None:
        assert topics.drive
        self.faithful = False  # the follower has been given just what the node was, from before the first odometry on
        self._bag, self._topics, self._receivers, self._drive = bag, topics, receivers, topics.drive
        self._queues = {name: _Queue() for name in ("settings", "other", "road", "odometry", *topics.sensors)}
        self._inputs = {topics.odom: "odometry"} | {topic: name for name, topic in topics.sensors.items()}
        self._inputs |= dict.fromkeys(topics.roads, "road")
        if topics.settings and bag.types[topics.settings] == messages.SETTINGS:
            self._inputs[topics.settings] = "settings"
        decoded = topics.drive, topics.settings, topics.tick_inputs, *topics.tick_sensors.values()
        self._decoders = {topic: bag.decoder(topic) for topic in decoded if topic}
        # By the tick's stamp, which a halt between ticks repeats.
        self._keys: dict[int, deque[dict[str, int]]] = defaultdict(deque)
        self._sensor_keys: dict[str, dict[int, int]] = {topic: {} for topic in topics.tick_sensors.values()}
        self._last_tick = 0
        # A node that waits for its recorder passes over odometry which the bag holds.
        first = bag.first(topics.tick_inputs, 1) if topics.tick_inputs else []
        self._has_odometry = all(self._keys_in(topic, data)["odometry"] >= 0 for topic, _, data in first)

    def __iter__(self) -> Iterator[Tick]:
        due: deque[Tick] = deque()
        for topic, received, data in self._bag.undecoded([*self._receivers, *self._decoders]):
            while due and due[0].received < received - LOOK_AHEAD:
                yield from self._prepared(due.popleft())
            if topic == self._drive:
                due.append(Tick(leading_stamp(data), received, self._decoders[topic](data).drive))
            elif topic == self._topics.tick_inputs:
                self._keys[leading_stamp(data)].append(self._keys_in(topic, data))
            elif topic in self._sensor_keys:
                self._sensor_keys[topic][leading_stamp(data)] = stamp_nanoseconds(self._decoders[topic](data).time_ref)
            else:
                self._enqueue(topic, received, data)
        while due:
            was_faithful, ticks = self.faithful and self._has_odometry, self._prepared(due.popleft())
            if was_faithful and not self.faithful:
                self.faithful = True  # the recorder stopped between this command and what it answered
                return
            yield from ticks

    def _keys_in(self, topic: str, data: bytes) -> dict[str, int]:
        used = self._decoders[topic](data)
        names = [name for name in ("road", "odometry", *SENSORS) if hasattr(used, name)]
        return {"settings": used.settings, **{name: stamp_nanoseconds(getattr(used, name)) for name in names}}

    def _enqueue(self, topic: str, received: int, data: bytes) -> None:
        name = self._inputs.get(topic, "other")
        if name == "settings":
            key = parse_settings(self._decoders[topic](data).data).get("revision", NEVER)
        else:
            key = leading_stamp(data)
        queue = self._queues[name]
        queue.waiting.append(_Queued(received, key, data, self._receivers[topic]))
        if queue.waiting[0].received < received - LONGEST_WAIT:
            if self._is_listened_to(name):
                queue.deliver_arrived(received - LONGEST_WAIT, seconds(self._last_tick))
            else:
                queue.waiting.popleft()

    def _is_listened_to(self, name: str) -> bool:
        return self._has_odometry or name != "odometry"

    def _prepared(self, tick: Tick) -> list[Tick]:
        """Delivers a tick's inputs. A repeated stamp is a halt, which is no tick unless the node accounts for it."""
        keys = self._next_keys(tick.now)
        is_repeat, self._last_tick = tick.now == self._last_tick, tick.now
        if keys is None and is_repeat:
            return []
        now, found = seconds(tick.now), keys is not None
        for name, queue in self._queues.items():
            if keys and name in keys:
                found &= queue.deliver_named(keys[name], tick.received, now)
            elif self._is_listened_to(name):
                queue.deliver_arrived(tick.received, now)
        if keys and any(keys.get(name, NEVER) >= 0 for name in SENSORS.keys() - self._topics.sensors.keys()):
            found = False  # the node used a sensor that the bag lacks
        if keys and self._topics.sensors.keys() - keys.keys():
            found = False  # the bag does not say which of a sensor's messages were used
        self._has_odometry = self._has_odometry or (keys is not None and keys["odometry"] >= 0)
        self.faithful = (keys is not None and not self._has_odometry) or (self.faithful and found)
        return [tick]

    def _next_keys(self, stamp: int) -> dict[str, int] | None:
        if stamp not in self._keys:
            return None
        keys = self._keys[stamp].popleft()
        if not self._keys[stamp]:
            del self._keys[stamp]
        for name, topic in self._topics.tick_sensors.items():
            keys[name] = self._sensor_keys[topic].pop(stamp, NEVER)
        return keys
