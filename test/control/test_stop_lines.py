"""Lights and stop signs, in closed loop. The road runs along x, and the line lies at LINE."""

import math
import random

import numpy as np
import pytest
from control_helpers import at, following, line

from spline_follower import DetectedObject, Detections, Follower, Parameters, Road
from spline_follower.sim.conditions import Conditions
from spline_follower.sim.world import World

LINE, NOSE, TOWN = 100.0, 3.6, 13.9


def stop_line(tag, x=LINE, y=0.0, yaw=0.0, width=3.5, number=1):
    return DetectedObject(number, tag, x, y, yaw, length=0.3, width=width)


def approach(see, seconds, road=None, speed=TOWN, start=0.0, interface="acceleration"):
    """Time, the bumper's gap to the line, speed and acceleration at each tick; and the statuses."""
    parameters, road = Parameters.from_mapping({"speed.max_speed": TOWN}), road or line()
    world = World([road], [], parameters, Conditions(interface=interface, start_speed=speed, start_station=start))
    follower, rows, statuses = Follower(parameters), [], []
    follower.set_roads([road])
    for tick in range(round(seconds * 50)):
        gap = LINE - world.vehicle.x - NOSE
        if tick % 5 == 0:
            frame = Detections(world.time, see(world.time, gap), range=math.inf)
        command = follower.step(world.time, world.odometry(), frame)
        rows.append((world.time, gap, world.vehicle.speed, world.vehicle.acceleration))
        statuses.append(command.status)
        world.obey(command)
        world.advance(0.02)
    return *np.array(rows).T, statuses


@pytest.mark.parametrize("interface", ["acceleration", "speed", "pedals"])
def test_it_stops_within_a_metre_of_a_red_light_and_leaves_on_green(interface):
    def light(time, gap):
        return [stop_line("redlight" if time < 15 else "GreenLight")]

    times, gaps, speeds, accelerations, statuses = approach(light, 17, interface=interface)
    assert 0 < gaps[749] < 1
    assert speeds[749] == 0
    assert (statuses[749].limit, statuses[749].mode) == ("stop_line", "driving")
    assert "red light" in statuses[749].reason
    assert accelerations.min() > -3.5
    assert speeds[times > 16.7].min() > 0.3


def amber_from(distance):
    """Green, then 3 s of amber, then red."""
    began = []

    def light(time, gap):
        if gap < distance:
            began.append(time)
        return [stop_line("GreenLight" if not began else "AmberLight" if time < began[0] + 3 else "RedLight")]

    return light, began


@pytest.mark.parametrize("distance", [5, 20, 26, 29, 32, 35, 40, 60])
def test_at_amber_it_either_stops_firmly_or_clears_the_line_before_red(distance):
    light, began = amber_from(distance)
    times, gaps, speeds, accelerations, _ = approach(light, 13)
    if gaps[-1] < 0:
        assert distance < 35
        assert speeds.min() > TOWN - 0.3
        assert times[gaps < 0][0] < began[0] + 3
    else:
        assert distance > 26
        assert gaps[-1] < 1
        assert accelerations.min() > -5


def test_a_decision_to_go_is_taken_back_when_traffic_stops_us_before_the_line():
    light, began = amber_from(28)

    def see(time, gap):
        blocking = [DetectedObject(2, "NPCVehicle", LINE + 1, 0, length=4.5, width=1.8)]
        return light(time, gap) + blocking * bool(began and began[0] < time < 12)

    _, gaps, speeds, _, _ = approach(see, 18)
    assert 0 < gaps[-1] < 1
    assert speeds[-1] == 0


def test_it_comes_to_rest_at_a_stop_sign_and_then_goes():
    _, gaps, speeds, _, _ = approach(lambda time, gap: [stop_line("StopSign")], 17)
    assert np.count_nonzero(speeds == 0) > 25
    assert all(0 < gap < 1 for gap in gaps[speeds == 0])
    assert gaps[-1] < -5


