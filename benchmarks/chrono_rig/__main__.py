"""Drives Project Chrono's vehicles with only their data sheets given. Exits 0 only if every figure meets its goal."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

from .drives import AT_REST, OURS, Drive, measure
from .laws import LAWS
from .plant import MODELS

UNITS = {"emergency": "s", "last speed": "m/s", "bump speed": "m/s"}  # the rest are in metres

Goals = dict[str, tuple[float, float]]  # the least and the most of a figure
CALM: Goals = {"emergency": (0, 0), "last speed": (0, AT_REST)}
EXACT: Goals = CALM | {"RMS": (0, 0.025), "worst": (0, 0.15), "left": (0, 1)}
STOPS: Goals = CALM | {"bump speed": (6.5, 8.3), "gap": (3.5, 4.5)}

DRIVES: dict[Drive, Goals] = {
    **{Drive(name, "circuit", law): EXACT if law == OURS else {} for name in MODELS for law in (OURS, *LAWS)},
    **{Drive(name, "street"): STOPS for name in MODELS},
    Drive("van", "circuit", play=2): {"worst": (0, 0.6), "left": (0, 1)},
    Drive("van", "circuit", "stiff-pid", play=2): {},
    Drive("bus", "street", brake_gain=0.5): {"gap": (3, 5), "last speed": (0, AT_REST)},
}


def _in_a_process_of_its_own(drive: Drive) -> dict[str, float]:
    """So that a crash in native code is an error, where a pool of workers would wait for ever."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, drive).result()


def _show(drive: Drive, figures: dict[str, float]) -> bool:
    """Print a drive's line, and say whether it met its goals."""
    goals = DRIVES[drive]
    misses = [f"{name} {low:g} to {high:g}" for name, (low, high) in goals.items() if not low <= figures[name] <= high]
    shown = ", ".join(f"{name} {value:.3g} {UNITS.get(name, 'm')}" for name, value in figures.items())
    verdict = "MISS" if misses else "ok  " if goals else "peer"
    print(f"{verdict} {drive}: {shown}" + (f" (goals: {', '.join(misses)})" if misses else ""), flush=True)
    return not misses


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/chrono", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the drives whose names hold every word, such as: van ours")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many at a time; one a core by default")
    given = parser.parse_args()
    drives = [drive for drive in DRIVES if all(word in str(drive) for word in given.words)]
    if not drives:
        parser.error(f"no drive's name holds every word; they are: {'; '.join(map(str, DRIVES))}")
    with ThreadPoolExecutor(given.jobs) as pool:
        met = list(map(_show, drives, pool.map(_in_a_process_of_its_own, drives)))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
