"""The CARLA adapter's conversions, one at a time."""

import dataclasses

import carla_double
import numpy as np
import pytest
from carla_double import EGO, Bridge, waypoints
from drawing import drawn

from spline_follower import Road
from spline_follower.io.actors import Actor
from spline_follower.ros.adapters import carla_control, carla_scene
from spline_follower.ros.adapters.carla_control import PairedCommand
from spline_follower.ros.adapters.carla_lights import Lights
from spline_follower.ros.adapters.carla_route import drivable_route

BEND = drawn(30, (200, 60), 30)


def offsets(points, road=BEND):
    return np.array([road.passes(x, y, 10)[0].offset for x, y, _ in points])


def test_a_route_with_no_lane_change_loses_only_its_flaws():
    points = drivable_route(waypoints(BEND), 30)
    assert len(points) == int(BEND.length) + 1
    assert np.abs(offsets(points)).max() < 1e-3


@pytest.mark.parametrize("change", [3.5, -3.5])
@pytest.mark.parametrize("change_at", [0, 100, int(BEND.length) - 7])
def test_a_lane_change_is_spread_out_and_the_ends_stay(change_at, change):
    given = waypoints(BEND, change_at, change)
    points = drivable_route(given, 30)
    assert points[[0, -1]] == pytest.approx(given[[0, -1], :3], abs=1e-6)
    assert np.diff(offsets(points) / change).min() > -0.01
    assert np.abs(Road(points, closed=False).curvature).max() < 1 / 60 + 0.028


@pytest.mark.parametrize(("given", "kept"), [([], 0), ([(1, 2, 0, 0)], 1), ([(1, 2, 0, 0)] * 3, 1)])
def test_a_route_may_be_empty_or_end_where_it_starts(given, kept):
    assert drivable_route(given, 30).shape == (kept, 3)


def test_objects_are_tagged_and_the_ego_is_left_out():
    actors = [Actor(120, speed=5), Actor(40, "Walker", length=0, width=0), Actor(60, "Truck"), Actor(80, "SpeedBump")]
    bridge = Bridge(BEND, actors, carla_double)
    car, walker, truck = carla_scene.tagged_objects(bridge.objects(with_ego=True), EGO, "Car")
    assert (car.tag, walker.tag, truck.tag) == ("Car", "Walker", "Car")
    assert car[2:9] == pytest.approx(bridge.world.actors[0].box[2:9])
    assert min(walker.length, walker.width) > 0


def test_a_light_is_unknown_until_it_is_reported_and_one_that_goes_dark_is_released():
    bridge, lights = Bridge(Road([(0, 0), (200, 0)]), [Actor(50, "RedLight", width=3.5)], carla_double), Lights()
    lights.on_info(bridge.light_info())
    status, shown = bridge.light_status(), [{line.tag for line in lights.ahead_of(0, 0)}]
    for status.traffic_lights[0].state in (0, 3):
        lights.on_status(status)
        shown.append({line.tag for line in lights.ahead_of(0, 0)})
    assert shown == [{"UnknownLight"}, {"RedLight"}, {"GreenLight"}]


def test_the_vehicle_is_measured_from_what_the_bridge_reports():
    bridge = Bridge(BEND, [], carla_double)
    info, box = bridge.vehicle_info(), bridge.objects(with_ego=True).objects[0]
    assert carla_scene.measured_vehicle(info, box) == {
        f"vehicle.{name}": size for name, size in carla_double.BODY.items()
    }
    assert list(carla_scene.measured_vehicle(info, None)) == ["vehicle.wheelbase", "vehicle.odometry_offset"]
    assert carla_scene.measured_vehicle(carla_double.CarlaEgoVehicleInfo(), box) == {}


def test_left_is_negative_on_the_pedal_message_and_positive_on_the_ackermann_one():
    order, control, command = (
        PairedCommand(0.35, 8, 2, 0, 0.25),
        carla_double.CarlaEgoVehicleControl(),
        carla_double.AckermannDrive(),
    )
    carla_control.fill_control(control, order, 0.7)
    carla_control.AckermannInput().fill(command, order)
    assert (control.steer, control.throttle, control.brake) == (-0.5, 0, 0.25)
    assert command.steering_angle == 0.35
    assert command.acceleration <= -2


def test_a_gentle_stop_is_not_sent_as_the_speed_0_that_means_full_braking():
    feed, command = carla_control.AckermannInput(), carla_double.AckermannDrive()
    feed.note_speed(0, 10)
    feed.fill(command, PairedCommand(0, 0, 1.5, 0, 0.2))
    assert command.speed > 0
    feed.fill(command, carla_control.CommandPairing(0.25).stop)
    assert command.speed == 0


@pytest.mark.parametrize(
    "saved",
    [b"- {x: 1, y: -2.5}\n", b"\xef\xbb\xbf- x: 1\r\n  y: -2.5\r\n", b"bumps:\n  - {x: 1.0, y: -25e-1, yaw: 0}"],
)
def test_bumps_are_read(tmp_path, saved):
    (tmp_path / "bumps.yaml").write_bytes(saved)
    assert carla_scene.read_bumps(tmp_path / "bumps.yaml") == [carla_scene.Bump(1, -2.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- {x: 1}", "bump 1: the key 'y' is missing"),
        ("- {x: 1, y: 2}\n- {x: 1, y: 2, lenght: 3}", "bump 2: .*'length'"),
        ("- {x: 1, y: .inf}", "finite"),
        ("1,2", "must be a list of bumps"),
        ("", "must be a list of bumps"),
    ],
)
def test_a_bad_bump_is_named(tmp_path, text, cause):
    (tmp_path / "bumps.yaml").write_text(text)
    with pytest.raises(ValueError, match=cause):
        carla_scene.read_bumps(tmp_path / "bumps.yaml")


def test_the_fields_and_classes_are_those_of_the_real_messages():
    carla = pytest.importorskip("carla_msgs.msg", reason="needs carla_msgs, from CARLA's ROS bridge")
    objects = pytest.importorskip("derived_object_msgs.msg", reason="needs derived_object_msgs")
    for name in ("CarlaEgoVehicleControl", "CarlaEgoVehicleInfo", "CarlaEgoVehicleInfoWheel", "Object", "ObjectArray"):
        real = getattr(carla if name.startswith("Carla") else objects, name).get_fields_and_field_types()
        assert {field.name for field in dataclasses.fields(getattr(carla_double, name))} <= set(real)
    for kind, tag in {"PEDESTRIAN": "Walker", "BIKE": "Car", "OTHER_VEHICLE": "Car", "BARRIER": "Unknown"}.items():
        item = objects.Object(classification=getattr(objects.Object, f"CLASSIFICATION_{kind}"))
        assert carla_scene.tagged_objects(objects.ObjectArray(objects=[item]), EGO, "Car")[0].tag == tag