def test_it_stops_at_the_same_sign_on_every_lap():
    turn = np.linspace(0, math.tau, 100, endpoint=False)
    ring = Road(15 * np.c_[np.sin(turn), 1 - np.cos(turn)], closed=True)
    *_, speeds, _, _ = approach(lambda time, gap: [stop_line("StopSign", 0, 30, math.pi)], 36, ring, speed=5)
    assert np.count_nonzero(np.diff(1 * (speeds == 0)) == 1) == 2


@pytest.mark.parametrize(
    "other", [{"yaw": math.pi}, {"yaw": math.pi / 2}, {"yaw": -math.pi / 2}, {"y": 3.5}, {"x": -0.2}]
)
def test_a_line_for_other_traffic_or_behind_the_rear_axle_is_ignored(other):
    *_, speeds, _, statuses = approach(lambda time, gap: [stop_line("RedLight", **other)], 12, speed=0)
    assert {status.limit for status in statuses} == {"max_speed"}
    assert speeds[-1] > TOWN - 0.3


@pytest.mark.parametrize("distance", [19, 24, 30])
def test_a_red_light_that_is_seen_late_draws_as_much_braking_as_it_needs(distance):
    _, gaps, speeds, accelerations, _ = approach(
        lambda time, gap: [stop_line("RedLight")] * (gap < distance or time > 9), 10
    )
    assert gaps[-1] > -NOSE and speeds[-1] == 0 and accelerations.min() < -3.5


@pytest.mark.parametrize(
    "tags",
    [
        lambda time, gap: ["RedLight"] * (gap > 15),
        lambda time, gap: ["RedLight"] * (not 5 < time < 8),
        lambda time, gap: ["GreenLight" if time > 1 and time % 1 < 0.35 else "RedLight"],
        lambda time, gap: ["GreenLight", "RedLight"],
        lambda time, gap: ["UnknownLight"],
    ],
    ids=["leaves the view", "is hidden", "flickers", "is reported both ways", "was never reported"],
)
def test_red_holds_until_green_is_confirmed(tags):
    _, gaps, speeds, _, _ = approach(lambda time, gap: [stop_line(tag) for tag in tags(time, gap)], 17)
    assert 0 < gaps[-1] < 1 and speeds[-100:].max() == 0


def test_a_bumper_that_is_over_the_line_does_not_release_it():
    *_, speeds, _, _ = approach(lambda time, gap: [stop_line("RedLight")], 4, speed=0, start=LINE - NOSE + 0.5)
    assert speeds.max() < 0.05


@pytest.mark.parametrize("distance", [12, 20, 30])
def test_one_false_red_frame_draws_no_hard_braking(distance):
    def light(time, gap):
        return [stop_line("RedLight" if 0 <= distance - gap < TOWN / 10 else "GreenLight")]

    *_, speeds, accelerations, _ = approach(light, 8)
    assert accelerations.min() > -1.5 and speeds.min() > TOWN - 0.5


def test_enabling_releases_a_red_light_that_is_out_of_view():
    follower, statuses = following(), []
    for time in np.arange(0, 3, 0.1).tolist():
        frame = Detections(time, [stop_line("RedLight", NOSE + 0.5)] * (time < 1))
        statuses.append(follower.step(time, at(time), frame).status)
    follower.set_enabled(True)
    assert "~/enable" in statuses[-1].reason and follower.step(3.0, at(3.0), Detections(3.0)).speed > 0


def test_a_wide_slanted_line_counts_where_the_road_crosses_it():
    slanted = stop_line("RedLight", LINE - 3 * math.tan(0.4), 3, yaw=0.4, width=10)
    assert 0 < approach(lambda time, gap: [slanted], 14)[1][-1] < 1


def test_noise_gaps_and_new_ids_change_nothing():
    rng = random.Random(0)

    def see(time, gap):
        seen = stop_line("RedLight", rng.gauss(LINE, 0.15), rng.gauss(0, 0.15), number=rng.randrange(10**6))
        return [seen] * (rng.random() > 0.2)

    _, gaps, speeds, _, _ = approach(see, 20)
    assert 0 < gaps[-1] < 1
    assert speeds[-200:].max() == 0
