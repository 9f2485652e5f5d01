import math

import numpy as np
import pytest
from road_shapes import OVAL, TOWN, along, length_of, noisy, sampled, tightest, worst_miss

from spline_follower import Road, RoadError

CAR, SMALL = 3.95, 0.74  # m, turning radii


@pytest.mark.parametrize("scale", [1, 0.1])
@pytest.mark.parametrize("spacing", [0.1, 1, 2, 5])
def test_clean_geometry_is_interpolated(spacing, scale):
    points = sampled(TOWN, spacing) * scale
    road = Road(points, None)
    assert worst_miss(road, points) < 0.0005
    assert not road.notes and not road.closed


@pytest.mark.parametrize(
    ("points", "closed"),
    [
        ([(0, 0), (60, 0), (90, 30), (60, 70), (0, 60), (-30, 30)], True),
        ([(0, 0), (100, 0), (50, 80)], True),
        ([(0, 0), (50, 0), (100, 0), (150, 20), (200, 40)], False),
        ([(10 * index, 3 * (index % 2)) for index in range(30)], False),
        ([(2 * index, 0.4 * (index % 2)) for index in range(30)], False),
    ],
)
def test_sparse_control_points_make_a_smooth_road_through_each(points, closed):
    road = Road(points, closed)
    assert worst_miss(road, points) < 0.002
    assert np.abs(np.diff(road.curvature)).max() < 0.3 * np.abs(road.curvature).max()


def test_straights_given_by_their_ends_stay_straight():
    stations = np.r_[0, np.linspace(100, 100 + 30 * np.pi, 20)]
    road = Road(along(OVAL, np.r_[stations, stations + length_of(OVAL) / 2]), None)
    assert road.closed and worst_miss(road, sampled(OVAL, 1)) < 0.03


@pytest.mark.parametrize(("scatter", "allowed"), [(0, 0.002), (0.0003, 0.03), (0.003, 0.04), (0.02, 0.14)])
def test_a_gap_in_a_bend_is_bridged_along_the_bend(scatter, allowed):
    stations = np.arange(0, 380, 0.25)
    road = Road(noisy(along(OVAL, stations[(stations < 130) | (stations > 160)]), scatter))
    assert worst_miss(road, along(OVAL, stations)) < allowed


def test_noise_on_a_straight_is_no_bend():
    road = Road(noisy(sampled([(500, 0)], 0.5), 0.03))
    assert tightest(road) > 1000 and road.length == pytest.approx(499.5, abs=0.1)


@pytest.mark.parametrize(
    ("spacing", "scatter", "scale"), [(0.5, 0.03, 1), (0.02, 0.03, 1), (1, 0.05, 1), (0.4, 0.05, 0.1)]
)
def test_a_real_bend_is_still_seen_through_noise(spacing, scatter, scale):
    points = sampled(TOWN, spacing) * scale
    road = Road(noisy(points, scatter * scale))
    assert math.sqrt(tightest(road) / scale / 10) == pytest.approx(1, abs=0.06)
    assert worst_miss(road, points[::10]) < 3.5 * scatter * scale
    assert road.length == pytest.approx(length_of(TOWN) * scale, rel=0.005)


@pytest.mark.parametrize("decimals", [2, 3])
def test_rounded_coordinates_are_no_bends(decimals):
    points = sampled(TOWN, 0.1)
    road = Road(points.round(decimals))
    assert tightest(road) > 8.5 and worst_miss(road, points[::5]) < 0.015


@pytest.mark.parametrize("moving_scatter", [0, 0.01])
@pytest.mark.parametrize("standing_scatter", [0.002, 0.03, 0.15])
def test_standstills_leave_no_trace(standing_scatter, moving_scatter):
    points = sampled(TOWN, 0.5)
    parts = np.split(noisy(points, moving_scatter), [120, 500])
    stops = [noisy(np.tile(points[row], (400, 1)), standing_scatter, row) for row in (0, 120, 500, len(points) - 1)]
    road = Road(np.vstack([stops[0], parts[0], stops[1], parts[1], stops[2], parts[2], stops[3]]))
    assert road.length == pytest.approx(length_of(TOWN), abs=1.5)
    straight = np.r_[road.curvature[: round(100 / road.step)], road.curvature[-round(80 / road.step) :]]
    assert np.abs(straight).max() < 0.01 and tightest(road) > 8.5


