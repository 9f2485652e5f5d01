"""What is learned, from what odometry, and when learning holds still."""

import math
from dataclasses import replace

import numpy as np
import pytest
from drawing import drawn
from pytest import approx
from steering_rig import RIGID, STRAIGHT, WINDING, WORN, Sensor, Trip

from spline_follower import Parameters
from spline_follower.io.actors import Actor
from spline_follower.values.lateral import SteeringValues

BRISK = {"speed.max_speed": 20, "path.max_deviation": 20}
BENDS = (60, (60, 40), 30, (-90, 25), 40, (45, 80), (-45, 60), 30, (100, 30), 40, (-70, 45))
TRUTH = 0.02, 0.85, 1 / 150 - 1 / 200, 1 / 200, 0.2, 0.25, 0  # of the worn chassis
LONG = drawn(*BENDS * 3)


def taught(road=LONG, seconds=25, **settings):
    trip = Trip(road, BRISK | settings, chassis=WORN, sensor=Sensor(noise=0.01))
    trip.go(seconds)
    return trip


def near(learned):
    sizes = 0.001, 0.03, 0.0006, 0.0003, 0.01, 0.015, 0.001
    return SteeringValues(*(approx(value, abs=size) for value, size in zip(learned, sizes, strict=True)))


def person(world, command):
    """Steers along the road by pure pursuit, whatever we command."""
    vehicle = world.vehicle
    x, y, *_ = world.road.pose(world.place.station + 6 + 0.6 * vehicle.speed)
    bearing = math.atan2(y - vehicle.y, x - vehicle.x) - vehicle.yaw
    wheel = math.atan2(2 * 2.7 * math.sin(bearing), math.hypot(x - vehicle.x, y - vehicle.y))
    return (wheel - WORN["steering_offset"]) / WORN["steering_gain"]


def test_every_value_is_learned():
    assert taught(seconds=40).learned == near(TRUTH)


def test_learning_off_keeps_the_given_values_and_tracks_worse():
    chassis = {"steering_gain": 0.85, "steering_delay": 0.16}
    on, off = (Trip(WINDING, BRISK | {"steering.learning": value}, chassis=chassis) for value in (True, False))
    assert on.go(30).rms_error < off.go(30).rms_error / 5
    assert off.learned == (0, 1, 0, 0.004, 0.1, 0.1, 0)


def test_what_was_learned_is_a_better_start_next_time():
    chassis, road = WORN | {"steering_offset": 0}, drawn(25, (45, 60), 40)
    first = Trip(LONG, BRISK, chassis=chassis)
    first.go(25)
    values = {f"vehicle.{name}": value for name, value in first.learned._asdict().items()}
    cold, warm = (Trip(road, BRISK | given, start_speed=15, chassis=chassis) for given in ({}, values))
    assert warm.go(5).max_error < cold.go(5).max_error / 2


def test_a_live_change_replaces_that_value_alone():
    trip = taught()
    before = trip.learned
    trip.follower.set_parameters(trip.parameters.updated({"vehicle.steering_delay": 0.3, "steering.learning": False}))
    trip.go(1)
    assert trip.learned == before._replace(steering_delay=0.3)


ODOMETRY = {
    "10 Hz": (Sensor(rate=10, noise=0.01), 50),
    "200 Hz": (Sensor(rate=200, noise=0.01), 100),
    "20 Hz control": (Sensor(noise=0.01), 20),
    "late": (Sensor(late=0.15, noise=0.005), 50),
    "jittery": (Sensor(rate=10, jitter=0.04, late=0.1), 50),
    "repeated positions": (Sensor(rate=100, position_rate=10), 50),
    "no yaw rate": (Sensor(yaw_rate=lambda rate: None, noise=0.01), 50),
    "yaw rate always 0": (Sensor(yaw_rate=lambda rate: 0.0, rate=20), 50),
    "yaw rate in degrees": (Sensor(yaw_rate=math.degrees, noise=0.01), 50),
    "yaw rate reversed": (Sensor(yaw_rate=lambda rate: -rate, noise=0.01), 50),
    "yaw rate biased": (Sensor(yaw_rate=lambda rate: rate + 0.01, noise=0.01), 50),
}


