"""Each fault, over real DDS: the vehicle stops safely, the status says why, and driving resumes."""

import math
import re
import signal
import subprocess
import sys
import time

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from closed_loop import Loop, circle, time_message
from node_processes import node_command
from rosgraph_msgs.msg import Clock
from spline_follower.msg import FollowerStatus, LearnedValues, PedalCommand

from spline_follower.io.actors import Actor
from spline_follower.io.parameter_files import read_parameter_file
from spline_follower.runtime.conversion import stamp_nanoseconds
from spline_follower.values import Learned, Mode


def nothing(message):
    return None


def silence(message):
    return False


def nan_pose(message):
    message.pose.pose.position.x = math.nan


def nan_object(message):
    message.objects[0].pose.position.y = math.nan


def test_stale_or_nan_input_brakes_along_the_road_and_clears_by_itself(ros):
    aside = Actor(station=200, offset=8)
    loop = Loop(ros, circle(), [aside], {"speed.max_speed": 8}).start()
    for where, spoil, words in (
        ("spoil_odometry", silence, "control.odometry_timeout"),
        ("spoil_odometry", nan_pose, "odometry holds NaN"),
        ("spoil_objects", silence, "objects.timeout"),
        ("spoil_objects", nan_object, "detections hold NaN"),
    ):
        loop.run_until(lambda: loop.speed > 5 and loop.status.mode == "driving", 6)
        setattr(loop, where, spoil)
        loop.run_until(lambda: loop.status.mode == "fault", 1.3)
        assert words in loop.status.reason
        loop.run_until(lambda: loop.speed < 0.01, 4)
        assert abs(loop.world.place.offset) < 0.3
        setattr(loop, where, nothing)
    loop.run_until(lambda: loop.speed > 1, 3)
    assert all(
        math.isfinite(sent.drive.steering_angle + sent.drive.speed + sent.drive.acceleration) for sent in loop.drives
    )
    assert all(math.isfinite(sum(status.limit_speeds) + status.gap + status.station) for status in loop.statuses)


def test_disabling_stops_and_enabling_drives_on(ros):
    loop = Loop(ros).start()
    pedals = ros.listen(PedalCommand, "pedals")
    loop.run_until(lambda: loop.speed > 5, 4)
    loop.enable(False)
    loop.run_until(lambda: loop.speed < 0.01, 6)
    loop.hold_until(lambda: pedals and pedals[-1].brake > 0, "a held brake")
    assert (loop.status.mode, loop.status.enabled, loop.drives[-1].drive.speed) == ("disabled", False, 0)
    assert "~/enable" in loop.status.reason
    loop.enable(True)
    loop.run_until(lambda: loop.speed > 1, 3)
    assert pedals[-1].throttle > 0 == pedals[-1].brake


def test_a_clock_jump_or_a_teleport_costs_two_ticks_and_teaches_nothing(ros):
    loop = Loop(ros, circle(), settings={"speed.max_speed": 8}).start()
    loop.run(5)
    for jump, station in ((-50 * 10**9, None), (0, 200.0), (-20 * 10**9, 10.0)):
        before = loop.status
        loop.now += jump
        if station is not None:
            loop.world.put(station)
        loop.run(3 * 0.02)  # the jump itself, and two more
        assert loop.drives[-1].drive.speed > 7
        loop.run(0.3)
        assert loop.status.mode == "driving"
        assert loop.status.steering_gain == pytest.approx(before.steering_gain, abs=0.02)
        assert loop.status.steering_offset == pytest.approx(before.steering_offset, abs=0.002)
        assert abs(loop.world.place.offset) < 0.2


def test_reversed_steering_is_stopped_within_two_metres(ros):
    loop = Loop(ros, circle()).start()
    loop.steering_sign = -1
    loop.run_until(lambda: loop.status.mode == "fault" and loop.speed < 0.01, 12)
    assert abs(loop.world.place.offset) < 2
    assert "flip the sign" in loop.status.reason


def test_a_vehicle_that_does_not_move_is_named(ros):
    loop = Loop(ros).start()
    loop.obeys = False
    loop.run_until(lambda: "odometry shows none" in loop.status.reason, 3)


