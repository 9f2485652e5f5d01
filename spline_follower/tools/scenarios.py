"""`spline-follower scenarios`: the scenario suite against the user's parameters, on all cores."""

import argparse
from functools import partial

from rich.table import Table

from ..parameters import Parameters
from ..runtime.rules import load_rules, make_follower
from ..sim.conditions import Interface
from ..sim.scenarios import SUITE, Result, Scenario, judge, load_scenarios
from ..wording import nearest
from .terminal import console, print_json, printable, say
from .workers import on_all_cores

INTERFACES: tuple[Interface, ...] = ("ackermann", "pedals")


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    scenarios = [scenario for path in arguments.files or SUITE for scenario in load_scenarios(path)]
    names = [scenario.name for scenario in scenarios]
    for words in arguments.only:
        if not any(words.casefold() in name.casefold() for name in names):
            raise ValueError(f"no scenario's name holds {words!r}; the nearest is {nearest(words, names)!r}")
    if arguments.only:
        scenarios = [s for s in scenarios if any(words.casefold() in s.name.casefold() for words in arguments.only)]

    load_rules(parameters)  # refuses an unknown one before any worker starts
    task = partial(_on_each_interface, parameters)
    rows = on_all_cores(task, scenarios, "Driving the scenarios", arguments.jobs, arguments.scheduler)
    failures = [result for row in rows for result in row if result.failures]
    failed = sum(any(result.failures for result in row) for row in rows)
    if arguments.json:
        results = [result._asdict() for row in rows for result in row]
        print_json({"passed": len(rows) - failed, "failed": failed, "results": results})
    else:
        _print_table(rows)
        for result in failures:
            say(f"\n{result.name}, on {result.interface}:".strip(), "bold red")
            for failure in result.failures:
                say(f"  {failure}")
        say(f"{len(rows) - failed} passed, {failed} failed", "bold")
    return 1 if failed else 0


def _on_each_interface(parameters: Parameters, scenario: Scenario) -> list[Result]:
    return [judge(scenario, parameters, interface, make_follower) for interface in INTERFACES]


def _print_table(rows: list[list[Result]]) -> None:
    table = Table("scenario", *INTERFACES, box=None, pad_edge=False)
    for row in rows:
        marks = ["FAIL" if result.failures else "pass" for result in row]
        table.add_row(printable(row[0].name), *marks, style="red" if "FAIL" in marks else "")
    console.print(table)
