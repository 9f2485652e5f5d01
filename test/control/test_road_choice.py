"""Which road is driven, and what happens at its end."""

import math

import numpy as np
import pytest
from control_helpers import at, following, line, ticks
from drawing import drawn

from spline_follower import Road
from spline_follower.sim.world import Conditions, World


def test_the_nearest_road_that_is_enabled_is_taken():
    roads = line(y=1, name="off", use_for_autopilot=False), line(y=9, name="far"), line(y=-4, name="near")
    assert following(*roads).step(0.0, at(x=5)).status.road == "near"


def test_a_road_that_runs_our_way_beats_a_nearer_one_that_does_not():
    assert following(line(1000, 0, name="west"), line(y=3.5, name="east")).step(0.0, at(x=50)).status.road == "east"


def test_facing_backwards_never_cuts_across_to_the_far_straight():
    command = following(drawn(200, (180, 15), 200)).step(0.0, at(x=100, yaw=math.pi))
    assert (command.speed, round(command.status.station)) == (0, 100)
    assert "faces against" in command.status.reason


def test_with_no_road_in_reach_it_waits_and_says_why():
    for roads, words in (
        ([], "nothing usable has arrived"),
        ([line(y=51)], "path.search_radius (50 m)"),
        ([line(use_for_autopilot=False)], "use_for_autopilot"),
    ):
        follower = following()
        follower.set_roads(roads)
        command = follower.step(0.0, at())
        assert (command.status.mode, command.speed, command.throttle) == ("waiting", 0, 0)
        assert words in command.status.reason


def test_a_road_is_kept_until_it_is_withdrawn():
    first, second = line(y=1, name="first"), line(name="second")
    follower = following(first)
    names = [follower.step(0.0, at()).status.road]
    for time, roads in ((0.02, [first, second]), (0.04, [second])):
        follower.set_roads(roads)
        names.append(follower.step(time, at(time)).status.road)
    assert names == ["first", "first", "second"]


def test_a_republished_road_is_picked_up_without_a_jolt():
    follower = following(**{"speed.max_speed": 15})
    world = World([line()], [], follower.parameters, Conditions(start_speed=15))
    commands = ticks(follower, world, 3)
    follower.set_roads([line(20, 1000, y=0.1)])
    commands += ticks(follower, world, 6)
    assert max(abs(command.steering_angle) for command in commands) * 15**2 / 2.7 < 0.8  # m/s^2 sideways
    assert min(command.speed for command in commands) > 14.9
    assert abs(world.vehicle.y - 0.1) < 0.03


def test_arrival_holds_until_a_new_road_comes():
    follower = following(line(0, 30))
    world = World([line()], [], follower.parameters)
    ticks(follower, world, 15)
    follower.set_roads([line(0, 30), line(y=20, name="far", use_for_autopilot=False)])
    assert {(command.status.mode, command.speed) for command in ticks(follower, world, 2)} == {("arrived", 0)}
    assert 29 < world.vehicle.x < 30
    roads = [line(0, 30), line(45, 200, name="new")]
    follower.set_roads(roads)
    follower.set_roads(roads)
    assert ticks(follower, world, 4)[-1].speed > 3


def test_a_road_that_carries_on_takes_over_but_one_alongside_does_not():
    for y, name in ((0, "next"), (20, "road")):
        follower = following(line(0, 30), line(30, 300, y=y, name="next"))
        assert ticks(follower, World([line()], [], follower.parameters), 16)[-1].status.road == name


def test_an_open_lap_is_driven_from_its_start_and_only_once():
    turn = np.linspace(0, math.tau - 0.01, 100)
    lap = Road(20 * np.c_[np.sin(turn), 1 - np.cos(turn)])
    follower = following(lap)
    world = World([lap], [], follower.parameters)
    assert ticks(follower, world, 28)[-1].status.mode == "arrived"
    assert lap.length - 1 < world.distance < lap.length


def test_a_vehicle_that_is_pushed_off_waits_to_be_enabled_and_then_recovers():
    follower = following(**{"speed.max_speed": 8})
    world = World([line()], [], follower.parameters, Conditions(start_speed=8))
    ticks(follower, world, 5)
    world.put(world.place.station, offset=5)
    assert "~/enable" in ticks(follower, world, 5)[-1].status.reason
    assert world.vehicle.speed == 0 and world.place.offset == pytest.approx(5, abs=0.05)
    follower.set_enabled(True)
    commands = ticks(follower, world, 20)
    assert {command.status.mode for command in commands} == {"driving"}
    assert abs(world.place.offset) < 0.05