def test_a_log_in_time_that_stops_and_goes():
    time = np.arange(0, 85, 0.02)
    stations = np.cumsum(np.maximum(0, 4 - 6 * np.cos(time / 3))) * 0.02
    road = Road(noisy(along(TOWN, stations), 0.01))
    assert road.length == pytest.approx(stations[-1], abs=0.3) and tightest(road) > 8.5


def test_a_lost_fix_and_a_point_out_of_order_are_dropped():
    points = sampled(TOWN, 1)
    broken = points.copy()
    broken[300], broken[[50, 51]] = (0, 0), points[[51, 50]]
    road = Road(broken)
    assert worst_miss(road, points) < 0.01 and "stray" in road.notes[0]


@pytest.mark.parametrize("advance", [1, 5, 10])
def test_a_lane_change_in_one_jump_with_repeated_points_is_drivable(advance):
    before, after = [(x, 0) for x in range(61)], [(x + 60 + advance, 3.5) for x in range(80)]
    road = Road([*before[:30], before[29], (29.004, 0.001), *before[30:], *after])
    assert tightest(road) > 25
    assert road.y.min() > -0.01 and road.y.max() < 3.51


def grid_path(points, cell):
    """The cells that a planner with eight neighbours would visit."""
    path = [np.round(points[0] / cell)]
    for goal in points / cell:
        if np.abs(goal - path[-1]).max() >= 1:
            path.append(path[-1] + np.round(goal - path[-1]).clip(-1, 1))
    return np.array(path) * cell


@pytest.mark.parametrize(("cell", "scale", "radius"), [(0.05, 0.2, SMALL), (0.05, 1, CAR), (0.5, 1, CAR)])
def test_a_grid_path_is_drivable(cell, scale, radius):
    turned = sampled(TOWN, cell / 4 / scale) * scale @ [[0.98, 0.199], [-0.199, 0.98]]
    road = Road(grid_path(turned, cell))
    assert tightest(road) > 1.5 * radius and worst_miss(road, turned[::20]) < 2.5 * cell


def test_a_grid_path_of_long_runs_is_drivable():
    moves = [(1, 0)] * 80 + [(1, 1)] * 40 + [(0, 1)] * 60 + [(1, 1)] * 3 + [(0, 1)] * 50
    points = np.cumsum(moves, axis=0) * 0.05
    road = Road(points)
    assert tightest(road) > SMALL and worst_miss(road, points) < 0.15


def test_a_resampled_polygon_is_rounded():
    corners = sampled(OVAL, 5) @ [1, 1j]
    places = np.interp(np.arange(0, len(corners) - 1, 0.037), np.arange(len(corners)), corners)
    points = np.c_[places.real, places.imag]
    road = Road(points)
    assert tightest(road) > 15 and worst_miss(road, points[::3]) < 0.15


def test_a_square_corner_is_left_for_the_user_to_see():
    points = [(x, 0) for x in range(40)] + [(40, y) for y in range(40)]
    road = Road(points)
    assert tightest(road) < CAR and worst_miss(road, points) < 0.01


@pytest.mark.parametrize("closed", [None, True])
@pytest.mark.parametrize("scatter", [0, 0.03])
@pytest.mark.parametrize("laps", [0.985, 1, 1.001, 1.05, 2, 3.4])
def test_a_loop_counts_as_one_lap(laps, scatter, closed):
    road = Road(noisy(sampled(OVAL, 0.5, laps), scatter), closed)
    assert road.closed and road.length == pytest.approx(length_of(OVAL), abs=0.3)
    assert tightest(road) > 25
    assert road.pose(road.length - 1e-6)[3] == pytest.approx(road.pose(0)[3], abs=1e-3)


@pytest.mark.parametrize("laps", [1, 1.2])
def test_a_lap_that_ends_beside_its_start_moves_over_gently(laps):
    points = sampled(OVAL, 0.5, laps)
    points[:, 1] += np.arange(len(points)) * 0.5 / length_of(OVAL) * 0.5
    road = Road(points, None)
    assert road.closed and tightest(road) > 12


@pytest.mark.parametrize(
    "pieces",
    [
        OVAL[:3],
        ((100, 0), (3.5 * np.pi, 2 / 7), (100, 0)),
        (*OVAL, (20, 0), (30, -1 / 30), (200, 0)),
        ((30, 0), (45 * np.pi, 1 / 30), (100, 0)),
    ],
    ids=["horseshoe", "back in the next lane", "one lap and away", "across its start"],
)
def test_a_road_that_only_comes_near_its_start_stays_open(pieces):
    road = Road(sampled(pieces, 1), None)
    assert not road.closed and road.length == pytest.approx(length_of(pieces), abs=1.1)


