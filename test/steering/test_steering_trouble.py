"""Wind, hands, slack, lost grip and a wrong sign: what is steered through, and what is concluded from it."""

import cmath
import math
from dataclasses import replace

import numpy as np
import pytest
from drawing import drawn
from pytest import approx
from steering_rig import STRAIGHT, WINDING, Sensor, Trip

from spline_follower import Follower, Parameters, VehicleState

LANE = 0.85


def cruising(speed, road=STRAIGHT, **conditions):
    return Trip(road, {"speed.max_speed": speed}, start_speed=speed, **conditions)


def never_stopped(trip):
    return {command.status.mode for command in trip.commands} == {"driving"}


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_gust_on_the_first_straight_is_steered_against_and_teaches_no_gain(noise):
    trip = cruising(30, sensor=Sensor(noise=noise))
    trip.go(3)
    trip.world.vehicle.wind = 1.5
    assert trip.go(4).max_error < 0.5 and trip.go(2).max_error < 0.1 and never_stopped(trip)
    assert trip.learned.steering_gain == approx(1, abs=0.1)


def test_a_touch_of_the_wheel_on_the_first_straight_is_not_taken_for_a_wrong_sign():
    trip = cruising(15)
    trip.go(3)
    trip.go(0.5, steer=lambda world, command: 0.02)
    assert trip.go(4).max_error < 0.4 and trip.go(2).max_error < 0.03 and never_stopped(trip)


@pytest.mark.parametrize(("speed", "bias"), [(25, 1), (5, 10)])
def test_a_heading_bias_is_not_taken_for_a_wrong_sign(speed, bias):
    trip = cruising(speed, heading_bias=bias)
    assert abs(trip.go(20).errors[-1]) < 0.05 and never_stopped(trip)


def test_a_person_who_keeps_beside_the_line_hands_over_smoothly():
    def person(world, command):
        return 0.03 * (0.4 - world.place.offset) - 0.5 * world.vehicle.yaw

    trip = cruising(15)
    trip.go(10, steer=person)
    assert trip.go(5).max_error < 0.5 and never_stopped(trip)


@pytest.mark.parametrize("speed", [0, 10])
def test_reversed_steering_stops_within_two_metres_until_it_is_enabled_again(speed):
    trip = Trip(STRAIGHT, start_offset=0.1, start_speed=speed, chassis={"steering_gain": -1})
    run = trip.go(10)
    assert run.max_error < 2 and run.trace["speed"][-1] == 0
    assert "opposite to its steering" in trip.commands[-1].status.reason and trip.commands[-1].steering_angle == 0
    trip.world.vehicle.chassis = replace(trip.world.vehicle.chassis, steering_gain=1)
    trip.follower.set_enabled(True)
    assert abs(trip.go(10).errors[-1]) < 0.05


def test_play_is_learned_as_play_and_steered_through():
    trip = Trip(WINDING, {"speed.max_speed": 20}, chassis={"steering_play": 0.02})
    assert trip.go(14).max_error < 0.4 and trip.go(14).max_error < 0.1
    learned = trip.learned
    assert learned.steering_play == approx(0.02, abs=0.003)
    assert learned.steering_delay + learned.steering_lag == approx(0.2, abs=0.05)


@pytest.mark.parametrize("flaw", [{"steering_dead_zone": 0.01}, {"steering_step": 0.004}])
def test_a_dead_zone_and_coarse_steps_are_steered_through(flaw):
    trip = Trip(WINDING, {"speed.max_speed": 20}, chassis=flaw)
    assert trip.go(14).max_error < 0.4 and trip.go(14).max_error < 0.1


def test_tyres_that_give_less_than_stated_slow_the_next_bend():
    road = drawn(80, (60, 60), 80, (-60, 60), 40)
    dry, wet = (cruising(15, road, chassis={"friction": friction}).go(25) for friction in (0.9, 0.45))
    assert wet.max_error < LANE
    assert wet.trace["speed"][np.argmax(wet.stations > 255)] < dry.trace["speed"][np.argmax(dry.stations > 255)] - 0.3


def test_slow_bends_teach_the_gain():
    trip = Trip(drawn(3, (45, 10), 3, (-45, 10), 3), {"speed.max_speed": 1}, chassis={"steering_gain": 0.7})
    trip.go(12)
    assert trip.learned.steering_gain == approx(0.7, abs=0.03) and trip.go(12).max_error < 0.02


def test_odometry_of_a_point_ahead_of_the_rear_axle_is_not_taken_for_slip():
    class Ahead(Sensor):
        def __call__(self, truth):
            super().__call__(truth._replace(x=truth.x + math.cos(truth.yaw), y=truth.y + math.sin(truth.yaw)))

    trip = Trip(drawn(20, (90, 12), 20, (-90, 12), 20), {"speed.max_speed": 4}, sensor=Ahead())
    trip.go(14)
    assert trip.go(8).max_error < 0.15 and trip.learned.steering_gain == approx(1, abs=0.05)


def test_a_biased_yaw_rate_does_not_turn_the_wheels_at_rest():
    trip = Trip(STRAIGHT, {"speed.max_speed": 0}, sensor=Sensor(yaw_rate=lambda rate: rate + 0.02))
    assert np.abs(trip.go(3).trace["steering_angle"]).max() < 0.001


def test_a_robot_that_is_turned_by_its_wheel_speeds_is_followed_once_it_has_been_through_a_bend():
    """Its front wheels take a second to come round, and reach two thirds of the angle, as on Gazebo's example car."""
    road, wheelbase, dt = drawn(4, (90, 8), 4, (-90, 8), (60, 7), 5), 1.5, 0.02
    follower = Follower(Parameters.from_mapping({"vehicle.wheelbase": wheelbase, "speed.max_speed": 1}))
    follower.set_roads([road])
    position, yaw, speed, yaw_rate, wheels, station, errors = 0j, 0.0, 0.0, 0.0, 0.0, 0.0, []
    for tick in range(2100):
        time = tick * dt
        command = follower.step(time, VehicleState(time, position.real, position.imag, yaw, speed, yaw_rate))
        speed += np.clip(command.speed - speed, -3 * dt, 3 * dt)
        asked = math.tan(command.steering_angle)
        wheels += (2 / 3 * asked - wheels) * dt
        yaw_rate = speed * (0.8 * asked + 0.2 * wheels) / wheelbase
        position += complex(speed, speed * wheels - wheelbase * yaw_rate) * cmath.rect(dt, yaw + yaw_rate * dt / 2)
        yaw += yaw_rate * dt
        station, offset, *_ = road.project(position.real, position.imag, station)
        errors += [offset] * (station > 17)
    assert station > 38 and np.abs(errors).max() < 0.1
