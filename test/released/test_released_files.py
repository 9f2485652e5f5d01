"""What users stored with a released commit still opens whole. Each folder holds files that its commit wrote or read."""

import math
from pathlib import Path

import pytest
import yaml

from spline_follower.io.actors import Actor, Move
from spline_follower.io.parameter_files import for_ros, load_parameters
from spline_follower.io.road_files import load_scene
from spline_follower.parameters import Parameters, flatten
from spline_follower.sim.scenarios import judge, load_scenarios

A3CCB71 = Path(__file__).with_name("a3ccb71")


def test_every_stored_parameter_keeps_its_value():
    stored = flatten(yaml.safe_load((A3CCB71 / "parameters.yaml").read_text())["/**"]["ros__parameters"])
    loaded = load_parameters(config=A3CCB71 / "parameters.yaml").as_mapping()
    assert {name: for_ros(loaded[name]) for name in stored} == stored
    assert stored["speed.max_speed"] == 3.5 and len(stored) > 50


@pytest.mark.parametrize("name", ["scene.yaml", "written.yaml"])
def test_a_scene_keeps_its_roads_and_actors(name):
    scene = load_scene(A3CCB71 / name)
    yard, gate = scene.roads
    assert (yard.name, yard.closed, gate.name, gate.use_for_autopilot) == ("yard", False, "gate", False)
    assert yard.length == pytest.approx(6 + math.radians(20) * 15, abs=0.01)
    assert yard.pose(0)[:3] == pytest.approx((5, -2, math.radians(10)), abs=0.002)
    assert (yard.speed_limits[0], yard.speed_limits[-1], gate.z[-1]) == pytest.approx((6, 4, 1.2))
    move = Move(at=3, after=1, within=20, speed=0, acceleration=1.5, offset=-1, duration=2)
    assert scene.actors == [
        Actor(7, "SpeedBump", length=0.4, width=3.5),
        Actor(1, "Forklift", offset=0.5, speed=1, road="gate", seen_within=30, appears_at=2, script=(move,)),
    ]


def test_a_written_table_keeps_its_loop_and_speeds():
    scene = load_scene(A3CCB71 / "written.csv")
    (ring,) = scene.roads
    assert ring.closed and ring.length == pytest.approx(math.tau, abs=0.002)
    assert ring.speed_limits == pytest.approx(2) and not scene.warnings


def test_the_stored_scenarios_pass():
    scenarios = load_scenarios(A3CCB71 / "scenarios.yaml")
    failures = {each.name: list(judge(each, Parameters(), "ackermann").failures) for each in scenarios}
    assert failures == {"a parked lorry": [], "odometry drops out": []}
