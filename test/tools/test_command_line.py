"""`drive`, `sweep` and what all verbs share."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from tool_helpers import cli, needs_rosbags, refused, write_scene

from spline_follower.tools.cli import build_parser

ROOT = Path(__file__).parents[2]
VERBS = ("drive", "check", "scenarios", "replay", "sweep")


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path)


@pytest.fixture
def short(tmp_path):
    path = tmp_path / "short.csv"
    path.write_text("x,y\n0,0\n4,0\n8,0\n12,0\n")
    return path


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "spline_follower.tools.cli", "--help"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert all(verb in result.stdout for verb in VERBS)
    assert "argparse" in result.stderr
    assert not re.search(r"\| +(numpy|scipy|rich|rosbags|matplotlib)\b", result.stderr)


def test_the_manual_names_every_option():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    options = {option for verb in VERBS for option in re.findall(r"--[a-z-]+", cli(verb, "--help").out)}
    assert {option for option in options if option not in manual} == set()


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_takes_the_parameter_options(verb):
    arguments = build_parser([verb]).parse_args(
        [verb, "x", "--preset", "f1tenth", "--config", "c", "--set", "a=1", "--json"]
    )
    assert (arguments.preset, arguments.config, arguments.set, arguments.json) == ("f1tenth", Path("c"), ["a=1"], True)


@pytest.mark.parametrize("options", [(), ("--preset", "f1tenth"), ("--pedals",)])
def test_drive_with_no_road_laps_the_demo_road_cleanly(options):
    result = cli("drive", *options, "--json")
    assert (result.code, result.json["completed"], result.json["problems"], result.json["advice"]) == (0, True, [], [])
    assert 0 < result.json["rms_error"] < result.json["max_error"] < 0.3
    assert result.json["min_gap"] > 0


def test_set_wins_over_the_file_and_the_file_over_the_preset(short, tmp_path):
    config = tmp_path / "mine.yaml"
    config.write_text("/**: {ros__parameters: {speed: {max_speed: 2.0}}}")
    words = "drive", short, "--preset", "f1tenth", "--config", config, "--json"
    assert cli(*words).json["max_speed"] == pytest.approx(2, abs=0.2)
    assert cli(*words, "--set", "speed.max_speed=1").json["max_speed"] == pytest.approx(1, abs=0.2)


def test_a_drive_that_fails_exits_1_and_says_why(short):
    result = cli("drive", short, "--set", "speed.max_speed=0", "--set", "control.rate=10")
    assert (result.code, "speed.max_speed is 0" in result.out) == (1, True)


def test_bad_input_is_one_line_and_exit_2(short, tmp_path):
    assert "nothing.csv" in refused("drive", tmp_path / "nothing.csv")
    assert "nothing.yaml" in refused("drive", short, "--config", tmp_path / "nothing.yaml")
    assert "the nearest is speed.max_speed" in refused("drive", short, "--set", "speed.max_sped=3")
    assert "from 0 to 100 m/s" in refused("drive", short, "--set", "speed.max_speed=fast")
    assert "must end in .html" in refused("drive", short, "--report", short)


def test_a_missing_library_is_named(short, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "spline_follower.tools.report", raising=False)
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert "pip install jinja2" in refused("drive", short, "--report", tmp_path / "report.html")


def test_text_from_a_file_is_not_markup_on_the_terminal(short):
    named = short.rename(short.with_name("[bold]x[link] :smile: \x1b[2J.csv"))
    assert "[bold]x[link] :smile: \\x1b[2J.csv" in cli("drive", named).out


@needs_rosbags
def test_nothing_is_overwritten_unasked(short, tmp_path):
    bag, page = tmp_path / "bags" / "one", tmp_path / "index.html"
    assert cli("drive", short, "--record", bag).code == 0
    before = (bag / "one.mcap").read_bytes()
    slower = "drive", short, "--record", bag, "--set", "speed.max_speed=2"
    assert "--overwrite" in refused(*slower)
    assert (bag / "one.mcap").read_bytes() == before
    assert cli(*slower, "--overwrite").code == 0
    assert (bag / "one.mcap").read_bytes() != before
    assert list(bag.parent.iterdir()) == [bag]

    (bag / "notes.txt").write_text("mine")
    assert "other than a bag" in refused(*slower, "--overwrite")
    page.write_text("mine")
    assert "exists already" in refused("drive", short, "--report", page)
    assert page.read_text() == (bag / "notes.txt").read_text() == "mine"


def test_our_own_picture_is_drawn_again_in_place(short, tmp_path):
    picture = tmp_path / "out" / "drive.png"
    assert [cli("drive", short, "--plot", picture).code for _ in range(2)] == [0, 0]
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_sweep_drives_every_combination_as_drive_would(scene, tmp_path):
    values = "speed.max_speed=8,14", "steering.learning=true,false"
    result = cli("sweep", scene, *values, "--plot", tmp_path / "sweep.png", "--json")
    runs = result.json["runs"]
    assert [tuple(run["settings"].values()) for run in runs] == [(8, True), (8, False), (14, True), (14, False)]
    assert result.json["best"] == min(runs, key=lambda run: run["rms_error"])["settings"]
    alone = cli("drive", scene, "--set", "speed.max_speed=14", "--set", "steering.learning=false", "--json")
    assert (result.code, runs[3]["digest"]) == (0, alone.json["digest"])
    assert (tmp_path / "sweep.png").stat().st_size > 10_000


def test_sweep_prints_a_table_and_exits_1_if_a_drive_fails(short):
    result = cli("sweep", short, "speed.max_speed=0,3", "--set", "control.rate=10", "--jobs", 1)
    assert (result.code, "ended" in result.out, "least" in result.out) == (1, True, True)


def test_sweep_refuses_bad_values_before_it_drives(short):
    many = ",".join(map(str, range(1, 41)))
    assert "give the values" in refused("sweep", short)
    assert "NAME=A,B,C" in refused("sweep", short, "speed.max_speed")
    assert "from 0 to 100 m/s" in refused("sweep", "speed.max_speed=3,-1")
    assert "given twice" in refused("sweep", short, "speed.max_speed=3", "speed.max_speed=4")
    assert "min_follow_gap" in refused("sweep", short, "following.stop_gap=2,20")
    assert "1600 drives" in refused("sweep", short, f"speed.max_speed={many}", f"speed.min_speed={many}")
