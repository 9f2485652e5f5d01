"""Joining, tight and stepped roads, symmetry, swaps and the limits on the command."""

import math

import numpy as np
import pytest
from drawing import drawn
from pytest import approx
from steering_rig import RIGID, STRAIGHT, WINDING, WORN, Sensor, Trip, angles, busyness

from spline_follower import Road, load_roads

SLOW = {"speed.max_speed": 15}


@pytest.mark.parametrize("chassis", [{}, WORN, RIGID])
def test_a_town_of_straights_and_8_m_arcs(chassis):
    town = drawn(60, (90, 8), 50, (-90, 8), 30, (-90, 8), 40, (180, 8), 40)
    run = Trip(town, chassis=chassis).go(90)
    assert run.completed and run.max_error < 0.15


def test_a_model_car_on_a_race_line_with_a_tenth_of_a_second_of_delay(shared_data):
    road = load_roads(shared_data / "f1tenth_tracks/Spielberg_raceline.csv")[0]
    run = Trip(road, preset="f1tenth", chassis={"steering_delay": 0.1}).go(90)
    assert run.completed and run.max_error < 0.1


@pytest.mark.parametrize("chassis", [{}, WORN])
@pytest.mark.parametrize(
    ("preset", "offset", "angle", "overshoot"),
    [("car", 20, 0, 0.2), ("car", 10, -80, 0.2), ("f1tenth", 0.8, 30, 0.08), ("f1tenth", 0.8, -30, 0.08)],
)
def test_joining_overshoots_little(preset, offset, angle, overshoot, chassis):
    run = Trip(STRAIGHT, preset=preset, start_offset=offset, start_angle=angle, chassis=chassis).go(10 + offset)
    assert run.errors.min() > -overshoot and abs(run.errors[-1]) < 0.02


def test_a_corner_tighter_than_the_lock_is_rounded_off():
    run = Trip(drawn(30, (90, 3), 50)).go(40)
    assert run.completed and run.max_error < 0.7 and abs(run.errors[-1]) < 0.02


def test_the_command_keeps_to_the_angle_the_rate_and_the_grip():
    settings = {"vehicle.max_steering_rate": 0.3, "vehicle.max_steering_angle": 0.3, "path.max_deviation": 30}
    slow = angles(Trip(STRAIGHT, settings, start_offset=10, start_angle=80).go(10))
    assert np.abs(slow).max() == approx(0.3) and np.abs(np.diff(slow)).max() == approx(0.3 * 0.02, rel=1e-3)
    icy = {"curvature.lateral_friction": 0.2, "steering.learning": False, "path.max_deviation": 30}
    aside = Trip(STRAIGHT, icy, start_speed=25, start_angle=10, chassis=RIGID).go(1)
    assert np.min(angles(aside) * aside.trace["speed"] ** 2 / 2.7) == approx(-0.2 * 9.81, rel=0.25)


def test_a_low_stated_grip_never_steers_less_than_the_bend_needs():
    trip = Trip(drawn(100, (120, 150)), {"speed.max_speed": 25}, start_speed=25)
    trip.go(7)
    trip.follower.set_parameters(trip.parameters.updated({"curvature.lateral_friction": 0.2}))
    run = trip.go(10)
    assert run.max_error < 0.05 and run.trace["speed"][-1] < 18


def test_a_mirrored_road_gets_mirrored_steering_and_a_distant_one_the_same():
    def steering(points):
        return angles(Trip(Road(points), SLOW).go(20))

    plain = steering(WINDING.points)
    assert steering(WINDING.points * (1, -1)) == approx(-plain, abs=1e-6)
    assert steering(WINDING.points + 5e6) == approx(plain, abs=1e-4)


def test_the_same_drive_twice_gives_the_very_same_commands():
    first, second = (angles(Trip(WINDING, chassis=WORN, sensor=Sensor(noise=0.02)).go(10)) for _ in range(2))
    assert np.array_equal(first, second)


def test_a_slightly_changed_road_is_taken_without_a_jolt():
    trip = Trip(STRAIGHT, SLOW, start_speed=15)
    trip.go(3)
    trip.follower.set_roads([Road([(0, 0.3), (3000, 0.3)], name=STRAIGHT.name)])
    run = trip.go(8)
    assert np.abs(np.diff(angles(run), prepend=0)).max() < 0.002
    assert np.abs(run.lateral_accelerations).max() < 0.3 and run.errors[-1] == approx(0.3, abs=0.01)


def test_a_road_that_is_sent_again_and_again_changes_nothing():
    plain, trip = Trip(WINDING, SLOW).go(15), Trip(WINDING, SLOW)
    for _ in range(15):
        trip.follower.set_roads([Road(WINDING.points, name=WINDING.name)])
        run = trip.go(1)
    assert run.errors[-1] == approx(plain.errors[-1], abs=0.005)


def test_the_wheels_are_still_at_rest_and_turned_at_the_end_of_a_bend():
    trip = Trip(drawn(20, (90, 15)), sensor=Sensor(noise=0.01))
    assert trip.go(40).max_error < 0.1
    resting = trip.go(5, past_the_end=True)
    assert angles(resting) == approx(math.atan(2.7 / 15), abs=0.03) and busyness(resting) < 0.02


def test_heavy_pose_noise_is_filtered_and_not_steered_after():
    run = Trip(WINDING, SLOW, chassis=WORN, pose_noise=0.3).go(40)
    assert run.rms_error < 0.12 and run.max_error < 0.4 and busyness(run) < 0.25


def test_the_probe_is_small_and_soon_over():
    trip = Trip(STRAIGHT, SLOW)
    start, later = trip.go(6), trip.go(10)
    assert 0.005 < np.abs(angles(start)).max() < 0.02 and start.max_error < 0.02
    assert np.abs(angles(later)).max() < 1e-3


def test_with_learning_off_the_vehicle_is_not_steered_unasked():
    assert np.abs(angles(Trip(STRAIGHT, SLOW | {"steering.learning": False}).go(11))).max() < 1e-6
