"""The Gazebo adapter: the Twist adapter, which also turns Gazebo's models into tagged objects."""

import sys

from nav_msgs.msg import Odometry
from rclpy.publisher import Publisher

from ...msg import DetectedObject, DetectedObjectArray
from ...runtime.conversion import fill_header, fill_object, seconds
from ..node import run
from .gazebo_models import Models
from .twist import TwistAdapter

OBJECTS_PERIOD = 0.05  # s


class GazeboAdapter(TwistAdapter):
    def __init__(self) -> None:
        super().__init__("gazebo_adapter")
        self._models = Models(self.setting("model", "ego", "The name of our own model, which is not an object."))
        self._is_complete = self.setting("all_models_report", False, "Silence on /models then means an empty world.")
        self._objects: Publisher | None = None
        self.create_subscription(Odometry, "/models", self._models.receive, 200)
        self.every(OBJECTS_PERIOD, self._send_objects)

    def _send_objects(self) -> None:
        """A world in which no model reports is not known to be clear, so it gets no publisher."""
        if self._is_complete or self._models.frame is not None:
            self._objects = self._objects or self.create_publisher(DetectedObjectArray, "objects", 10)
            now, message = self.get_clock().now().nanoseconds, DetectedObjectArray()
            fill_header(message.header, now, self._models.frame or "")
            found = self._models.objects(seconds(now), self.parameters)
            message.objects = [fill_object(DetectedObject(), item) for item in found]
            self._objects.publish(message)


def main() -> int:
    return run(GazeboAdapter)


if __name__ == "__main__":
    sys.exit(main())
