"""A road in map, odometry in odom and objects in a sensor's frame, through the real tf2."""

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs a ROS 2 install")
pytest.importorskip("tf2_ros", reason="needs a ROS 2 install")
pytest.importorskip("tf_transformations", reason="needs a ROS 2 install")

import tf_transformations as tf
from closed_loop import Loop, circle
from geometry_msgs.msg import TransformStamped
from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster

from spline_follower.io.actors import Actor

ODOM_IN_MAP = tf.compose_matrix(translate=(300, -40, 0), angles=(0, 0, 2.0))
LIDAR_ON_VEHICLE = tf.compose_matrix(translate=(1.5, 0.2, 1.8), angles=(np.pi, 0.1, 0.7))


def matrix_of(pose):
    at, turn = pose.position, pose.orientation
    return tf.translation_matrix((at.x, at.y, at.z)) @ tf.quaternion_matrix((turn.x, turn.y, turn.z, turn.w))


def write(matrix, at, turn):
    at.x, at.y, at.z = map(float, tf.translation_from_matrix(matrix))
    turn.x, turn.y, turn.z, turn.w = map(float, tf.quaternion_from_matrix(matrix))


def link(parent, child, matrix):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    write(matrix, message.transform.translation, message.transform.rotation)
    return message


def test_three_frames_are_brought_together_and_a_silent_localiser_stops_the_vehicle(ros):
    loop = Loop(ros, circle(), [Actor(station=70)], {"speed.max_speed": 8})
    broadcaster, localised, vehicle_in_map = TransformBroadcaster(ros.node), False, np.eye(4)

    def in_odom(message):
        pose, message.header.frame_id = message.pose.pose, "odom"
        vehicle_in_map[:] = matrix_of(pose)
        write(np.linalg.inv(ODOM_IN_MAP) @ vehicle_in_map, pose.position, pose.orientation)
        if localised:
            transform = link("map", "odom", ODOM_IN_MAP)
            transform.header.stamp = message.header.stamp
            broadcaster.sendTransform(transform)

    def in_lidar(message):
        message.header.frame_id = "lidar"
        for item in message.objects:
            seen = np.linalg.inv(vehicle_in_map @ LIDAR_ON_VEHICLE) @ matrix_of(item.pose)
            write(seen, item.pose.position, item.pose.orientation)

    loop.spoil_odometry, loop.spoil_objects = in_odom, in_lidar
    loop.hold_until(lambda: "TF has no transform from 'odom'" in loop.status.reason, "the missing localiser")
    localised = True
    loop.hold_until(lambda: "TF has no transform from 'lidar'" in loop.status.reason, "the missing mount")
    StaticTransformBroadcaster(ros.node).sendTransform(link("base_link", "lidar", LIDAR_ON_VEHICLE))
    loop.start().run(3)

    localised = False
    loop.run_until(lambda: "over 2 s old" in loop.status.reason, 2.5)
    localised = True
    loop.now -= 60 * 10**9
    loop.run_until(lambda: loop.status.mode == "driving", 1)
    loop.run_until(lambda: loop.world.distance > 50 and loop.speed < 0.01, 20)
    assert loop.world.gap == pytest.approx(4, abs=0.5)
    assert abs(loop.world.place.offset) < 0.2
