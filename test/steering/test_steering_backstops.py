"""What keeps the lane when the learner is wrong or misled, and what keeps the ride calm on a real localiser."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from drawing import drawn
from pytest import approx
from steering_rig import WINDING, Sensor, Trip, angles

from spline_follower.control.estimation.steering.bank import FilterBank
from spline_follower.control.estimation.steering.monitor import ModelMonitor
from spline_follower.values.single_track import log_lag

LANE = 0.85
TOWN = {"speed.max_speed": 12}
WRONG = {"a low gain": {"gain": 0.4}, "a high gain": {"gain": 2.5}, "a long lag": {"log_lag": log_lag(2.0)}}


def mislead(monkeypatch, **wrong):
    learner = FilterBank.by_likelihood

    def by_likelihood(bank):
        motion, model = learner(bank)
        return motion, model._replace(**wrong)

    monkeypatch.setattr(FilterBank, "by_likelihood", by_likelihood)


def fell_back(trip):
    return [command for command in trip.commands if "fallback" in command.status.reason]


@pytest.mark.parametrize("name", WRONG)
def test_the_fallback_keeps_the_lane_when_the_learner_is_wrong_and_the_status_says_so(name, monkeypatch):
    mislead(monkeypatch, **WRONG[name])
    trip = Trip(WINDING, TOWN)
    assert trip.go(22).max_error < LANE / 2
    if "gain" in WRONG[name]:  # a lag that is too long does no harm here
        assert fell_back(trip)[-1].status.limits.steering < 0.8 * 12


def test_without_the_fallback_that_learner_leaves_the_lane(monkeypatch):
    mislead(monkeypatch, **WRONG["a high gain"])
    monkeypatch.setattr(ModelMonitor, "tripped", False)
    assert Trip(WINDING, TOWN).go(22).max_error > LANE


def test_the_learner_is_steered_by_again_once_it_is_right(monkeypatch):
    trip = Trip(WINDING, TOWN, chassis={"steering_gain": 0.85})
    with monkeypatch.context() as patch:
        mislead(patch, **WRONG["a high gain"])
        trip.go(10)
    assert fell_back(trip)
    trip.go(24)
    assert "fallback" not in trip.commands[-1].status.reason and trip.learned.steering_gain == approx(0.85, abs=0.05)


def test_a_person_who_drives_from_the_start_teaches_neither_steering_nor_pedals():
    trip = Trip(WINDING, TOWN, interface="pedals")
    world, vehicle = trip.world, trip.world.vehicle
    for _ in range(1200):
        command = trip.follower.step(world.time, world.odometry())
        x, y, *_ = world.road.pose(world.place.station + 6 + 0.6 * vehicle.speed)
        aside = math.sin(math.atan2(y - vehicle.y, x - vehicle.x) - vehicle.yaw)
        angle = math.atan2(2 * 2.7 * aside, math.hypot(x - vehicle.x, y - vehicle.y))
        throttle = min(max(0.3 * (13.5 - vehicle.speed), 0.0), 0.7)  # they never brake, though we ask them to
        world.obey(command._replace(steering_angle=angle, throttle=throttle, brake=0.0))
        world.advance(0.02)
    learned = command.status.learned
    assert (learned.steering_gain, learned.brake_gain) == approx((1, 1), abs=0.1) and learned.steering_lag < 0.2
    handed_over = abs(world.place.offset)
    assert trip.go(8).max_error < handed_over + 0.2


@pytest.mark.parametrize("seed", [1, 9, 22])  # each once left the lane
def test_a_steering_whose_rate_falls_with_speed_does_not_weave(seed):
    road = drawn(230, (25, 200), 60, (-25, 200), 300)
    trip = Trip(road, {"speed.max_speed": 22}, sensor=Sensor(noise=0.02, seed=seed))
    vehicle = trip.world.vehicle

    def power_steering(world, command):
        rate = min(0.6, 3.5 * (2.7 / max(vehicle.speed, 1.0) ** 2 + 0.002))  # 3.5 m/s^3 sideways
        vehicle.chassis = replace(vehicle.chassis, max_steering_rate=rate)
        return command.steering_angle

    assert trip.go(30, steer=power_steering).max_error < LANE / 2


class Wandering(Sensor):
    """A filtered pose, whose error of 4 cm is correlated over a second."""

    error = 0j

    def __call__(self, truth):
        self.error = 0.99 * self.error + 0.04 * math.sqrt(1 - 0.99**2) * complex(self.gauss(0, 1), self.gauss(0, 1))
        super().__call__(truth._replace(x=truth.x + self.error.real, y=truth.y + self.error.imag))


@pytest.mark.parametrize(("speed", "most"), [(8, 0.003), (20, 0.002)])
def test_a_pose_that_wanders_is_not_steered_after(speed, most):
    sensor = Wandering()
    sensor.gauss = random.Random(0).gauss
    trip = Trip(drawn(40, (30, 60), (-30, 60), 1000), {"speed.max_speed": speed}, sensor=sensor)
    trip.go(16)
    run = trip.go(15)
    assert np.std(angles(run)) < most and run.max_error < 0.15
