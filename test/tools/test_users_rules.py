"""Speed rules from an installed package, in the tools and in the node."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tool_helpers import cli, needs_rosbags, refused

from spline_follower import Cause, Constraint, Follower, Parameters, Road, VehicleState
from spline_follower.parameters import ParameterError
from spline_follower.runtime.rules import load_rules
from spline_follower.sim.run import drive

MODULE = """
from spline_follower import Cause, Constraint

NOT_A_RULE = 3


def walk(scene):
    yield Constraint(Cause("walk", "Slowed to a walk."), 1.5)
"""
SETUP = """
from setuptools import setup

rules = ["walk = yard_rules:walk", "number = yard_rules:NOT_A_RULE", "gone = yard_rules:gone"]
setup(name="yard_rules", version="1", py_modules=["yard_rules"], entry_points={"spline_follower.rules": rules})
"""
SCENARIO = """
scenarios:
  - {name: walks, speed: 8, from_rest: true, duration: 4, roads: [{segments: [{straight: 80}]}],
     expect: [{of: speed, max: 1.8}]}
"""
WALK = "--set", "speed.rules=walk"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """As colcon leaves a Python package: the module, beside the metadata that setuptools writes."""
    pytest.importorskip("setuptools", reason="needs setuptools")
    folder = tmp_path_factory.mktemp("site")
    (folder / "yard_rules.py").write_text(MODULE)
    subprocess.run([sys.executable, "-c", SETUP, "--quiet", "egg_info"], cwd=folder, check=True)
    return folder


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")


@pytest.fixture
def road(tmp_path):
    np.savetxt(tmp_path / "yard.csv", [(0, 0), (6, 0), (12, 0)], delimiter=",")
    return tmp_path / "yard.csv"


def test_drive_and_sweep_obey_a_rule_only_when_it_is_named(installed, road):
    free, ruled = (cli("drive", road, *more, "--json").json["max_speed"] for more in ((), WALK))
    assert (free > 2.5, ruled) == (True, pytest.approx(1.5, abs=0.1))
    (run,) = cli("sweep", road, "speed.rules=walk", "--json").json["runs"]
    assert run["max_speed"] == ruled


def test_the_manuals_school_zone_begins_and_ends_where_it_says():
    example = (Path(__file__).parents[2] / "docs/speed.md").read_text().split("```python")[1].split("```")[0]
    exec(example, names := {})
    run = drive([Road([(0, 0), (200, 0)])], [], Parameters(), names["follower"])
    speeds, stations = run.trace["speed"], run.stations
    assert speeds[(stations > 60 - 3.6) & (stations < 110)] == pytest.approx(3, abs=0.2)
    assert speeds[stations < 40].max() > 6 < speeds[stations > 125].max()
    assert "Slowed by a school." in run.trace.labels("reason") and "school_zone" in run.trace.limit_names


def test_a_stop_far_ahead_is_driven_up_to_and_held():
    def stop(scene):
        return Constraint(Cause("gate", "Stopping at the gate."), 0.0, scene.distance_to(60.0))

    run = drive([Road([(0, 0), (200, 0)])], [], Parameters(), Follower(rules=[stop]), duration=18)
    assert (run.stations[-1], run.trace["speed"][-1]) == pytest.approx((60, 0), abs=0.3)


@pytest.mark.parametrize("rule", [lambda scene: 1 / 0, lambda scene: [3.0], lambda _: Constraint(Cause("a", "A."), -1)])
def test_a_rule_that_fails_stops_the_vehicle_and_is_named(rule):
    follower = Follower(rules=[rule])
    follower.set_roads([Road([(0, 0), (200, 0)])])
    command = follower.step(0.0, VehicleState(0.0, 0.0, 0.0, 0.0, 5.0))
    assert command.brake > 0.9 and "the speed rule <lambda> failed" in command.status.reason


def test_scenarios_obey_it(installed, tmp_path):
    (tmp_path / "mine.yaml").write_text(SCENARIO)
    assert [cli("scenarios", tmp_path / "mine.yaml", *more).code for more in ((), WALK)] == [1, 0]


@needs_rosbags
def test_replay_loads_the_bags_rules_and_names_one_that_is_not_installed(site, road, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.syspath_prepend(site)
        assert cli("drive", road, *WALK, "--record", tmp_path / "bag", "--json").json["max_speed"] < 1.6
        assert cli("replay", tmp_path / "bag", "--compare").code == 0
    assert "speed.rules names 'walk'" in refused("replay", tmp_path / "bag")
    assert cli("replay", tmp_path / "bag", "--compare", "--set", "speed.rules=").code == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("wakl", "no installed package has that entry point in spline_follower.rules (installed: gone, number, walk)"),
        ("yard_rules:walk", "no installed package"),
        ("number", "is not a function"),
        ("gone", "cannot be loaded: AttributeError"),
    ],
)
def test_a_name_that_gives_no_rule_is_refused_by_each_verb(installed, road, name, words):
    for verb in (("drive", road), ("scenarios",), ("sweep", road, "speed.max_speed=3")):
        assert words in refused(*verb, "--set", f"speed.rules={name}")


def test_a_name_that_two_packages_claim_is_refused(installed, site, tmp_path, monkeypatch):
    other = shutil.copytree(site / "yard_rules.egg-info", tmp_path / "other.egg-info")
    for file in other.iterdir():
        file.write_text(file.read_text().replace("yard", "other"))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ParameterError, match="installed twice, as other_rules:walk and yard_rules:walk"):
        load_rules(Parameters.from_mapping({"speed.rules": ["walk"]}))


def test_the_node_loads_rules_at_its_start_and_on_a_live_change(installed, ros):
    from closed_loop import Loop

    loop = Loop(ros, settings={"speed.rules": ["walk"]}).start()

    def is_ruled():
        loop.run(0.2)
        return "walk" in loop.status.limit_names

    assert is_ruled()
    answer = ros.set_parameter("speed.rules", ["wakl"])
    assert (answer.successful, "'wakl'" in answer.reason, is_ruled()) == (False, True, True)
    assert (ros.set_parameter("speed.rules", [""]).successful, is_ruled()) == (True, False)
    assert (ros.set_parameter("speed.rules", ["walk"]).successful, is_ruled()) == (True, True)
