"""Each kind of detector drives the real node over DDS, and the recording of that drive replays exactly."""

import math
import signal

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from ackermann_msgs.msg import AckermannDriveStamped
from bag_helpers import write_bag
from closed_loop import Loop
from lidar import Block, Lidar
from live_recording import AWAITED, record_follower
from plain_messages import cloud, ranges_to
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from spline_follower.msg import DetectedObjectArray
from std_msgs.msg import Header

from spline_follower import Parameters, Road
from spline_follower.io import bag_messages as messages
from spline_follower.io.actors import Actor
from spline_follower.runtime import conversion, object_types
from spline_follower.tools.bags.playback import replay_bag
from spline_follower.tools.replay import assert_replay_matches

# Off the axes, so that a velocity in the wrong frame shows.
ROAD = Road([(-0.6 * station, 0.8 * station) for station in range(0, 200, 10)])
SETTINGS = {"speed.max_speed": 6, "wait_for_recorder": True}


def vision(types, name, box):
    item, result = types.Detection3D(id="lead"), types.ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = "car", 0.9
    item.results, item.bbox.center, item.bbox.size = [result], box.pose, box.size
    return types.Detection3DArray(detections=[item])


def autoware(types, name, box):
    label = types.ObjectClassification(label=types.ObjectClassification.TRUCK, probability=1.0)
    item = getattr(types, name.removesuffix("s"))(classification=[label])
    item.shape.type, item.shape.dimensions = types.Shape.BOUNDING_BOX, box.size
    prefix = "initial_" if name == "PredictedObjects" else ""
    getattr(item.kinematics, f"{prefix}pose_with_covariance").pose = box.pose
    forward = getattr(item.kinematics, f"{prefix}twist_with_covariance").twist.linear
    forward.x = math.hypot(box.velocity.x, box.velocity.y)
    return getattr(types, name)(objects=[item])


def derived(types, name, box):
    item = types.Object(id=7, classification=types.Object.CLASSIFICATION_CAR, pose=box.pose)
    item.twist.linear = box.velocity
    item.shape.type, item.shape.dimensions = item.shape.BOX, [box.size.x, box.size.y, 1.5]
    return types.ObjectArray(objects=[item])


@pytest.mark.parametrize(
    ("package", "name", "convert"),
    [
        ("vision_msgs", "Detection3DArray", vision),
        ("autoware_perception_msgs", "PredictedObjects", autoware),
        ("autoware_perception_msgs", "TrackedObjects", autoware),
        ("derived_object_msgs", "ObjectArray", derived),
    ],
)
def test_a_vehicle_in_another_stacks_message_is_followed(ros, tmp_path, package, name, convert):
    types = pytest.importorskip(f"{package}.msg", reason=f"needs {package}")
    publisher = ros.publisher(getattr(types, name), "objects")
    loop = Loop(ros, ROAD, [Actor(station=18, speed=3)], SETTINGS, own_objects=False)

    def send_theirs(ours):
        message = convert(types, name, ours.objects[0])
        message.header = ours.header
        publisher.publish(message)

    loop.spoil_objects = send_theirs
    records = record_follower(loop, {"/objects": f"{package}/msg/{name}"})
    loop.start().run(10)
    assert (loop.status.limit, loop.speed) == ("following", pytest.approx(3, abs=0.4))
    assert loop.status.gap == pytest.approx(loop.world.gap, abs=0.3)
    for folder, options in (("mcap", {}), ("humble", {"storage": "sqlite3", "definitions": False})):
        assert assert_replay_matches(write_bag(tmp_path / folder, records, **options)).exact


@pytest.mark.parametrize(
    ("package", "kind", "prefix", "labels"),
    [
        ("autoware_perception_msgs", "ObjectClassification", "", object_types.AUTOWARE_LABELS),
        ("derived_object_msgs", "Object", "CLASSIFICATION_", object_types.DERIVED_LABELS),
    ],
)
def test_the_classes_have_the_numbers_of_the_real_definitions(package, kind, prefix, labels):
    real = getattr(pytest.importorskip(f"{package}.msg", reason=f"needs {package}"), kind)
    numbers = {label: getattr(real, prefix + label.upper(), None) for label in labels}  # an older release has fewer
    assert {label for label, number in numbers.items() if number is not None and labels[number] != label} == set()
    assert numbers["pedestrian"] is not None


def test_a_detector_may_be_replaced_by_one_of_another_type(ros):
    types = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    loop = Loop(ros, ROAD, [Actor(station=18)], own_objects=False)
    for kind in (DetectedObjectArray, types.Detection3DArray):
        publisher = ros.publisher(kind, "objects")

        def send(ours, kind=kind, publisher=publisher):
            message = ours if kind is DetectedObjectArray else vision(types, "", ours.objects[0])
            message.header = ours.header
            publisher.publish(message)

        loop.spoil_objects = send
        loop.hold_until(lambda: loop.status.mode == "driving" and loop.status.has_lead, kind.__name__)
        loop.spoil_objects = lambda message: None
        ros.node.destroy_publisher(publisher)
        loop.hold_until(lambda: loop.status.mode == "fault", "the silence")


