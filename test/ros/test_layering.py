"""Only ros/ imports ROS, and imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# A part may import from its own layer and those below it.
LAYERS = {"wording": 0, "road": 0, "parameters": 0, "parameter_files": 1, "control": 2, "sim": 3, "tools": 4, "ros": 4}
FREE_OF_ROS = [
    f"spline_follower.ros.{name}" for name in ("conversion", "frames", "inputs", "known_roads", "processes", "wire")
]


def is_ros(module):
    top = module.split(".")[0]
    ros = top.startswith(("rclpy", "rcl_", "rosidl", "launch", "tf2_", "tf_", "ament_"))
    return ros or top.endswith(("_msgs", "_srvs", "_interfaces")) or f"{module}.".startswith("spline_follower.msg.")


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(package[: len(package) - node.level + 1] if node.level else ()), *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)


@pytest.mark.parametrize("part", LAYERS)
def test_imports_point_one_way_and_only_ros_imports_ros(part):
    home = ROOT / "spline_follower" / part
    files = list(home.rglob("*.py")) or [home.with_suffix(".py")]
    for path in files:
        for module in imports_of(path):
            top, _, rest = module.partition(".")
            other = rest.split(".")[0] if top == "spline_follower" else None
            assert LAYERS.get(other, 0) <= LAYERS[part], f"{path} imports {module}"
            if part != "ros":
                assert not is_ros(module), f"{path} imports {module}"
                assert other != "ros" or module.startswith(tuple(FREE_OF_ROS)), f"{path} imports {module}"


def test_what_replay_shares_with_the_node_loads_no_ros():
    code = f"import sys, {', '.join(FREE_OF_ROS)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert [module for module in loaded.split() if is_ros(module)] == []
