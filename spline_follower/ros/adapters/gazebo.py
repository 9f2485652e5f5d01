"""The Gazebo adapter: `drive` to a Twist or TwistStamped, and Gazebo's models to tagged objects."""

import sys

from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.publisher import Publisher

from ...msg import DetectedObject, DetectedObjectArray
from ...runtime.conversion import fill_header, fill_object, read_odometry, seconds, stamp_seconds
from ..node import NEWEST, flush, run
from .gazebo_models import Models
from .twist import TwistDriver
from .watchdog import PERIOD, AdapterNode

OBJECTS_PERIOD = 0.05  # s


class GazeboAdapter(AdapterNode):
    def __init__(self) -> None:
        super().__init__("gazebo_adapter")
        self._stamped = self.setting("stamped", False, "Send TwistStamped, as ros2_control takes, instead of Twist.")
        self._models = Models(self.setting("model", "ego", "The name of our own model, which is not an object."))
        self._driver = TwistDriver(self.parameters.vehicle, self.timeout)
        self._message = TwistStamped()
        self._twists = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 10)
        self._objects: Publisher | None = None
        self.create_subscription(AckermannDriveStamped, "drive", self._on_drive, 1)
        self.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
        self.create_subscription(Odometry, "/models", self._models.receive, 200)
        self.every(PERIOD, self._guard)
        self.every(OBJECTS_PERIOD, self._send_objects)

    def parameters_changed(self) -> None:
        self._driver.vehicle = self.parameters.vehicle

    def finish(self) -> None:
        """Gazebo would obey the last Twist for ever, and nobody is left to ramp it."""
        self._send(0.0, 0.0)
        flush(self._twists)

    def _on_odometry(self, message: Odometry) -> None:
        self._driver.note_state(read_odometry(message, stamp_seconds(message.header.stamp)))

    def _on_drive(self, message: AckermannDriveStamped) -> None:
        now, drive = self.now(), message.drive
        self._driver.command(now, drive.steering_angle, drive.speed, drive.acceleration)
        self._send(*self._driver.twist(now))

    def _guard(self) -> None:
        now = self.now()
        self.note_silence(silent := self._driver.is_silent(now))
        if silent:
            self._send(*self._driver.twist(now))

    def _send(self, speed: float, yaw_rate: float) -> None:
        message = self._message
        message.twist.linear.x, message.twist.angular.z = speed, yaw_rate
        if self._stamped:
            fill_header(message.header, self.get_clock().now().nanoseconds, "")
        self._twists.publish(message if self._stamped else message.twist)

    def _send_objects(self) -> None:
        """There is no publisher until a model has reported, since the follower would wait for it."""
        if self._models.frame is not None:
            self._objects = self._objects or self.create_publisher(DetectedObjectArray, "objects", 10)
            now, message = self.get_clock().now().nanoseconds, DetectedObjectArray()
            fill_header(message.header, now, self._models.frame)
            found = self._models.objects(seconds(now), self.parameters)
            message.objects = [fill_object(DetectedObject(), item) for item in found]
            self._objects.publish(message)


def main() -> int:
    return run(GazeboAdapter)


if __name__ == "__main__":
    sys.exit(main())
