"""Random trips among SUMO's traffic, by the follower, by SUMO's own driver, and by a follower that is shown nothing."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import get_args

from goals import ROOT, show, show_at_most

from .judge import Judge
from .town import Town
from .trips import Driver, drive

TOWNS = [ROOT.parent / "shared/data/maps/carla" / f"{name}.xodr" for name in ("Town01", "Town10HD")]
FIRST_SEED = 100_000
ROWS = ("arrived", "metres", "lights", "reds run", "contacts, ours", "contacts, others'", "deadlocks, ours")
ROWS += ("jams, in a queue", "jams, without us too", "hard brakings", "needless")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/sumo", description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, default=TOWNS, metavar="MAP.xodr")
    parser.add_argument("--trips", type=int, default=22, help="in each town (default: 22)")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first trip")
    parser.add_argument("--drivers", nargs="+", choices=get_args(Driver), default=get_args(Driver))
    arguments = parser.parse_args()
    if missing := [path for path in arguments.maps if not path.exists()]:
        parser.error(f"there is no {missing[0]}; name two or more OpenDRIVE towns, such as CARLA's")

    totals = {who: Counter[str]() for who in arguments.drivers}
    for town in map(Town, arguments.maps):
        for who, total in totals.items():
            for seed, judge in islice(_trips(town, arguments.seed, who), arguments.trips):
                total.update(judge.counts)
                for event in judge.events if who == "follower" else ():
                    print(f"{town.name}, seed {seed}, {event}", flush=True)
    print(f"{len(arguments.maps) * arguments.trips} trips".ljust(20), *(f"{who:>9}" for who in totals))
    for row in ROWS:
        print(
            f"{row:20}",
            *(f"{'' if (who, row) == ('sumo', 'needless') else total[row]:>9}" for who, total in totals.items()),
        )
    return int(not all(_goals(totals)))


def _trips(town: Town, first_seed: int, who: Driver) -> Iterator[tuple[int, Judge]]:
    """The traffic before our car enters is the same for every driver, and so are the seeds that are passed over."""
    return ((seed, judge) for seed in count(first_seed) if (judge := drive(town, seed, who)))


def _goals(totals: dict[str, Counter[str]]) -> list[bool]:
    met = []
    if ours := totals.get("follower"):
        met += [
            show_at_most(row.capitalize(), ours[row], "", 0)
            for row in ("reds run", "contacts, ours", "deadlocks, ours")
        ]
        met.append(show_at_most("Needless hard brakings", 5000 * ours["needless"] / ours["metres"], "in 5 km", 1))
    if blind := totals.get("blind"):
        caught = blind["reds run"], blind["contacts, ours"]
        met.append(
            show("The blind follower's reds and contacts", "{} and {}".format(*caught), "some of each", all(caught))
        )
    return met


if __name__ == "__main__":
    sys.exit(main())
