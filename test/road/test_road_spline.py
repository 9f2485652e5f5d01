import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from road_shapes import OVAL, TOWN, along, length_of, noisy, sampled, worst_miss

from spline_follower import Road, RoadError
from spline_follower.parameters import Vehicle
from spline_follower.road.drivable import problems, tight_bends
from spline_follower.road.errors import MAX_POINTS

TABLES = ("x", "y", "z", "heading", "curvature", "speed_limits")


def test_tables_are_contiguous_and_at_equal_steps():
    road = Road(np.c_[sampled(TOWN, 1), sampled(TOWN, 1)[:, 0] / 10])
    for name in TABLES:
        table = getattr(road, name)
        assert table.dtype == np.float64 and table.flags.c_contiguous and len(table) == len(road.x)
    assert np.hypot(np.diff(road.x), np.diff(road.y)) == pytest.approx(road.step, rel=1e-4)
    assert road.has_heights and road.z == pytest.approx(road.x / 10, abs=0.002)


def test_stations_wrap_on_a_loop_and_clamp_on_an_open_road():
    loop = Road(sampled([(1000, math.tau / 1000)], 1), closed=True)
    assert [loop.wrap(station) for station in (1050, 1200, -200)] == pytest.approx([50, 200, 800], abs=1e-3)
    line = Road([(0, 0), (100, 0)])
    assert (line.wrap(-5), line.wrap(105)) == pytest.approx((0, 100))


def test_pose_and_project_agree_with_the_true_shape():
    road = Road(sampled(TOWN, 1))
    for station in np.arange(1, road.length, 3.7):
        x, y, heading, _ = road.pose(station)
        assert (x, y) == pytest.approx(along(TOWN, [station])[0], abs=0.003)
        place = road.project(x - 0.5 * math.sin(heading), y + 0.5 * math.cos(heading), station - 2)
        assert (place.station, place.offset) == pytest.approx((station, 0.5), abs=0.002)


def test_a_crossing_is_passed_twice():
    angle = np.linspace(0, math.tau, 300, endpoint=False) + 1
    road = Road(np.c_[100 * np.sin(angle), 40 * np.sin(2 * angle)], closed=True)
    first, second = road.passes(0.1, 0, 2)
    assert abs(first.station - second.station) == pytest.approx(road.length / 2, abs=0.5)


def test_a_road_is_the_same_after_pickling_and_after_rebuilding_from_its_points():
    points = noisy(sampled(OVAL, 0.5, laps=1.3), 0.02)
    road = Road(points, None, speeds=np.linspace(0, 9, len(points)), speed_limit=7)
    for twin in (pickle.loads(pickle.dumps(road)), Road(road.points, road.closed, speeds=road.speeds, speed_limit=7)):
        assert twin.pose(12.3) == road.pose(12.3)
        assert all(np.array_equal(getattr(twin, name), getattr(road, name)) for name in TABLES)


