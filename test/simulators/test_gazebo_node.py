"""The Twist and Gazebo adapters as processes, with the test in the place of both the follower and the bridge."""

import math
import signal

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from ackermann_msgs.msg import AckermannDriveStamped
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from spline_follower.msg import DetectedObjectArray


def test_the_twist_adapter_reverses_and_leaves_a_standing_vehicle_to_others(ros):
    ros.start("adapters.twist", {"vehicle.wheelbase": 0.65, "stamped": True, "quiet_at_rest": True})
    heard, drive = ros.listen(TwistStamped, "cmd_vel"), ros.publisher(AckermannDriveStamped, "drive")
    command, sent = AckermannDriveStamped(), []
    command.header.frame_id, command.drive.steering_angle = "base_link", 0.3
    ros.node.create_timer(0.02, lambda: sent.append(drive.publish(command)))

    def send_more():
        ros.wait_for(drive.get_subscription_count, "the adapter")
        count = len(sent) + 20
        ros.wait_for(lambda: len(sent) > count)

    send_more()
    assert heard == []
    command.drive.speed = -1.0
    last = ros.wait_for(lambda: heard and heard[-1].twist.linear.x == -1 and heard[-1], "reversing")
    assert last.twist.angular.z == pytest.approx(-math.tan(0.3) / 0.65)
    assert last.header.stamp.sec > 0 and last.header.frame_id == "base_link"
    command.drive.speed = 0.0
    ros.wait_for(lambda: (count := len(heard), send_more()) and len(heard) == count, "silence")
    assert heard[-1].twist == Twist()


def test_commands_silence_models_and_the_end(ros):
    adapter = ros.start("adapters.gazebo", {"preset": "gazebo", "model": "red"}, namespace="red")
    heard = ros.listen(Twist, "red/cmd_vel")
    objects = ros.listen(DetectedObjectArray, "red/objects")
    drive, models = ros.publisher(AckermannDriveStamped, "red/drive"), ros.publisher(Odometry, "/models")
    command = AckermannDriveStamped()
    command.drive.speed, command.drive.steering_angle = 1.0, 0.3

    def last():
        return heard[-1] if heard else Twist()

    def drive_off():
        timer = ros.node.create_timer(0.02, lambda: drive.publish(command))
        ros.wait_for(lambda: last().linear.x == 1, "the commanded speed")
        return timer

    ros.node.destroy_timer(drive_off())
    assert last().angular.z == pytest.approx(math.tan(0.3) / 2.7)
    ros.wait_for(lambda: last() == Twist(), "a stop after silence")
    assert objects == []

    def report():
        for frame in ("red/NPCVehicle_4.5x1.8", "speed_bump_1/base_footprint"):
            message = Odometry(child_frame_id=frame)
            message.header.stamp, message.header.frame_id = ros.node.get_clock().now().to_msg(), "map"
            models.publish(message)

    ros.node.create_timer(0.1, report)
    ros.wait_for(lambda: objects and objects[-1].objects, "objects")
    assert [item.tag for item in objects[-1].objects] == ["SpeedBump"]

    drive_off()
    adapter.send_signal(signal.SIGTERM)
    ros.wait_for(lambda: adapter.poll() is not None and last() == Twist(), "a stop at the end")
    assert adapter.returncode == 0


def test_a_world_whose_models_all_report_is_sent_as_clear_while_none_does(ros):
    ros.start("adapters.gazebo", {"all_models_report": True})
    objects = ros.listen(DetectedObjectArray, "objects")
    assert list(ros.wait_for(lambda: objects, "objects")[0].objects) == []