@pytest.mark.parametrize("name", ODOMETRY)
def test_poor_odometry(name):
    sensor, rate = ODOMETRY[name]
    trip = Trip(WINDING, BRISK | {"control.rate": rate}, chassis=WORN, sensor=sensor)
    assert trip.go(14).max_error < 0.3 and trip.go(16).rms_error < 0.04
    assert trip.learned.steering_delay + trip.learned.steering_lag == approx(0.45, abs=0.05)


@pytest.mark.parametrize("stop", [{"speed.max_speed": 0}, {}])
def test_nothing_is_learned_at_rest_or_while_disabled(stop):
    trip = taught()
    trip.follower.set_parameters(trip.parameters.updated(stop))
    trip.follower.set_enabled(bool(stop))
    trip.go(20 if stop else 0.02)
    before = trip.learned
    trip.go(20, steer=lambda world, command: 0.02 * math.sin(world.time))
    assert trip.learned == before


def test_a_long_wait_does_not_keep_the_first_straight_from_teaching():
    def first_bend(wait):
        trip = Trip(drawn(300, (45, 120), 200), {"speed.max_speed": 0}, chassis=WORN, sensor=Sensor(noise=0.01))
        trip.go(wait)
        trip.follower.set_parameters(trip.parameters.updated(BRISK))
        return trip.go(25).max_error

    assert first_bend(wait=60) < 1.5 * first_bend(wait=1)


def test_a_long_noisy_straight_changes_nothing_but_the_offset():
    trip = taught(drawn(*BENDS[:4], 3200, *BENDS), seconds=30)
    before, estimator = trip.learned, trip.follower._estimator._steering
    trip.go(60)
    steered_by = estimator.estimate.prediction.model
    trip.go(80)
    assert estimator.estimate.prediction.model.gain == approx(steered_by.gain, abs=0.002)
    assert trip.learned == near(before) and trip.learned[1:] == approx(before[1:], rel=0.02)
    assert trip.go(30).max_error < 0.1


@pytest.mark.parametrize("speed", [10, 12])
def test_nothing_is_learned_from_someone_else_at_the_wheel(speed):
    trip = taught(**{"speed.max_speed": speed})
    before = trip.learned
    trip.go(40, steer=person)
    assert trip.learned == near(before)
    assert trip.go(5).max_error < 0.8 and trip.go(15).max_error < 0.08


@pytest.mark.parametrize(("speed", "radius", "bump", "sighted"), [(29.4, 324, 87, 80), (19.7, 112, 38.4, 33)])
def test_full_braking_in_the_first_bend_is_not_taken_for_a_slow_steering(speed, radius, bump, sighted):
    turn = math.degrees(150 / radius)
    road, actors = (
        drawn(10, (1.5 * turn, radius), 30, (-turn, radius), 300),
        [Actor(bump, "SpeedBump", seen_within=sighted)],
    )
    trip = Trip(
        road,
        {"speed.max_speed": speed},
        actors=actors,
        interface="pedals",
        start_speed=speed,
        chassis={"friction": 0.82},
    )
    run = trip.go(22)
    assert "emergency" in run.trace.labels("mode")
    assert run.max_error < 0.4 and trip.learned.steering_lag < 0.2


def test_nothing_is_learned_in_a_skid():
    trip = taught(**{"speed.max_speed": 15})
    before, vehicle = trip.learned, trip.world.vehicle
    dry, vehicle.chassis = vehicle.chassis, replace(vehicle.chassis, friction=0.25)
    assert trip.go(20).max_error > 2 and trip.learned in (near(before), near(TRUTH))
    vehicle.chassis = dry
    trip.go(12)
    assert trip.go(10).max_error < 0.1


@pytest.mark.parametrize(("ahead", "aside", "turned"), [(0, 0.3, 0), (0, 0, 0.05), (150, -1, 0.1)])
def test_nothing_is_learned_from_a_jump_in_the_pose(ahead, aside, turned):
    trip = taught()
    before, world = trip.learned, trip.world
    world.put(world.place.station + ahead, aside, turned + world.vehicle.yaw - world.place.heading)
    trip.go(6)
    assert trip.learned == near(before) and trip.go(4).max_error < 0.1


