"""Bags from the live node, and bags into it, over real DDS. rclpy and rosbags stand where rosbag2 would."""

import sys
import time
from pathlib import Path

import pytest
from bag_helpers import SECOND, Record, message, read_records, store, without, write_bag
from tool_helpers import cli, write_scene

from spline_follower.io import bag_messages as messages
from spline_follower.ros.bag_player import plan_playing
from spline_follower.runtime.conversion import stamp_nanoseconds
from spline_follower.tools.bags.compare import LIVE, STRICT
from spline_follower.tools.replay import assert_replay_matches

# The launch file as it is, but for its player.
LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import ExecuteProcess, OpaqueFunction
from launch.launch_description_sources import get_launch_description_from_python_launch_file

*arguments, last = get_launch_description_from_python_launch_file(sys.argv[1]).entities

def actions(context):
    *nodes, player = last.execute(context)
    print("PLAYER", *(word[0].perform(context) for word in player.cmd), flush=True)
    return nodes

service = LaunchService(noninteractive=True)
service.context.launch_configurations.update(word.split(":=") for word in sys.argv[2:])
service.include_launch_description(LaunchDescription([*arguments, OpaqueFunction(function=actions)]))
service.run()
"""


def test_a_recording_of_the_live_node_replays_to_its_commands(ros, tmp_path):
    from live_recording import AWAITED, LATCHED, STREAMED, record
    from std_srvs.srv import SetBool

    from spline_follower.ros.sensors import message_class

    scene, records = write_scene(tmp_path, vehicles=[{"station": 40, "speed": 6}]), []
    topics = LATCHED | STREAMED
    for topic, kind in topics.items():
        record(ros, records, topic, kind)
    ros.start("follower", {"use_sim_time": True, "speed.max_speed": 10, "wait_for_recorder": True})
    ros.start("road_publisher", {"road": str(scene)})
    ros.start("vehicle", {"road": str(scene), "real_time_factor": 3})
    ros.wait_for(lambda: {item.topic for item in records} == set(topics), "every node")
    record(ros, records, AWAITED, messages.TICK_INPUTS)  # last, so that slow discovery cannot outlast the wait

    def until(seconds):
        def stamp():
            return next((messages.leading_stamp(item.message) for item in records[::-1] if item.topic == "/drive"), 0)

        ros.wait_for(lambda: stamp() > seconds * SECOND)

    speeds = ros.listen(message_class(messages.DRIVE), "/drive")
    ros.wait_for(lambda: speeds and speeds[-1].drive.speed > 3, "the vehicle to be under way")
    began, middle = stamp_nanoseconds(speeds[-1].header.stamp) / SECOND, len(records)
    until(began + 3)
    assert ros.set_parameter("speed.max_speed", 5).successful
    for seconds, enabled in ((5, False), (6, True)):
        until(began + seconds)
        ros.call(SetBool, "spline_follower/enable", data=enabled)
    until(began + 15)

    whole = write_bag(tmp_path / "whole", records)
    joined_late = [item for index, item in enumerate(records) if index >= middle or item.topic in LATCHED]
    comparison = assert_replay_matches(whole)
    assert (comparison.exact, comparison.tolerances) == (True, STRICT)
    assert assert_replay_matches(write_bag(tmp_path / "late", joined_late)).tolerances == LIVE
    assert cli("replay", whole, "--compare", "--set", "steering.crosstrack_gain=0.2").code == 1
    assert cli("replay", tmp_path / "late", "--compare", "--set", "speed.max_speed=3").code == 1


@pytest.fixture
def bag(tmp_path):
    (road := tmp_path / "straight.csv").write_text("x,y\n0,0\n5,0\n10,0\n15,0\n")
    assert cli("drive", road, "--record", tmp_path / "bag", "--set", "speed.max_speed=2").code == 0
    return tmp_path / "bag"


def test_the_player_keeps_inputs_and_recorded_commands_inside_the_namespace(bag):
    playing = plan_playing(bag, "replay", {}, rate=2)
    assert " ".join(playing.command) == (
        f"ros2 bag play {bag} --rate 2 --delay 3 --clock 500 --disable-keyboard-controls "
        "--topics /odom /objects /drive /road "
        "--remap /odom:=/replay/odom /objects:=/replay/objects /drive:=/replay/recorded/drive /road:=/replay/road"
    )
    assert playing.parameters["speed.max_speed"] == 2
    assert "/road" not in plan_playing(bag, "replay", {}, with_road=False).topics


def test_stamps_on_another_clock_need_the_bags_own_clock(bag, tmp_path):
    records = [item._replace(received=item.received + 10**18) for item in read_records(bag)[:50]]
    with pytest.raises(ValueError, match="another clock"):
        plan_playing(write_bag(tmp_path / "wall", records), "replay", {})
    clock = Record("/clock", "rosgraph_msgs/msg/Clock", 10**18, message("rosgraph_msgs/msg/Clock"))
    playing = plan_playing(write_bag(tmp_path / "clocked", [clock, *records]), "replay", {})
    assert ("--clock" in playing.command, playing.topics["/clock"]) == (False, "/clock")


def test_the_launch_file_starts_a_follower_that_answers_the_bag_apart_from_any_vehicle(ros, bag):
    pytest.importorskip("launch_ros", reason="needs the upstream launch packages")
    from live_recording import LATCHED, STREAMED

    from spline_follower.ros.sensors import message_class

    file = Path(__file__).parents[2] / "launch" / "replay.launch.py"
    launched = ros.run([sys.executable, "-c", LAUNCH, str(file), f"bag:={bag}", "speed.accel_rate:=3"])
    playing, records = plan_playing(bag, "replay", {}), without(read_records(bag), "/spline_follower/settings")
    publishers = {
        topic: ros.publisher(message_class((LATCHED | STREAMED)[topic]), name, latched=topic in LATCHED)
        for topic, name in playing.topics.items()
    }
    clock_type = message_class("rosgraph_msgs/msg/Clock")
    clock, answers = ros.publisher(clock_type, "/clock"), ros.listen(message_class(messages.DRIVE), "/replay/drive")
    heard = [clock, publishers["/odom"], publishers["/road"]]
    ros.wait_for(lambda: all(publisher.get_subscription_count() for publisher in heard), "the follower")
    assert f"PLAYER {' '.join(playing.command)}" in ros.output(launched)
    assert "does not read" not in ros.output(launched)
    for name, value in (("speed.max_speed", 2), ("speed.accel_rate", 3), ("use_sim_time", True)):
        assert ros.get_parameter(name, "/replay/spline_follower") == value

    playback = iter(records)

    def plays_until_it_drives():
        for item in playback:
            publishers[item.topic].publish(bytes(store().serialize_cdr(item.message, item.kind)))
            if item.topic == "/drive":
                now = clock_type()
                now.clock.sec, now.clock.nanosec = divmod(item.received, SECOND)
                clock.publish(now)
                break
        time.sleep(0.02)
        return answers and answers[-1].drive.speed > 1

    ros.wait_for(plays_until_it_drives, "the follower to drive")
    assert 100 <= answers[-1].header.stamp.sec < 115
    assert (ros.node.count_publishers("/drive"), ros.node.count_publishers("/replay/drive")) == (0, 1)
