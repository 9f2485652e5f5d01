"""The subscriptions to odometry, objects and the laser scan. Messages wait here until the next tick."""

from collections import deque
from importlib import import_module
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan

from ..runtime.object_types import CONVERTERS, OWN_TYPE
from ..runtime.pipeline import Pipeline
from ..runtime.placement import ODOMETRY_KEPT
from .node import NEWEST


def message_class(type_name: str) -> Any:
    """None if its package is not installed."""
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except ModuleNotFoundError:
        return None


class Sensors:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._new_odometry: deque[Any] = deque(maxlen=ODOMETRY_KEPT)
        self._new_objects: deque[Any] = deque(maxlen=1)
        self._new_scan: deque[Any] = deque(maxlen=1)
        self.odometry = node.create_subscription(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        self.scan = node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
        self._subscribe_to_objects(OWN_TYPE)

    def deliver(self, now: float, with_odometry: bool) -> None:
        while self._new_odometry:
            message = self._new_odometry.popleft()
            if with_odometry:
                self._pipeline.on_odometry(message, now)
        if self._new_objects:
            self._pipeline.on_objects(self._new_objects.pop(), now, self._objects_type)
        if self._new_scan:
            self._pipeline.on_scan(self._new_scan.pop(), now)

    def match_objects_type(self) -> None:
        """DDS allows a node one type for each topic, so the subscription takes the type that is published."""
        published = [end.topic_type for end in self._node.get_publishers_info_by_topic(self.objects.topic_name)]
        if self._objects_type in published:
            return
        if usable := [name for name in published if name in CONVERTERS and message_class(name)]:
            self._node.destroy_subscription(self.objects)
            self._subscribe_to_objects(usable[0])

    def _subscribe_to_objects(self, type_name: str) -> None:
        self._objects_type = type_name
        self._new_objects.clear()
        self.objects = self._node.create_subscription(message_class(type_name), "objects", self._on_objects, NEWEST)

    def _on_odometry(self, message: Odometry) -> None:
        self._new_odometry.append(message)

    def _on_objects(self, message: Any) -> None:
        self._new_objects.append(message)

    def _on_scan(self, message: LaserScan) -> None:
        self._new_scan.append(message)
