"""The subscriptions to odometry and to each sensor. Each tick takes what has come."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message

from ..io.bag_messages import ODOMETRY
from ..runtime import raw_messages
from ..runtime.pipeline import Pipeline
from ..runtime.sensors import SENSOR_TYPES
from .node import NEWEST
from .rclpy_internals import PollingNode, poll


def message_class(type_name: str) -> Any:
    """None if its package is not installed."""
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name, None)
    except ModuleNotFoundError:
        return None


def decoded(type_name: str, taken: Iterable[bytes]) -> Iterator[Any]:
    """What rclpy cannot read either is dropped, as DDS would have done, and the time-outs notice the silence."""
    for data in taken:
        try:
            yield raw_messages.decode(type_name, data)
        except ValueError:
            with suppress(RuntimeError):
                yield deserialize_message(data, message_class(type_name))


def _new_messages(subscription: Any, type_name: str) -> Iterator[Any]:
    if type_name in raw_messages.DECODERS:
        return decoded(type_name, poll(subscription, raw=True))
    return poll(subscription)


class DetectorSubscription:
    """Takes whichever of its types is published. DDS allows a node one type a topic, so it waits for a publisher.

    `topic_name`, `msg_type` and `qos_profile` are as on rclpy's subscriptions.
    """

    def __init__(self, node: PollingNode, topic: str, types: Sequence[str]) -> None:
        self.topic_name: str = node.resolve_topic_name(topic)
        self.type_name, self.msg_type, self.qos_profile = types[0], message_class(types[0]), NEWEST
        self._node, self._topic, self._types = node, topic, types
        self._subscription: Any = None

    def match_publishers(self) -> None:
        published = [end.topic_type for end in self._node.get_publishers_info_by_topic(self.topic_name)]
        usable = [name for name in published if name in self._types and message_class(name)]
        if usable and self.type_name not in usable:
            self.type_name, self.msg_type = usable[0], message_class(usable[0])
            if self._subscription:
                self._node.destroy_polled(self._subscription)
                self._subscription = None
                return  # the executor lets go of the old type only after this callback
        if usable and not self._subscription:
            self._subscription = self._node.create_polled(self.msg_type, self._topic, self.qos_profile)

    def poll(self) -> Iterable[Any]:
        return _new_messages(self._subscription, self.type_name) if self._subscription else ()


class Sensors:
    def __init__(self, node: PollingNode, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.odometry = node.create_polled(Odometry, "odom", qos_profile_sensor_data)
        self.detectors = {name: DetectorSubscription(node, name, types) for name, types in SENSOR_TYPES.items()}

    def deliver(self, now: float, with_odometry: bool) -> None:
        for message in _new_messages(self.odometry, ODOMETRY):
            if with_odometry:
                self._pipeline.on_odometry(message, now)
        for name, detector in self.detectors.items():
            for message in detector.poll():
                self._pipeline.on_sensor(name, message, now, detector.type_name)
