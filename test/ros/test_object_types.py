"""Other stacks' object messages, as far as that needs none of their packages."""

import math

import numpy as np
import pytest
from plain_messages import Message, header, odometry, pose, quaternion, vector, with_road

from spline_follower import VehicleState
from spline_follower.runtime.object_types import CONVERTERS
from spline_follower.runtime.objects import placed

VISION = "vision_msgs/msg/Detection3DArray"
TRACKED = "autoware_perception_msgs/msg/TrackedObjects"
DERIVED = "derived_object_msgs/msg/ObjectArray"


def read(kind, items, settings=None, frame="map"):
    pipeline = with_road(settings=settings)
    pipeline.on_odometry(odometry(VehicleState(5, 10, 0, 0, 0)), 5)
    pipeline.on_sensor("objects", Message(header=header(5, frame), objects=items, detections=items), 5, kind)
    pipeline.step(5)
    return pipeline.frames["objects"].objects


def detection(scores, name="", frame=""):
    results = [Message(hypothesis=Message(class_id=label, score=score)) for label, score in scores.items()]
    box = Message(center=pose(30, 1), size=vector(4, 2, 1.5))
    return Message(header=header(5, frame), results=results, bbox=box, id=name)


def autoware(label, shape=0, dimensions=(4, 2, 1.5), footprint=(), existence=0.0):
    return Message(
        existence_probability=existence,
        object_id=Message(uuid=bytes(range(16))),
        classification=[Message(label=0, probability=0.2), Message(label=label, probability=0.8)],
        kinematics=Message(
            pose_with_covariance=Message(pose=pose(30, 1, 0.75, math.pi / 2)),
            twist_with_covariance=Message(twist=Message(linear=vector(8, 1))),
        ),
        shape=Message(
            type=shape, dimensions=vector(*dimensions), footprint=Message(points=[vector(*xy) for xy in footprint])
        ),
    )


def derived(classification, shape=1, dimensions=(4, 2, 1.5)):
    return Message(
        header=header(5, ""),
        id=7,
        classification=classification,
        pose=pose(30, 1, 0.75, math.pi / 2),
        twist=Message(linear=vector(-1, 8)),
        shape=Message(type=shape, dimensions=dimensions),
    )


@pytest.mark.parametrize(("kind", "item"), [(TRACKED, autoware(1)), (DERIVED, derived(6))])
def test_each_makers_velocity_ends_along_the_roads_axes(kind, item):
    (car,) = read(kind, [item])
    assert car.tag == "NPCVehicle"
    assert car[2:11] == pytest.approx((30, 1, math.pi / 2, -1, 8, 4, 2, 0.75, 1.5))


def test_an_upright_box_in_the_roads_frame_comes_out_as_it_does_through_a_transform():
    boxes = CONVERTERS[DERIVED].boxes(Message(objects=[derived(6)]))
    assert placed(boxes, None)[0] == pytest.approx(placed(boxes, np.eye(4))[0])


def test_the_likeliest_class_is_the_tag_and_vehicles_are_followed():
    classes = [{"Car": 0.9, "cone": 0.1}, {"car": 0.3, "Pedestrian": 0.6}, {}, {"3": 1.0}]
    found = read(VISION, [detection(scores) for scores in classes], {"following.tag": "Lead"})
    assert [item.tag for item in found] == ["Lead", "Pedestrian", "unknown", "3"]


def test_a_class_that_a_parameter_names_is_kept_and_what_can_be_driven_over_is_left_out():
    items = [autoware(label) for label in (6, 10, 11, 9, 99)]
    assert [item.tag for item in read(TRACKED, items)] == ["NPCVehicle", "hazard", "99"]
    named = {"speed_bump.tag": "OVER_DRIVABLE", "objects.ignored_tags": ["Bicycle"]}
    assert [item.tag for item in read(TRACKED, items, named)] == ["bicycle", "over_drivable", "hazard", "99"]


def test_a_detectors_score_is_the_probability_that_the_object_exists_and_0_is_none():
    scores = [{"car": 0.3}, {"car": 0.3, "van": 0.4}, {"car": 0.9, "van": 0.8}, {"car": 0.0}, {"car": math.nan}, {}]
    assert [item.score for item in read(VISION, list(map(detection, scores)))] == [0.3, 0.7, 1, None, None, None]
    assert [item.score for item in read(TRACKED, [autoware(1, existence=0.4), autoware(1)])] == [0.4, None]


def test_text_ids_become_numbers_that_fit_the_status():
    ids = [item.id for item in read(VISION, [detection({}, name) for name in ("", "42", "a", "b", "a", "9" * 30)])]
    assert (ids[:2], ids[2] == ids[4] != ids[3], ids[5] < 2**63) == ([0, 42], True, True)


def test_a_frame_that_only_the_detections_name_is_used_and_an_unset_quaternion_is_no_turn():
    item = detection({}, frame="base_link")
    item.bbox.center.orientation = quaternion(w=0.0)
    (found,) = read(VISION, [item], frame="")
    assert (found.x, found.yaw, found.length) == pytest.approx((40, 0, 4))


@pytest.mark.parametrize(
    ("kind", "item", "box"),
    [
        (TRACKED, autoware(7, 1, (0.6, 0, 1.7)), (30, 1, 0.6, 0.6, 1.7)),
        (TRACKED, autoware(0, 2, (0, 0, 1), [(0, 0), (3, 0), (3, 1), (1, 2)]), (29, 2.5, 3, 2, 1)),
        (DERIVED, derived(4, 3, (1.7, 0.3)), (30, 1, 0.6, 0.6, 1.7)),
        (DERIVED, derived(1, 2, (0.25,)), (30, 1, 0.5, 0.5, 0.5)),
        (DERIVED, derived(0, 0, ()), (30, 1, 0, 0, None)),
    ],
    ids=["cylinder", "polygon", "solid cylinder", "sphere", "no shape"],
)
def test_every_shape_becomes_the_box_around_it(kind, item, box):
    (found,) = read(kind, [item])
    assert (found.x, found.y, found.length, found.width, found.height) == pytest.approx(box)
