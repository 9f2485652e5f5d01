"""Files whose headings say that the vehicle reverses, and files whose headings only seem to."""

import json

import numpy as np
import pytest
from tool_helpers import cli, needs_rosbags

from spline_follower import RoadError
from spline_follower.io.road_files import load_roads, load_scene, scene_from_mapping
from spline_follower.io.road_files.writing import write_scene

SEGMENTS = [
    {"straight": 8},
    {"arc": 70, "radius": 6},
    {"arc": 50, "radius": 6, "reverse": True},
    {"arc": 60, "radius": 6},
    {"straight": 8},
]
TURN = scene_from_mapping({"roads": [{"segments": SEGMENTS}]}, "a three-point turn")
LEGS = [(False, 15.33), (True, 5.24), (False, 14.28)]
X, Y = TURN.roads[0].waypoints()[0].T
YAW = np.angle(np.exp(1j * TURN.roads[0].waypoint_yaws()))
QZ, QW = np.sin(YAW / 2), np.cos(YAW / 2)


def legs_of(road):
    return [(leg.reverse, pytest.approx(leg.length, abs=0.1)) for leg in road.legs]


def table(folder, header, *columns):
    np.savetxt(path := folder / "road.csv", np.column_stack(columns), "%.8f", ",", header=header, comments="")
    return path


def test_segments_in_reverse_turn_the_vehicle_the_same_way():
    assert legs_of(TURN.roads[0]) == LEGS
    assert abs(YAW[-1]) == pytest.approx(np.pi, abs=0.01)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("x,y,yaw", (X, Y, YAW)),
        ("", (X, Y, YAW)),
        ("x,y,theta", (X, Y, np.degrees(YAW))),
        ("x,y,Heading (deg)", (X, Y, (90 - np.degrees(YAW)) % 360)),
        ("lat,lon,heading", (48 + Y / 111_190, 11 + X / 74_625, (90 - np.degrees(YAW)) % 360)),
        ("x,y,qz,qw", (X, Y, QZ, QW)),
        ("pose.position.x,pose.position.y,pose.orientation.z,pose.orientation.w", (X, Y, QZ, QW)),
        ("", (np.arange(len(X)) / 10, X, Y, 0 * X, 0 * X, 0 * X, QZ, QW)),
    ],
)
def test_a_table_with_headings_keeps_its_cusps(tmp_path, header, columns):
    assert legs_of(load_roads(table(tmp_path, header, *columns))[0]) == LEGS


def test_noise_and_empty_cells_lose_no_cusp(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.005, (3, len(X)))
    path = table(tmp_path, "x,y,yaw", X + noise[0], Y + noise[1], np.where(noise[2] > 0.008, np.nan, YAW + noise[2]))
    assert legs_of(load_roads(path)[0]) == LEGS


def test_options_keep_the_gear_of_each_leg(tmp_path):
    path = table(tmp_path, "x,y,yaw", X, Y, YAW)
    assert legs_of(load_roads(path, left_handed=True, noise=0.01)[0]) == LEGS
    assert legs_of(load_roads(path, reverse=True)[0]) == LEGS[::-1]
    with pytest.raises(RoadError, match="doubles back"):
        load_roads(path, ignore_headings=True)


@pytest.mark.parametrize("direction", [0, 90, 135, 180, 270, 315])
@pytest.mark.parametrize("kind", ["zeros", "zero quaternions", "compass"])
def test_a_forward_road_is_not_taken_for_reversing(tmp_path, direction, kind):
    way = np.arange(30.0) * np.exp(1j * np.radians(direction))
    header, *headings = {
        "zeros": ("heading", np.zeros(30)),
        "zero quaternions": ("qz,qw", np.zeros(30), np.ones(30)),
        "compass": ("heading_deg", np.full(30, (90 - direction) % 360)),
    }[kind]
    assert load_roads(table(tmp_path, f"x,y,{header}", way.real, way.imag, *headings))[0].backwards is None


def test_a_road_that_is_all_in_reverse_gets_a_warning(tmp_path):
    scene = load_scene(table(tmp_path, "x,y,yaw", np.arange(20), np.zeros(20), np.full(20, np.pi)))
    assert scene.roads[0].reverse
    assert "--ignore-headings" in scene.warnings[0]


@pytest.mark.parametrize("name", ["again.csv", "again.yaml"])
def test_a_written_road_reverses_as_before(tmp_path, name):
    write_scene(TURN, tmp_path / name)
    assert legs_of(load_roads(tmp_path / name)[0]) == LEGS


@needs_rosbags
def test_it_is_checked_driven_replayed_and_read_from_its_bag(tmp_path):
    road, bag = tmp_path / "turn.json", tmp_path / "bag"
    road.write_text(json.dumps([{"x": x, "y": y, "yaw": yaw} for x, y, yaw in zip(X, Y, YAW, strict=True)]))
    checked = cli("check", road, "--plot", tmp_path / "road.png", "--json").json
    assert checked["warnings"] == []
    assert checked["cusps"] == pytest.approx([15.33, 20.57], abs=0.05)

    driven = cli("drive", road, "--record", bag, "--report", tmp_path / "drive.html", "--json").json
    assert (driven["completed"], driven["problems"], driven["advice"]) == (True, [], [])
    replayed = cli("replay", bag, "--compare", "--json").json
    assert (replayed["digest"], replayed["problems"]) == (driven["digest"], [])
    assert [leg.reverse for leg in load_roads(bag)[0].legs] == [False, True, False]
