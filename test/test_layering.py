"""Imports point one way, stages know nothing of each other, and only ros/ imports ROS."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "spline_follower"
# A part may import itself and the layers before its own.
LAYERS = [
    {"wording", "geometry"},
    {"parameters"},
    {"road"},
    {"values"},
    {"control"},
    {"io"},
    {"runtime"},
    {"sim"},
    {"ros", "tools"},
]
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py")


def is_ros(module):
    top = module.split(".")[0]
    ros = top.startswith(("rclpy", "rcl_", "rosidl", "launch", "tf2_", "tf_", "ament_"))
    return ros or top.endswith(("_msgs", "_srvs", "_interfaces")) or f"{module}.".startswith("spline_follower.msg.")


def imports_of(path):
    package = ("spline_follower", *path.parts[:-1])
    for node in ast.walk(ast.parse((PACKAGE / path).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*(package[: len(package) - node.level + 1] if node.level else ()), *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)


def own_imports(path):
    """Each as the parts of its name within the package."""
    names = [name for name in imports_of(path) if name.startswith("spline_follower.") and not is_ros(name)]
    return [name.split(".")[1:] for name in names]


def layer(part):
    return next(number for number, parts in enumerate(LAYERS) if part in parts)


def test_imports_point_one_way():
    upward = [
        (str(path), other)
        for path in MODULES
        for other, *_ in own_imports(path)
        if other != (part := path.with_suffix("").parts[0]) and layer(other) >= layer(part)
    ]
    assert upward == []


def test_only_the_follower_joins_the_stages():
    joined = [
        (str(path), ".".join(name))
        for path in MODULES
        for name in own_imports(path)
        if name[0] == "control"
        and path != Path("control/follower.py")
        and name[1] != (path.with_suffix("").parts[1] if path.parts[0] == "control" else "follower")
    ]
    assert joined == []


def test_only_ros_imports_ros():
    assert [(str(p), name) for p in MODULES if p.parts[0] != "ros" for name in imports_of(p) if is_ros(name)] == []


@pytest.mark.parametrize("part", ["control.follower", "runtime.pipeline", "tools.replay"])
def test_what_runs_without_ros_loads_none(part):
    code = f"import sys, spline_follower.{part}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert [module for module in loaded.split() if is_ros(module)] == []
