import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spline_follower import Road

ANGLES = np.linspace(0, math.tau, 200, endpoint=False)
LOOP = Road(np.c_[30 * np.cos(ANGLES), 30 * np.sin(ANGLES)], closed=True)
LINE = Road([(0, 0), (100, 0)])
stations = st.floats(-1000, 1000)


@settings(derandomize=True)
@given(stations)
@example(-1e-16)
@example(LOOP.length)
def test_a_wrapped_station_is_the_same_place_and_never_the_length(station):
    wrapped = LOOP.wrap(station)
    assert 0 <= wrapped < LOOP.length
    assert math.remainder(wrapped - station, LOOP.length) == pytest.approx(0, abs=1e-9)
    assert LOOP.wrap_all(np.array([station])) == [wrapped]
    assert LINE.wrap_all(np.array([station])) == [LINE.wrap(station)]


@settings(derandomize=True)
@given(stations, stations, st.none() | st.floats(0, 100))
@example(1e-16, 0, 0)
def test_a_distance_leads_from_one_station_to_the_other(start, end, behind):
    distance, back = LOOP.distance(start, end, behind), LOOP.length / 2 if behind is None else behind
    assert -back <= distance <= LOOP.length - back
    assert math.remainder(start + distance - end, LOOP.length) == pytest.approx(0, abs=1e-9)
    assert LOOP.distances(start, np.array([end]), behind) == [distance]
    assert LINE.distance(start, end, behind) == end - start


def test_a_station_a_hair_behind_is_not_a_lap_ahead():
    assert LOOP.distance(1e-16, 0, behind=0) == 0


def test_headings_run_on_across_the_seam():
    along = np.arange(-300.0, 500.0)
    assert LOOP.headings(along) == pytest.approx(math.pi / 2 + along / 30, abs=1e-4)
    assert LOOP.interpolate(LOOP.x, along) == pytest.approx(30 * np.cos(along / 30), abs=1e-3)
    assert LOOP.x[LOOP.rows(along)] == pytest.approx(30 * np.cos(along / 30), abs=0.51 * LOOP.step)


def test_the_first_point_of_a_loop_is_found_with_the_heading_of_its_station():
    for start in np.linspace(0, math.tau, 120, endpoint=False):
        road = Road(np.c_[30 * np.cos(start + ANGLES[::5]), 30 * np.sin(start + ANGLES[::5])], closed=True)
        place = road.project(*road.points[0])
        assert 0 <= place.station < road.length
        assert place.heading == pytest.approx(road.pose(place.station)[2], abs=1e-6)
