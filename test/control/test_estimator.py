"""The estimator and the route, on made-up odometry."""

import math
import random

import numpy as np
import pytest
from control_helpers import at, line

from spline_follower import Parameters, Road
from spline_follower.control.estimation import Estimator
from spline_follower.control.planning import Router
from spline_follower.values.estimate import Sent
from spline_follower.values.freshness import Watchdog
from spline_follower.values.lateral import SteeringCommand
from spline_follower.values.longitudinal import DriveState, Effort, Reference
from spline_follower.values.route import Route


class Stages:
    """Joined as the follower joins them. `route` is the last tick's."""

    def __init__(self, *roads, **settings):
        parameters = Parameters.from_mapping(settings)
        self.estimator, self.router, self.route = Estimator(parameters), Router(parameters), Route()
        self.router.set_roads(roads or [line()])

    def update(self, now, odometry, sent):
        estimate = self.estimator.update(now, odometry, sent, self.route)
        self.route = self.router.update(estimate)
        return estimate


def cruising(now):
    effort = Effort(DriveState.DRIVE, Reference(10, 0), speed=10, acceleration=0, pedal=0)
    return Sent(now - 0.02, SteeringCommand(), applied_angle=0, applied_acceleration=0, effort=effort, mode="driving")


def estimates(sample, seconds, stages=None):
    """At 50 Hz, with `sample(time)` for odometry."""
    stages = stages or Stages()
    times = [tick / 50 for tick in range(round(seconds * 50))]
    return [stages.update(now, sample(now), cruising(now)) for now in times]


def cruise(time, **changes):
    return at(time, x=10 * time, speed=10.0)._replace(**changes)


def test_the_watchdog_takes_only_newer_messages_and_names_silence_and_another_clock():
    watchdog = Watchdog("odometry", "the timeout", "Unsound.")
    assert watchdog.fault(5.0, 0.5) == ""
    accepted = []
    for stamp in (10.0, 9.9, 10.1):
        watchdog = watchdog.offer(object(), stamp, 10.1, 0.5)
        accepted.append(watchdog.accepted)
    assert accepted == [True, False, True]
    assert watchdog.fault(10.5, 0.5) == "" and "newer than the timeout (0.5 s)" in watchdog.fault(10.7, 0.5)
    assert "another clock" in watchdog.offer(object(), 2e9, 10.2, 0.5).fault(10.2, 0.5)
    assert watchdog.offer(object(), None, 10.2, 0.5).fault(10.2, 0.5) == "Unsound."
    assert watchdog.rewind(1.0, 0.5).offer(object(), 1.0, 1.0, 0.5).accepted


@pytest.mark.parametrize(("rate", "sway", "period"), [(50, 0.0, 0.4), (50, 0.3, 0.06), (10, 0.3, 0.1)])
def test_the_steering_is_estimated_often_while_the_turn_changes_and_else_seldom(rate, sway, period):
    def sample(time):
        time = math.floor(time * rate + 1e-9) / rate
        return cruise(time, yaw_rate=sway * math.sin(9 * time))

    steps = [estimate.time for estimate in estimates(sample, 4) if estimate.is_new]
    assert np.median(np.diff(steps)) == pytest.approx(period)


def test_the_state_is_at_the_rear_axle():
    stages = Stages(**{"vehicle.odometry_offset": 2})
    estimate = stages.update(0.0, at(x=10, yaw=math.pi / 6), None)
    assert estimate.state[1:3] == pytest.approx((10 - math.sqrt(3), -1))
    assert stages.route.progress.remaining == pytest.approx(1000 - estimate.state.x - 2)


@pytest.mark.parametrize("sample", [lambda time: cruise(min(time, 1.0)), lambda time: cruise(time - 0.7)])
def test_silent_or_late_odometry_is_reckoned_along_the_road(sample):
    last = estimates(sample, 3)[-1]
    assert "control.odometry_timeout" in last.fault and not last.health.too_seldom
    assert (last.state.time, last.state.x) == pytest.approx((last.time, 10 * last.time), abs=0.6)


