"""What `make demo` runs, and the vehicle node behind it."""

import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from nav_msgs.msg import Odometry

DEMO = Path(__file__).parents[2] / "scripts" / "demo.py"
SCENE = "".join(f"{x},{0.002 * x * x}\n" for x in range(0, 81, 4))


def demo(ros, *arguments):
    process = ros.run([sys.executable, str(DEMO), "--out", str(ros.folder), *arguments])
    ros.wait_for(lambda: process.poll() is not None, "the demo", timeout=180)
    return process.returncode, ros.output(process)


@pytest.fixture
def road(tmp_path):
    (tmp_path / "my road.csv").write_text(SCENE)
    return str(tmp_path / "my road.csv")


def test_a_clean_drive_leaves_a_picture_and_a_report(ros, road):
    code, output = demo(ros, road)
    assert (code, "A clean drive" in output) == (0, True), output
    assert (ros.folder / "demo.png").read_bytes().startswith(b"\x89PNG")
    assert "my road.csv" in (ros.folder / "demo.html").read_text()


def test_a_drive_that_fails_exits_1_and_says_why(ros, road):
    code, output = demo(ros, road, "--set", "speed.max_speed=0", "--set", "control.rate=10")
    assert (code, "speed.max_speed is 0" in output) == (1, True), output


def test_a_missing_road_is_one_line(ros):
    code, output = demo(ros, "absent.csv")
    assert (code, len(output.splitlines())) == (2, 1), output


def test_the_vehicle_obeys_pedals_and_brakes_by_itself_when_the_follower_dies(ros):
    follower = ros.start("follower", {"use_sim_time": True})
    ros.start("road_publisher", {"road": "demo"})
    ros.start("vehicle", {"interface": "pedals", "real_time_factor": 2})
    odometry = ros.listen(Odometry, "odom")
    ros.wait_for(lambda: odometry and odometry[-1].twist.twist.linear.x > 4, "moving off")
    follower.kill()
    ros.wait_for(lambda: odometry[-1].twist.twist.linear.x < 0.01, "the stop")
