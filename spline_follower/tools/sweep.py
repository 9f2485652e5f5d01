"""`spline-follower sweep`: the same drive with every combination of some parameter values, on all cores."""

import argparse
import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.table import Table

from ..io.parameter_files import parse_setting
from ..io.road_files import Scene
from ..parameters import Parameters
from ..runtime.rules import load_rules, make_follower
from ..sim.run import drive
from ..sim.world import Conditions
from .advice import symptoms_of
from .drive import conditions_of, measures, outcome_of, scene_of, title_of
from .outcome import Column
from .outputs import check_output
from .road_options import road_options
from .terminal import console, print_json, printable, say
from .workers import on_all_cores

MAX_RUNS = 1000
_MAX_LINES = 10  # as many as there are colours to tell apart
_COLUMNS = {"rms_error": "RMS error (m)", "max_error": "largest error (m)", "time": "time (s)"}


class Trial(NamedTuple):
    """One combination and how it drove."""

    settings: dict[str, Any]
    measures: dict[str, Any]
    problems: list[str]
    symptoms: list[str]
    profile: Column  # rows of distance driven, error and speed

    @property
    def values(self) -> list[str]:
        return [f"{value:g}" if isinstance(value, float) else str(value).lower() for value in self.settings.values()]


def run(arguments: argparse.Namespace, parameters: Parameters) -> int:
    road, texts = Path(arguments.road), arguments.values
    no_road = "=" in arguments.road and not road.exists()
    combinations = combinations_of([arguments.road, *texts] if no_road else texts)
    for settings in combinations:
        load_rules(parameters.updated(settings))  # refuses a conflict or an unknown rule now, not minutes later
    check_output(arguments.plot, (".png",), arguments.overwrite)
    source = None if no_road else road
    scene = scene_of(source, parameters, road_options(arguments))

    task = partial(_trial, scene._replace(lane_map=None), parameters, conditions_of(arguments))
    trials = on_all_cores(task, combinations, "Sweeping", arguments.jobs, arguments.scheduler)
    best = min((trial for trial in trials if not trial.problems), key=lambda t: t.measures["rms_error"], default=None)
    if arguments.plot:
        _draw(trials, title_of(source), arguments.plot)
    if arguments.json:
        runs = [{"settings": t.settings, **t.measures, "problems": t.problems, "symptoms": t.symptoms} for t in trials]
        print_json({"runs": runs, "best": best and best.settings})
    else:
        for note in scene.notes:
            say(note, "dim")
        _print_table(trials, best)
        say(f"Picture: {arguments.plot}" if arguments.plot else "Add --plot FILE.png for a picture.", "dim")
    return 1 if any(trial.problems for trial in trials) else 0


def combinations_of(texts: Sequence[str]) -> list[dict[str, Any]]:
    """Every combination of values that are given as NAME=A,B,C."""
    axes: dict[str, list[Any]] = {}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals:
            raise ValueError(f"values to try are NAME=A,B,C, not {text!r}")
        if name in axes:
            raise ValueError(f"{name} is given twice; put all its values in one list")
        axes[name] = [parse_setting(f"{name}={value}")[1] for value in values.rstrip(",").split(",")]
    if not axes:
        raise ValueError("give the values to try, as in steering.crosstrack_gain=0.05,0.15,0.3")
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise ValueError(f"that makes {count} drives, and the most is {MAX_RUNS}")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _trial(scene: Scene, parameters: Parameters, conditions: Conditions, settings: dict[str, Any]) -> Trial:
    tried = parameters.updated(settings)
    result = drive(scene.roads, scene.actors, tried, make_follower(tried), conditions)
    speed, every = np.abs(result.trace["speed"]), len(result.trace) // 2000 + 1
    distance = np.cumsum(speed) / result.world.parameters.control.rate
    symptoms = list(symptoms_of(outcome_of(result, "", scene)))
    profile = np.column_stack([distance, result.errors, speed])[::every]
    return Trial(settings, measures(result), result.problems, symptoms, profile)


def _print_table(trials: Sequence[Trial], best: Trial | None) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in (*(name.replace(".", ".\n") for name in trials[0].settings), *_COLUMNS.values()):
        table.add_column(heading.replace(" (", "\n("), justify="right", overflow="fold")
    table.add_column("result")
    for trial in trials:
        figures = [f"{trial.measures[key]:.{1 if key == 'time' else 4}f}" for key in _COLUMNS]
        words = ["failed" if trial.problems else "clean", *trial.symptoms, *["least error"] * (trial is best)]
        style = "red" if trial.problems else "bold green" if trial is best else ""
        table.add_row(*map(printable, (*trial.values, *figures, ", ".join(words))), style=style)
    console.print(table)
    for trial in trials:
        if trial.problems:
            say(f"{', '.join(trial.values)}: {' '.join(trial.problems)}", "red")


def _draw(trials: Sequence[Trial], title: str, path: Path) -> None:
    from . import plots

    rows = np.arange(len(trials))
    lined = np.unique(np.linspace(0, len(trials) - 1, _MAX_LINES).round()).astype(int).tolist()
    colours = [f"C{lined.index(row)}" if row in lined else plots.FAINT for row in rows]
    labels = [", ".join(t.values).replace("$", r"\$") + " (failed)" * bool(t.problems) for t in trials]
    height = min(0.8 + 0.2 * len(trials), 12)
    with plots.drawing(12, 5.5 + height) as figure:
        grid = figure.add_gridspec(3, len(_COLUMNS), height_ratios=(height, 2.5, 2))
        for column, (key, heading) in enumerate(_COLUMNS.items()):
            axes = figure.add_subplot(grid[0, column])
            bars = axes.barh(rows, [trial.measures[key] for trial in trials], color=colours)
            if len(trials) <= 60:
                axes.bar_label(bars, fmt="%.3g", padding=3)
            axes.margins(x=0.15)
            named = rows[:: len(trials) // 60 + 1] if column == 0 else rows[:0]
            axes.set_yticks(named, [labels[row] for row in named])
            axes.set(xlabel=heading, ylim=(len(trials) - 0.5, -0.5), axisbelow=True)
        for column, heading in ((1, "left of road (m)"), (2, "speed (m/s)")):
            axes = figure.add_subplot(grid[column, :])
            for row in lined:
                distance, values = trials[row].profile[:, [0, column]].T
                axes.plot(distance, values, color=colours[row], alpha=0.25 if trials[row].problems else 1)
            axes.set_ylabel(heading)
            axes.margins(x=0)
            if column == 1 and (clean := [trial.measures["max_error"] for trial in trials if not trial.problems]):
                reach = 1.2 * max(*clean, 0.01)  # a failed drive would flatten the rest
                axes.set_ylim(-reach, reach)
        axes.set_xlabel("distance driven (m)")
        plots.save_picture(figure, f"{title}: {', '.join(trials[0].settings)}", path)