@pytest.mark.parametrize("twist", ["map_frame", "spiky"])
def test_a_wrong_twist_is_noticed_and_never_speeds_the_vehicle_up(ros, twist):
    loop = Loop(ros, circle(30), settings={"speed.max_speed": 6}, twist=twist).start()
    speeds = []
    loop.run_until(lambda: speeds.append(loop.speed) or ("twist" in loop.status.reason and len(speeds) > 200), 12)
    assert max(speeds) < 6.3


def test_an_unsigned_twist_is_noticed_while_rolling_back(ros):
    loop = Loop(ros, twist="unsigned", start_station=100).start()
    loop.obeys = False
    loop.world.vehicle.speed = -3.0
    loop.world.vehicle.drive(0.0, -3.0)
    loop.run_until(lambda: "twist" in loop.status.reason, 3)
    loop.run(1)
    assert loop.drives[-1].drive.speed == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_at_speed_ends_in_a_stop_and_what_was_learned(ros, number, tmp_path):
    loop = Loop(ros, circle()).start()
    pedals = ros.listen(PedalCommand, "pedals")
    published = ros.listen(LearnedValues, "spline_follower/status/learned")
    loop.run_until(lambda: loop.speed > 6 and pedals and published, 30)
    steering = loop.drives[-1].drive.steering_angle
    loop.process.send_signal(number)
    loop.process.send_signal(number)  # a terminal and ros2 launch each send one
    ros.wait_for(lambda: loop.process.poll() is not None, "the exit")
    ros.wait_for(lambda: loop.drives[-1].drive.speed == 0 and pedals[-1].brake == 1, "the stop")
    assert loop.drives[-1].drive.steering_angle == steering
    output = ros.output(loop.process)
    assert (loop.process.returncode, "Traceback" in output) == (0, False)

    learned = tmp_path / "learned.yaml"
    learned.write_text(output[output.index("/**:") :])
    last = {f"vehicle.{name}": value for name, value in zip(published[-1].names, published[-1].values, strict=True)}
    assert list(last) == [f"vehicle.{name}" for name in Learned._fields]
    assert read_parameter_file(learned) == pytest.approx(last, abs=0.05)
    assert last["vehicle.steering_gain"] == pytest.approx(loop.status.steering_gain, abs=0.02)


def test_a_signal_during_the_imports_ends_the_node_quietly(ros, tmp_path):
    (tmp_path / "ackermann_msgs.py").write_text("import os, signal\nos.kill(os.getpid(), signal.SIGINT)\n")
    done = subprocess.run(node_command("follower"), cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_bug_in_the_core_stops_the_vehicle_and_its_traceback_is_in_the_nodes_log(ros):
    with_typo = (
        "from spline_follower.control.planning import Planner\n"
        "from spline_follower.ros.follower import main\n"
        "Planner.plan = lambda self, *inputs: self.tyop\n"
        "main()"
    )
    process, statuses = ros.run([sys.executable, "-c", with_typo]), ros.listen(FollowerStatus, "spline_follower/status")
    ros.wait_for(lambda: statuses and "tyop" in statuses[-1].reason, "the reason")
    assert statuses[-1].mode == "fault"
    assert re.search(r"\[ERROR\].*\[spline_follower\].*\nTraceback(.*\n)+AttributeError", ros.output(process))


def test_a_clock_that_comes_in_bursts_never_gives_two_ticks_at_one_time(ros):
    loop = Loop(ros).start()
    clock, sent = ros.publisher(Clock, "/clock"), len(loop.drives)
    for _ in range(100):
        for _ in range(40):
            loop.now += 500_000
            for _ in range(3):
                clock.publish(Clock(clock=time_message(loop.now)))
            time.sleep(0.0001)
        loop.step()
    stamps = [stamp_nanoseconds(message.header.stamp) for message in loop.drives[sent:] if message.drive.speed]
    assert len(set(stamps)) == len(stamps) > 50


def test_the_status_message_names_every_mode():
    modes = {name: value for name, value in vars(Mode).items() if name.isupper()}
    assert {name: getattr(FollowerStatus, name) for name in modes} == modes
