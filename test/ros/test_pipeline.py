"""The runtime that the node and replay share: frames, roads, detectors and settings."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_messages import Message, header, objects, odometry, quaternion, road, scan, send_road, vector, with_road
from scipy.spatial.transform import Rotation
from status_reader import read_status

from spline_follower import DetectedObject, Parameters, VehicleState
from spline_follower.runtime import conversion
from spline_follower.runtime.frames import transform_of, yaw_of
from spline_follower.runtime.known_roads import MAX_ROADS, read_path
from spline_follower.runtime.pipeline import Pipeline
from spline_follower.runtime.placement import StampedTransform
from spline_follower.runtime.settings import Halt, Settings, Wiring
from spline_follower.values import Learned

CAR = DetectedObject(1, "NPCVehicle", 30, 0, length=4, width=2)


def tick(pipeline, time, x=10.0, speed=0.0):
    pipeline.on_odometry(odometry(VehicleState(time, x, 0, 0, speed, 0)), time)
    return pipeline.step(time)


def rewire(pipeline, **wiring):
    pipeline.apply(pipeline.settings._replace(wiring=Wiring(**wiring)))


def broken_road(name="main"):
    message = road(name)
    message.y = message.y[:-1]
    return message


def test_the_yaw_of_any_quaternion_is_scipys():
    for values in np.random.default_rng(0).normal(size=(20, 4)):
        assert yaw_of(quaternion(*values)) == pytest.approx(Rotation.from_quat(values).as_euler("ZYX")[0])
    assert math.isnan(yaw_of(quaternion(w=0.0)))


def test_a_late_detection_in_the_vehicles_frame_is_placed_from_where_the_vehicle_was():
    pipeline = with_road()
    for step in range(11):
        pipeline.on_odometry(odometry(VehicleState(5 + step / 20, 3, step, math.pi / 2, 20, 0)), 0)
    pipeline.on_sensor("objects", objects(5.21, "/base_link", DetectedObject(1, "NPCVehicle", 30, 2, 0.1, vx=8)), 0)
    pipeline.step(5.5)
    assert pipeline.frames["objects"].objects[0][2:7] == pytest.approx((1, 34.2, math.pi / 2 + 0.1, 0, 8))


def test_a_box_from_a_cameras_optical_frame_is_stood_upright():
    optical = transform_of(vector(2, 0, 1.5), quaternion(-0.5, 0.5, -0.5, 0.5))  # z forward, x right, y down
    pipeline = with_road(lambda *question: StampedTransform(0, optical))
    pipeline.on_sensor(
        "objects", objects(5, "camera", DetectedObject(1, "", 1, 0.5, length=2, width=1.4, z=20, height=5)), 5
    )
    tick(pipeline, 5)
    (box,) = pipeline.frames["objects"].objects
    assert (box.x, box.y, box.z, box.yaw) == pytest.approx((32, -1, 1, -math.pi / 2))
    assert (box.length, box.width, box.height) == pytest.approx((2, 5, 1.4))


@pytest.mark.parametrize(("frame", "z", "expected"), [("base_link", 0.8, 101), ("odom", 0.8, None), ("map", 0, None)])
def test_with_planar_odometry_an_object_is_never_put_far_below_a_high_road(frame, z, expected):
    pipeline = Pipeline(Settings(Parameters()), lambda *question: StampedTransform(0, np.eye(4)))
    high = road()
    high.z = 100 + high.x / 50
    send_road(pipeline, high)
    for time in np.arange(5, 6, 0.1):
        pipeline.on_odometry(odometry(VehicleState(time, 10, 0, 0, 0, 0), "odom"), 0)
        pipeline.on_sensor("objects", objects(time, frame, CAR._replace(z=z, height=1.5)), 0)
        status = pipeline.step(time).status
    assert (pipeline.frames["objects"].objects[0].z, status.lead_id) == (pytest.approx(expected), 1)


def test_a_missing_transform_stops_until_it_comes():
    known = {}
    pipeline = with_road(lambda target, source, time: known.get((target, source)))
    pipeline.on_odometry(odometry(VehicleState(5, 0, 7, math.pi / 2, 0), "odom"), 0)
    status = pipeline.step(5).status
    assert (status.mode, "'odom'" in status.reason, "'map'" in status.reason) == ("fault", True, True)
    known["map", "odom"] = StampedTransform(0, transform_of(vector(10), quaternion(z=-1, w=1)))
    status = pipeline.step(5.02).status
    assert (status.mode, status.station, status.heading_error) == ("driving", pytest.approx(17), pytest.approx(0))


def test_odometry_with_no_stamp_is_timed_by_its_arrival():
    pipeline = with_road()
    pipeline.on_odometry(odometry(VehicleState(0, 0, 0, 0, 0)), 1.7e9)
    assert pipeline.step(1.7e9).status.mode == "driving"
    assert pipeline.step(1.7e9 + 0.6).status.mode == "fault"


def test_roads_are_keyed_by_name_and_a_repeat_is_not_built_again():
    pipeline = with_road()
    send_road(pipeline, road("side", y=5, speed_limit=7, speeds=[math.inf] * 11))
    first, repeat = list(pipeline.roads.offered), road()
    repeat.header = header(9, "map")
    assert not send_road(pipeline, repeat)
    assert pipeline.roads.offered == first
    assert first[1].speed_limits.max() == 7
    assert send_road(pipeline, road(y=1))
    assert [(known.name, known.y[0]) for known in pipeline.roads.offered] == [("side", 5), ("main", 1)]


def test_a_road_in_another_frame_is_never_taken_for_one_in_ours():
    pipeline = with_road()
    send_road(pipeline, road("local", "odom"))
    assert ([known.name for known in pipeline.roads.offered], pipeline.roads.frame) == (["local"], "odom")
    assert "'main' is set aside" in pipeline.roads.warnings[0]


def test_a_refusal_is_the_reason_while_there_is_no_other_road():
    pipeline = Pipeline(Settings(Parameters()))
    send_road(pipeline, broken_road())
    assert pipeline.step(1).status.reason == "Road 'main' was refused: it has 11 values of x, but 10 of y."


def test_a_refused_replacement_of_the_road_in_use_stops_the_vehicle_until_a_sound_one_comes():
    pipeline = with_road()
    send_road(pipeline, road("beside", y=3))
    tick(pipeline, 5)
    send_road(pipeline, broken_road("beside"))
    assert tick(pipeline, 5.02).status.mode == "driving"

    send_road(pipeline, broken_road())
    command = tick(pipeline, 5.04)
    assert (command.status.mode, command.status.road, command.speed) == ("fault", "main", 0)
    assert "the replacement of road 'main' was refused (it has 11 values of x, but 10 of y)" in command.status.reason
    send_road(pipeline, road())  # the same as before the refusal
    assert tick(pipeline, 5.06).status.mode == "driving"


def test_names_that_never_repeat_are_bounded_and_the_road_in_use_stays():
    pipeline = with_road()
    tick(pipeline, 5)
    for number in range(MAX_ROADS + 20):
        send_road(pipeline, road(f"plan {number}", y=1))
    names = [known.name for known in pipeline.roads.offered]
    assert (len(names), names[:2], names[-1]) == (MAX_ROADS, ["main", "plan 21"], f"plan {MAX_ROADS + 19}")
    assert f"newest {MAX_ROADS} roads" in pipeline.roads.warnings[-1]

    for number in range(2 * MAX_ROADS):
        send_road(pipeline, broken_road(f"broken {number}"))
    assert (len(pipeline.roads.offered), len(pipeline.roads.warnings)) == (MAX_ROADS - 1, 2)
    assert tick(pipeline, 5.02).status.road == "main"


def test_bytes_that_are_no_path_are_named():
    for data in (b"", b"\0\1\0\0" + bytes(12) + b"\xff" * 4):
        with pytest.raises(ValueError, match="no valid nav_msgs/Path"):
            read_path(data)


@pytest.mark.parametrize("late", ["scan", "points", "map_objects"])
def test_a_detector_that_speaks_does_not_excuse_a_sensor_that_is_awaited(late):
    pipeline = with_road()
    rewire(pipeline, awaited=(late,))
    for time in (5, 5.02, 5.04):
        pipeline.on_sensor("objects", objects(time, "map"), time)
        command = tick(pipeline, time)
        assert (command.status.mode, command.speed, command.throttle) == ("waiting", 0, 0)
        assert late in command.status.reason
    rewire(pipeline)
    assert tick(pipeline, 5.06).status.mode == "driving"


def test_a_detector_that_starts_up_during_the_drive_has_the_timeout_to_speak():
    pipeline = with_road()
    tick(pipeline, 5, speed=10)
    rewire(pipeline, awaited=("objects",))
    modes = [tick(pipeline, 5 + step / 50, x=10 + step / 5, speed=10).status.mode for step in range(1, 60)]
    assert (set(modes[:45]), modes[-1]) == ({"driving"}, "fault")


def test_a_maps_objects_are_not_taken_for_a_detectors():
    def status(*sensors, **settings):
        pipeline = with_road(settings={f"objects.{name}": value for name, value in settings.items()})
        for time in (5, 5.02):
            for name in sensors:
                pipeline.on_sensor(name, objects(time, "map", DetectedObject(-1, "StopSign", 90, 0, width=3)), time)
            command = tick(pipeline, time)
        return command.status

    alone, watched = status("map_objects"), status("map_objects", "objects")
    assert (alone.mode, "blind" in alone.reason, "detector_range" in alone.limits) == ("driving", True, False)
    assert ("blind" in watched.reason, watched.limits["detector_range"]) == (
        False,
        status("objects").limits["detector_range"],
    )
    assert [status("map_objects", **given).mode for given in ({"required": True}, {"range": 80})] == ["waiting"] * 2


def test_the_awaited_sensors_survive_in_the_settings_and_are_read_from_those_of_version_0_1():
    settings = Settings(Parameters(), wiring=Wiring(topics={"points": "/roof"}, awaited=("scan", "points")))
    assert Settings(Parameters()).updated(json.loads(settings.to_json()), Parameters(), False) == settings
    old = {"fault": "", "objects_topic": "/boxes", "scan_topic": "/laser", "silent_topic": "/laser"}
    assert Wiring.from_mapping(old) == Wiring(topics={"objects": "/boxes", "scan": "/laser"}, awaited=("scan",))


def run_both(pipeline, seconds, objects_period=5, latency=0.06, scan_until=math.inf, post=(10, 4)):
    """A car that both see, and a post that only the scanner does. Gives the last command."""
    for step in range(round(seconds * 50)):
        time = 5 + step / 50
        if step % objects_period == 0:
            pipeline.on_sensor("objects", objects(time - latency, "map", CAR), time)
        if time < scan_until:
            pipeline.on_sensor("scan", scan(time, "base_link", (18.5, 0), post), time)
        command = tick(pipeline, time)
    return command


@pytest.mark.parametrize("latency", [0, 0.2])
@pytest.mark.parametrize("objects_period", [1, 37])
def test_the_follower_sees_what_either_of_two_sensors_sees(objects_period, latency):
    beside, before = (run_both(with_road(), 1, objects_period, latency, post=post) for post in ((10, 4), (12, 0.9)))
    assert (beside.status.mode, beside.status.gap) == ("driving", pytest.approx(14.4, abs=0.3))
    assert before.status.gap == pytest.approx(12 - 0.3 - 3.6, abs=0.3)


def test_a_scan_is_corrected_for_the_motion_of_its_mount():
    mount = transform_of(vector(3, 0, 0.5), quaternion())
    pipeline = with_road(lambda *question: StampedTransform(0, mount))
    pipeline.on_odometry(odometry(VehicleState(5, 10, 0, math.pi / 2, 20, 0.5)), 5)
    message = scan(5, "laser", (10, 0))
    message.time_increment = 0.1 / 180  # so the beam straight ahead is 0.1 s late
    pipeline.on_sensor("scan", message, 5)
    pipeline.step(5)
    (post,) = pipeline.frames["scan"].objects
    assert (post.x, post.y) == pytest.approx((10 - 0.05 * 12.8 - 0.03, 12.8 + 2), abs=0.1)


def test_a_scan_that_names_no_frame_is_in_the_vehicles():
    pipeline, message = with_road(), odometry(VehicleState(5, 10, 0, 0, 0))
    message.child_frame_id = ""
    pipeline.on_odometry(message, 5)
    pipeline.on_sensor("scan", scan(5, "", (10, 4)), 5)
    pipeline.step(5)
    assert [(round(item.x), round(item.y)) for item in pipeline.frames["scan"].objects] == [(20, 4)]


def test_a_scan_that_measures_nothing_is_named():
    pipeline, empty = with_road(), scan(5, "base_link")
    empty.ranges = []
    pipeline.on_sensor("scan", empty, 5)
    assert "the scan has no valid range" in tick(pipeline, 5).status.reason
    pipeline.on_sensor("scan", scan(5.02, "base_link"), 5.02)
    assert tick(pipeline, 5.02).status.mode == "driving"


def test_a_bug_in_reading_an_input_stops_the_vehicle_and_is_logged_once(monkeypatch, caplog):
    pipeline = with_road()
    pipeline.on_sensor("scan", scan(5, "base_link"), 5)
    with monkeypatch.context() as patch:
        patch.setattr("spline_follower.runtime.scans.read_scan", lambda *given, **named: None.tyop)
        for time in (5, 5.02):
            status = tick(pipeline, time).status
            assert (status.mode, "a bug" in status.reason, "tyop" in status.reason) == ("fault", True, True)
    assert caplog.text.count("Traceback") == 1
    assert tick(pipeline, 5.04).status.mode == "driving"


def test_one_of_two_detectors_falling_silent_is_a_fault():
    command = run_both(with_road(), 1.7, scan_until=5.5)
    assert (command.status.mode, "objects.timeout" in command.status.reason) == ("fault", True)
    assert "scan" in command.status.reason


def test_a_halt_brakes_in_full_with_the_wheels_held_and_the_next_tick_drives_on():
    pipeline = with_road()
    pipeline.on_odometry(odometry(VehicleState(5, 10, 0.5, 0, 5, 0)), 5)
    last = pipeline.step(5)
    pipeline.apply(pipeline.settings._replace(halt=Halt("fault", "No clock.")))
    halt = pipeline.step(5)
    assert (halt.steering_angle, halt.speed, halt.brake, halt.status.reason) == (last.steering_angle, 0, 1, "No clock.")
    pipeline.apply(pipeline.settings._replace(halt=None))
    assert pipeline.step(5.02).status.mode == "driving"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.floats(), min_size=19, max_size=19), st.sampled_from(["map", "base_link"]), st.booleans())
def test_no_message_raises_or_puts_a_non_finite_value_on_a_topic(numbers, frame, with_scan):
    pipeline = with_road()
    message, seen = odometry(VehicleState(5, 0, 0, 0, 0)), objects(5.1, frame, DetectedObject(1, "Cone", 9, 0))
    message.pose.pose = Message(position=vector(*numbers[:3]), orientation=quaternion(*numbers[3:7]))
    message.twist.twist = Message(linear=vector(numbers[7]), angular=vector(z=numbers[8]))
    seen.objects[0].pose = Message(position=vector(*numbers[9:12]), orientation=quaternion(*numbers[12:16]))
    pipeline.on_odometry(message, 0)
    pipeline.on_odometry(message, 0)
    pipeline.on_sensor("objects", seen, 0)
    if with_scan:
        sweep = scan(5.1, frame, (9, 0))
        sweep.angle_min, sweep.angle_increment, sweep.ranges = *numbers[16:18], [*sweep.ranges, numbers[18]]
        pipeline.on_sensor("scan", sweep, 0)
    command, sent, learned = pipeline.step(5.1), Message(), Message()
    pipeline.placement.odometry_alternates(2.7)
    conversion.fill_drive(sent, command)
    conversion.fill_pedals(sent, command, pipeline.follower.parameters)
    conversion.fill_status(sent, command.status)
    conversion.fill_learned(learned, command.status.learned)
    scalars = [value for value in vars(sent).values() if isinstance(value, float)]
    assert np.isfinite([*sent.limit_speeds, *learned.values, *scalars]).all()
    assert "bug" not in command.status.reason
    status = read_status(sent, learned)
    assert (status[:3], status.learned) == (command.status[:3], Learned(*command.status.learned))


def test_the_covariance_of_the_pose_counts_only_in_the_roads_own_frame():
    message = odometry(VehicleState(1.0, 10.0, 0, 0, 0, 0))
    message.pose.covariance = [1.0, *[0.0] * 6, 4.0, *[0.0] * 6, 1e6, *[0.0] * 21]
    assert conversion.read_odometry(message, 1.0).position_variance == 4
    assert conversion.read_odometry(message, 1.0, to_road=np.eye(4)).position_variance is None
