"""The building blocks, against worked numbers and against slow, plain ways to the same answers."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import cumulative_trapezoid
from spline_follower.control.steering.blend import blend, look_ahead, position_error, sharpness
from spline_follower.control.steering.history import MOST_KEPT, CommandHistory
from spline_follower.control.steering.model import Model
from spline_follower.control.steering.motion import DELAY, LAGGED, PUSH, SIZE, Motion
from spline_follower.control.steering.preview import Preview
from spline_follower.control.steering.response import Response
from spline_follower.control.steering.schedule import softening

from spline_follower import Parameters, Road
from spline_follower.sim.drawing import drawn

RULES, VEHICLE = Parameters().steering, Parameters().vehicle
MODEL = Model.starting_from(VEHICLE)._replace(front=0.006, gain=0.9, offset=0.01)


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
    assert softening(VEHICLE, 10, doubt=0) == 1
    assert softening(VEHICLE, 40, doubt=0) == approx(softening(VEHICLE, 20, doubt=0) / 2)
    assert softening(VEHICLE, 20, doubt=0.4) < 0.5 * softening(VEHICLE, 20, doubt=0)
    assert blend(RULES, 0.1, 0.1, 0, 0, soft=0.5) == approx(blend(RULES, 0.1, 0.1, 0, 0) / 2)
    assert blend(RULES, 0, 0, 0.5, 0, soft=0.5) == approx(-0.075 / 4)


def test_history_integrates_held_commands():
    history = CommandHistory(1.0)
    for time, angle in ((0.0, 2.0), (1.0, 9.0), (1.0, 4.0)):
        history.record(time, angle, planned=1.0)
    assert history.ramp(-1, 2) == approx((7 / 3, 3))
    assert history.surplus(0, 2, gain=1, offset=0) == approx((1 + 3, 0.5 + 1 + 1.5))


def test_history_does_not_grow():
    history = CommandHistory()
    for tick in range(5 * MOST_KEPT):
        history.record(tick / 500, tick, 0.0)
    assert len(history._times) <= MOST_KEPT
    assert history.ramp(18.101, 18.1015)[0] == 9050


@pytest.mark.parametrize("station", [0, 1, 90, 188])
@pytest.mark.parametrize("closed", [True, False])
def test_the_line_does_not_cut_a_steady_curve_even_at_its_ends(station, closed):
    turn = np.linspace(0, math.tau, 200, endpoint=False)
    circle = Road(30 * np.c_[np.cos(turn), np.sin(turn)], closed=closed)
    assert Preview(circle).line(station, width=4) == approx((0, 0, 1 / 30, 0, 0, 0), abs=1e-3)


def test_the_line_is_one_consistent_path_through_a_step_in_curvature():
    road, stations = drawn(40, (90, 20), 40), np.arange(20, 60, 0.1)
    offset, angle, curvature, first, second, _ = np.array([Preview(road).line(at, 3) for at in stations]).T
    heading = angle + [road.pose(at)[2] for at in stations]
    for value, derivative in ((offset, angle), (heading, curvature), (curvature, first), (first, second)):
        assert cumulative_trapezoid(derivative, stations) == approx(value[1:] - value[0], abs=0.05 * np.ptp(value))
    assert 0.01 < np.abs(offset).max() < 0.05


def stepped(state, dt=0.05):
    side, yaw, turn, slip, lagged = state[:PUSH]
    motion = Motion(0.0, side, yaw, turn, slip, lagged)
    motion.load = 15**2 * 0.03 / 2.7
    jacobian = motion.advance(Model(*state[PUSH:]), 2.7, 15.0, 1.0, dt, (0.03, 0.0))
    return np.array([motion.y, motion.yaw, motion.turn, motion.slip, motion.lagged]), jacobian


@pytest.mark.parametrize("column", [column for column in range(SIZE) if column != DELAY])
def test_the_jacobian_agrees_with_finite_differences(column):
    state = np.array([0.0, 0.0, 0.03, 0.01, 0.028, *MODEL])
    nudged = state + 1e-7 * np.eye(SIZE)[column]
    (before, jacobian), (after, _) = stepped(state), stepped(nudged)
    slopes = (after - before) / 1e-7
    # It leaves out how the tyres' tangents move, and takes their load from the end of the step.
    assert jacobian[: LAGGED + 1, column] == approx(slopes, abs=0.25 * np.abs(slopes).max())


@pytest.mark.parametrize("acceleration", [0, -4])
def test_one_long_step_goes_where_many_short_ones_do(acceleration):
    def swerve(dt):
        motion, rate, poses = Motion(0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 3.0, []
        for start in np.arange(round(2.4 / dt)) * dt:
            first, last = rate * start, rate * (start + dt)
            ramp = 0.03 * (math.cos(first) - math.cos(last)) / (rate * dt), 0.03 * (math.sin(last) - math.sin(first))
            motion.advance(MODEL, 2.7, 20 + acceleration * (start + dt / 2), acceleration, dt, ramp)
            poses.append((motion.yaw, motion.slip))
        return np.array(poses)

    assert swerve(0.12) == approx(swerve(0.002)[59::60], abs=1e-3)


@pytest.mark.parametrize("speed", [3, 12, 25])
def test_the_feed_forward_alone_keeps_the_modelled_car_on_the_line(speed):
    road, dt, width = drawn(3 * speed, (15, speed**2 / 3 + 10), 3 * speed), 0.005, 0.3 * speed
    preview, response, motion = Preview(road), Response(MODEL, 2.7, speed, 0.0), Motion(0, 0, 0, 0, 0, -0.01 / 0.9)
    for tick in range(round(road.length / speed / dt) - 100):
        wheel = response.perfect_car(preview.line((tick + 0.5) * dt * speed, width), speed)[3]
        motion.advance(MODEL, 2.7, speed, 0.0, dt, ((wheel - MODEL.offset) / MODEL.gain, 0.0))
    place = road.project(motion.x, motion.y, road.length)
    assert (place.offset, motion.yaw - place.heading) == approx((0, 0), abs=0.02)


def test_the_car_without_lags_runs_straight_while_ours_settles():
    model, speed = MODEL._replace(offset=0.0, gain=1.0, saturation=0.0), 20.0
    response = Response(model, 2.7, speed, 0.0)
    offset, direction = response.without_lags(0.1, 0.002, 0.004, 0.001, -0.006)
    motion = Motion(0.0, 0.1, 0.002, 0.004, 0.001, -0.006)
    for _ in range(600):
        motion.advance(model, 2.7, speed, 0.0, 0.005, (0.0, 0.0))
    assert motion.yaw == approx(direction, abs=1e-5)
    later, _ = response.without_lags(motion.y, motion.yaw, motion.turn, motion.slip, motion.lagged)
    assert later == approx(offset + 3 * speed * direction, abs=1e-4)
