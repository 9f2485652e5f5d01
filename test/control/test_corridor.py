"""The broad phase may let too much through, but must lose nothing that is in the lane."""

import math
import random

import numpy as np
import pytest
from drawing import drawn
from spline_follower.control.tracking.broad_phase import BroadPhase
from spline_follower.control.tracking.frame import read_frame
from spline_follower.control.tracking.relevance import along_road
from spline_follower.control.tracking.scene import Scene
from spline_follower.control.tracking.target import Target

from spline_follower import DetectedObject, Parameters, Road, VehicleState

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


@pytest.mark.parametrize("name", ROADS)
def test_whatever_touches_the_lane_within_reach_is_found_where_it_is(name):
    road, broad_phase, rng = ROADS[name], BroadPhase(PARAMETERS), random.Random(0)
    for station in np.arange(0, 2 * road.length if road.closed else road.length - 20, 1.7).tolist():
        x, y, yaw, _ = road.pose(station)
        state, place = VehicleState(0.0, x, y, yaw, 10.0), road.project(x, y, station)
        farthest = min(REACH, road.length - (12 if road.closed else station))
        objects, distances = [], [rng.uniform(10, farthest) for _ in range(5)] + [farthest - 2.5]
        for number, distance in enumerate(distances):
            x, y, heading, _ = road.pose(station + distance)
            turn, length, width = rng.uniform(-3, 3), rng.uniform(0, 9), rng.uniform(0, 2.5)
            side = rng.choice((-1, 1)) * (1.15 + abs(length * math.sin(turn)) / 2 + abs(width * math.cos(turn)) / 2)
            side *= rng.choice((1, rng.random())) if abs(side) < 4 else 0.5
            x, y = x - side * math.sin(heading), y + side * math.cos(heading)
            objects.append(DetectedObject(number, "box", x, y, heading + turn, 0.0, 0.0, length, width))
        frame, scene = read_frame(0.0, objects), Scene(PARAMETERS, road, place, state, frame_time=0.0)
        selected = broad_phase.select(frame, scene, REACH)
        for number, distance in enumerate(distances):
            box = frame.box(number)
            target = Target(box, 0.0, False, 0j, 0j, PARAMETERS.vehicle)
            places = [road.project(box.position.real, box.position.imag, near) for near in selected[number]]
            tracks = filter(None, (along_road(target, there, scene) for there in places))
            centres = [track.station + track.length / 2 - place.station for track in tracks]
            assert pytest.approx(distance, abs=0.1) in centres
