"""The planner: its rules on the worked numbers, and the law that meets their constraints."""

import math

import numpy as np
import pytest
from control_helpers import at, driven, following, line
from drawing import drawn

from spline_follower import DetectedObject, Detections, Parameters, Road
from spline_follower.control.planning import traffic
from spline_follower.control.planning.braking import comfortable_jerk, spare_grip
from spline_follower.control.planning.constraint import Approach, Cause, Constraint
from spline_follower.control.planning.road_speeds import curvature_ahead
from spline_follower.geometry import angle_between
from spline_follower.io.actors import Actor

DEFAULTS = Parameters()
APPROACH = Approach(DEFAULTS)
CAUSE = Cause("test", "Slowed by a test.")


def circle(radius):
    turn = np.linspace(0, math.tau, 200, endpoint=False)
    return Road(radius * np.c_[np.cos(turn), np.sin(turn)], closed=True)


@pytest.mark.parametrize(("station", "wrapped"), [(1050, 50), (1200, 200), (-200, 800)])
def test_distances_wrap_on_a_loop_and_clamp_on_an_open_road(station, wrapped):
    assert circle(1000 / math.tau).wrap(station) == pytest.approx(wrapped, abs=0.01)
    assert line().wrap(station) == pytest.approx(min(max(station, 0), 1000))


def test_from_350_to_10_degrees_is_plus_20():
    assert math.degrees(angle_between(math.radians(350), math.radians(10))) == pytest.approx(20)


@pytest.mark.parametrize(("gap", "limit"), [(3, 0), (4, 0), (6, 4), (8, 8)])
def test_with_no_time_gap_the_bands_are_the_references(gap, limit):
    parameters = DEFAULTS.updated({"following.time_gap": 0})
    assert traffic.following_limit(parameters, gap - 4, 8.0, 8.0, 8.0, 2.0) == pytest.approx(limit)


def limit_behind(gap, lead_speed):
    lead = DetectedObject(1, "NPCVehicle", 3.6 + gap + 2.25, 0, vx=lead_speed, length=4.5, width=1.8)
    return following().step(0.0, at(), Detections(0.0, [lead])).status.limits.following


@pytest.mark.parametrize("gap", np.arange(3, 20, 0.5))
def test_the_limit_has_no_step_between_a_stopped_and_a_creeping_lead(gap):
    for speed in (1.0, 0.0):
        leads = np.arange(0.005, 4, 0.005)
        limits = [traffic.following_limit(DEFAULTS, gap - 4, lead, speed, 30.0, 2.0) for lead in leads]
        assert np.abs(np.diff(limits)).max() < 0.02
    assert limit_behind(gap, 0.0) == pytest.approx(limits[0], abs=0.02)


@pytest.mark.parametrize("wait", [0, 0.4])
@pytest.mark.parametrize(("lead_speed", "lead_braking"), [(0, 0), (10, 0), (10, 1), (18, 6), (25, 8), (2, 8), (-3, 0)])
def test_the_required_deceleration_uses_up_just_the_room(lead_speed, lead_braking, wait):
    constraint = Constraint(CAUSE, max(lead_speed, 0), place_speed=lead_speed, acceleration=-lead_braking)
    braking = APPROACH.required_deceleration(constraint, 20.0, 25.0, wait)
    time = np.linspace(0, wait + 20 / braking, 20001)
    lead_time = np.minimum(time, lead_speed / lead_braking) if lead_braking else time
    ours = 20 * time - braking * np.maximum(time - wait, 0) ** 2 / 2
    assert np.max(ours - (lead_speed * lead_time - lead_braking * lead_time**2 / 2)) == pytest.approx(25, abs=0.01)


@pytest.mark.parametrize(("start", "final"), [(30, 0), (30, 8), (10, 20), (0, 0), (22, 20)])
def test_following_the_allowed_acceleration_meets_the_place_in_comfort_and_not_early(start, final):
    speed, acceleration, left, braking, speeds = start, 0.0, 250.0, [], []
    while left > 0 and (speed > 0.01 or left > 1):
        jerk = comfortable_jerk(DEFAULTS, speed)
        allowed = min(APPROACH.allowed(Constraint(CAUSE, final, left, 3.0), speed, jerk)[1], 3.0, 30 - speed)
        acceleration += np.clip(allowed - acceleration, -jerk / 100, jerk / 100)
        speed += acceleration / 100
        left -= speed / 100
        braking.append(-acceleration)
        speeds.append(speed)
    assert (speed, left) == pytest.approx((final, 0), abs=0.3)
    assert max(braking) < 3.3 and braking[-1] < 1
    assert speeds[-100] > final + 0.3


def test_the_target_moves_by_accel_rate_upward_and_decel_rate_downward():
    allowed = [APPROACH.allowed(Constraint(CAUSE, limit, rate=0.5), 10.0, 1.8)[1] for limit in (12.0, 8.0)]
    assert allowed == [2, -1]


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
        (10, {"curvature.lateral_friction": 0.1}, math.sqrt(0.72 * 0.1 * 9.81 * 10)),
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
    assert spare_grip(DEFAULTS.grip, 0.0) == pytest.approx(DEFAULTS.grip)
    assert 0.95 * DEFAULTS.grip < math.hypot(spare_grip(DEFAULTS.grip, 4.7), 4.7) <= DEFAULTS.grip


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


def test_until_the_brakes_are_felt_it_plans_as_if_they_were_a_third_as_strong():
    limit = following(line(0, 100.65)).step(0.0, at()).status.limits.road_end
    assert limit == pytest.approx(math.sqrt(2 * 0.75 * 8 / 3 * 100), rel=0.01)


def test_a_lap_keeps_inside_the_limits_and_uses_them():
    road = drawn(250, (90, 25), 120, (-120, 60), 200)
    run = driven(road, duration=60)
    speeds = run.trace["speed"]
    accelerations = np.diff(speeds) * 50
    assert run.completed and "emergency" not in run.trace.labels("mode")
    assert np.max(speeds**2 * np.abs(curvature_ahead(road, run.stations, 0.5))) == pytest.approx(4.71, rel=0.05)
    assert accelerations[speeds[1:] > 1].min() == pytest.approx(-3, rel=0.1)


def test_an_object_that_one_frame_has_shown_draws_comfortable_braking_at_once_and_the_second_all():
    follower, car = following(), DetectedObject(1, "NPCVehicle", 30, 0, length=4.5, width=1.8)
    first, second = (follower.step(t, at(t, 20 * t, speed=20), Detections(t, [car], range=math.inf)) for t in (0, 0.1))
    assert (first.acceleration, second.acceleration) == pytest.approx((-2.25, -8), abs=0.3)


def test_a_slope_takes_from_the_braking_that_is_counted_on():
    level, downhill = (following(**{"vehicle.drag": drag}) for drag in (0.0, -1.0))
    limits = [each.step(0.0, at(), Detections(0.0, range=100.0)).status.limits for each in (level, downhill)]
    assert limits[1].detector_range == pytest.approx(limits[0].detector_range * math.sqrt(1 - 1 / (8 / 3)), rel=0.03)


@pytest.mark.parametrize("interface", ["pedals", "speed", "acceleration"])
def test_a_cautious_friction_does_not_limit_an_emergency(interface):
    settings = {"speed.max_speed": 20, "curvature.lateral_friction": 0.3}
    late = Actor(65, seen_within=40)
    run = driven(line(), [late], settings, 6, start_speed=20, interface=interface, chassis={"friction": 0.9})
    assert not run.contact and np.diff(run.trace["speed"]).min() * 50 < -7
