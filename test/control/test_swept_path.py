"""Whatever lies beside the road within reach is found where it is, each time that the road passes it."""

import math
import random

import numpy as np
import pytest
from drawing import drawn

from spline_follower import DetectedObject, Parameters, Road
from spline_follower.control.sensing import sound_boxes
from spline_follower.road.swept_path import SweptPath

REACH = 120.0
PARAMETERS = Parameters()
TURN = np.linspace(0, math.tau, 90, endpoint=False)
HAIRPINS = drawn(150, (180, 6), 150, (-180, 9), 60, (270, 15), 200)
ROADS = {
    "hairpins": HAIRPINS,
    "far from the origin": Road(HAIRPINS.waypoints()[0] + (6e5, 5e6)),
    "a loop shorter than the reach": Road(12 * np.c_[np.cos(TURN), np.sin(TURN)], closed=True),
    "a long loop": Road(np.c_[90 * np.cos(TURN), 30 * np.sin(TURN)], closed=True),
}


def path_at(road, station):
    x, y, yaw, _ = road.pose(station)
    return SweptPath(PARAMETERS, road, road.project(x, y, station), complex(x, y), yaw, 10.0)


def box_at(road, station, side, turn=0.0, length=0.0, width=0.0):
    x, y, heading, _ = road.pose(station)
    x, y = x - side * math.sin(heading), y + side * math.cos(heading)
    return DetectedObject(0, "box", x, y, heading + turn, length=length, width=width)


@pytest.mark.parametrize("name", ROADS)
def test_whatever_touches_the_lane_within_reach_is_found_where_it_is(name):
    road, rng = ROADS[name], random.Random(0)
    for station in np.arange(0, 2 * road.length if road.closed else road.length - 20, 2.7).tolist():
        farthest = min(REACH, road.length - (12 if road.closed else station))
        objects, distances = [], [rng.uniform(10, farthest) for _ in range(5)] + [farthest - 2.5]
        for distance in distances:
            turn, length, width = rng.uniform(-3, 3), rng.uniform(0, 4), rng.uniform(0, 2)
            touching = 0.8 + abs(length * math.sin(turn)) / 2 + abs(width * math.cos(turn)) / 2
            objects.append(box_at(road, station + distance, rng.uniform(-1, 1) * touching, turn, length, width))
        beside = path_at(road, station).beside(sound_boxes(objects), REACH)
        for number, distance in enumerate(distances):
            touches = (beside.box == number) & (beside.clearance < 0)
            assert pytest.approx(distance, abs=0.2) in beside.distance[touches].tolist()


def test_in_a_bend_the_nose_sweeps_ground_outside_the_axles():
    road = drawn(20, (180, 8), 20)
    boxes = sound_boxes([box_at(road, 5, -1.2), box_at(road, 32, -1.2), box_at(road, 32, 1.2)])
    beside = path_at(road, 0).beside(boxes, 35)
    assert (beside.clearance < 0)[beside.box.argsort()].tolist() == [False, True, False]


@pytest.mark.parametrize("near", range(0, 70, 4))
def test_a_point_far_outside_a_sharp_bend_has_one_foot_wherever_the_search_begins(near):
    place = drawn(20, (-90, 8), 40).project(20 + 27 * math.sin(0.6), -8 + 27 * math.cos(0.6), near)
    assert (place.station, place.offset) == pytest.approx((20 + 8 * 0.6, 19), abs=0.05)
