"""The built-in vehicle against textbook figures."""

import math

import pytest
from control_helpers import driven, line

from spline_follower import DetectedObject, Parameters, load_roads
from spline_follower.io.actors import Actor
from spline_follower.io.road_files import load_scene
from spline_follower.sim import DEMO_ROAD
from spline_follower.sim.run import drive
from spline_follower.sim.traffic import touch
from spline_follower.sim.vehicle import Chassis, Vehicle
from spline_follower.sim.world import Conditions


def vehicle(speed, **differences):
    return Vehicle(Chassis.described_by(Parameters(), **differences), speed=speed)


def test_steady_cornering_has_the_understeer_and_side_slip_of_the_single_track_model():
    car = vehicle(20)
    car.drive(0.01, 20)
    car.advance(8)
    assert car.yaw_rate == pytest.approx(20 * 0.01 / (2.7 + 20**2 * (1 / 150 - 1 / 200)), rel=0.01)
    x, y, yaw = car.x, car.y, car.yaw
    car.advance(0.001)
    assert yaw - math.atan2(car.y - y, car.x - x) == pytest.approx(car.lateral_acceleration / 200, rel=0.03)


def test_grip_limits_cornering_and_braking():
    turning, braking = vehicle(20, friction=0.3), vehicle(20, friction=0.3)
    turning.drive(0.3, 20)
    braking.press(0, 0, 1)
    for car in (turning, braking):
        car.advance(5)
    assert turning.lateral_acceleration == pytest.approx(0.3 * 9.81, rel=0.1)
    assert -braking.acceleration == pytest.approx(0.3 * 9.81, rel=0.1)


def test_the_brakes_act_late_and_hold_on_a_slope_where_coasting_rolls_back():
    car = vehicle(8)
    car.press(0, 0, 1)
    car.advance(3)
    assert car.x == pytest.approx(8 * 0.3 + 64 / 16, abs=0.15)
    car.advance(5, grade=0.1)
    assert car.speed == 0
    car.press(0, 0, 0)
    car.advance(1.3, grade=0.1)
    assert car.speed == pytest.approx(-0.85, abs=0.05)


def test_boxes_touch_only_where_they_overlap():
    box = DetectedObject(0, "", 0, 0, length=4, width=2)
    others = box._replace(x=3.9), box._replace(x=4.1), box._replace(x=3.5, y=2.5, yaw=-math.pi / 4)
    assert [touch(box, other) for other in others] == [True, False, False]


def test_a_run_reports_contact_and_a_fast_bump():
    hazards = [Actor(10, "SpeedBump", length=0.6), Actor(25)]
    problems = driven(line(), hazards, start_speed=25).problems
    assert [problem.split()[:2] for problem in problems] == [["Contact", "at"], ["A", "bump"]]


def test_a_run_reports_passing_the_end():
    assert "past the end" in driven(line(0, 10), start_speed=20).problems[0]


@pytest.mark.parametrize("interface", ["ackermann", "pedals", "speed", "acceleration"])
def test_each_kind_of_command_alone_drives_the_demo(interface):
    scene = load_scene(DEMO_ROAD)
    run = drive(scene.roads, scene.actors, Parameters(), conditions=Conditions(interface=interface))
    assert run.problems == []
    assert len(run.bump_speeds) == 1 and run.gaps.min() == pytest.approx(4, abs=0.5)


def test_monza_with_the_defaults(shared_data):
    run = drive(load_roads(shared_data / "circuits/Monza.csv"), [], Parameters())
    assert run.problems == [] and run.max_error < 0.3
