"""What is read straight from a message's bytes is what rclpy reads."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from spline_follower.msg import DetectedObject, DetectedObjectArray

from spline_follower.io import bag_messages as messages
from spline_follower.ros.sensors import decoded
from spline_follower.runtime.raw_messages import decode


def filled(message, rng):
    """Every number differs, and the texts have every length that matters to alignment."""
    for name in message.get_fields_and_field_types():
        value = getattr(message, name)
        if isinstance(value, float | int | str):
            text = "é" * int(rng.integers(2)) + "x" * int(rng.integers(9))
            setattr(message, name, text if isinstance(value, str) else type(value)(rng.uniform(1, 1e6)))
        elif name == "objects":
            message.objects = [filled(DetectedObject(), rng) for _ in range(rng.integers(4))]
        elif name == "covariance":
            message.covariance = rng.uniform(1, 1e6, 36)
        else:
            filled(value, rng)
    return message


def agrees(ours, theirs):
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(agrees, ours, theirs))
    if type(ours) is tuple:  # the first entries of a covariance
        return list(ours) == list(theirs[: len(ours)])
    if isinstance(ours, tuple):
        return all(agrees(value, getattr(theirs, name)) for name, value in ours._asdict().items())
    return ours == theirs


@pytest.mark.parametrize(("kind", "name"), [(Odometry, messages.ODOMETRY), (DetectedObjectArray, messages.OBJECTS)])
def test_every_field_agrees_and_a_message_that_is_cut_short_is_refused(kind, name):
    for seed in range(40):
        message = filled(kind(), np.random.default_rng(seed))
        data = serialize_message(message)
        assert agrees(decode(name, data), message)
        with pytest.raises(ValueError, match="cut short"):
            decode(name, data[:-8])


def test_big_endian_bytes_are_left_to_rclpy_and_broken_ones_are_dropped():
    data = bytes(4) + (7).to_bytes(4, "big") + bytes(4) + (1).to_bytes(4, "big") + bytes(8)
    (message,) = decoded(messages.OBJECTS, [data[:9], data])
    assert (message.header.stamp.sec, list(message.objects)) == (7, [])
