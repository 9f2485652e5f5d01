"""The node keeps what it learns in a file, and learns only from commands that were applied."""

import json
import signal

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from ackermann_msgs.msg import AckermannDriveStamped
from bag_helpers import write_bag
from closed_loop import Loop
from live_recording import record_follower
from spline_follower.msg import LearnedValues
from std_msgs.msg import String

from spline_follower import Follower, load_knowledge, save_knowledge
from spline_follower.tools.replay import assert_replay_matches


def stop(loop):
    loop.process.send_signal(signal.SIGINT)
    loop.ros.wait_for(lambda: loop.process.poll() is not None, "the exit")


def test_it_starts_from_the_file_replays_exactly_without_it_and_writes_it_at_exit(ros, tmp_path):
    file, follower = tmp_path / "learned.json", Follower()
    known = follower.knowledge._replace(pedals=follower.knowledge.pedals._replace(brake_gain=0.6))
    save_knowledge(file, known)
    settings = {"control.learned_file": str(file), "wait_for_recorder": True}
    loop = Loop(ros, settings=settings, chassis={"steering_offset": 0.02, "steering_delay": 0.25})
    records, learned = record_follower(loop, {}), ros.listen(LearnedValues, "spline_follower/status/learned")
    loop.start().hold_until(lambda: learned, "the learned values")
    assert learned[-1].values[learned[-1].names.index("brake_gain")] == pytest.approx(0.6)
    assert "read at the start" in ros.set_parameter("control.learned_file", "other.json").reason
    loop.run(18)
    bag = write_bag(tmp_path / "bag", records)
    stop(loop)
    assert load_knowledge(file, follower.parameters.vehicle).steering.model.offset == pytest.approx(0.02, abs=0.003)
    file.unlink()
    assert assert_replay_matches(bag).exact


def test_only_another_command_on_applied_counts_as_being_overruled(ros):
    loop = Loop(ros)
    settings = ros.listen(String, "spline_follower/settings", latched=True)
    applied = ros.publisher(AckermannDriveStamped, "applied")
    loop.start().hold_until(applied.get_subscription_count, "the subscription")

    def verdicts():
        return [json.loads(message.data)["obeyed"] for message in settings]

    loop.before_tick = lambda odometry: applied.publish(loop.drives[max(len(loop.drives) - 10, 0)])  # ours, but late
    loop.run(3)
    assert all(verdicts())
    joystick = AckermannDriveStamped()
    joystick.drive.steering_angle = 0.2
    loop.before_tick = lambda odometry: applied.publish(joystick)
    loop.run_until(lambda: not verdicts()[-1], 5)
    loop.before_tick = lambda odometry: applied.publish(loop.drives[-1])
    loop.run_until(lambda: verdicts()[-1], 5)


def test_in_open_loop_no_command_counts_as_obeyed_and_the_file_is_left_alone(ros, tmp_path):
    loop = Loop(ros, settings={"open_loop": True, "control.learned_file": str(tmp_path / "learned.json")})
    settings = ros.listen(String, "spline_follower/settings", latched=True)
    loop.start().hold_until(lambda: settings and not json.loads(settings[-1].data)["obeyed"], "the verdict")
    stop(loop)
    assert not (tmp_path / "learned.json").exists()
