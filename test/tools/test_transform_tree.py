"""Replay's TF, against scipy's rotations."""

import numpy as np
import pytest
from bag_helpers import message
from scipy.spatial.transform import Rotation, Slerp

from spline_follower.io.bag_messages import TRANSFORMS
from spline_follower.runtime.conversion import fill_header
from spline_follower.tools.bags.transforms import TransformTree


def matrix(translation, rotation):
    return np.block([[rotation.as_matrix(), np.c_[list(translation)]], [0, 0, 0, 1]])


def send(tree, parent, child, seconds, seed, static=False):
    chance = np.random.default_rng(seed)
    translation, rotation = chance.normal(size=3), Rotation.from_quat(chance.normal(size=4))
    link = message("geometry_msgs/msg/TransformStamped", child_frame_id=child)
    fill_header(link.header, round(seconds * 1e9), parent)
    move, turn = link.transform.translation, link.transform.rotation
    (move.x, move.y, move.z), (turn.x, turn.y, turn.z, turn.w) = translation, rotation.as_quat()
    tree.add(lambda item: item, message(TRANSFORMS, transforms=[link]), static)
    return translation, rotation


def answer(tree, *question):
    return tuple(tree.lookup(*question))


@pytest.mark.parametrize("seed", range(0, 40, 10))
def test_chains_are_composed_and_interpolated_at_their_latest_common_time(seed):
    tree = TransformTree()
    early, late = send(tree, "map", "odom", 1, seed), send(tree, "map", "odom", 3, seed + 1)
    body = matrix(*send(tree, "odom", "base", 1.5, seed + 2))
    lidar = matrix(*send(tree, "base", "lidar", 9, seed + 3, static=True))
    track = matrix(*send(tree, "/map", "track", 9, seed + 4, static=True))
    turned = Slerp([1, 3], Rotation.from_quat([early[1].as_quat(), late[1].as_quat()]))(1.5)
    odom = matrix(0.75 * early[0] + 0.25 * late[0], turned)

    assert (answer(tree, "base", "lidar", None), tree.used) == ((0, pytest.approx(lidar)), False)
    assert answer(tree, "track", "lidar", None) == (1.5, pytest.approx(np.linalg.inv(track) @ odom @ body @ lidar))
    assert answer(tree, "odom", "map", 1.5) == (1.5, pytest.approx(np.linalg.inv(odom)))
    assert tree.used


def test_there_is_no_answer_outside_the_known_times_or_between_separate_trees():
    tree = TransformTree()
    for seconds in (1, 2, 15):
        send(tree, "map", "odom", seconds, 0)
    send(tree, "a", "b", 15, 0)
    send(tree, "b", "a", 15, 0)
    assert [tree.lookup(*asked) for asked in (("map", "odom", 16), ("map", "odom", 1.5), ("map", "a", None))] == [
        None
    ] * 3
    send(tree, "map", "odom", 0.5, 0)
    assert answer(tree, "map", "odom", None)[0] == 0.5
