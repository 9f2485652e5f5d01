"""The scenario suite and the random episodes, beside the literal reference rules. `safety.py [EPISODES [FIRST]]`"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import episodes
from reference_rules import ReferenceRules

from spline_follower import Follower, Parameters
from spline_follower.io.parameter_files import PRESETS
from spline_follower.sim import scenarios
from spline_follower.sim.run import MakeDriver
from spline_follower.tools.scenarios import INTERFACES
from spline_follower.tools.workers import on_all_cores

TABLE = Path("out/scenarios.md")
EPISODES, FIRST_SEED = 2_000, 7_000_000  # development has used only lower seeds
SAMPLE = 500  # the first episodes are also judged for phantom braking, and driven with flaws and by the reference
# The share of episodes that may end in each way.
SOUND = dict.fromkeys(("avoidable_contact", "phantom_braking", "fast_bump", "left_lane", "fault", "guarded"), 0.0)
FLAWED = SOUND | {"phantom_braking": 0.01, "crawled": 0.02}
DOUBTFUL = dict.fromkeys(("contact", "ran_a_light", "fast_bump", "left_lane", "fault"), 0.0)


def cells(scenario: scenarios.Scenario) -> list[str]:
    """For each driver and interface, "pass" or the first thing that failed."""
    results = [
        scenarios.judge(scenario, Parameters(), interface, make)
        for make in (Follower, ReferenceRules)
        for interface in INTERFACES
    ]
    return [result.failures[0].split(", at ")[0] if result.failures else "pass" for result in results]


def verdict(make: MakeDriver, kind: str, for_phantoms: range, seed: int) -> episodes.Verdict:
    return episodes.judge(episodes.KINDS[kind](seed), make, for_phantoms=seed in for_phantoms and kind != "doubtful")


def suite() -> bool:
    missed = False
    for preset in PRESETS:
        began = time.perf_counter()
        command = [sys.executable, "-m", "spline_follower.tools.cli", "scenarios", "--preset", preset]
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - began
        print(f"{preset}: {done.stdout.splitlines()[-1]}, in {seconds:.0f} s (goal: all, in 60 s)")
        missed |= done.returncode != 0 or seconds > 60

    heading = [f"{driver}, {interface}" for driver in ("ours", "reference") for interface in INTERFACES]
    lines = [f"| Scenario | {' | '.join(heading)} |", "|---" * 5 + "|"]
    for path in scenarios.SUITE:
        some = scenarios.load_scenarios(path)
        rows = on_all_cores(cells, some, path.stem)
        lines += [f"| {scenario.name} | {' | '.join(row)} |" for scenario, row in zip(some, rows, strict=True)]
        counts = (
            f"{name} {column.count('pass')}" for name, column in zip(heading, zip(*rows, strict=True), strict=True)
        )
        print(f"{path.stem}, passed of {len(some)}: {'; '.join(counts)}")
    TABLE.parent.mkdir(exist_ok=True)
    TABLE.write_text("\n".join(lines) + "\n")
    print(f"Every row: {TABLE}")
    return missed


def campaign(make: MakeDriver, kind: str, seeds: range, allowed: dict[str, float]) -> bool:
    """Prints the counts, and says whether any is over its allowance."""
    verdicts, missed = on_all_cores(partial(verdict, make, kind, seeds[:SAMPLE]), seeds, "Episodes"), False
    print(f"{make.__name__}, {len(seeds):,} {kind} episodes, from seed {seeds[0]:,}:")
    for field, values in zip(episodes.Verdict._fields, zip(*verdicts, strict=True), strict=True):
        line = f"  {field:18}{sum(values):6}"
        if field in allowed:
            limit = int(allowed[field] * len(seeds))
            missed |= sum(values) > limit
            line += (
                f"  (goal: at most {limit}) {[seed for seed, bad in zip(seeds, values, strict=True) if bad][:20] or ''}"
            )
        print(line, flush=True)
    return missed


def main(count: int = EPISODES, first: int = FIRST_SEED) -> int:
    seeds = range(first, first + count)
    missed = [
        suite(),
        campaign(Follower, "sound", seeds, SOUND),
        campaign(Follower, "flawed", seeds[:SAMPLE], FLAWED),
        campaign(Follower, "doubtful", seeds[:SAMPLE], DOUBTFUL),
    ]
    campaign(ReferenceRules, "sound", seeds[:SAMPLE], {})
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
