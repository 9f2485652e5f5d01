"""Stands in for ros_gz_bridge where that is absent. It reads the same file, and knows the types that we bridge."""

import sys
import time
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField

from spline_follower.ros.node import ManagedNode, run

from . import gz_type, transport

KEYS = {"ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction"}
QUEUES = {"publisher_queue", "subscriber_queue"}


def _copy(source: Any, target: Any, fields: str = "xyz") -> None:
    for field in fields:
        setattr(target, field, getattr(source, field))


def _clock(source: Any) -> Clock:
    message = Clock()
    message.clock.sec, message.clock.nanosec = source.sim.sec, source.sim.nsec
    return message


def _odometry(source: Any) -> Odometry:
    message, frames = Odometry(), {item.key: item.value[0].replace("::", "/") for item in source.header.data}
    message.header.stamp.sec, message.header.stamp.nanosec = source.header.stamp.sec, source.header.stamp.nsec
    message.header.frame_id, message.child_frame_id = frames["frame_id"], frames["child_frame_id"]
    _copy(source.pose.position, message.pose.pose.position)
    _copy(source.pose.orientation, message.pose.pose.orientation, "xyzw")
    _copy(source.twist.linear, message.twist.twist.linear)
    _copy(source.twist.angular, message.twist.twist.angular)
    return message


def _cloud(source: Any) -> PointCloud2:
    sizes = {name: getattr(source, name) for name in ("height", "width", "point_step", "row_step", "is_bigendian")}
    message = PointCloud2(data=array("B", source.data), **sizes)
    message.header.stamp.sec, message.header.stamp.nanosec = source.header.stamp.sec, source.header.stamp.nsec
    message.header.frame_id = next(item.value[0] for item in source.header.data if item.key == "frame_id")
    message.fields = [  # Gazebo numbers the datatypes from 0, and ROS from 1
        PointField(name=field.name, offset=field.offset, datatype=field.datatype + 1, count=field.count)
        for field in source.field
    ]
    return message


TO_ROS = {
    ("gz.msgs.PointCloudPacked", "sensor_msgs/msg/PointCloud2"): (PointCloud2, _cloud),
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): (Clock, _clock),
    ("gz.msgs.Odometry", "nav_msgs/msg/Odometry"): (Odometry, _odometry),
}
TO_GAZEBO = {
    ("gz.msgs.Twist", "geometry_msgs/msg/Twist"): Twist,
    ("gz.msgs.Twist", "geometry_msgs/msg/TwistStamped"): TwistStamped,
}


class Relay(ManagedNode):
    def __init__(self) -> None:
        super().__init__("ros_gz_bridge")
        self._gazebo = transport.Node()
        for entry in yaml.safe_load(Path(self.setting("config_file", "", "The bridge file.")).read_text()):
            if set(entry) - QUEUES != KEYS:
                raise ValueError(f"the relay takes exactly the keys {sorted(KEYS)}, not {sorted(entry)}")
            types = entry["gz_type_name"], entry["ros_type_name"]
            if entry["direction"] == "GZ_TO_ROS" and types in TO_ROS:
                self._to_ros(entry, *TO_ROS[types])
            elif entry["direction"] == "ROS_TO_GZ" and types in TO_GAZEBO:
                self._to_gazebo(entry, TO_GAZEBO[types])
            else:
                raise ValueError(f"the relay cannot carry {entry}")

    def finish(self) -> None:
        for topic in self._gazebo.subscribed_topics():
            self._gazebo.unsubscribe(topic)

    def _to_ros(self, entry: dict[str, Any], kind: type, convert: Callable[[Any], Any]) -> None:
        publisher = self.create_publisher(kind, entry["ros_topic_name"], entry.get("publisher_queue", 10))
        last, sent_at = None, 0.0

        def forward(source: Any) -> None:
            nonlocal last, sent_at
            # A paused world repeats its time hundreds of times a second. A few repeats make up for a lost message.
            if kind is Clock:
                if source.sim == last and time.monotonic() - sent_at < 0.05:
                    return
                last, sent_at = source.sim, time.monotonic()
            publisher.publish(convert(source))

        self._gazebo.subscribe(gz_type(entry["gz_type_name"]), entry["gz_topic_name"], forward)

    def _to_gazebo(self, entry: dict[str, Any], kind: type) -> None:
        target = gz_type(entry["gz_type_name"])()
        publisher = self._gazebo.advertise(entry["gz_topic_name"], type(target))

        def forward(message: Any) -> None:
            twist = getattr(message, "twist", message)
            _copy(twist.linear, target.linear)
            _copy(twist.angular, target.angular)
            publisher.publish(target)

        self.create_subscription(kind, entry["ros_topic_name"], forward, entry.get("subscriber_queue", 10))


if __name__ == "__main__":
    sys.exit(run(Relay))