def test_the_reckoning_runs_on_before_the_start_of_a_road():
    last = estimates(lambda time: cruise(0.0), 1, Stages(line(30, 100)))[-1]
    assert last.state.x == pytest.approx(9.8, abs=0.3)


def test_noise_and_single_corrections_of_the_pose_are_no_fault():
    rng = random.Random(1)
    noisy = estimates(lambda time: cruise(time, x=rng.gauss(10 * time, 0.3), y=rng.gauss(0, 0.3)), 20)
    corrected = estimates(lambda time: cruise(time, x=10 * time + 2 * (time > 0) + 2 * (time > 2)), 4)
    for estimate in noisy + corrected:
        assert not (estimate.restarted or estimate.health.twist_contradicted or estimate.jumped_off_road)
        assert 10 <= estimate.state.speed < 11


def test_a_twist_that_reads_low_is_contradicted_and_the_pose_gives_the_speed():
    last = estimates(lambda time: cruise(time, speed=5.0), 2)[-1]
    assert last.health.twist_contradicted and last.state.speed == pytest.approx(10, abs=0.2)


@pytest.mark.parametrize(("yaw", "wrong"), [(0.05, False), (0.12, True), (-1.57, True)])
def test_a_heading_is_wrong_if_it_is_farther_from_the_course_than_tyres_slip(yaw, wrong):
    assert estimates(lambda time: cruise(time, yaw=yaw), 5)[-1].health.wrong_heading is wrong


def test_poses_that_keep_going_stale_come_too_seldom_but_one_outage_does_not():
    assert estimates(lambda time: cruise(float(int(time))), 3)[-1].health.too_seldom
    assert estimates(lambda time: cruise(time, x=10.0 * int(time)), 3)[-1].health.too_seldom
    outage = estimates(lambda time: cruise(1.0 if 1 < time < 2 else time), 4)
    assert not any(estimate.health.too_seldom for estimate in outage)


def test_a_jump_along_the_road_is_a_fresh_start_once_it_has_lasted():
    stages = Stages()
    found = estimates(lambda time: cruise(time, x=10 * time + 100 * (time >= 2)), 3, stages)
    assert [estimate.time for estimate in found if estimate.restarted] == [2.26]
    assert not found[-1].jumped_off_road and stages.route.progress.place.station > 129


@pytest.mark.parametrize("y", [1.6, -8, 500])
def test_a_jump_off_the_road_is_undone_until_enabled(y):
    stages = Stages()
    last = estimates(lambda time: cruise(time, y=y * (time >= 2)), 3, stages)[-1]
    assert last.jumped_off_road and last.state[1:3] == pytest.approx((29.8, 0))
    stages.estimator.set_enabled(True)
    after = stages.update(3.0, cruise(3.0, y=y), cruising(3.0))
    assert (after.jumped_off_road, after.restarted, after.state.y) == (False, True, y)


def test_a_pose_that_comes_back_from_an_outage_off_the_road_has_jumped():
    for y in (1.0, 8.0):
        last = estimates(lambda time, y=y: cruise(1.0 if 1 < time < 4 else time, y=y * (time >= 4)), 4.2)[-1]
        assert last.jumped_off_road is (y == 8)


@pytest.mark.parametrize(
    ("offset", "strayed", "beside"),
    [
        (lambda time: 0.6, False, False),
        (lambda time: 1.2, False, True),
        (lambda time: 10.0, False, True),
        (lambda time: 10 - time / 2, False, False),
        (lambda time: time / 9, True, False),
    ],
)
def test_a_vehicle_must_keep_to_the_road_or_get_closer(offset, strayed, beside):
    stages = Stages()
    estimates(lambda time: cruise(time, y=offset(time)), 15, stages)
    progress = stages.route.progress
    assert (progress.strayed, progress.beside) == (strayed, beside)


