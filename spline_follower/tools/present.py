"""Shows the outcome of a drive or a replay: on the terminal or as JSON, and in the files that were asked for."""

import argparse
from collections.abc import Sequence
from typing import Any

from .advice import advise
from .outcome import Outcome
from .outputs import check_output
from .terminal import print_figures, print_json, say


def check_outputs(arguments: argparse.Namespace) -> None:
    """Call it before the run."""
    check_output(arguments.report, (".html", ".htm"), arguments.overwrite)
    check_output(arguments.plot, (".png",), arguments.overwrite)


def present(
    outcome: Outcome, arguments: argparse.Namespace, result: dict[str, Any], figures: Sequence[tuple[str, str]] = ()
) -> None:
    """`result` holds the verb's own keys for --json, and `figures` its own lines for the summary."""
    figures = list(figures)
    # matplotlib takes longer to import than a short drive takes to run.
    if arguments.plot:
        from .plots import write_picture

        write_picture(outcome, arguments.plot)
        figures.append(("Picture", str(arguments.plot)))
    if arguments.report:
        from .report import write_report

        write_report(outcome, arguments.report)
        figures.append(("Report", str(arguments.report)))
    if arguments.json:
        advice = [item._asdict() for item in advise(outcome)]
        problems = [outcome.comparison] * outcome.commands_differ + list(outcome.problems)
        print_json({**result, "problems": problems, "notes": list(outcome.notes), "advice": advice})
    else:
        print_summary(outcome, figures)


def print_summary(outcome: Outcome, figures: Sequence[tuple[str, str]] = ()) -> None:
    """Notes, verdict, problems, the headline figures and these further ones, and advice."""
    for note in outcome.notes:
        say(note, "dim")
    say(f"{outcome.title}: {outcome.verdict}", "bold red" if outcome.problems else "bold green")
    for problem in outcome.problems:
        say(f"  {problem}", "red")
    if outcome.comparison:
        say(outcome.comparison, "bold red" if outcome.commands_differ else "bold green")
    print_figures([*outcome.figures(), *figures])
    for item in advise(outcome):
        say(f"{item.symptom.capitalize()}. {item.evidence} Try:", "yellow")
        for line in item.commands(outcome.node):
            say(f"  {line}")
