"""CI runs few benchmarks, so this keeps the others from breaking unnoticed."""

import importlib
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

SCRIPTS = {path.stem for path in (Path(__file__).parents[2] / "benchmarks").glob("*.py")}


@pytest.mark.parametrize("name", sorted(SCRIPTS - {"node_empty", "f1tenth"}))  # one spins at once; one needs its gym
def test_a_benchmark_finds_all_that_it_imports(name):
    assert Path(importlib.import_module(name).__file__).parent.name == "benchmarks"
