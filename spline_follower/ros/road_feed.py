"""Hears roads, and builds them beside the ticks: a long one takes many periods."""

import math
import sys
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from ..msg import RoadSpline
from ..road.drivable import problems
from ..runtime.inputs import Inputs
from ..runtime.known_roads import PATH_NAME, BuiltRoad, SentRoad, read_path, read_road
from .node import latched

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_QUIET = 10.0  # s between log lines about one road; a planner sends a new path every second
_DEPTH = 100  # roads that may arrive at once


class RoadFeed:
    def __init__(self, node: Node, inputs: Inputs) -> None:
        self._inputs, self._logger = inputs, node.get_logger()
        self._waiting: dict[str, Callable[[], SentRoad]] = {}  # only the newest of each name is worth building
        self._names: SimpleQueue[str] = SimpleQueue()
        self._built: deque[tuple[BuiltRoad, list[str]]] = deque()
        self._said_at: dict[str, float] = {}
        self.subscriptions = (
            node.create_subscription(RoadSpline, "road", self._on_road, _DEPTH),
            node.create_subscription(Path, "path", self._on_path, _DEPTH, raw=True),
        )
        self._node, self._without_twin = node, list(self.subscriptions)
        # A tick gives the interpreter up several times, and by default would wait 5 ms to get it back each time.
        sys.setswitchinterval(0.0003)
        Thread(target=self._build_for_ever, name="roads", daemon=True).start()

    def look_for_latched(self) -> None:
        """Only a latched subscription hears what was sent before it, but it is deaf to volatile publishers.

        Those would log it as incompatible, so each topic gets its latched twin only once that has a use.
        """
        for plain in list(self._without_twin):
            publishers = self._node.get_publishers_info_by_topic(plain.topic_name)
            if any(end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for end in publishers):
                self._without_twin.remove(plain)
                quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
                self._node.create_subscription(
                    plain.msg_type, plain.topic, plain.callback, latched(_DEPTH), event_callbacks=quiet, raw=plain.raw
                )

    def deliver(self) -> None:
        """Hand what has been built to the follower, between ticks."""
        while self._built:
            built, doubts = self._built.popleft()
            self._inputs.roads.take(built)
            if not built.refusal and time.monotonic() - self._said_at.get(built.name, -math.inf) > _QUIET:
                self._said_at[built.name] = time.monotonic()
                if built.road:
                    shape = "closed" if built.road.closed else "open"
                    self._logger.info(f"Road {built.name!r}: {built.road.length:.1f} m, {shape}, in {built.frame!r}.")
                for doubt in doubts:
                    self._logger.warning(doubt)

    def _on_road(self, message: RoadSpline) -> None:
        self._queue(f"road {message.name}", lambda: read_road(message))

    def _on_path(self, data: bytes) -> None:
        self._queue(PATH_NAME, lambda: read_path(data))

    def _queue(self, name: str, read: Callable[[], SentRoad]) -> None:
        self._waiting[name] = read
        self._names.put(name)

    def _build_for_ever(self) -> None:
        while True:
            name = self._names.get()
            try:
                if (read := self._waiting.pop(name, None)) and (built := self._inputs.roads.build(read())):
                    doubts = problems(built.road, self._inputs.follower.parameters.vehicle) if built.road else []
                    self._built.append((built, doubts))
            except Exception as error:  # one bad message must not leave the node deaf to every later road
                self._logger.error(f"A message on {name.split()[0]} could not be used: {error!r}")
