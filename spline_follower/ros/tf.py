"""TF, listened to only once two frames differ: a busy /tf costs more than the rest of the node."""

from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time

from ..runtime.conversion import stamp_seconds
from ..runtime.frames import transform_of
from ..runtime.placement import StampedTransform

try:
    import tf2_ros
except ImportError:  # it has no wheel
    tf2_ros = None


def as_transform(header: Any, child: str, pose: Any) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child)
    shift, message.transform.rotation = message.transform.translation, pose.orientation
    shift.x, shift.y, shift.z = pose.position.x, pose.position.y, pose.position.z
    return message


class Transforms:
    """`lookup` is for `Pipeline`, and is None where tf2_ros is not installed."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._listener: Any = None
        self.lookup = self._lookup if tf2_ros else None

    def forget(self) -> None:
        """The clock has jumped back, and tf2 would refuse every new transform as too old."""
        if self._listener:
            self._listener.buffer.clear()

    def _lookup(self, target: str, source: str, time: float | None) -> StampedTransform | None:
        if self._listener is None:
            self._listener = tf2_ros.TransformListener(tf2_ros.Buffer(), self._node)
        try:
            found = self._listener.buffer.lookup_transform_core(target, source, Time(seconds=max(time or 0, 0)))
        except tf2_ros.TransformException:
            return None
        matrix = transform_of(found.transform.translation, found.transform.rotation)
        return StampedTransform(time=stamp_seconds(found.header.stamp), matrix=matrix)