def test_an_open_road_keeps_all_its_laps():
    assert Road(sampled(OVAL, 1, laps=2)).length == pytest.approx(2 * length_of(OVAL), abs=1.1)


def test_shunting_at_the_start_of_a_long_log_is_left_out():
    road = Road(np.vstack([[(x, 0) for x in range(6, 0, -1)], sampled(TOWN, 1)]))
    assert road.length == pytest.approx(length_of(TOWN), abs=2) and "shunting at the start" in road.notes[-1]


@pytest.mark.parametrize("seed", range(5))
def test_noise_as_large_as_the_steps_is_no_doubling_back(seed):
    road = Road(noisy(sampled(TOWN, 0.5), 0.4, seed))
    assert road.length == pytest.approx(length_of(TOWN), rel=0.01) and tightest(road) > 1.5 * CAR


@pytest.mark.parametrize(("spacing", "scatter"), [(0.05, 0.2), (0.15, 0.5), (0.3, 0.8)])
@pytest.mark.parametrize("seed", range(3))
def test_scatter_larger_than_the_steps_is_averaged_away(spacing, scatter, seed):
    pieces = ((20, 0), (20 * np.pi, 1 / 20), (15, 0))
    road = Road(noisy(sampled(pieces, spacing), scatter, seed), None)
    assert road.length == pytest.approx(length_of(pieces), abs=4 * scatter)
    assert tightest(road) > 12 and worst_miss(road, sampled(pieces, 1)) < 1.5 * scatter


@pytest.mark.parametrize("scatter", [0, 0.02])
@pytest.mark.parametrize("direction", np.radians([50, 90, 135, 180, 250]))
def test_a_jump_in_a_bend_is_eased_and_the_bend_is_kept(direction, scatter):
    points, row = sampled(OVAL[:3], 0.5), 294  # half way round the bend, heading north
    jumped = points.copy()
    jumped[row:] += 2 * np.array([-np.sin(direction), np.cos(direction)])
    road = Road(noisy(jumped, scatter))
    assert tightest(road) > 2 * CAR
    assert worst_miss(road, jumped) < 1.2 and worst_miss(road, jumped[np.abs(np.arange(len(points)) - row) > 30]) < 0.06


def test_a_corner_with_a_jump_in_it_is_drivable():
    points = [(x, 0) for x in range(50)] + [(46.5, y) for y in range(3, 50)]
    road = Road(noisy(points, 0.02))
    assert tightest(road) > CAR and road.length == pytest.approx(46.5 + 49, rel=0.05)


@pytest.mark.parametrize("spacing", [0.1, 0.37, 1])
@pytest.mark.parametrize("advance", [0, 1, 4])
def test_a_resampled_lane_change_is_eased_as_one_in_a_single_step_is(spacing, advance):
    corners = np.array([0, 60, 60 + advance + 3.5j, 130 + 3.5j])
    stations = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    places = np.interp(np.arange(0, stations[-1], spacing), stations, corners)
    road = Road(np.c_[places.real, places.imag])
    assert tightest(road) > 25 and road.y.min() > -0.01 and road.y.max() < 3.51


@pytest.mark.parametrize("laps", [1.01, 2])
@pytest.mark.parametrize("lobes", [1.5, -2.5])
def test_laps_that_cross_at_the_start_join_smoothly(laps, lobes):
    angles = np.arange(0, laps * math.tau, 0.01)
    places = (25 + 0.7 * np.sin(lobes * angles)) * np.exp(1j * angles)
    road = Road(np.c_[places.real, places.imag], None)
    assert road.closed and tightest(road) > 12 and road.length == pytest.approx(25 * math.tau, rel=0.01)


def test_reversing_is_not_taken_for_a_jump():
    with pytest.raises(RoadError, match="doubles back"):
        Road([(x, 0) for x in np.r_[0:40:0.25, 40:35:-0.25, 35:80:0.25]])


def test_a_zigzag_in_a_clean_road_is_smoothed_and_the_rest_left_alone():
    points = sampled(OVAL, 2) / 10
    edited = points.copy()
    edited[20, 1] += 0.03
    road = Road(edited, closed=True)
    assert tightest(road) > 2.5 and worst_miss(road, points[50:]) < 0.002
