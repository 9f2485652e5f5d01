"""What the benchmarks share: where they write, and how each figure is shown beside its goal."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUT = ROOT / "out" / "benchmarks"


def show(measure: str, figure: str, goal: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {measure}: {figure} (goal: {goal})", flush=True)
    return met


def show_at_most(measure: str, figure: float, unit: str, most: float | None) -> bool:
    goal = "none" if most is None else f"at most {most:g}"
    return show(measure, f"{figure:.3g} {unit}".strip(), goal, most is None or figure <= most)


def run_named(benchmarks: Mapping[str, Callable[[], bool]]) -> int:
    """Runs those that the command line names, or else all, and gives the exit code."""
    if unknown := [name for name in sys.argv[1:] if name not in benchmarks]:
        print(f"There is no benchmark {unknown[0]!r}; choose from {', '.join(benchmarks)}.", file=sys.stderr)
        return 2
    met = [benchmarks[name]() for name in sys.argv[1:] or benchmarks]
    return int(not all(met))
