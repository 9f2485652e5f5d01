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


class ObjectsSubscription:
    """Takes whichever known type is published. DDS allows a node one type for each topic, so it waits for a publisher.

    `topic_name`, `msg_type` and `qos_profile` are as on rclpy's subscriptions.
    """

    def __init__(self, node: Node) -> None:
        self.topic_name: str = node.resolve_topic_name("objects")
        self.type_name, self.msg_type, self.qos_profile = OWN_TYPE, message_class(OWN_TYPE), NEWEST
        self.message: Any = None  # the newest, until it is taken
        self._node = node
        self._subscription: Any = None

    def match_publishers(self) -> None:
        published = [end.topic_type for end in self._node.get_publishers_info_by_topic(self.topic_name)]
        usable = [name for name in published if name in CONVERTERS and message_class(name)]
        if usable and self.type_name not in usable:
            self.type_name, self.msg_type, self.message = usable[0], message_class(usable[0]), None
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
                self._subscription = None
                return  # the executor lets go of the old type only after this callback
        if usable and not self._subscription:
            self._subscription = self._node.create_subscription(self.msg_type, "objects", self._on_message, NEWEST)

    def _on_message(self, message: Any) -> None:
        if isinstance(message, self.msg_type):
            self.message = message


class Sensors:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._new_odometry: deque[Odometry] = deque(maxlen=ODOMETRY_KEPT)
        self._new_scan: LaserScan | None = None
        self.odometry = node.create_subscription(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        self.scan = node.create_subscription(LaserScan, "scan", self._on_scan, NEWEST)
        self.objects = ObjectsSubscription(node)

    def deliver(self, now: float, with_odometry: bool) -> None:
        for message in self._new_odometry if with_odometry else ():
            self._pipeline.on_odometry(message, now)
        if self.objects.message is not None:
            self._pipeline.on_objects(self.objects.message, now, self.objects.type_name)
        if self._new_scan is not None:
            self._pipeline.on_scan(self._new_scan, now)
        self._new_odometry.clear()
        self.objects.message = self._new_scan = None

    def _on_odometry(self, message: Odometry) -> None:
        self._new_odometry.append(message)

    def _on_scan(self, message: LaserScan) -> None:
        self._new_scan = message
