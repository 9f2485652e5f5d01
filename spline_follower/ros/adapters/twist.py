"""The Twist adapter: `drive` to a Twist or TwistStamped, for ros2_control, Nav2 and other vehicles that take one."""

import sys

from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry

from ...runtime.conversion import fill_header, read_odometry, stamp_seconds
from ..node import NEWEST, flush, run
from .twist_driver import TwistDriver
from .watchdog import PERIOD, AdapterNode

QUIET_AFTER = 1.0  # s of zeros, which outlast any lost message


class TwistAdapter(AdapterNode):
    def __init__(self, name: str = "twist_adapter") -> None:
        super().__init__(name)
        self._stamped = self.setting("stamped", False, "Send TwistStamped, as ros2_control takes, instead of Twist.")
        self._quiet = self.setting("quiet_at_rest", False, "Send nothing while at rest, so that others may drive.")
        self._driver = TwistDriver(self.parameters.vehicle, self.timeout)
        self._message, self._frame = TwistStamped(), ""
        self._moved_at: float | None = None  # when the last command to move was sent
        self._twists = self.create_publisher(TwistStamped if self._stamped else Twist, "cmd_vel", 10)
        self.create_subscription(AckermannDriveStamped, "drive", self._on_drive, 1)
        if not self._quiet:  # or it would brake a vehicle that someone else is driving
            self.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
        self.every(PERIOD, self._guard)
        wheelbase = self.parameters.vehicle.wheelbase
        self.get_logger().info(f"Yaw rates are for a vehicle.wheelbase of {wheelbase:g} m, as the follower's must be.")

    def parameters_changed(self) -> None:
        self._driver.vehicle = self.parameters.vehicle

    def finish(self) -> None:
        """Many vehicles would obey the last Twist for ever, and nobody is left to ramp it."""
        self._send(0.0, 0.0)
        flush(self._twists)

    def _on_odometry(self, message: Odometry) -> None:
        self._driver.note_state(read_odometry(message, stamp_seconds(message.header.stamp)))

    def _on_drive(self, message: AckermannDriveStamped) -> None:
        now, drive, self._frame = self.now(), message.drive, message.header.frame_id
        self._driver.command(now, drive.steering_angle, drive.speed, drive.acceleration, drive.steering_angle_velocity)
        self._send(*self._driver.twist(now))

    def _guard(self) -> None:
        now = self.now()
        self.note_silence(silent := self._driver.is_silent(now))
        if silent:
            self._send(*self._driver.twist(now))

    def _send(self, speed: float, yaw_rate: float) -> None:
        if speed:
            self._moved_at = self.now()
        elif self._quiet and (self._moved_at is None or self.now() - self._moved_at > QUIET_AFTER):
            return
        message = self._message
        message.twist.linear.x, message.twist.angular.z = speed, yaw_rate
        if self._stamped:
            fill_header(message.header, self.get_clock().now().nanoseconds, self._frame)
        self._twists.publish(message if self._stamped else message.twist)


def main() -> int:
    return run(TwistAdapter)


if __name__ == "__main__":
    sys.exit(main())
