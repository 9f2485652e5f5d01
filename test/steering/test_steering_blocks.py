"""The building blocks, against worked numbers and against slow, plain ways to the same answers."""

import math

import numpy as np
import pytest
from drawing import drawn
from pytest import approx
from scipy.integrate import cumulative_trapezoid, solve_ivp

from spline_follower import Parameters, Road
from spline_follower.control.estimation.steering.estimator import given_values, model_of
from spline_follower.control.estimation.steering.history import CAPACITY, CommandHistory
from spline_follower.control.lateral.blend import FIRMEST, blend, look_ahead, position_error, sharpness, softening
from spline_follower.control.lateral.controller import through_slack
from spline_follower.control.lateral.inverse_model import InverseModel
from spline_follower.road.smoothed import line_at
from spline_follower.values.single_track import SWING_TIME, Motion, advance

RULES, VEHICLE = Parameters().steering, Parameters().vehicle
MODEL = model_of(given_values(VEHICLE), grip=8)._replace(saturation=0.002, front=0.006, gain=0.9, offset=0.01)
AT_REST = Motion(*[0.0] * len(Motion._fields))


def held(command):
    return np.array([command, command])


@pytest.mark.parametrize(("speed", "metres"), [(0, 15), (10, 18), (30, 24)])
def test_look_ahead_grows_with_speed_and_halves_when_fully_sharp(speed, metres):
    assert look_ahead(RULES, speed, sharp=0) == approx(metres)
    assert look_ahead(RULES, speed, sharp=1) == approx(metres / 2)


def test_sharpness():
    assert [sharpness(RULES, turn) for turn in (0, 0.1, -0.1, 0.5)] == approx([0, 0.3, 0.3, 1])


def test_forty_degrees_give_full_lock_and_more_gives_no_more():
    for degrees, share in ((20, 0.5), (40, 1), (-90, -1)):
        error = math.radians(degrees)
        assert blend(RULES, error, error, offset=0, sharp=0) == approx(share, abs=1e-3)


def test_a_straight_blends_seventy_percent_heading_and_a_sharp_curve_thirty():
    full = RULES.max_yaw_delta
    assert [blend(RULES, 0, full, 0, sharp=0), blend(RULES, full, 0, 0, sharp=0)] == approx([0.7, 0.3])
    assert [blend(RULES, 0, full, 0, sharp=1), blend(RULES, full, 0, 0, sharp=1)] == approx([0.3, 0.7])


def test_half_a_metre_off_steers_toward_the_road():
    assert blend(RULES, 0, 0, offset=0.5, sharp=0) == approx(-0.075)
    assert position_error(offset=15, heading_error=0.1, distance=15) == approx(0.1 - math.pi / 4)


def test_speed_softens_the_angles_and_by_its_square_the_offset():
    assert softening(VEHICLE, 5, timing_deviation=0.4) == 1 and softening(VEHICLE, 5, timing_deviation=0) == FIRMEST
    assert softening(VEHICLE, 40, 0) == approx(softening(VEHICLE, 20, 0) / 2)
    assert softening(VEHICLE, 20, 0.9) == softening(VEHICLE, 20, 0.45) < 0.6 * softening(VEHICLE, 20, 0)
    assert blend(RULES, 0.1, 0.1, 0, 0, soft=0.5) == approx(blend(RULES, 0.1, 0.1, 0, 0) / 2)
    assert blend(RULES, 0, 0, 0.5, 0, soft=0.5) == approx(-0.075 / 4)


def test_the_command_crosses_the_play_and_the_dead_zone_and_no_more():
    slack = MODEL._replace(play=0.02, dead_zone=0.005)
    assert through_slack(slack, wanted=0.1, linkage=0.05) == approx(0.1 + 0.01 + 0.005)
    assert through_slack(slack, wanted=0.1, linkage=0.15) == approx(0.1 - 0.01 + 0.005)
    assert through_slack(slack, wanted=0.0, linkage=0.0) == 0
    assert through_slack(MODEL, wanted=0.1, linkage=0.0) == 0.1


@pytest.mark.parametrize("station", [0, 1, 90, 188])
@pytest.mark.parametrize("closed", [True, False])
def test_the_line_does_not_cut_a_steady_curve_even_at_its_ends(station, closed):
    turn = np.linspace(0, math.tau, 200, endpoint=False)
    circle = Road(30 * np.c_[np.cos(turn), np.sin(turn)], closed=closed)
    assert line_at(circle, station, width=4)[0] == approx((0, 0, 1 / 30, 0, 0, 0), abs=1e-3)


def test_the_line_is_one_consistent_path_through_a_step_in_curvature():
    road, stations = drawn(40, (90, 20), 40), np.arange(20, 60, 0.1)
    offset, angle, curvature, first, second, _ = np.array([line_at(road, at, 3)[0] for at in stations]).T
    heading = angle + [road.pose(at)[2] for at in stations]
    for value, derivative in ((offset, angle), (heading, curvature), (curvature, first), (first, second)):
        assert cumulative_trapezoid(derivative, stations) == approx(value[1:] - value[0], abs=0.05 * np.ptp(value))
    assert 0.01 < np.abs(offset).max() < 0.05


