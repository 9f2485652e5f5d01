"""Manoeuvres in closed loop: cusps, the reverse gear, and what is behind the vehicle."""

import math
from itertools import groupby

import numpy as np
import pytest
from control_helpers import line, ticks
from manoeuvres import INTO_A_BAY, PARALLEL_PARKING, STARTING_BACKWARDS, THREE_POINT_TURN, drawn

from spline_follower import Follower, Parameters, Road
from spline_follower.io.actors import Actor
from spline_follower.sim.run import drive
from spline_follower.sim.world import Conditions, World

WORN = {"steering_gain": 0.95, "steering_offset": 0.02, "steering_delay": 0.2, "throttle_gain": 0.7, "brake_gain": 1.3}


def manoeuvre(pieces, scale=1.0):
    points, yaws = drawn(pieces, scale, yaw=0.3)
    return Road(points, yaws=yaws)


def rig(road, actors=(), settings=None, **conditions):
    parameters = Parameters.from_mapping(settings or {})
    follower = Follower(parameters)
    follower.set_roads([road])
    return follower, World([road], actors, parameters, Conditions(**conditions))


def miss(vehicle, road):
    """Of the goal, in metres and degrees."""
    x, y, _, _ = road.pose(road.length)
    return math.hypot(vehicle.x - x, vehicle.y - y), abs(
        math.degrees(math.remainder(vehicle.yaw - road.yaws[-1], math.tau))
    )


@pytest.mark.parametrize("wheelbase", [2.7, 0.65])
@pytest.mark.parametrize(
    ("pieces", "conditions"),
    [
        (THREE_POINT_TURN, Conditions("ackermann")),
        (INTO_A_BAY, Conditions("pedals", chassis=WORN, odometry_period=0.05, odometry_age=0.05)),
        (STARTING_BACKWARDS, Conditions("speed", pose_noise=0.005)),
        (PARALLEL_PARKING, Conditions("acceleration", grade=0.1)),
    ],
)
def test_a_manoeuvre_is_driven_with_only_the_size_and_the_end_threshold_set(pieces, conditions, wheelbase):
    scale = wheelbase / 2.7
    road = manoeuvre(pieces, scale)
    parameters = Parameters.from_mapping({"vehicle.wheelbase": wheelbase, "path.end_of_path_threshold": 0.1 * scale})
    run = drive([road], [], parameters, conditions=conditions, duration=60)
    distance, angle = miss(run.world.vehicle, road)
    assert run.problems == []
    assert max(run.max_error, distance) < 0.15 * scale and angle < 3
    assert np.nanmax(np.abs(run.trace["station"] - run.stations)) < 0.3


def test_the_gear_changes_at_rest_on_the_cusp_and_the_wheels_turn_before_it_moves_off():
    road = manoeuvre([(5, 0.18), (-5, -0.18)])
    follower, world = rig(road, interface="pedals")
    while not (command := ticks(follower, world, 0.02)[0]).reverse:
        assert command.speed >= 0 and world.time < 20
    assert (world.vehicle.speed, world.place.station) == (0, pytest.approx(5, abs=0.08))
    angles = [command.steering_angle]
    while not command.throttle:
        angles.append((command := ticks(follower, world, 0.02)[0]).steering_angle)
    assert world.vehicle.wheel_angle == pytest.approx(-math.atan(2.7 * 0.18), abs=0.03)
    assert np.abs(np.diff(angles)).max() <= 0.6 * 0.02 + 1e-9
    command = ticks(follower, world, 0.5)[-1]
    assert command.speed < 0 < command.acceleration and command.throttle > 0 and command.reverse


@pytest.mark.parametrize("top", [0.8, 3.0])
def test_reverse_has_a_top_speed_of_its_own(top):
    follower, world = rig(manoeuvre([(-60, 0)]), settings={"speed.max_reverse_speed": top})
    status = ticks(follower, world, 8)[-1].status
    assert (world.vehicle.speed, status.limit) == (pytest.approx(-top, abs=0.03), "reverse")


def test_in_reverse_it_stops_for_what_is_behind_and_not_for_what_is_ahead():
    follower, world = rig(manoeuvre([(-40, 0)]), [Actor(20, "Bin", length=1), Actor(-7, length=4)])
    status = ticks(follower, world, 14)[-1].status
    assert (world.gap, status.gap, status.limit) == (pytest.approx(4, abs=0.3), pytest.approx(4, abs=0.3), "obstacle")


def test_a_wall_behind_a_bay_is_no_obstacle_unless_the_tail_would_come_too_near():
    def end_mode(clearance):
        wall = Actor(8 + 0.9 + clearance + 0.1, "Fence", length=0.2, width=4)
        follower, world = rig(manoeuvre([(-8, 0)]), [wall], {"path.end_of_path_threshold": 0.1})
        return ticks(follower, world, 10)[-1].status.mode

    assert (end_mode(0.5), end_mode(0.1)) == ("arrived", "driving")


