"""Conversion and frames, on plain stand-ins for messages: the same code runs on rclpy's and on rosbags'."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from spline_follower import DetectedObject, Follower, Road, VehicleState
from spline_follower.runtime import conversion
from spline_follower.runtime.frames import Transform
from spline_follower.runtime.inputs import Inputs
from spline_follower.runtime.known_roads import read_road


def vector(x=0.0, y=0.0, z=0.0):
    return Message(x=x, y=y, z=z)


def quaternion(x=0.0, y=0.0, z=0.0, w=1.0):
    return Message(x=x, y=y, z=z, w=w)


def header(time, frame):
    made = Message(stamp=Message())
    conversion.fill_header(made, round(time * 1e9), frame)
    return made


def pose():
    return Message(position=vector(), orientation=quaternion())


def odometry(state, frame="map", stamp=None):
    message = Message(header=header(state.time if stamp is None else stamp, frame), child_frame_id="base_link")
    message.pose, message.twist = Message(pose=pose()), Message(twist=Message(linear=vector(), angular=vector()))
    conversion.fill_odometry(message, state)
    return message


def objects(time, frame, *items):
    boxes = [conversion.fill_object(Message(pose=pose(), velocity=vector(), size=vector()), item) for item in items]
    return Message(header=header(time, frame), objects=boxes)


def road(name="main", frame="map", y=0, **options):
    message = Message(header=header(1, frame))
    conversion.fill_road(message, Road([(x, y) for x in range(0, 201, 20)], name=name, **options), np.array)
    return message


def with_road(lookup=None):
    inputs = Inputs(Follower(), lookup)
    inputs.roads.hear(read_road(road()))
    return inputs


def test_transforms_agree_with_scipy():
    random = np.random.default_rng(0)
    for _ in range(20):
        turns, shifts, point = random.normal(size=(2, 4)), random.normal(size=(2, 3)), random.normal(size=3)
        outer, inner = (
            Transform.of(vector(*shift), quaternion(*turn)) for shift, turn in zip(shifts, turns, strict=True)
        )
        expected = Rotation.from_quat(turns[0]).apply(Rotation.from_quat(turns[1]).apply(point) + shifts[1]) + shifts[0]
        assert (outer @ inner).move(*point) == pytest.approx(expected)


def test_a_late_detection_in_the_vehicles_frame_is_placed_from_where_the_vehicle_was():
    inputs = with_road()
    for tick in range(11):
        inputs.on_odometry(odometry(VehicleState(5 + tick / 20, 3, tick, math.pi / 2, 20, 0)), 0)
    inputs.on_objects(objects(5.21, "/base_link", DetectedObject(1, "NPCVehicle", 30, 2, 0.1, vx=8)), 0)
    inputs.step(5.5)
    assert inputs.detections.objects[0][2:7] == pytest.approx((1, 34.2, math.pi / 2 + 0.1, 0, 8))


def test_a_flat_detector_still_counts_on_a_road_high_above_the_origin():
    inputs = Inputs(Follower())
    high = road()
    high.z = 100 + high.x / 50
    inputs.roads.hear(read_road(high))
    inputs.on_odometry(odometry(VehicleState(5, 10, 0, 0, 0, 0, 100.2)), 0)
    inputs.on_objects(objects(5, "map", DetectedObject(1, "NPCVehicle", 22, 0, length=4, width=2)), 0)
    assert inputs.step(5).status.lead_id == 1


def test_a_missing_transform_stops_until_it_comes():
    known = {}
    inputs = with_road(lambda target, source, time: known.get((target, source)))
    inputs.on_odometry(odometry(VehicleState(5, 0, 7, math.pi / 2, 0), "odom"), 0)
    status = inputs.step(5).status
    assert (status.mode, "'odom'" in status.reason, "'map'" in status.reason) == ("fault", True, True)
    quarter_right = Message(translation=vector(10), rotation=quaternion(z=-1, w=1))
    known["map", "odom"] = Message(header=header(0, "map"), transform=quarter_right)
    status = inputs.step(5.02).status
    assert (status.mode, status.station, status.heading_error) == ("driving", pytest.approx(17), pytest.approx(0))


def test_odometry_with_no_stamp_is_timed_by_its_arrival():
    inputs = with_road()
    inputs.on_odometry(odometry(VehicleState(0, 0, 0, 0, 0), stamp=0), 1.7e9)
    assert inputs.step(1.7e9).status.mode == "driving"
    assert inputs.step(1.7e9 + 0.6).status.mode == "fault"


def test_roads_are_keyed_by_name_and_a_repeat_is_not_built_again():
    inputs = with_road()
    inputs.roads.hear(read_road(road("side", y=5, speed_limit=7, speeds=[math.inf] * 11)))
    first = list(inputs.roads.offered)
    repeat = road()
    repeat.header = header(9, "map")
    inputs.roads.hear(read_road(repeat))
    assert inputs.roads.offered == first
    assert first[1].speed_limits.max() == 7
    inputs.roads.hear(read_road(road(y=1)))
    assert [(known.name, known.y[0]) for known in inputs.roads.offered] == [("side", 5), ("main", 1)]


def test_a_road_in_another_frame_is_never_taken_for_one_in_ours():
    inputs = with_road()
    inputs.roads.hear(read_road(road("local", "odom")))
    assert ([known.name for known in inputs.roads.offered], inputs.roads.frame) == (["local"], "odom")
    assert "'main' is set aside" in inputs.roads.warnings[0]


def test_a_refusal_is_the_reason_while_there_is_no_other_road():
    inputs, uneven = Inputs(Follower()), road()
    uneven.y = uneven.y[:-1]
    inputs.roads.hear(read_road(uneven))
    assert inputs.step(1).status.reason == "Road 'main' was refused: it has 11 values of x, but 10 of y."


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats(), min_size=16, max_size=16), st.sampled_from(["map", "base_link"]))
def test_no_message_raises_or_puts_a_non_finite_value_on_a_topic(numbers, frame):
    inputs = with_road()
    message, seen = odometry(VehicleState(5, 0, 0, 0, 0)), objects(5.1, frame, DetectedObject(1, "Cone", 9, 0))
    message.pose.pose = Message(position=vector(*numbers[:3]), orientation=quaternion(*numbers[3:7]))
    message.twist.twist = Message(linear=vector(numbers[7]), angular=vector(z=numbers[8]))
    seen.objects[0].pose = Message(position=vector(*numbers[9:12]), orientation=quaternion(*numbers[12:]))
    inputs.on_odometry(message, 0)
    inputs.on_odometry(message, 0)
    inputs.on_objects(seen, 0)
    command, sent = inputs.step(5.1), Message()
    inputs.odometry_alternates()
    conversion.fill_drive(sent, command)
    conversion.fill_pedals(sent, command, inputs.follower.parameters)
    conversion.fill_status(sent, command.status)
    assert np.isfinite(
        [*sent.limit_speeds, *(value for value in vars(sent).values() if isinstance(value, float))]
    ).all()
    assert conversion.read_status(sent)[:3] == command.status[:3]
