"""A map over real DDS: goals that route, and its lines beside the detector's objects."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from closed_loop import road_message
from geometry_msgs.msg import PoseStamped
from junction import LEFT_LIGHT, write_junction
from nav_msgs.msg import Odometry
from spline_follower.msg import DetectedObject, DetectedObjectArray, FollowerStatus, RoadSpline
from visualization_msgs.msg import MarkerArray

from spline_follower import load_roads
from spline_follower.runtime import conversion


def test_a_goal_arrow_routes_while_driving_and_one_off_the_map_is_refused(ros, tmp_path):
    on_map = {"road": write_junction(tmp_path), "route": "0,0;110,0"}
    publisher = ros.start("road_publisher", on_map)
    ros.start("follower", {"use_sim_time": True, "control.rate": 20})
    ros.start("vehicle", {**on_map, "real_time_factor": 8, "control.rate": 20})
    odometry, statuses = ros.listen(Odometry, "odom"), ros.listen(FollowerStatus, "spline_follower/status")
    lanes, goals = (
        ros.listen(MarkerArray, "road_publisher/lanes", latched=True),
        ros.publisher(PoseStamped, "goal_pose"),
    )

    def send(x, y):
        goal = PoseStamped()
        conversion.fill_pose(goal.pose, x, y, 0, 0)
        goals.publish(goal)

    ros.wait_for(lambda: lanes and goals.get_subscription_count() and odometry and statuses, "the nodes")
    ros.wait_for(lambda: odometry[-1].twist.twist.linear.x > 3, "moving off")
    send(500, 500)
    ros.wait_for(lambda: "The goal is refused" in ros.output(publisher), "the refusal")
    send(52, 60)
    ros.wait_for(lambda: statuses[-1].mode == "arrived", "the arrival")
    position = odometry[-1].pose.pose.position
    assert (position.x, position.y) == pytest.approx((52, 59.4), abs=0.5)
    assert any("Stopped at a stop sign" in status.reason for status in statuses)


def test_the_maps_unreported_light_stops_the_follower_and_the_map_passes_for_no_detector(ros, tmp_path):
    on_map = {"road": write_junction(tmp_path), "route": "0,0;52,60"}
    ros.start("adapters.map", on_map)
    ros.start("follower", {"required_sensors": "map_objects"})
    ros.publisher(RoadSpline, "road", latched=True).publish(
        road_message(load_roads(on_map["road"], route="0,0;52,60")[0])
    )
    statuses, poses = ros.listen(FollowerStatus, "spline_follower/status"), ros.publisher(Odometry, "odom")
    odometry = Odometry(child_frame_id="base_link")
    odometry.header.frame_id, odometry.pose.pose.position.x = "map", 36.0
    ros.node.create_timer(0.05, lambda: poses.publish(odometry))

    def wait_for(mode, words):
        ros.wait_for(lambda: statuses and statuses[-1].mode == mode and words in statuses[-1].reason, words)

    wait_for("driving", "objects.pass_unreported_lights")
    assert ros.set_parameter("objects.pass_unreported_lights", True).successful
    wait_for("driving", "blind")
    assert ros.set_parameter("objects.required", True).successful
    wait_for("waiting", "")


def test_autowares_light_groups_colour_the_lines(ros, tmp_path):
    autoware = pytest.importorskip("autoware_perception_msgs.msg", reason="needs autoware_perception_msgs")
    on_map = {"road": write_junction(tmp_path), "route": "0,0;52,30"}
    ros.start("adapters.map", on_map)
    ros.start("road_publisher", on_map)
    frames, poses = ros.listen(DetectedObjectArray, "map_objects"), ros.publisher(Odometry, "odom")
    lights = ros.publisher(autoware.TrafficLightGroupArray, "/perception/traffic_light_recognition/traffic_signals")
    lamp = autoware.TrafficLightElement()
    lamp.shape, lamp.status = lamp.CIRCLE, lamp.SOLID_ON
    group = autoware.TrafficLightGroup(traffic_light_group_id=LEFT_LIGHT, elements=[lamp])
    ros.node.create_timer(0.05, lambda: poses.publish(Odometry()))
    ros.node.create_timer(0.1, lambda: lights.publish(autoware.TrafficLightGroupArray(traffic_light_groups=[group])))
    for colour, tag in ((lamp.GREEN, DetectedObject.GREEN_LIGHT), (lamp.RED, DetectedObject.RED_LIGHT)):
        lamp.color = colour
        ros.wait_for(lambda tag=tag: frames and [item.tag for item in frames[-1].objects] == [tag], tag)
    assert frames[-1].objects[0].pose.position.x == pytest.approx(40, abs=0.1)
