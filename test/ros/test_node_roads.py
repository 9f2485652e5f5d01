"""Roads, paths, objects and markers, over real DDS."""

import math

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from closed_loop import Loop, road_message, straight
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.serialization import serialize_message
from spline_follower.msg import RoadSpline, TickInputs
from visualization_msgs.msg import Marker, MarkerArray

from spline_follower import Road
from spline_follower.io.actors import Actor
from spline_follower.runtime import conversion, known_roads


def path_message(points, frame="map", pose_frames=("map",)):
    message = Path()
    conversion.fill_header(message.header, 7_000_000_003, frame)
    for index, (x, y, z) in enumerate(points):
        pose = PoseStamped()
        pose.header.frame_id = pose_frames[index % len(pose_frames)]
        conversion.fill_pose(pose.pose, x, y, z, 0.3)
        message.poses.append(pose)
    return message


@pytest.mark.parametrize("frame", ["", "m", "map", "/odom", "earth/utm_33n"])
@pytest.mark.parametrize("count", [0, 1, 9])
def test_a_path_is_read_from_its_bytes_whatever_the_lengths_of_its_names(frame, count):
    points = np.random.default_rng(1).normal(size=(count, 3))
    data = serialize_message(path_message(points, frame, ("a", "", "four", "seventeen_letters")))
    read = known_roads.read_path(data)
    assert np.array_equal(np.c_[read.x, read.y, read.z], points)
    assert (read.frame, read.stamp) == (frame.lstrip("/") or "a"[:count], 7_000_000_003)


def test_a_volatile_path_is_driven_to_its_end_and_a_new_one_starts_the_vehicle_again(ros):
    loop = Loop(ros, send_road=False)
    paths = ros.publisher(Path, "path")
    first = path_message([(x, 0, 0) for x in range(21)])
    loop.hold_until(lambda: paths.publish(first) or loop.status.mode == "driving", "the path")
    loop.run_until(lambda: loop.status.mode == "arrived" and loop.speed < 0.01, 15)
    assert 19 <= loop.world.vehicle.x <= 20
    paths.publish(path_message([(x, 0, 0) for x in range(15, 60)]))
    loop.start().run_until(lambda: loop.speed > 1, 3)
    assert ros.output(loop.process).count("Arrived") == 1


def test_a_refused_replacement_stops_the_vehicle_until_the_road_is_withdrawn(ros):
    loop = Loop(ros).start()
    loop.run_until(lambda: loop.speed > 4, 4)
    bad = road_message(straight())
    bad.x[5] = math.nan
    loop.roads.publish(bad)
    loop.hold_until(lambda: loop.status.warnings, "the refusal")
    assert "refused" in loop.status.warnings[0]
    loop.run_until(lambda: loop.speed < 0.01, 3)
    assert (loop.status.mode, "replacement of road 'road' was refused" in loop.status.reason) == ("fault", True)
    loop.roads.publish(RoadSpline(name="road"))
    loop.hold_until(lambda: loop.status.mode == "waiting" and not loop.status.warnings, "the withdrawal")


def test_objects_in_the_vehicles_frame_need_no_tf_and_are_drawn_for_rviz(ros):
    road = Road([(0.6 * s, 0.8 * s) for s in range(0, 200, 10)])
    bump = Actor(station=25, tag="SpeedBump", length=0.6, width=4)
    loop = Loop(ros, road, [Actor(station=45), bump])

    def seen_from_the_vehicle(message):
        vehicle, message.header.frame_id = loop.world.vehicle, "base_link"
        cos, sin = math.cos(vehicle.yaw), math.sin(vehicle.yaw)
        for item in message.objects:
            x, y = item.pose.position.x - vehicle.x, item.pose.position.y - vehicle.y
            conversion.fill_pose(item.pose, cos * x + sin * y, cos * y - sin * x, 0, 0)

    loop.spoil_objects = seen_from_the_vehicle
    arrays, used = ros.listen(MarkerArray, "spline_follower/markers"), ros.listen(TickInputs, "spline_follower/inputs")
    loop.start()

    def drawn():
        return {marker.ns: marker for array in arrays for marker in array.markers if marker.action == Marker.ADD}

    loop.hold_until(lambda: len(drawn()) == 6 and used, "every marker")
    markers = drawn()
    assert (markers["lead"].pose.position.x, markers["lead"].pose.position.y) == pytest.approx((27, 36))
    assert (markers["bumps"].points[0].x, markers["bumps"].points[0].y) == pytest.approx((15, 20), abs=0.4)
    assert markers["stop"].pose.position.y / 0.8 == pytest.approx(45 - 2.25 - 4, abs=0.3)
    fast, slow = markers["road"].colors[0], markers["road"].colors[-1]
    assert fast.g > fast.r and slow.r > slow.g
    assert 0 <= conversion.stamp_seconds(used[-1].stamp) - conversion.stamp_seconds(used[-1].odometry) < 0.1

    loop.run_until(lambda: loop.world.distance > 30 and loop.speed < 0.01, 25)
    assert loop.world.gap == pytest.approx(4, abs=0.5)
    assert (loop.status.has_lead, loop.status.gap) == (True, pytest.approx(loop.world.gap, abs=0.1))


def test_the_road_publisher_takes_the_readers_options(ros, tmp_path):
    (tmp_path / "1").write_text("".join(f"{x * 100},{x * 10}\n" for x in range(30)))
    options = {"unit": "cm", "scale": 2, "left_handed": True, "closed": False, "frame": "world"}
    ros.start("road_publisher", {"road": tmp_path / "1", **options})
    roads = ros.listen(RoadSpline, "road", latched=True)
    (road,) = ros.wait_for(lambda: roads, "the road")
    assert (road.header.frame_id, road.x[-1], road.y[-1]) == ("world", pytest.approx(58), pytest.approx(-5.8))

    missing = ros.start("road_publisher", {"road": tmp_path / "absent.csv"})
    ros.wait_for(lambda: missing.poll() == 2, "a refusal")
    assert "absent.csv" in ros.output(missing)
    assert "Traceback" not in ros.output(missing)
