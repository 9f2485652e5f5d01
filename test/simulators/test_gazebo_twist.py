"""Ackermann commands as Twists."""

import math
from itertools import pairwise

import pytest

from spline_follower.parameters import Vehicle
from spline_follower.ros.adapters.twist_driver import TwistDriver
from spline_follower.values import VehicleState


def drive(driver, start, seconds, *command):
    """The twists of each tick; with no command, in silence."""
    twists = []
    for tick in range(1, round(seconds / 0.02) + 1):
        if command:
            driver.command(start + tick * 0.02, *command)
        twists.append(driver.twist(start + tick * 0.02))
    return twists


@pytest.fixture
def driver():
    return TwistDriver(Vehicle(), timeout=0.25)


def test_the_wheel_angle_holds_while_the_speed_ramps(driver):
    twists = drive(driver, 0, 6, 0.2, 10, 2)
    assert twists[0] == (0, 0)
    assert twists[100][0] == pytest.approx(4)
    assert twists[-1][0] == 10
    assert [math.atan(2.7 * rate / speed) for speed, rate in twists[1:]] == pytest.approx([0.2] * 299)


def test_an_acceleration_of_0_is_as_fast_as_the_vehicle_can(driver):
    assert drive(driver, 0, 4.02, 0, 30, 0)[-1][0] == pytest.approx(12)
    assert drive(driver, 4.02, 1, 0, 0, 0)[-1][0] == pytest.approx(4)


def test_a_standing_car_is_sent_no_yaw_rate_which_would_be_full_lock(driver):
    assert drive(driver, 0, 1, 0.4, 0, 2)[-1] == (0, 0)


@pytest.mark.parametrize("silence", [(), (math.nan, 10, 1), (0, math.inf, 1)])
def test_silence_brakes_along_the_same_curve_within_the_grip(driver, silence):
    drive(driver, 0, 6, 0.06, 15, 0)
    twists = drive(driver, 6, 3, *silence)
    assert twists[10][0] == 15
    assert twists[-1] == (0, 0)
    for (before, rate), (speed, _) in pairwise(twists[12:60]):
        assert rate / before == pytest.approx(math.tan(0.06) / 2.7)
        assert math.hypot((before - speed) / 0.02, before * rate) == pytest.approx(8)
    assert drive(driver, 9, 1, 0, 15, 2)[-1][0] == pytest.approx(2)


def test_after_a_world_reset_the_ramp_starts_from_rest(driver):
    drive(driver, 0, 6, 0, 15, 0)
    assert driver.twist(0.0) == (0, 0)
    assert drive(driver, 0, 1, 0, 15, 2)[-1][0] == pytest.approx(2)


def test_an_adapter_started_at_speed_does_not_lock_the_wheels(driver):
    driver.note_state(VehicleState(49.5, 100, 0, 0, 12))
    driver.note_state(VehicleState(50, 106, 0, 0, 12))
    assert drive(driver, 50, 0.1, 0, 12, 0.1)[-1][0] == 12


def test_the_speed_of_gazebos_first_samples_does_not_launch_the_car(driver):
    for time in (0.02, 0.04):
        driver.note_state(VehicleState(time, 24, 0, 0, 1600))
        assert driver.twist(time) == (0, 0)
    assert drive(driver, 0.04, 1, 0, 10, 2)[-1][0] == pytest.approx(2)


def test_the_wheels_are_turned_at_a_cusp_by_creeping_along_the_next_leg(driver):
    drive(driver, 0, 1, 0.4, 1, 2)
    assert drive(driver, 1, 1, 0.4, 0, 2)[-1] == (0, 0)
    speed, yaw_rate = drive(driver, 2, 1, -0.4, 0, 2, 0.6)[-1]
    assert -0.02 < speed < 0 and math.atan(2.7 * yaw_rate / speed) == pytest.approx(-0.4)
    assert drive(driver, 3, 5, -0.4, 0, 2, 0.6)[-1] == (0, 0)  # but not for ever
    assert drive(driver, 8, 1, -0.4, -1.5, 2)[-1] == pytest.approx((-1.5, 1.5 * math.tan(0.4) / 2.7))
