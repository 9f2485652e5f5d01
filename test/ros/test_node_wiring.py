"""Mistakes in wiring that DDS passes over in silence are named, with their fix."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from ackermann_msgs.msg import AckermannDriveStamped
from closed_loop import Loop, road_message, straight
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from spline_follower.msg import FollowerStatus, RoadSpline, TickInputs


class Idle:
    """A follower on the wall clock, and a vehicle that only ever stands at the origin."""

    def __init__(self, ros, **parameters):
        self.ros, self.process = ros, ros.start("follower", parameters)
        self.statuses = ros.listen(FollowerStatus, "spline_follower/status")

    def send_odometry(self, topic="odom", stamp=None):
        publisher = self.ros.node.create_publisher(Odometry, topic, qos_profile_sensor_data)

        def send():
            message = Odometry()
            message.header.stamp = stamp or self.ros.node.get_clock().now().to_msg()
            publisher.publish(message)

        self.ros.node.create_timer(0.05, send)

    def says(self, *words):
        self.ros.wait_for(lambda: self.statuses and all(word in self.statuses[-1].reason for word in words), str(words))
        return self.statuses[-1]


def test_missing_inputs_are_named_in_the_status_the_diagnostics_and_the_log(ros):
    idle = Idle(ros)
    diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
    status = idle.says("Waiting for odometry", "nothing publishes /odom")
    assert status.mode == "waiting"
    ros.wait_for(lambda: diagnostics and diagnostics[-1].status[0].message == status.reason, "the diagnostics")
    assert diagnostics[-1].status[0].level == DiagnosticStatus.WARN
    assert status.reason in ros.output(idle.process)

    idle.send_odometry("ego/odometry")
    idle.says("remap odom to /ego/odometry")
    wrong = ros.publisher(PoseStamped, "odom")
    idle.says("/odom has a publisher (/probe) of type geometry_msgs/msg/PoseStamped")
    ros.node.destroy_publisher(wrong)


def test_a_missing_road_and_one_with_incompatible_qos_are_named(ros):
    idle = Idle(ros)
    idle.send_odometry()
    idle.says("Waiting for a road", "nothing publishes /road or /path")
    ros.node.create_publisher(RoadSpline, "road", qos_profile_sensor_data)
    idle.says("/road has a publisher (/probe) with incompatible QoS", "best effort", "make it reliable")


@pytest.mark.parametrize(
    ("miswire", "words"),
    [
        (lambda ros: ros.listen(Twist, "drive"), "/drive has a subscriber (/probe) of type geometry_msgs/msg/Twist"),
        (lambda ros: ros.listen(AckermannDriveStamped, "drive", latched=True), "with incompatible QoS"),
        (lambda ros: ros.publisher(PoseStamped, "objects"), "/objects has a publisher (/probe) of type"),
    ],
    ids=["drive type", "drive QoS", "objects type"],
)
def test_a_vehicle_or_a_detector_that_cannot_be_reached_is_a_fault(ros, miswire, words):
    idle = Idle(ros)
    idle.send_odometry()
    ros.publisher(RoadSpline, "road", latched=True).publish(road_message(straight()))
    idle.says("nothing subscribes to /drive or /pedals")
    miswire(ros)
    assert idle.says("Stopped because", words).mode == "fault"


def test_a_second_publisher_on_drive_is_named_and_stops_the_vehicle_once_it_speaks(ros):
    loop = Loop(ros).start()
    rival = ros.publisher(AckermannDriveStamped, "drive")
    loop.hold_until(lambda: "/drive has a second publisher (/probe)" in loop.status.reason, "the finding")
    loop.obeys = False
    loop.run(1)
    assert loop.status.mode == "driving"
    loop.hold_until(lambda: rival.publish(AckermannDriveStamped()) or loop.status.mode == "fault", "the fault")
    assert "second publisher" in loop.status.reason
    ros.node.destroy_publisher(rival)
    loop.start()


def test_two_sources_of_odometry_stop_the_vehicle(ros):
    loop = Loop(ros).start()
    other = ros.publisher(Odometry, "odom")

    def take_turns(message):
        if loop.now // 20_000_000 % 2:
            message.pose.pose.position.x += 20.0
            other.publish(message)
            return False

    loop.spoil_odometry = take_turns
    loop.hold_until(lambda: loop.status.reason.startswith("Stopped because /odom has a second publisher"), "the fault")


def test_simulated_time_with_no_clock_is_named_and_sends_a_stop(ros):
    drives = ros.listen(AckermannDriveStamped, "drive")
    assert Idle(ros, use_sim_time=True).says("use_sim_time", "/clock").mode == "fault"
    ros.wait_for(lambda: drives, "a stop")
    assert drives[-1].drive.speed == 0


def test_stamps_on_another_clock_are_named(ros):
    idle = Idle(ros)
    stamp = Odometry().header.stamp
    stamp.sec = 12
    idle.send_odometry(stamp=stamp)
    assert idle.says("another clock", "use_sim_time").mode == "fault"


def test_frames_with_no_transform_stop_and_are_both_named(ros):
    loop = Loop(ros)
    loop.spoil_odometry = lambda message: setattr(message.header, "frame_id", "odom")
    loop.hold_until(lambda: "'odom'" in loop.status.reason and "'map'" in loop.status.reason, "both frames")
    loop.run(2)
    assert (loop.status.mode, loop.drives[-1].drive.speed) == ("fault", 0)


def test_a_recorded_drive_starts_only_once_the_recorder_listens(ros):
    idle = Idle(ros, wait_for_recorder=True)
    idle.send_odometry()
    ros.publisher(RoadSpline, "road", latched=True).publish(road_message(straight()))
    ros.wait_for(lambda: len(idle.statuses) > 20, "two seconds of waiting")
    assert idle.says("the recorder").mode == "waiting"
    used = ros.listen(TickInputs, "spline_follower/inputs")
    ros.wait_for(lambda: idle.statuses[-1].mode == "driving", "driving")
    assert used[0].odometry.sec == -1
