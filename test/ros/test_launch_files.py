"""The launch files under the real launch system, and the `ros2` command against what they start."""

import math
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs a ROS 2 install")
pytest.importorskip("launch_ros", reason="needs a ROS 2 install")
pytest.importorskip("launch_pytest", reason="needs a ROS 2 install")
pytest.importorskip("tf2_ros", reason="needs a ROS 2 install")
pytest.importorskip("tf_transformations", reason="needs a ROS 2 install")

import launch_pytest
from ackermann_msgs.msg import AckermannDriveStamped
from ament_index_python.packages import get_package_share_directory
from geometry_msgs.msg import Twist
from junction import write_junction
from launch.actions import IncludeLaunchDescription
from launch_pytest.actions import ReadyToTest
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from sensor_msgs.msg import LaserScan, PointCloud2
from spline_follower.msg import FollowerStatus
from tf2_msgs.msg import TFMessage
from tf_transformations import euler_from_quaternion, quaternion_from_euler

from launch import LaunchDescription
from spline_follower.io.parameter_files import load_parameters, preset_file, to_yaml
from spline_follower.runtime.conversion import fill_odometry
from spline_follower.values import VehicleState

HEADING = 2.4  # rad; in the second quadrant, where a wrong sign or a swapped axis cannot pass
needs_ros2 = pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")


def launched(name, **arguments):
    path = Path(get_package_share_directory("spline_follower"), "launch", name)
    included = IncludeLaunchDescription(str(path), launch_arguments=[(k, str(v)) for k, v in arguments.items()])
    return LaunchDescription([included, ReadyToTest()])


@pytest.fixture
def road_file(tmp_path):
    """In centimetres."""
    path = tmp_path / "a straight.csv"
    np.savetxt(path, np.outer(np.arange(0, 30000, 500), [math.cos(HEADING), math.sin(HEADING)]), delimiter=",")
    return path


@launch_pytest.fixture
def demo(ros, road_file):
    return launched("demo.launch.py", road=road_file, unit="cm", namespace="car7", **{"speed.max_speed": 3})


@launch_pytest.fixture
def follower(ros, road_file, tmp_path):
    config = tmp_path / "dumped.yaml"
    config.write_text("/elsewhere/spline_follower:\n  ros__parameters:\n    following: {tag: 'yes', time_gap: 2}\n")
    names = {"odom": "/ego/odom", "drive": "command", "scan": "front/laser", "objects.ignored_tags": "Leaf,7"}
    return launched("follower.launch.py", road=road_file, unit="cm", config=config, points="unused", **names)


@pytest.mark.launch(fixture=demo)
def test_the_demo_drives_along_the_road_in_a_namespace(ros):
    odometry = ros.listen(Odometry, "car7/odom")
    ros.wait_for(lambda: odometry and odometry[-1].twist.twist.linear.x > 2, "moving off")
    pose = odometry[-1].pose.pose
    turn = pose.orientation
    assert euler_from_quaternion([turn.x, turn.y, turn.z, turn.w]) == pytest.approx((0, 0, HEADING), abs=0.01)
    assert math.atan2(pose.position.y, pose.position.x) == pytest.approx(HEADING, abs=0.01)
    assert ros.get_parameter("speed.max_speed", "car7/spline_follower") == 3
    assert ros.get_parameter("objects.range", "car7/spline_follower") == 10000


@pytest.mark.launch(fixture=follower)
def test_the_follower_steers_back_to_the_road_whatever_the_roll_and_pitch(ros):
    statuses = ros.listen(FollowerStatus, "spline_follower/status")
    drives = ros.listen(AckermannDriveStamped, "command")
    publisher, message = ros.publisher(Odometry, "/ego/odom"), Odometry(child_frame_id="base_link")
    message.header.frame_id = "map"
    position, turn = message.pose.pose.position, message.pose.pose.orientation
    position.x = 20 * math.cos(HEADING) - 0.5 * math.sin(HEADING)
    position.y = 20 * math.sin(HEADING) + 0.5 * math.cos(HEADING)
    turn.x, turn.y, turn.z, turn.w = map(float, quaternion_from_euler(0.1, -0.2, HEADING + 0.1))

    def send():
        message.header.stamp = ros.node.get_clock().now().to_msg()
        publisher.publish(message)

    ros.node.create_timer(0.05, send)
    ros.wait_for(lambda: statuses and "nothing publishes /front/laser" in statuses[-1].reason, "the hold")
    ros.wait_for(lambda: statuses[-1].has_road, "the road")
    assert (statuses[-1].mode, ros.get_parameter("objects.required")) == ("waiting", True)
    scans = ros.publisher(LaserScan, "front/laser")
    ros.publisher(PointCloud2, "points")  # which is to be ignored
    clear = LaserScan(angle_min=-1.0, angle_increment=0.5, range_max=60.0, ranges=[math.inf] * 5)
    ros.node.create_timer(0.1, lambda: scans.publish(clear))
    ros.wait_for(lambda: statuses[-1].mode == "driving", "setting off")
    ros.wait_for(lambda: drives and drives[-1].drive.steering_angle < -0.01, "steering to the right")
    status = ros.wait_for(lambda: statuses and statuses[-1].has_road and statuses[-1])
    assert (status.station, status.cross_track_error, status.heading_error) == pytest.approx((20, 0.5, -0.1), abs=0.01)
    assert drives[-1].header.frame_id == "base_link"
    assert [ros.get_parameter(f"following.{name}") for name in ("tag", "time_gap")] == ["yes", 2]
    assert ros.get_parameter("objects.ignored_tags") == ["Leaf", "7"]