@pytest.mark.parametrize("scatter", [0, 0.03])
def test_a_mirrored_or_far_road_has_the_same_shape(scatter):
    points = noisy(sampled(TOWN, 0.5), scatter)
    road = Road(points)
    assert Road(points * [1, -1]).curvature == pytest.approx(-road.curvature, abs=1e-7)
    far = Road(points + np.array([5e6, -5e6]))
    assert far.curvature == pytest.approx(road.curvature, abs=1e-5)
    assert far.x - 5e6 == pytest.approx(road.x, abs=1e-4)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        ([], {}, "no points"),
        ([(1, 2)], {}, "one point"),
        ([(1, 2)] * 5, {}, "all its points in one place"),
        ([(0, 0), (1, 0), (2, math.nan)], {}, "NaN for y.* at point 2"),
        ([(0, 0), (math.inf, 0)], {}, "inf for x.* at point 1"),
        ([(0, 0), (1,)], {}, "rows of one length"),
        ([0, 1, 2], {}, "rows of x, y"),
        ([(0, 0), (10, 0), (0, 0)], {}, r"doubles back at station 10.0 m, at point 1 \(x 10, y 0\)"),
        ([(x, 0) for x in (*range(50), *range(50, 20, -1))], {}, r"doubles back at station 50.0 m, at point 50"),
        ([(x, 0) for x in (*range(99), *range(99, 90, -1), *range(90, 300))], {}, r"doubles back at station 9\d\."),
        ([(x, 0) for x in range(50)], {"closed": True}, "is no loop"),
        ([(0, 0), (5, 0)], {"closed": True}, "three different points"),
        ([(0, 0), (5, 0)], {"speeds": [1]}, "1 speeds for 2 points"),
        ([(0, 0), (5, 0)], {"speeds": [1, math.nan]}, "NaN for its speed at point 1"),
        ([(0, 0), (5, 0)], {"speed_limit": -1}, "speed_limit of -1"),
        ([(0, 0), (5e8, 0)], {}, "10,000 km"),
    ],
)
def test_an_unusable_road_is_refused_with_place_and_cause(points, options, cause):
    with pytest.raises(RoadError, match=f"road 'lane' .*{cause}"):
        Road(points, name="lane", **options)


def test_too_many_points_are_refused():
    with pytest.raises(RoadError, match="the limit is 2,000,000"):
        Road(np.zeros((MAX_POINTS + 1, 2)))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.integers(0, 2**31),
    st.integers(2, 120),
    st.sampled_from([1e-3, 0.05, 1, 30]),
    st.sampled_from([0.0, 0.1, 0.7, 3]),
    st.sampled_from([True, False, None]),
    st.booleans(),
)
def test_any_walk_is_a_finite_road_or_a_road_error(seed, count, step, wander, closed, rounded):
    random = np.random.default_rng(seed)
    places = np.cumsum(
        step * random.lognormal(0, wander / 2, count) * np.exp(1j * random.normal(0, wander, count).cumsum())
    )
    points = np.c_[places.real, places.imag]
    try:
        road = Road(np.round(points / step) * step if rounded else points, closed)
    except RoadError:
        return
    assert road.length > 0 and np.isfinite([road.x, road.y, road.heading, road.curvature]).all()


def test_logged_speeds_never_block_the_start_or_strand_the_vehicle():
    speeds = np.full(200, 8.0)
    speeds[0], speeds[100:104], speeds[150], speeds[-1] = 0, (0.3, 0.02, 0, -0.001), 2, 0
    road = Road(np.c_[np.arange(200), np.zeros(200)], speeds=speeds)
    assert road.speed_limits.min() == 0.5
    assert road.speed_limits[[0, round(150 / road.step), -1]] == pytest.approx([8, 2, 8])
    assert np.isinf(Road([(0, 0), (9, 0)], speeds=[0, 0]).speed_limits).all()


def test_the_lower_of_the_two_limits_holds():
    road = Road([(0, 0), (50, 0), (100, 0)], speeds=[math.inf, 5, 5], speed_limit=12)
    assert (road.speed_limits[0], road.speed_limits[-1]) == (12, 5)


def test_tight_bends_and_gaps_are_named_with_their_stations():
    pieces = ((50, 0), (6, 1 / 3), (200, 0))
    points = np.delete(sampled(pieces, 0.5), slice(301, 360), axis=0)
    road = Road(points)
    assert worst_miss(road, sampled(pieces, 0.5)) < 0.002 and road.length == pytest.approx(length_of(pieces), abs=0.6)
    (bend,) = tight_bends(road, Vehicle())
    assert 50 <= bend.station <= 56 and 2.6 < bend.radius <= 3
    tight, gap = problems(road, Vehicle())
    assert "turning radius of 3.95 m" in tight and "30.0 m from station 150.0 m" in gap
    assert not tight_bends(road, Vehicle(wheelbase=0.33, max_steering_angle=0.42))
