"""Receives roads, and builds them beside the ticks: a long one takes many periods."""

import math
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable
from threading import Condition, Thread

from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy

from ..msg import RoadSpline
from ..road.drivable import problems
from ..runtime.conversion import NEVER
from ..runtime.known_roads import MAX_ROADS, PATH_NAME, BuiltRoad, RoadRequest, read_path, read_road, road_name
from ..runtime.pipeline import Pipeline
from .node import latched, other_publishers

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

_QUIET = 10.0  # s after a log line, in which later roads get none; a planner sends a new path every second
_BURST = 1.0  # s after a log line, in which roads of other names get theirs, since a scene's roads come together
_SWITCH_INTERVAL = 0.0003  # s. A tick gives the interpreter up several times, and by default waits 5 ms each time.


class RoadFeed:
    def __init__(self, node: Node, pipeline: Pipeline, logs: bool = True) -> None:
        self._pipeline, self._logger, self._logs = pipeline, node.get_logger(), logs
        self._waiting: dict[str, Callable[[], RoadRequest]] = {}  # only the newest of each name is worth building
        self._arrival = Condition()
        self._built: deque[tuple[BuiltRoad, list[str]]] = deque()
        self._logged_names: set[str] = set()
        self._logged_at = -math.inf
        self.subscriptions = (
            node.create_subscription(RoadSpline, "road", self._on_road, MAX_ROADS),
            node.create_subscription(Path, "path", self._on_path, MAX_ROADS, raw=True),
        )
        self._node, self._without_twin = node, list(self.subscriptions)
        sys.setswitchinterval(_SWITCH_INTERVAL)
        Thread(target=self._build_for_ever, name="roads", daemon=True).start()

    def look_for_latched(self) -> None:
        """Only a latched subscription gets what was sent before it, but it gets nothing from volatile publishers.

        Those would log it as incompatible, so each topic gets its latched twin only once that has a use.
        """
        for plain in list(self._without_twin):
            publishers = other_publishers(self._node, plain.topic_name)
            if any(end.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for end in publishers):
                self._without_twin.remove(plain)
                quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
                self._node.create_subscription(
                    plain.msg_type,
                    plain.topic,
                    plain.callback,
                    latched(MAX_ROADS),
                    event_callbacks=quiet,
                    raw=plain.raw,
                )

    def deliver(self) -> list[BuiltRoad]:
        """Hand what has been built to the follower, between ticks, and give that."""
        delivered = []
        while self._built:
            built, doubts = self._built.popleft()
            delivered.append(built)
            if self._pipeline.on_road(built) and built.road and self._logs and self._is_worth_logging(built.name):
                shape = "closed" if built.road.closed else "open"
                self._logger.info(f"Road {built.name!r}: {built.road.length:.1f} m, {shape}, in {built.frame!r}.")
                for doubt in doubts:
                    self._logger.warning(doubt)
        return delivered

    def _is_worth_logging(self, name: str) -> bool:
        now = time.monotonic()
        if now - self._logged_at > _QUIET:
            self._logged_at, self._logged_names = now, set()
        if now - self._logged_at > _BURST or name in self._logged_names:
            return False
        self._logged_names.add(name)
        return True

    def _on_road(self, message: RoadSpline) -> None:
        self._enqueue(road_name(message), lambda: read_road(message))

    def _on_path(self, data: bytes) -> None:
        self._enqueue(PATH_NAME, lambda: read_path(data))

    def _enqueue(self, name: str, read: Callable[[], RoadRequest]) -> None:
        with self._arrival:
            self._waiting[name] = read
            if len(self._waiting) > 2 * MAX_ROADS:  # room to withdraw every known road and send as many
                del self._waiting[next(iter(self._waiting))]
            self._arrival.notify()

    def _build_for_ever(self) -> None:
        while True:
            with self._arrival:
                self._arrival.wait_for(lambda: self._waiting)
                name = next(iter(self._waiting))
                read = self._waiting.pop(name)
            try:
                built = self._pipeline.roads.build(read())
                doubts = problems(built.road, self._pipeline.settings.parameters.vehicle) if built.road else []
            except Exception as error:  # or the thread would end, and the vehicle drive on along an outdated road
                self._logger.error(f"Road {name!r} could not be built.\n{traceback.format_exc()}")
                built, doubts = BuiltRoad(stamp=NEVER, name=name, refusal=repr(error)), []
            self._built.append((built, doubts))
