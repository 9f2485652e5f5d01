"""Parameters through the services and files that `ros2 param` and `ros2 launch` use."""

import json
import math

import pytest

pytest.importorskip("rclpy", reason="needs ROS: run under scripts/in-workspace")

from closed_loop import Loop, circle
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import DescribeParameters, ListParameters, SetParameters, SetParametersAtomically
from rclpy.parameter import Parameter
from std_msgs.msg import String

from spline_follower.io.parameter_files import load_parameters, preset_file
from spline_follower.parameters import DECLARATIONS
from spline_follower.runtime.conversion import stamp_nanoseconds
from spline_follower.runtime.sensors import GROUND_TRUTH


def test_good_values_are_taken_and_a_refusal_changes_nothing(ros):
    ros.start("follower")
    settings = ros.listen(String, "spline_follower/settings", latched=True)
    assert ros.set_parameter("speed.max_speed", 5).successful
    assert repr(ros.get_parameter("speed.max_speed")) == "5.0"
    for bad in (-1, -1.0, math.nan, math.inf, "fast", True, None):
        result = ros.set_parameter("speed.max_speed", bad)
        assert not result.successful
        assert "from 0 to 100 m/s" in result.reason
    result = ros.set_parameter("following.stop_gap", 9.0)
    assert not result.successful
    assert "following.min_follow_gap" in result.reason
    assert "the nearest is speed.max_speed" in ros.set_parameter("speed.max_sped", 3.0).reason
    assert [ros.get_parameter(name) for name in ("speed.max_speed", "following.stop_gap")] == [5, 4]

    together = [Parameter(f"following.{name}", value=12).to_parameter_msg() for name in ("stop_gap", "min_follow_gap")]
    answer = ros.call(SetParametersAtomically, "spline_follower/set_parameters_atomically", parameters=together)
    assert answer.result.successful
    assert ros.set_parameter("objects.ignored_tags", ["Leaf"]).successful
    ros.wait_for(lambda: settings and "Leaf" in settings[-1].data, "the settings")
    assert json.loads(settings[-1].data)["revision"] == 4
    assert json.loads(settings[-1].data)["parameters"]["following.stop_gap"] == 12

    described = ros.call(DescribeParameters, "spline_follower/describe_parameters", names=list(DECLARATIONS))
    for descriptor, declared in zip(described.descriptors, DECLARATIONS.values(), strict=True):
        assert (descriptor.description, descriptor.additional_constraints) == (declared.description, declared.allowed)
        if isinstance(declared.default, float):
            (bounds,) = descriptor.floating_point_range
            assert descriptor.type == ParameterType.PARAMETER_DOUBLE
            assert (bounds.from_value, bounds.to_value) == (declared.low, declared.high)


def test_a_preset_lies_under_what_is_set_by_name_at_start_and_live(ros):
    ros.start("follower", {"preset": "f1tenth", "speed.max_speed": 3})
    small = load_parameters("f1tenth").vehicle.wheelbase
    assert [ros.get_parameter(name) for name in ("vehicle.wheelbase", "speed.max_speed")] == [small, 3]
    assert ros.set_parameter("preset", "car").successful
    assert [ros.get_parameter(name) for name in ("vehicle.wheelbase", "speed.max_speed")] == [2.7, 3]
    assert "f1tenth" in ros.set_parameter("preset", "lorry").reason


def test_every_value_that_the_node_lists_can_be_set_again(ros):
    ros.start("follower")
    names = ros.call(ListParameters, "spline_follower/list_parameters").result.names
    assert set(names) > set(DECLARATIONS)
    assert [name for name in names if not ros.set_parameter(name, ros.get_parameter(name)).successful] == []
    assert not ros.set_parameter("wait_for_recorder", True).successful


def test_values_that_are_loaded_together_are_checked_together(ros):
    ros.start("follower")
    settings = ros.listen(String, "spline_follower/settings", latched=True)

    def load(values):
        """As `ros2 param load` does it."""
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        answer = ros.call(SetParameters, "spline_follower/set_parameters", parameters=parameters)
        return [result.successful for result in answer.results]

    gaps = "following.stop_gap", "following.min_follow_gap"
    assert load({gaps[0]: 12, gaps[1]: 20.0}) == [True, True]
    assert load({gaps[1]: 2.0, "wait_for_recorder": True, gaps[0]: 1.0}) == [True, False, True]
    assert [ros.get_parameter(name) for name in gaps] == [1, 2]
    ros.wait_for(lambda: settings and '"following.stop_gap": 1.0' in settings[-1].data, "the settings")
    assert json.loads(settings[-1].data)["revision"] == 3

    assert load({"speed.max_speed": 7, "speed.max_sped": 9, gaps[0]: 5.0}) == [True, False, False]
    assert [ros.get_parameter(name) for name in ("speed.max_speed", gaps[0])] == [7, 1]

    assert load({gaps[0]: 5.0, gaps[1]: 9.0, "speed.max_sped": 9}) == [True, True, False]
    assert [ros.get_parameter(name) for name in gaps] == [5, 9]


