"""The building blocks of the speed side, on the worked numbers."""

import math

import numpy as np
import pytest
from control_helpers import at, following, line

from spline_follower import Parameters, Road
from spline_follower.control.braking import Braking
from spline_follower.control.following import braking_to_miss, following_limit
from spline_follower.control.pedals import outside_deadzone, pedal
from spline_follower.control.progress import angle_between
from spline_follower.control.road_speeds import curvature_ahead
from spline_follower.sim.drawing import drawn

DEFAULTS = Parameters()
BRAKING = Braking(DEFAULTS)


def circle(radius):
    turn = np.linspace(0, math.tau, 200, endpoint=False)
    return Road(radius * np.c_[np.cos(turn), np.sin(turn)], closed=True)


def test_a_speed_error_of_1_gives_pedal_0_2():
    assert pedal(1.0, 0.0, DEFAULTS) == pytest.approx(0.2)
    assert pedal(-1.0, 0.0, DEFAULTS) == pytest.approx(-0.2)
    assert (pedal(9.0, 0.0, DEFAULTS), pedal(-9.0, 0.0, DEFAULTS)) == (1, -1)


def test_planned_acceleration_is_fed_forward():
    assert (pedal(0.0, 1.5, DEFAULTS), pedal(0.0, -4.0, DEFAULTS)) == (0.5, -0.5)


@pytest.mark.parametrize(("wanted", "given"), [(0.049, 0), (-0.049, 0), (0.05, 0.05), (-0.3, -0.3)])
def test_a_pedal_under_0_05_coasts(wanted, given):
    assert outside_deadzone(wanted, 0.0, DEFAULTS.speed.coast_deadzone) == given


def test_a_pedal_that_is_down_is_let_go_only_well_inside_the_dead_zone():
    assert [outside_deadzone(wanted, 0.06, 0.05) for wanted in (0.04, 0.02, -0.04)] == [0.05, 0, 0]


@pytest.mark.parametrize(("station", "wrapped"), [(1050, 50), (1200, 200), (-200, 800)])
def test_distances_wrap_on_a_loop_and_clamp_on_an_open_road(station, wrapped):
    assert circle(1000 / math.tau).wrap(station) == pytest.approx(wrapped, abs=0.01)
    assert line().wrap(station) == pytest.approx(min(max(station, 0), 1000))


def test_from_350_to_10_degrees_is_plus_20():
    assert math.degrees(angle_between(math.radians(350), math.radians(10))) == pytest.approx(20)


@pytest.mark.parametrize(("gap", "limit"), [(3, 0), (4, 0), (6, 4), (8, 8)])
def test_with_no_time_gap_the_bands_are_the_references(gap, limit):
    rules = DEFAULTS.updated({"following.time_gap": 0}).following
    assert following_limit(gap, 8.0, 8.0, 8.0, rules, BRAKING) == pytest.approx(limit)


def test_the_limit_has_no_step_between_a_stopped_and_a_creeping_lead():
    for gap in np.arange(3, 20, 0.5):
        limits = [
            following_limit(gap, lead, 1.0, 30.0, DEFAULTS.following, BRAKING) for lead in np.arange(-0.5, 4, 0.005)
        ]
        assert np.abs(np.diff(limits)).max() < 0.02
    assert following_limit(6.0, 0.0, 0.0, 30.0, DEFAULTS.following, BRAKING) > 0.5


@pytest.mark.parametrize(("lead_speed", "lead_braking"), [(0, 0), (10, 0), (10, 1), (18, 6), (25, 8), (-3, 0)])
def test_the_braking_to_miss_uses_up_just_the_room(lead_speed, lead_braking):
    braking = braking_to_miss(25.0, 20.0, lead_speed, lead_braking)
    time = np.linspace(0, 20 / braking, 20001)
    lead_time = np.minimum(time, lead_speed / lead_braking) if lead_braking else time
    closed = 20 * time - braking * time**2 / 2 - (lead_speed * lead_time - lead_braking * lead_time**2 / 2)
    assert closed.max() == pytest.approx(25, abs=0.01)


def test_the_target_moves_by_accel_rate_upward_and_decel_rate_downward():
    assert (BRAKING.smooth(12.0, 10.0), BRAKING.smooth(8.0, 10.0)) == (2, -1)


def test_the_target_starts_from_the_measured_speed():
    assert following().step(0.0, at(speed=17.0)).speed == pytest.approx(17, abs=0.05)


def test_it_does_so_too_after_waiting_for_odometry():
    follower = following()
    for time in (0.0, 0.02):
        follower.step(time, None)
    assert follower.step(0.04, at(0.04, speed=17.0)).speed == pytest.approx(17, abs=0.05)


def test_curvature_is_signed_and_in_radians_a_metre():
    road = drawn(20, (90, 40), (-90, 25))
    assert curvature_ahead(road, np.array([5.0, 50, 100]), 0.5) == pytest.approx([0, 1 / 40, -1 / 25], abs=1e-3)


@pytest.mark.parametrize(
    ("radius", "settings", "limit"),
    [
        (50, {"curvature.grip_usage": 1}, math.sqrt(0.8 * 9.81 * 50)),
        (50, {}, math.sqrt(0.6 * 0.8 * 9.81 * 50)),
        (10, {"curvature.grip_usage": 0.1}, 4),
        (10, {"curvature.lateral_friction": 0.1}, math.sqrt(0.85 * 0.1 * 9.81 * 10)),
    ],
)
def test_the_curve_limit_is_the_root_of_mu_g_r_floored_within_grip(radius, settings, limit):
    status = following(circle(radius), **settings).step(0.0, at(x=radius, yaw=math.pi / 2)).status
    assert (status.limit, status.limits.curve) == ("curve", pytest.approx(limit, rel=0.01))


def test_no_limit_is_distinct_from_a_limit_of_0():
    status = following(circle(5000), **{"speed.max_speed": 0}).step(0.0, at(x=5000, yaw=math.pi / 2)).status
    assert (status.limits.max_speed, status.limits.following) == (0, math.inf)
    assert "speed.max_speed is 0" in status.reason


def test_braking_in_a_bend_shares_the_grip():
    assert BRAKING.hardest(0.0) == 8
    assert math.hypot(BRAKING.hardest(4.7), 4.7) == pytest.approx(DEFAULTS.grip)


def test_planned_speeds_cover_the_whole_road():
    follower = following(drawn(400, (90, 20), 100))
    follower.step(0.0, at())
    speeds = follower.planned_speeds()
    assert len(speeds) == len(follower.road.x)
    at_bend = speeds[round(415 / follower.road.step)]
    assert (speeds[0], at_bend, speeds[-1]) == pytest.approx((30, math.sqrt(0.48 * 9.81 * 20), 0), abs=0.8)


def test_noise_on_a_log_does_not_change_the_speed_for_a_town_corner():
    true = drawn(200, (90, 10), 150, (-120, 15), 200)
    points = np.array([true.pose(station)[:2] for station in np.arange(0, true.length, 0.5)])
    slowest = []
    for road in (true, Road(points + np.random.default_rng(0).normal(0, 0.03, points.shape))):
        follower = following(road)
        follower.step(0.0, at())
        slowest.append(follower.planned_speeds()[: round(450 / road.step)].min())
    assert slowest[1] == pytest.approx(slowest[0], rel=0.05)