@pytest.mark.parametrize(("pieces", "words"), [([(-30, 0)], "moved forward when"), ([(30, 0)], "moved backwards when")])
def test_moving_the_wrong_way_is_a_fault(pieces, words):
    follower, world = rig(manoeuvre(pieces), interface="pedals")
    obey = world.obey
    world.obey = lambda command: obey(command._replace(reverse=not command.reverse))
    status = ticks(follower, world, 8)[-1].status
    assert (status.mode, world.vehicle.speed) == ("fault", 0) and words in status.reason
    assert -2 < world.place.station < 0


def test_rolling_back_on_a_hill_is_not():
    for start in ({"grade": 0.15}, {"grade": 0.05, "start_speed": -2, "start_station": 20}):
        follower, world = rig(line(), interface="pedals", **start)
        assert {command.status.mode for command in ticks(follower, world, 6)} == {"driving"}


def test_a_new_path_that_starts_backwards_first_stops_the_vehicle_on_the_old_one():
    follower, world = rig(Road(drawn([(80, 0.02)])[0]), settings={"speed.max_speed": 6})
    ticks(follower, world, 5)
    points, yaws = drawn([(-10, 0.02)], yaw=world.vehicle.yaw)
    follower.set_roads([Road(points + np.array([world.vehicle.x, world.vehicle.y]), yaws=yaws)])
    while not ticks(follower, world, 0.02)[0].reverse:
        assert abs(world.place.offset) < 0.1 and world.time < 12
    assert world.vehicle.speed == 0
    assert ticks(follower, world, 16)[-1].status.mode == "arrived"


@pytest.mark.parametrize("from_vehicle", [False, True])
def test_a_manoeuvre_that_is_planned_anew_each_second_goes_on_from_its_leg(from_vehicle):
    road = manoeuvre(THREE_POINT_TURN)
    follower, world = rig(road, settings={"path.end_of_path_threshold": 0.1})
    stations, gears = np.r_[0, np.cumsum(np.hypot(*np.diff(road.points, axis=0).T))], []
    for second in range(36):
        first = min(np.searchsorted(stations, world.place.station), len(stations) - 2) * from_vehicle
        follower.set_roads([Road(road.points[first:] + 1e-4 * second, yaws=road.yaws[first:])])
        gears += [command.reverse for command in ticks(follower, world, 1)]
    assert [reverse for reverse, _ in groupby(gears)] == [False, True, False]
    distance, angle = miss(world.vehicle, road)
    assert distance < 0.15 and angle < 3


def test_a_parked_vehicle_stays_when_its_manoeuvre_is_sent_again_with_a_change():
    road = manoeuvre(PARALLEL_PARKING)
    follower, world = rig(road, settings={"path.end_of_path_threshold": 0.1})
    assert ticks(follower, world, 28)[-1].status.mode == "arrived"
    follower.set_roads([Road(road.points + 0.001, yaws=road.yaws)])
    assert {command.status.mode for command in ticks(follower, world, 2)} == {"arrived"}


def test_stale_odometry_in_reverse_stops_along_the_road_and_resumes():
    road = manoeuvre([(-25, 0.05)])
    follower, world = rig(road)
    ticks(follower, world, 4)
    fresh, stale = world.odometry, world.odometry()
    world.odometry = lambda: stale
    assert (ticks(follower, world, 3)[-1].status.mode, world.vehicle.speed) == ("fault", 0)
    world.odometry = fresh
    assert ticks(follower, world, 14)[-1].status.mode == "arrived" and abs(world.place.offset) < 0.05


def test_reversing_leaves_the_learned_values_alone():
    follower, world = rig(manoeuvre([(-30, 0.05)]), interface="pedals", grade=0.08, chassis={"throttle_gain": 0.6})
    commands = ticks(follower, world, 10)
    assert commands[-1].status.learned == commands[0].status.learned and world.vehicle.speed < -1.9


def test_a_lock_that_is_not_reached_is_named():
    def reasons(right_lock):
        road = Road(drawn([(3, 0), (1.6, 0.8), (3, 0), (2.4, -1.0), (3, 0)], spacing=0.1)[0])
        follower, world = rig(road, settings={"vehicle.wheelbase": 0.33, "vehicle.max_steering_angle": 0.42})
        obey = world.obey
        world.obey = lambda sent: obey(sent._replace(steering_angle=max(sent.steering_angle, -right_lock)))
        return " ".join({command.status.reason for command in ticks(follower, world, 8)})

    assert "full lock to the right turns the wheels by only 0.26 rad" in reasons(0.263)
    assert "full lock" not in reasons(0.42)


@pytest.mark.parametrize("offset", [-0.05, 0.05])
def test_a_known_steering_offset_is_taken_out_in_reverse_too(offset):
    settings = {"vehicle.steering_offset": offset, "steering.learning": False}
    road = Road([(0, 0), (12, 0)], yaws=[math.pi - 1e-3] * 2)
    follower, world = rig(road, settings=settings, chassis={"steering_offset": offset})
    commands = ticks(follower, world, 5)
    assert commands[-1].reverse and world.place.station > 3
    assert [command.steering_angle for command in commands[50:]] == pytest.approx([-offset] * 200, abs=0.01)
