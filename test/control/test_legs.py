"""A road's yaws say where it is driven backwards."""

import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from manoeuvres import INTO_A_BAY, STARTING_BACKWARDS, THREE_POINT_TURN, drawn

from spline_follower import Road, RoadError
from spline_follower.runtime.conversion import fill_road
from spline_follower.runtime.known_roads import read_road


def legs_of(road):
    """Their signed lengths."""
    return [-leg.length if leg.reverse else leg.length for leg in road.legs]


def road_of(pieces, **options):
    points, yaws = drawn(pieces, **options)
    return Road(points, yaws=yaws)


@pytest.mark.parametrize("scale", [0.1, 1.0, 3.0])
@pytest.mark.parametrize("yaw", [0.0, 2.0, math.pi])
@pytest.mark.parametrize(
    ("pieces", "lengths"),
    [(THREE_POINT_TURN, [9.76, -5.76, 13.76]), (INTO_A_BAY, [14, -13.64]), (STARTING_BACKWARDS, [-9, 19])],
)
def test_a_manoeuvre_is_cut_at_its_cusps(pieces, lengths, yaw, scale):
    road = road_of(pieces, scale=scale, yaw=yaw)
    assert legs_of(road) == pytest.approx(np.array(lengths) * scale, rel=1e-3)
    assert [leg.ends_at_cusp for leg in road.legs] == [True] * (len(lengths) - 1) + [False]
    assert road.length == pytest.approx(np.abs(lengths).sum() * scale, rel=1e-3)


def test_stations_run_on_through_the_cusps():
    road = pickle.loads(pickle.dumps(road_of([(10, 0), (-6, 0), (3, 0)], yaw=math.pi / 2)))
    assert [road.pose(station)[1] for station in (9, 12, 18)] == pytest.approx([9, 8, 6])
    assert [road.project(0.5, 5, near).station for near in (4, 14, 18)] == pytest.approx([5, 15, 17])
    assert np.interp([9, 12, 18], road.stations, road.y) == pytest.approx([9, 8, 6])


def test_a_short_leg_counts_if_it_turns_the_vehicle():
    turning = road_of([(60, 0), (-0.4, 0.5), (60, 0)], spacing=0.05, yaw=1)
    assert legs_of(turning) == pytest.approx([60, -0.4, 60], abs=0.01)
    rolling_back = road_of([(60, 0), (-0.4, 0), (60, 0)], spacing=0.05, yaw=1)
    assert legs_of(rolling_back) == pytest.approx([119.6], abs=0.01)


@pytest.mark.parametrize("noise", [0.005, 0.03])
def test_a_noisy_log_that_stands_at_its_cusps_keeps_its_legs(noise):
    points, yaws = drawn(THREE_POINT_TURN, spacing=0.05)
    repeats = np.ones(len(points), int)
    repeats[[0, 196, 312, -1]] = 100
    rng = np.random.default_rng(1)
    points, yaws = (np.repeat(values, repeats, axis=0) for values in (points, yaws))
    road = Road(points + rng.normal(0, noise, points.shape), yaws=yaws + rng.normal(0, 0.01, len(yaws)))
    assert legs_of(road) == pytest.approx([9.76, -5.76, 13.76], abs=0.3)


@pytest.mark.parametrize(
    "make_yaws",
    [
        lambda yaws: 0 * yaws,
        lambda yaws: np.r_[2.0, 0 * yaws[1:20], 1.0, 0 * yaws[21:-1], 3.0],  # only the start and the goals have one
        lambda yaws: 0 * yaws + 0.01,  # one for all
        lambda yaws: yaws + 2.0,  # of a sensor that is mounted at an angle
        lambda yaws: yaws + math.pi * (np.arange(len(yaws)) > 40),  # of a compass that flips
    ],
)
def test_yaws_that_are_no_vehicles_never_make_it_reverse(make_yaws):
    points, yaws = drawn([(20, 0), (5, 0.05)], yaw=math.pi)
    road = Road(points, yaws=make_yaws(yaws))
    assert road.backwards is None and not road.reverse
    assert np.array_equal(road.x, Road(points).x)


def test_a_loop_can_be_driven_backwards_but_cannot_have_a_cusp():
    points, yaws = drawn([(-20 * math.pi, 0.1)])
    loop = Road(points, closed=None, yaws=yaws, speeds=np.full(len(yaws), -1.5))
    assert (loop.closed, loop.reverse, loop.speed_limits.max()) == (True, True, 1.5)
    points, yaws = drawn(INTO_A_BAY)
    with pytest.raises(RoadError, match="cannot be closed, because it changes direction at point 56"):
        Road(points, closed=True, yaws=yaws)


@pytest.mark.parametrize("pieces", [THREE_POINT_TURN, [(-8, 0)]])
def test_its_waypoints_build_it_again(pieces):
    road = road_of(pieces, yaw=math.tau)
    again = Road(road.waypoints()[0], yaws=road.waypoint_yaws().round(4))
    assert legs_of(again) == pytest.approx(legs_of(road), abs=1e-3)


@pytest.mark.parametrize(("yaws", "cause"), [([1, 1], "2 yaws for 3 points"), ([1, math.nan, 1], "yaw at point 1")])
def test_bad_yaws_are_refused(yaws, cause):
    with pytest.raises(RoadError, match=cause):
        Road([(0, 0), (1, 0), (2, 0)], yaws=yaws)


def sent(road):
    message = SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id="map"))
    fill_road(message, road)
    return message


@pytest.mark.parametrize("speed", [None, 1.0, 0.0])
def test_a_road_message_carries_the_legs_in_the_signs_of_its_speeds(speed):
    points, yaws = drawn(THREE_POINT_TURN)
    road = Road(points, yaws=yaws, speeds=None if speed is None else np.full(len(yaws), speed))
    again = read_road(sent(road)).road()
    assert legs_of(again) == legs_of(road)
    assert np.array_equal(np.minimum(again.speed_limits, 100), np.minimum(road.speed_limits, 100))


def test_negative_speeds_with_no_cusp_still_set_no_limit():
    message = sent(Road([(x, 0) for x in range(6)]))
    message.speeds = [5, 5, -1, -1, 5, 5]
    road = read_road(message).road()
    assert (road.backwards, road.speed_limits.min()) == (None, 5)
