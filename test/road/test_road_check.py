import json

import numpy as np
import pytest
from road_shapes import OVAL, noisy, sampled, worst_miss

from spline_follower.io.road_files import load_scene
from spline_follower.sim import DEMO_ROAD
from spline_follower.tools.cli import main


@pytest.fixture
def check(capsys):
    def checked(*words):
        code = main(["check", *map(str, words)])
        printed = capsys.readouterr()
        return code, printed.out + printed.err

    return checked


@pytest.fixture
def hairpin(tmp_path):
    points = sampled(((50, 0), (6, 1 / 3), (50, 0)), 0.5)
    np.savetxt(tmp_path / "[bold]$hairpin.csv", np.c_[points, points[:, 0]], delimiter=",")
    return tmp_path / "[bold]$hairpin.csv"


def test_it_says_what_was_assumed_and_what_this_vehicle_cannot_drive(check, hairpin):
    code, text = check(hairpin, "--json")
    result = json.loads(text)
    assert code == 0 and not result["closed"]
    assert (result["length"], result["min_radius"]) == pytest.approx((105.5, 2.8), abs=0.2)
    unnamed, tight = result["warnings"]
    assert "--columns" in unnamed and "at station 5" in tight
    code, text = check(hairpin, "--preset", "f1tenth", "--columns", "x,y")
    assert code == 0 and "[bold]$hairpin" in text and "Warning" not in text and "can drive all of it" in text


def test_a_broken_or_missing_file_is_one_line_and_exit_2(check, tmp_path):
    (tmp_path / "road.csv").write_text("0,0\n5,x\n9,0\n")
    for name, cause in (("road.csv", "line 2"), ("none.csv", "No such file"), ("none.yaml", "No such file")):
        code, text = check(tmp_path / name)
        assert code == 2 and cause in text and text.count("\n") == 1


def test_it_draws_the_road(check, hairpin, tmp_path):
    assert check(hairpin, "--plot", tmp_path / "road.png")[0] == 0
    assert (tmp_path / "road.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["clean.csv", "clean.yaml"])
@pytest.mark.parametrize("ends", ["--closed", "--open"])
def test_the_written_road_reads_back_with_no_options(check, tmp_path, name, ends):
    points = noisy(sampled(OVAL, 0.5), 0.03)
    np.savetxt(tmp_path / "log.csv", np.c_[points, np.full(len(points), 36)])
    words = (tmp_path / "log.csv", ends, "--columns", "x,y,speed", "--speed-unit", "km/h", "--write", tmp_path / name)
    assert check(*words)[0] == 0
    (cleaned,), again = load_scene(tmp_path / "log.csv", closed=ends == "--closed").roads, load_scene(tmp_path / name)
    assert worst_miss(again.roads[0], np.c_[cleaned.x, cleaned.y]) < 0.001
    assert again.roads[0].closed == cleaned.closed and again.roads[0].speed_limits == pytest.approx(10)
    assert not again.warnings and not again.roads[0].notes
    code, text = check(*words)
    assert code == 2 and "--overwrite" in text


def test_a_written_scene_keeps_its_actors(check, tmp_path):
    assert check(DEMO_ROAD, "--write", tmp_path / "demo.yaml")[0] == 0
    assert load_scene(tmp_path / "demo.yaml").actors == load_scene(DEMO_ROAD).actors
    code, text = check(DEMO_ROAD, "--write", tmp_path / "demo.csv")
    assert code == 2 and "write a .yaml file" in text
