"""The built-in vehicle against textbook figures."""

import math

import pytest
from control_helpers import driven, line

from spline_follower import DetectedObject, Parameters, load_roads
from spline_follower.io.actors import Actor, Cycle
from spline_follower.io.road_files import load_scene
from spline_follower.sim import DEMO_ROAD
from spline_follower.sim.run import drive
from spline_follower.sim.traffic import touch
from spline_follower.sim.vehicle import Chassis, Vehicle
from spline_follower.sim.world import Conditions, World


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


@pytest.mark.parametrize(
    ("flaw", "angles"),
    [
        ({"steering_play": 0.02}, [0.09, 0.09, -0.003]),
        ({"steering_dead_zone": 0.02}, [0.08, 0.07, 0]),
        ({"steering_step": 0.05}, [0.1, 0.1, 0]),
    ],
)
def test_flaws_of_the_steering(flaw, angles):
    car, reached = vehicle(5, **flaw), []
    for command in (0.1, 0.09, -0.013):
        car.drive(command, 5)
        car.advance(2)
        reached.append(car.wheel_angle)
    assert reached == pytest.approx(angles, abs=1e-4)


def test_flaws_of_the_pedals():
    weak, stalling = vehicle(20, brake_gain=0.5, pedal_lag=0.2, drag=0, rolling_resistance=0), vehicle(0, min_speed=0.5)
    weak.press(0, 0, 1)
    stalling.drive(0, 0.4)
    for car in (weak, stalling):
        car.advance(2.5)
    assert (weak.speed, stalling.speed) == pytest.approx((20 - 4 * (2.5 - 0.3 - 0.2), 0), abs=0.05)


def test_wind_turns_a_vehicle_whose_wheels_are_straight():
    car = vehicle(20)
    car.wind = 1.0
    car.advance(5)
    slip_difference = 1.3 / 150 - 0.7 / 200
    assert car.yaw_rate == pytest.approx(20 * slip_difference / (2.7 + 20**2 * (1 / 150 - 1 / 200)), rel=0.02)


def sensed(actors=(), seconds=10, **conditions):
    """The time, odometry and detections of each tick at 10 m/s."""
    world, rows = World([line()], actors, Parameters(), Conditions(start_speed=10, **conditions)), []
    for _ in range(seconds * 50):
        rows.append((world.time, world.odometry(), world.detections()))
        world.advance(0.02)
    return rows


@pytest.mark.parametrize("hidden", [False, True])
def test_late_odometry_shows_its_age_unless_it_is_stamped_on_arrival(hidden):
    rows = sensed(odometry_period=0.1, odometry_age=0.2, stamped_on_arrival=hidden)[15:]
    assert [time - sample.x / 10 for time, sample, _ in rows[:5]] == pytest.approx([0.2, 0.22, 0.24, 0.26, 0.28])
    assert [sample.time - sample.x / 10 for _, sample, _ in rows] == pytest.approx([0.2 * hidden] * len(rows))


def test_objects_share_the_error_of_our_heading():
    _, sample, frame = sensed([Actor(100)], heading_bias=1, speed_error=0.03)[0]
    assert (sample.yaw, sample.speed, frame.objects[0].y) == pytest.approx((0.01745, 10.3, 1.745), abs=1e-3)


def test_flaws_of_the_detector():
    flaws = {"missed_share": 0.3, "new_ids": True, "velocity_gain": 0, "ghost_period": 3, "detection_range": 60}
    frames = [frame for _, _, frame in sensed([Actor(50, speed=10), Actor(500)], **flaws)[5::5]]
    leads = [item for frame in frames for item in frame.objects if item.tag == "NPCVehicle"]
    assert 55 < len(leads) == len({lead.id for lead in leads}) < 85 and not any(lead.vx for lead in leads)
    assert [round(frame.time, 1) for frame in frames for item in frame.objects if item.tag == "unknown"] == [3, 6, 9]


@pytest.mark.parametrize(
    ("actor", "offence"),
    [
        (Actor(40, "RedLight", length=0.3, cycle=Cycle(red=20)), "A red light was run at station 40.0 m"),
        (Actor(40, "RedLight", length=0.3, cycle=Cycle(red=2)), None),
        (Actor(40, "StopSign", length=0.3), "A stop sign was run at station 40.0 m"),
    ],
)
def test_a_stop_line_is_not_solid_but_running_it_is_a_problem(actor, offence):
    blind = {"objects.ignored_tags": ["RedLight", "StopSign"]}
    assert [text[:37] for text in driven(line(end=60), [actor], blind).problems] == [offence] * bool(offence)


def test_a_drive_waits_out_a_long_red_light():
    light = Actor(20, "RedLight", length=0.3, cycle=Cycle(red=70))
    run = driven(line(end=40), [light, Actor(30, "StopSign", length=0.3)], {"control.rate": 10}, duration=100)
    assert run.problems == [] and run.world.time > 70