def test_a_shipped_file_applies_in_a_namespace(ros):
    ros.start("follower", arguments=["--params-file", str(preset_file("f1tenth"))], namespace="fleet/car7")
    wheelbase = ros.get_parameter("vehicle.wheelbase", "fleet/car7/spline_follower")
    assert wheelbase == load_parameters("f1tenth").vehicle.wheelbase != 2.7


def test_a_file_may_hold_an_empty_list(ros, tmp_path):
    (tmp_path / "mine.yaml").write_text("/**: {ros__parameters: {objects: {ignored_tags: [], timeout: 2}}}")
    ros.start("follower", arguments=["--params-file", str(tmp_path / "mine.yaml")])
    assert ros.get_parameter("objects.timeout") == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/**: {ros__parameters: {speed: {max_sped: 3.0}}}", "the nearest is speed.max_speed"),
        ("/**: {ros__parameters: {speed: {max_speed: -3.0}}}", "from 0 to 100 m/s"),
        ("/other: {ros__parameters: {speed: {max_speed: 3.0}}}", "none of it applies to /spline_follower"),
        ("speed: {max_speed: 3.0}", "ros__parameters"),
    ],
    ids=["misspelt", "out of range", "another node's", "not a ROS file"],
)
def test_a_bad_file_refuses_to_start(ros, tmp_path, text, words):
    (tmp_path / "mine.yaml").write_text(text)
    process = ros.start("follower", arguments=["--params-file", str(tmp_path / "mine.yaml")])
    ros.wait_for(lambda: process.poll() is not None, "the refusal")
    assert process.returncode == 2
    assert words in ros.output(process)
    assert "Traceback" not in ros.output(process)


def test_lower_friction_applies_on_the_next_tick_within_the_braking_limits(ros):
    loop = Loop(ros, circle(100), settings={"speed.max_speed": 20, **GROUND_TRUTH}).start()
    loop.run_until(lambda: loop.speed > 19.5, 15)
    assert ros.set_parameter("curvature.lateral_friction", 0.3).successful
    sent = len(loop.drives)
    loop.step()
    ros.wait_for(lambda: stamp_nanoseconds(loop.status.header.stamp) == loop.now, "the status of that tick")
    assert loop.status.limit == "curve"
    assert any("speed.decel_rate" in warning for warning in loop.status.warnings)
    ros.wait_for(lambda: loop.status.warnings[0] in ros.output(loop.process), "the warning in the log")
    loop.run_until(lambda: loop.speed < math.sqrt(0.3 * 9.81 * 100), 8)
    assert max(message.drive.acceleration for message in loop.drives[sent:]) <= 0.3 * 9.81 + 1e-3


def test_the_rate_and_the_command_log_change_live(ros):
    loop = Loop(ros).start()
    assert "steering=" not in ros.output(loop.process)
    assert ros.set_parameter("debug.log_commands", True).successful
    loop.run(0.1)
    assert "steering=" in ros.output(loop.process)

    assert ros.set_parameter("control.rate", 10).successful
    sent = len(loop.drives)
    for _ in range(4):
        loop.now += 80_000_000
        loop.step()
    loop.tick_without_waiting()
    loop.now += 60_000_000
    loop.step()
    stamps = sorted({message.header.stamp.sec + message.header.stamp.nanosec / 1e9 for message in loop.drives[sent:]})
    assert stamps[-1] - stamps[-2] == pytest.approx(0.1)


def test_what_is_not_set_follows_a_live_change_of_the_wheelbase_and_a_start_can_wait_for_enable(ros):
    loop = Loop(ros, settings={"control.start_enabled": False, "vehicle.wheelbase": 1.35, "speed.min_speed": 3.0})
    loop.hold_until(lambda: loop.status.mode == "disabled" and loop.status.has_road, "the wait")
    assert ros.get_parameter("following.stop_gap") == 2
    assert ros.set_parameter("vehicle.wheelbase", 0.675).successful
    assert [ros.get_parameter(name) for name in ("following.stop_gap", "speed.min_speed")] == [1, 3]
    loop.enable(True)
    loop.start()
