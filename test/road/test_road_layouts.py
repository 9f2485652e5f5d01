"""Tables with no titles: x and y are never a row number, a clock or a rotation."""

import numpy as np
import pytest
from road_shapes import TOWN, along, noisy, sampled
from scipy.spatial.transform import Rotation

from spline_follower import RoadError, load_roads

POINTS = sampled(TOWN, 1)
ROWS = np.arange(len(POINTS))
ZEROS = 0.0 * ROWS
YAWS = np.angle(np.gradient(POINTS @ [1, 1j]))
ROTATIONS = Rotation.from_euler("z", YAWS[:, None])
RANDOM = np.random.default_rng(0)
JITTER = RANDOM.uniform(0, 0.01, len(ROWS))
TO_CAMERA = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
PLACES = np.c_[POINTS, ZEROS]
MATRICES = np.concatenate([TO_CAMERA @ ROTATIONS.as_matrix() @ TO_CAMERA.T, (PLACES @ TO_CAMERA.T)[:, :, None]], axis=2)


@pytest.fixture
def load(tmp_path):
    def loaded(*columns, **options):
        np.savetxt(tmp_path / "road.txt", np.column_stack(columns), "%.6f")
        return load_roads(tmp_path / "road.txt", **options)[0]

    return loaded


LAYOUTS = {
    "row number": (ROWS + 1, POINTS),
    "clock": (0.1 * ROWS, PLACES),
    "clock with jitter": (0.1 * ROWS + JITTER, POINTS),
    "uneven clock": (np.cumsum(0.2 + np.sin(ROWS / 50) ** 2), POINTS),
    "time since 1970": (1.7e9 + 0.1 * ROWS, POINTS, YAWS),
    "seconds and nanoseconds": (50 + ROWS // 10, ROWS % 10 * 1e8, POINTS),
    "row number and clock": (ROWS, 12.5 + 0.05 * ROWS, POINTS),
    "lap number": (ZEROS + 3, POINTS),
    "yaw first": (YAWS, POINTS),
    "quaternion first": (ROTATIONS.as_quat(), PLACES),
    "quaternion last": (PLACES, ROTATIONS.as_quat()),
    "TUM": (np.cumsum(JITTER), PLACES, ROTATIONS.as_quat()),
    "TUM in camera axes": (0.1 * ROWS, PLACES @ TO_CAMERA.T, ROTATIONS.as_quat()),
    "KITTI": (MATRICES.reshape(-1, 12),),
    "KITTI after a frame number": (ROWS, MATRICES.reshape(-1, 12)),
    "level pose matrices": (np.concatenate([ROTATIONS.as_matrix(), PLACES[:, :, None]], axis=2).reshape(-1, 12),),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_position_is_found_among_other_columns(load, layout):
    assert load(*LAYOUTS[layout]).points[:, :2] == pytest.approx(POINTS, abs=1e-5)


def test_a_clock_is_told_from_x_in_a_noisy_log_that_stops_and_goes(load):
    time = np.arange(0, 85, 0.05)
    points = noisy(along(TOWN, np.cumsum(np.maximum(0, 4 - 6 * np.cos(time / 3))) * 0.05), 0.01)
    assert load(time, points).points == pytest.approx(points, abs=1e-5)


def test_a_few_numbered_waypoints_lose_their_numbers(load):
    points = np.array([(0, 0), (30, 0), (50, 15), (55, 40)])
    assert load([1, 2, 3, 4], points).points == pytest.approx(points)


EAST = np.arange(100.0)
GENTLE = along([(100, 1 / 400)], EAST)


@pytest.mark.parametrize(
    "columns",
    [
        (EAST, 0 * EAST, 0 * EAST),
        (EAST, 0 * EAST, 3 + np.sin(EAST / 9)),
        (EAST, 5 * np.sin(EAST / 10), 0 * EAST + 3),
        (EAST, 5 * np.sin(EAST / 10), np.arctan(0.5 * np.cos(EAST / 10))),
        (EAST, *RANDOM.normal(0, 0.01, (2, 100))),
        (*GENTLE.T, 0.02 * EAST),
    ],
    ids=["straight", "with speeds", "wavy", "with yaw", "noisy", "uphill"],
)
def test_a_road_that_runs_east_keeps_its_x(load, columns):
    assert load(*columns).points == pytest.approx(np.column_stack(columns[:2]), abs=1e-5)


@pytest.mark.parametrize("columns", [(EAST, EAST**2 / 100, 0 * EAST), (EAST, 5 * np.sin(EAST / 10), EAST / 50)])
def test_numbers_that_fit_both_readings_are_refused(load, columns):
    with pytest.raises(RoadError, match="may be x, or a row number or a clock; add --columns x=1,y=2"):
        load(*columns)
    assert load(*columns, columns="x=1,y=2").points[:, 0] == pytest.approx(EAST)


def test_an_f1tenth_log_keeps_its_speeds(load):
    speeds = 1.5 + np.sin(ROWS / 30)
    assert load(POINTS, YAWS, speeds).speeds == pytest.approx(speeds, abs=1e-5)
