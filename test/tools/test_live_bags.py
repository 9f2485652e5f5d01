"""Bags played into the live node, over real DDS. rclpy and rosbags stand where rosbag2 would."""

import sys
import time
from pathlib import Path

import pytest
from bag_helpers import SECOND, Record, message, read_records, store, without, write_bag
from tool_helpers import cli

from spline_follower.io import bag_messages as messages
from spline_follower.ros.bag_player import plan_playing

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