RADIUS = 40.0


def on_circle(station, offset=0.0):
    return (RADIUS - offset) * np.sin(station / RADIUS), RADIUS - (RADIUS - offset) * np.cos(station / RADIUS)


def planned(speed, seconds, offset, path_offset=lambda time: 0.0):
    """The progress of a vehicle beside a circle, with a new path from the vehicle ten times a second."""
    stages = Stages(Road(np.column_stack(on_circle(np.arange(-5.0, 60))), name="path"))
    for tick in range(round(seconds * 10)):
        now, station = tick / 10, speed * tick / 10
        x, y = on_circle(station, offset)
        if tick:
            ahead = np.column_stack(on_circle(station + np.arange(1.0, 60) + 1e-6 * tick, path_offset(now)))
            stages.router.set_roads([Road(np.r_[[(x, y)], ahead], name="path")])
        stages.update(now, at(now, x, y, station / RADIUS, speed), None)
    return stages.route.progress


@pytest.mark.parametrize("speed", [0.0, 2.0, 15.0])
def test_paths_from_the_vehicle_are_stitched_into_the_line_that_they_lead_to(speed):
    progress = planned(speed, 5, offset=0.1)
    shape = progress.road.shape(progress.place.station + np.arange(-4.0, 30, 0.5))
    assert progress.place.offset == pytest.approx(0.1, abs=0.01)
    assert np.hypot(shape.x, shape.y - RADIUS) == pytest.approx(RADIUS, abs=0.01)
    assert shape.curvature == pytest.approx(1 / RADIUS, abs=0.01)


def test_a_path_that_steps_aside_is_followed_at_once_and_makes_no_bend():
    progress = planned(15.0, 2.1, offset=0.0, path_offset=lambda time: 0.8 * (time > 1.95))
    assert progress.place.offset < -0.6
    assert progress.road.curvature == pytest.approx(1 / RADIUS, abs=0.006)


def test_a_new_plan_that_bends_away_is_taken_as_it_is():
    stages = Stages(line(name="path"))
    stages.update(0.0, at(), None)
    turn = Road(np.column_stack(on_circle(np.arange(0.0, 100, 2))) / 5, name="path")
    stages.router.set_roads([turn])
    stages.update(0.02, at(0.02), None)
    assert stages.route.progress.road is turn


@pytest.mark.parametrize("wrong", [{"y": 4.0}, {"y": -300.0}, {"yaw": 1.5}])
def test_a_pose_that_is_wrong_for_a_moment_is_left_out(wrong):
    for estimate in estimates(lambda time: cruise(time, **(wrong if 3 <= time < 3.1 else {})), 4):
        assert not (estimate.restarted or estimate.jumped_off_road or estimate.fault)
        assert (estimate.state.y, estimate.state.yaw) == (0, 0)


def moving_off(reading):
    """From rest at 2 m/s², after a creep at 0.9 m/s. `reading` gives the twist from the true speed at any time."""

    def speed(time):
        return max(0.9, 0.9 + 2 * (time - 2))

    def sample(time):
        return at(time, x=0.9 * time + max(time - 2, 0) ** 2, speed=reading(speed, time))

    return [estimate.health.twist_contradicted for estimate in estimates(sample, 6)]


def test_a_speed_sensor_that_reads_0_at_a_crawl_or_is_slow_is_no_fault():
    assert not any(moving_off(lambda speed, time: speed(time) * (speed(time) > 1)))
    assert not any(moving_off(lambda speed, time: speed(time - 0.45)))


@pytest.mark.parametrize("factor", [0, -1, 3.6])
def test_a_twist_that_is_dead_reversed_or_in_other_units_is_named_within_a_second_of_moving_off(factor):
    assert moving_off(lambda speed, time: factor * speed(time))[150]