def test_a_type_whose_package_is_missing_stops_the_vehicle_and_is_named(ros, tmp_path, monkeypatch):
    types = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs")
    (tmp_path / "vision_msgs.py").touch()  # hides the package from the follower
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    ros.publisher(types.Detection3DArray, "objects")
    loop = Loop(ros, own_objects=False)
    loop.hold_until(lambda: "install vision_msgs" in loop.status.reason, "the finding")
    assert loop.status.mode == "fault"


def count_at(records, topic, stamp):
    return sum(item.topic == topic and messages.leading_stamp(item.message) == stamp for item in records)


def test_a_scanner_holds_the_start_and_stops_for_a_post_beside_a_detector_and_all_of_it_replays(ros, tmp_path):
    scans, scanning = ros.publisher(LaserScan, "scan"), False
    loop = Loop(ros, ROAD, [Actor(station=25, length=0.6, width=0.6)], SETTINGS)

    def send_scan(odometry):
        if scanning and loop.now % 40_000_000 == 0:
            post, vehicle = loop.world.actors[0].box, loop.world.vehicle
            seen = complex(post.x - vehicle.x, post.y - vehicle.y) / complex(-0.6, 0.8)
            scan = LaserScan(angle_min=-math.pi / 2, angle_increment=math.pi / 360, range_min=0.1, range_max=60.0)
            scan.header.stamp, scan.header.frame_id = odometry.header.stamp, "base_link"
            scan.ranges = ranges_to([(seen.real, seen.imag)]).tolist()
            scans.publish(scan)

    def see_only_a_car_aside(message):
        conversion.fill_pose(message.objects[0].pose, 20, 20, 0, 0)

    loop.before_tick, loop.spoil_objects = send_scan, see_only_a_car_aside
    records = record_follower(loop, {"/scan": messages.SCAN, "/spline_follower/inputs/scan": messages.TICK_SENSOR})
    loop.hold_until(lambda: "first message on /scan" in loop.status.reason, "the hold")
    assert (loop.status.mode, loop.drives[-1].drive.speed) == ("waiting", 0)
    scanning = True
    loop.start().run_until(lambda: loop.world.distance > 10 and loop.speed < 0.01, 15)
    assert (loop.status.limit, loop.world.gap) == ("obstacle", pytest.approx(4, abs=0.5))

    # A fault in the graph, a clock that stalls and the shutdown are in the bag too.
    second = ros.publisher(AckermannDriveStamped, "drive")
    loop.hold_until(lambda: second.publish(AckermannDriveStamped()) or loop.status.mode == "fault", "the fault")
    ros.node.destroy_publisher(second)
    loop.start()
    ros.wait_for(lambda: "/clock is not running" in loop.status.reason, "the halt")
    loop.run(0.2)
    loop.process.send_signal(signal.SIGINT)
    ros.wait_for(lambda: "shut down" in loop.status.reason and loop.process.poll() is not None, "the exit")
    stamp = conversion.stamp_nanoseconds(loop.drives[-1].header.stamp)
    ros.wait_for(lambda: all(count_at(records, topic, stamp) >= 2 for topic in ("/drive", AWAITED)), "the last records")
    ros.wait_for(lambda: any(b"shut down" in item.message for item in records), "the last settings")

    ours = [item for item in records if item.topic != "/drive" or b"base_link" in item.message]
    bag = write_bag(tmp_path / "bag", ours)
    assert assert_replay_matches(bag).exact
    reasons = " ".join(event.reason for event in replay_bag(bag, Parameters(), {}).outcome.trace.events)
    for words in ("scan", "second publisher", "/clock is not running", "shut down"):
        assert words in reasons


def test_a_required_lidar_that_starts_late_holds_the_start_and_stops_for_a_person_and_replays_exactly(ros, tmp_path):
    settings = {**SETTINGS, "required_sensors": "points"}
    loop = Loop(ros, ROAD, [Actor(station=16, length=0.5, width=0.5)], settings)
    loop.spoil_objects = lambda message: message.objects.clear()
    records = record_follower(
        loop, {"/points": messages.POINTS, "/spline_follower/inputs/points": messages.TICK_SENSOR}
    )
    loop.hold_until(lambda: loop.status.has_road and "nothing publishes /points" in loop.status.reason, "the hold")
    loop.run(0.3)
    assert (loop.status.mode, loop.speed) == ("waiting", 0)
    clouds, lidar = ros.publisher(PointCloud2, "points"), Lidar(rings=16, columns=360, highest=0)

    def send_cloud(odometry):
        if loop.now % 100_000_000 == 0:
            plain = vars(cloud(0, "", lidar.sweep([Block(16 - loop.world.place.station, 0, 0.5, 0.5, 1.7)])))
            plain |= {"fields": [PointField(**vars(field)) for field in plain["fields"]], "data": bytes(plain["data"])}
            message = PointCloud2(**plain | {"header": Header(stamp=odometry.header.stamp, frame_id="base_link")})
            clouds.publish(message)

    loop.before_tick = send_cloud
    loop.start().run_until(lambda: loop.world.distance > 5 and loop.speed < 0.01, 12)
    assert (loop.status.limit, loop.world.gap) == ("obstacle", pytest.approx(4, abs=0.5))
    assert assert_replay_matches(write_bag(tmp_path / "bag", records)).exact
