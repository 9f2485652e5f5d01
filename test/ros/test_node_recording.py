"""A recording of the live node, over real DDS, replays to its commands. rclpy and rosbags stand in for rosbag2."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from bag_helpers import write_bag
from closed_loop import Loop
from live_recording import LATCHED, record_follower
from tool_helpers import BENDS, cli

from spline_follower import Road
from spline_follower.io.actors import Actor
from spline_follower.tools.bags.compare import LIVE, STRICT
from spline_follower.tools.replay import assert_replay_matches


def test_the_whole_of_it_replays_exactly_and_one_that_began_late_nearly(ros, tmp_path):
    settings = {"speed.max_speed": 10, "wait_for_recorder": True}
    loop = Loop(ros, Road(BENDS, closed=False), [Actor(station=40, speed=6)], settings)
    records = record_follower(loop, {})
    loop.start().run_until(lambda: loop.speed > 3, 5)
    middle = len(records)
    loop.run(3)
    assert ros.set_parameter("speed.max_speed", 5).successful
    for enabled, seconds in ((True, 2), (False, 1), (True, 9)):
        loop.enable(enabled)
        loop.run(seconds)

    whole = write_bag(tmp_path / "whole", records)
    joined_late = [item for index, item in enumerate(records) if index >= middle or item.topic in LATCHED]
    comparison = assert_replay_matches(whole)
    assert (comparison.exact, comparison.tolerances) == (True, STRICT)
    comparison = assert_replay_matches(write_bag(tmp_path / "late", joined_late))
    print(comparison.sentence)
    assert comparison.tolerances == LIVE
    assert cli("replay", whole, "--compare", "--set", "steering.crosstrack_gain=0.2").code == 1
    assert cli("replay", tmp_path / "late", "--compare", "--set", "speed.max_speed=3").code == 1
