"""The baseline of node.py: an rclpy node with the follower's topics that computes nothing, on the default executor."""

import contextlib

import rclpy
from ackermann_msgs.msg import AckermannDriveStamped
from nav_msgs.msg import Odometry, Path
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import LaserScan, PointCloud2
from spline_follower.msg import DetectedObjectArray, FollowerStatus, PedalCommand, RoadSpline

rclpy.init()
node = rclpy.create_node("spline_follower")
rate = node.declare_parameter("control.rate", 50.0).value
INPUTS = {"odom": Odometry, "road": RoadSpline, "path": Path}
INPUTS |= {"objects": DetectedObjectArray, "scan": LaserScan, "points": PointCloud2}
for topic, kind in INPUTS.items():
    node.create_subscription(kind, topic, lambda message: None, qos_profile_sensor_data)
drive, drive_message = node.create_publisher(AckermannDriveStamped, "drive", 10), AckermannDriveStamped()
pedals, pedal_message = node.create_publisher(PedalCommand, "pedals", 10), PedalCommand()
status, status_message = node.create_publisher(FollowerStatus, "~/status", 10), FollowerStatus()
ticks = 0


def tick() -> None:
    global ticks
    ticks += 1
    drive_message.header.stamp = node.get_clock().now().to_msg()
    drive.publish(drive_message)
    pedals.publish(pedal_message)
    if ticks % round(rate / 10) == 0:
        status.publish(status_message)


node.create_timer(1 / rate, tick)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