@launch_pytest.fixture
def town(ros, tmp_path):
    arguments = {"road": write_junction(tmp_path), "route": "-5,0;52,60", "cmd_vel": "/wheels", "namespace": "car"}
    return launched("follower.launch.py", **arguments, **{"debug.view_frame": True})


@pytest.mark.launch(fixture=town)
def test_a_map_and_a_route_give_its_stop_sign_and_twists_and_a_frame_for_rvizs_camera(ros):
    statuses, twists = ros.listen(FollowerStatus, "car/spline_follower/status"), ros.listen(Twist, "/wheels")
    transforms, publisher = ros.listen(TFMessage, "/tf"), ros.publisher(Odometry, "car/odom")
    message = Odometry(child_frame_id="base_link")
    fill_odometry(message, VehicleState(0, 52, 25, math.pi / 2, 0))
    ros.node.create_timer(0.05, lambda: publisher.publish(message))
    ros.wait_for(lambda: statuses and "stop_line" in statuses[-1].limit_names, "the stop sign")
    assert ros.get_parameter("required_sensors", "car/spline_follower") == "map_objects"
    ros.wait_for(lambda: "blind" in statuses[-1].reason, "the word that no detector watches")
    ros.wait_for(lambda: twists and twists[-1].linear.x > 0.1 and transforms, "twists and the frame")
    (view,) = transforms[-1].transforms
    assert (view.header.frame_id, view.child_frame_id, view.transform.translation.y) == ("map", "follower_view", 25)


@needs_ros2
def test_the_nav2_launch_serves_follow_path_and_sends_no_twist_without_a_goal(ros):
    follow_path = pytest.importorskip("nav2_msgs.action", reason="needs nav2_msgs").FollowPath
    ros.run(
        [
            "ros2",
            "launch",
            "--noninteractive",
            "spline_follower",
            "nav2.launch.py",
            "vehicle.wheelbase:=0.65",
            "stamped:=false",
        ]
    )
    client, twists = ActionClient(ros.node, follow_path, "follow_path"), ros.listen(Twist, "cmd_vel")
    ros.callback(client.destroy)
    ros.wait_for(lambda: client.server_is_ready() and ros.node.count_publishers("cmd_vel"), "the nodes")
    assert ros.get_parameter("vehicle.wheelbase", "twist_adapter") == 0.65
    assert (ros.get_parameter("following.stop_gap"), twists) == (0.963, [])


def ros2(*words):
    done = subprocess.run(["ros2", *map(str, words)], capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


@needs_ros2
def test_ros2_param_sets_describes_dumps_and_loads(ros, tmp_path):
    launch = ros.run(["ros2", "launch", "--noninteractive", "spline_follower", "follower.launch.py", "preset:=f1tenth"])
    ros.get_parameter("preset")

    def param(verb, *words):
        """`ros2` looks for the node only once, and discovery may be slower than that."""
        command = "param", verb, "--no-daemon", "/spline_follower", *words
        return ros.wait_for(lambda: "Node not found" not in (output := ros2(*command)) and output, "ros2 param")

    assert "successful" in param("set", "speed.max_speed", 5)
    assert "from 0 to 100 m/s" in param("set", "speed.max_speed", "fast")
    described = param("describe", "speed.max_speed")
    assert all(words in described for words in ("Type: double", "Top speed", "Max value: 100.0", "m/s"))
    dump = tmp_path / "dump.yaml"
    dump.write_text(param("dump"))
    assert load_parameters(config=dump) == load_parameters("f1tenth", settings={"speed.max_speed": 5})

    # f1tenth's gaps are below the default stop_gap, so in one order or the other they pass only as a pair.
    assert "failed" not in param(
        "load", Path(get_package_share_directory("spline_follower"), "config", "follower.yaml")
    )
    defaults = tmp_path / "defaults.yaml"
    defaults.write_text(to_yaml(load_parameters().as_mapping()))
    for_any_node = tmp_path / "any.yaml"
    for_any_node.write_text(dump.read_text().replace("/spline_follower:", "/**:"))
    for file, gap in ((defaults, 4), (for_any_node, 0.5), (defaults, 4), (preset_file("f1tenth"), 0.5)):
        assert "failed" not in param("load", file)
        assert ros.get_parameter("following.stop_gap") == gap
    launch.send_signal(2)
    ros.wait_for(lambda: launch.poll() is not None, "the end of the launch")
    assert "finished cleanly" in ros.output(launch)

    ros.start("follower", arguments=["--params-file", str(dump), "-r", "~/status:=again"])
    statuses = ros.listen(FollowerStatus, "again")
    ros.wait_for(lambda: statuses, "the second follower")
    assert ros.get_parameter("speed.max_speed") == 5


@needs_ros2
def test_ros2_run_gives_the_command_line():
    assert "usage: spline-follower" in ros2("run", "spline_follower", "spline-follower", "--help")