def test_nothing_is_learned_from_a_jump_in_time():
    trip = Trip(LONG, BRISK, chassis=WORN)
    trip.go(25)
    before, world, odometry = trip.learned, trip.world, trip.world.odometry
    for _ in range(300):
        state = odometry()._replace(time=world.time - 20)
        command = trip.follower.step(state.time, state)
        world.obey(command)
        world.advance(0.02)
    trip.commands.append(command)
    assert trip.learned == near(before) and abs(world.place.offset) < 0.05


def test_a_vehicle_that_really_changes_is_learned_afresh():
    trip = taught(**{"speed.max_speed": 15})
    vehicle = trip.world.vehicle
    vehicle.chassis = replace(vehicle.chassis, steering_gain=1.2, steering_lag=0.6, steering_offset=-0.01)
    trip.go(35)
    assert trip.learned.steering_lag == approx(0.6, abs=0.06) and trip.go(15).rms_error < 0.08


def test_gain_and_understeer_do_not_creep_at_one_speed():
    trip = taught(drawn(*[(40, 80), (-40, 80)] * 32), seconds=30, **{"speed.max_speed": 14})
    before = trip.learned
    trip.go(200)
    assert trip.learned.steering_gain == approx(before.steering_gain, abs=0.06)


@pytest.mark.parametrize("gain", [0, -1, 8])
def test_whatever_the_vehicle_does_the_values_are_valid_parameters(gain):
    trip = Trip(LONG, BRISK, chassis={"steering_gain": gain})
    trip.go(20)
    for learned in {command.status.learned for command in trip.commands}:
        Parameters.from_mapping({"vehicle": learned._asdict()})


CORNERS = [  # wheelbase, speed, delay, lag, gain, offset in degrees, tyres
    (0.33, 0.5, 0.4, 1.0, 1.3, -2, {}),
    (0.33, 8, 0.4, 0.02, 1.0, 0, RIGID),
    (0.33, 20, 0.0, 0.02, 1.3, 2, RIGID),
    (2.7, 0.5, 0.4, 0.02, 0.7, 2, {}),
    (2.7, 40, 0.0, 0.02, 1.3, -2, RIGID),
    (2.7, 40, 0.4, 0.1, 0.7, 2, {}),
    (2.7, 30, 0.4, 1.0, 1.0, 0, {}),
    (2.7, 15, 0.0, 1.0, 1.0, 0, RIGID),
    (6.0, 25, 0.4, 1.0, 0.7, -2, {}),
    (6.0, 40, 0.25, 0.3, 1.3, 0, {}),
]


@pytest.mark.parametrize(("wheelbase", "speed", "delay", "lag", "gain", "offset", "tyres"), CORNERS)
def test_told_only_the_wheelbase_it_keeps_its_lane_and_does_not_weave(
    wheelbase, speed, delay, lag, gain, offset, tyres
):
    radius = max(speed**2 / 3, 4 * wheelbase)
    arc = min(math.degrees(3 * speed / radius) + 5, 60)
    road = drawn(5 * speed + speed**2 / 4, (arc, radius), (-arc, radius), 12 * speed + speed**2 / 4 + 4 * wheelbase)
    steering = {"steering_delay": delay, "steering_lag": lag, "steering_gain": gain}
    chassis = tyres | steering | {"steering_offset": math.radians(offset)}
    errors = Trip(road, {"vehicle.wheelbase": wheelbase, "speed.max_speed": speed}, chassis=chassis).go(90).errors
    lane = 0.85 if wheelbase > 1 else 0.3
    assert np.abs(errors).max() < lane and np.ptp(errors[-200:]) < lane / 20


def test_a_sluggish_steering_slows_the_vehicle_and_the_status_says_so():
    sluggish, quick = (Trip(STRAIGHT, start_offset=0.3, chassis={"steering_lag": lag}) for lag in (1.0, 0.2))
    assert sluggish.go(20).trace["speed"][-1] < 20 and quick.go(20).trace["speed"][-1] > 29
    assert sluggish.commands[-1].status.limit == "steering" and "sluggish" in sluggish.commands[-1].status.reason
