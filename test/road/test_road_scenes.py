import math
import subprocess
import sys
from dataclasses import dataclass
from typing import Literal

import pytest

from spline_follower.io.actors import Actor, Move
from spline_follower.io.road_files import load_scene, scene_from_mapping
from spline_follower.io.road_files.writing import write_scene
from spline_follower.io.validation import build
from spline_follower.io.yaml_files import read_yaml

SCENE = """\
roads:
  - name: ring
    speed_limit: 1.2e1
    segments: [{straight: 100}, {arc: 180, radius: 20}, {straight: 100}, {arc: 180, radius: 20}]
    speeds: [25, 8, 25, 25]
  - name: lane
    use_for_autopilot: false
    points: [[0, -10], [50, -12], [90, -30]]
bumps:
  - {station: 30}
vehicles:
  - {station: 20, road: lane, speed: 4, script: [{at: 3, speed: 0}]}
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.yaml"


@pytest.mark.parametrize(
    "saved",
    [
        SCENE.encode(),
        SCENE.replace("\n", "\r\n").encode("utf-8-sig"),
        SCENE.encode("utf-16"),
        ("# 경로\n---\n" + SCENE.replace(": ", ":\u00a0").replace("30}", "'30'}")).encode(),
    ],
)
def test_a_scene_holds_roads_bumps_and_vehicles(path, saved):
    path.write_bytes(saved)
    scene = load_scene(path)
    ring, lane = scene.roads
    assert ring.closed and ring.length == pytest.approx(200 + 40 * math.pi, abs=0.01)
    assert ring.pose(100 + 10 * math.pi) == pytest.approx((120, 20, math.pi / 2, 0.05), abs=0.002)
    assert [ring.speed_limits[math.ceil(station / ring.step)] for station in (50, 100, 162)] == [12, 8, 8]
    assert (lane.name, lane.closed, lane.use_for_autopilot) == ("lane", False, False)
    assert scene.actors == [
        Actor(30, "SpeedBump", length=0.6, width=3.5),
        Actor(20, road="lane", speed=4, script=(Move(at=3, speed=0),)),
    ]


def test_scale_shrinks_the_actors_with_the_roads(path):
    path.write_text(SCENE)
    scene = load_scene(path, scale=0.25)
    assert scene.roads[0].length == pytest.approx(50 + 10 * math.pi, abs=0.01) and scene.roads[0].speed_limit == 6
    assert (scene.actors[1].station, scene.actors[1].length, scene.actors[1].speed) == (5, 4.5 / 4, 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("speed_limit", "speedlimit", r"roads\[0\]: there is no key 'speedlimit'; the nearest is 'speed_limit'"),
        ("bumps", "bump", "the nearest is 'bumps'"),
        ("{at: 3", "{att: 3", r"vehicles\[0\]: script\[0\]: .*the nearest is 'at'"),
        ("{station: 30}", "{offset: 1}", r"bumps\[0\]: the key 'station' is missing"),
        ("{station: 30}", "{station: .inf}", "station must be finite"),
        ("speed: 4", "speed: fast", "speed must be a number, not 'fast'"),
        ("speed: 4", "length: -4", "length must be above 0"),
        ("road: lane", "road: lame", "no road 'lame'; the nearest is 'lane'"),
        ("name: lane", "name: ring", "two roads are named 'ring'"),
        ("[50, -12]", "[50]", r"points\[1\] must be a list of 2 or a list of 3"),
        ("[50, -12]", "[50, -12, 1]", "some points have a height"),
        ("[90, -30]", "[0, -10]", "'lane' doubles back"),
        ("arc: 180, radius: 20", "arc: 180", r"segments\[1\]: a segment is either"),
        ("straight: 100", "straight: 1e12", "the limit is 2,000,000"),
        ("[25, 8, 25, 25]", "[25, 8]", "2 speeds for 4 segments"),
        ("bumps:", "roads:", "line 9: 'roads' is given twice, first on line 1"),
        ("    use_for", "\tuse_for", "line 7: YAML is indented with spaces"),
        ("-30]]", "-30]", "line 9: "),
    ],
)
def test_a_broken_scene_names_the_place_and_the_cause(path, old, new, cause):
    path.write_text(SCENE.replace(old, new, 1))
    with pytest.raises(ValueError, match=f"scene.yaml.*{cause}"):
        load_scene(path)


def test_numbers_are_read_as_people_mean_them(path):
    path.write_text("[1e3, -.5, 010, 1.5E-2, 1:30, 2024-05-01, 5., .inf]")
    assert read_yaml(path) == [1000.0, -0.5, 10, 0.015, "1:30", "2024-05-01", 5.0, math.inf]


@dataclass
class Rule:
    kind: Literal["least", "most"]
    values: dict[str, float]
    count: int | None = None


def test_build_checks_every_type():
    assert build(Rule, {"kind": "most", "values": {"gap": 4}, "count": None}, "rule") == Rule("most", {"gap": 4.0})
    for wrong, cause in (
        ({"kind": "all"}, "one of least, most"),
        ({"values": {"gap": True}}, "values: gap must be a number"),
        ({"count": 1.5}, "a whole number"),
    ):
        with pytest.raises(ValueError, match=f"^rule: .*{cause}"):
            build(Rule, {"kind": "most", "values": {}, **wrong}, "rule")


def test_reading_yaml_and_declaring_options_import_no_numpy():
    modules = "spline_follower.io.road_files, spline_follower.tools.road_options"
    code = f"import sys, {modules}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_light_runs_through_its_cycle_at_any_scale_and_is_written_back(tmp_path):
    light = {"station": 40, "cycle": {"red": 10, "green": 6, "amber": 2, "start": 4}}
    mapping = {"roads": [{"segments": [{"straight": 100}]}], "lights": [light], "stop_signs": [{"station": 80}]}
    scene = scene_from_mapping(mapping, "here", scale=0.25)
    light, sign = scene.actors
    tags = [light.tag_at(time / 2) for time in (0, 5.9, 6.1, 11.9, 12.1, 14.1)]
    assert tags == ["RedLight", "RedLight", "GreenLight", "GreenLight", "AmberLight", "RedLight"]
    assert (sign.tag_at(7), sign.station) == ("StopSign", 20)
    write_scene(scene, tmp_path / "again.yaml")
    assert load_scene(tmp_path / "again.yaml").actors == scene.actors