def equations(_, state, model, speed, command):
    """Those at the top of `single_track.py`, written out for a general solver."""
    _, _, yaw, direction, slip, actuator, settled = state
    turn, wheel = direction + slip, model.gain * (actuator + model.offset)
    front_slip, load = wheel + model.progression * wheel**3 - direction, speed**2 * turn / 2.7
    front = math.sqrt(model.front**2 + model.saturation * front_slip**2)
    rear = math.sqrt(model.rear**2 + model.saturation * slip**2)
    course = yaw - slip - model.pivot * turn - model.swing * (turn - settled)
    moving = speed * math.cos(course), speed * math.sin(course), speed * turn / 2.7
    tyres = (front_slip / front - load) / speed, (load - slip / rear) / speed
    return *moving, *tyres, (command - actuator) / model.lag, (turn - settled) / SWING_TIME


@pytest.mark.parametrize(("speed", "command"), [(2, 0.4), (12, 0.1), (25, 0.02)])
def test_the_step_solves_the_equations(speed, command):
    model, motion = MODEL._replace(pivot=0.2, swing=0.3), AT_REST
    for _ in range(500):
        motion = advance(motion, model, 2.7, speed, 0.0, 0.002, held(command))
    exact = solve_ivp(equations, (0, 1), np.zeros(7), "Radau", args=(model, speed, command), rtol=1e-8).y[:, -1]
    assert (*motion[:3], motion.turn - motion.slip, motion.slip, motion.actuator, motion.settled) == approx(
        tuple(exact), rel=0.005, abs=2e-4
    )


@pytest.mark.parametrize("acceleration", [0, -4])
def test_one_long_step_goes_where_many_short_ones_do(acceleration):
    def swerve(dt):
        motion, poses = AT_REST._replace(actuator=-0.01, linkage=-0.01), []
        history = CommandHistory(0.0, -0.01)
        for time in np.arange(0, 2.4, 0.001):
            history.record(time, 0.03 * math.sin(3 * time) - 0.01)
        for start in np.arange(round(2.4 / dt)) * dt:
            speed = 20 + acceleration * (start + dt / 2)
            motion = advance(motion, MODEL, 2.7, speed, acceleration, dt, history.ramp(start, dt))
            poses.append((motion.yaw, motion.slip))
        return np.array(poses)

    assert swerve(0.1) == approx(swerve(0.002)[49::50], abs=1e-3)


def test_the_wheels_stand_still_within_the_play_and_the_dead_zone():
    model, motion, linkages = MODEL._replace(play=0.02, dead_zone=0.005), AT_REST, []
    for command in (0.014, 0.1, 0.085, 0.05, -0.05):
        motion = advance(motion, model, 2.7, 1.0, 0.0, 5.0, held(command))
        linkages.append(motion.linkage)
    assert linkages == approx([0, 0.085, 0.085, 0.055, -0.035])


@pytest.mark.parametrize(
    ("speed", "pivot", "swing"), [(3, 0, 0), (3, 0.2, 0), (3, -0.2, 0), (3, 0.1, 0.1), (12, 0, 0), (25, 0, 0)]
)
def test_the_feed_forward_alone_keeps_the_modelled_car_on_the_line(speed, pivot, swing):
    road, dt, width = drawn(3 * speed, (15, speed**2 / 3 + 10), 3 * speed), 0.002, 0.3 * speed
    model, motion, errors = (
        MODEL._replace(pivot=pivot, swing=swing),
        AT_REST._replace(actuator=-0.01, linkage=-0.01),
        [],
    )
    inverse = InverseModel(VEHICLE, model, speed, 0.0)
    for tick in range(round(road.length / speed / dt) - 250):
        request = inverse.reference(line_at(road, (tick + 0.5) * dt * speed, width, inverse.skid)[0], speed).request
        command = inverse.wheel_angle(request) / model.gain - model.offset
        motion = advance(motion, model, 2.7, speed, 0.0, dt, held(command))
        place = road.project(motion.x, motion.y, (tick + 1) * dt * speed)
        errors.append(place.offset - line_at(road, place.station, width)[0].offset)
    assert np.abs(errors).max() < 0.04 and (place.offset, motion.yaw - place.heading) == approx((0, 0), abs=0.02)


def test_the_car_without_lags_runs_straight_while_ours_settles():
    model, speed = MODEL._replace(offset=0.0, gain=1.0, saturation=0.0), 20.0
    inverse = InverseModel(VEHICLE, model, speed, 0.0)
    offset, direction = inverse.without_lags(0.1, 0.002, 0.004, 0.001, -0.006)
    motion = AT_REST._replace(y=0.1, yaw=0.002, turn=0.004, slip=0.001, actuator=-0.006, linkage=-0.006)
    for _ in range(600):
        motion = advance(motion, model, 2.7, speed, 0.0, 0.005, held(0.0))
    assert motion.yaw == approx(direction, abs=1e-5)
    later, _ = inverse.without_lags(motion.y, motion.yaw, motion.turn, motion.slip, motion.linkage)
    assert later == approx(offset + 3 * speed * direction, abs=1e-4)


def test_history_fits_a_ramp_to_held_commands():
    history = CommandHistory(0.0, 1.0)
    for time, angle in ((0.0, 2.0), (1.0, 9.0), (1.0, 4.0)):
        history.record(time, angle)
    assert history.ramp(0.0, 2.0) == approx((1, 5))
    assert history.ramp(np.array([-3.0, 0.25, 7.0]), 0.5) == approx(np.array([[1, 2, 4]] * 2))


def test_history_keeps_the_last_seconds_however_long_it_runs():
    history = CommandHistory(0.0, 0.0)
    for tick in range(5 * CAPACITY + 1):
        history.record(tick / 500, tick)
    assert history.ramp(37.0005, 0.001) == approx((18500, 18500))
