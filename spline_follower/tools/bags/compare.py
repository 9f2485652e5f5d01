"""Holds a replay's commands against those in its bag, or against a saved run."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...io.atomic import atomic_output
from ..outcome import Column, Outcome
from .playback import Replay

FIELDS = {"steering_angle": "rad", "speed": "m/s", "acceleration": "m/s^2", "throttle": "", "brake": ""}
_HEADER = ",".join(("time", *FIELDS))


class Tolerances(NamedTuple):
    """The largest differences that pass."""

    steering: float  # rad
    speed: float  # m/s
    acceleration: float  # m/s^2; for the pedals, the same as a share of what they can give
    slack: int = 0  # ticks that a command may come early or late
    settling: float = 0.0  # s that are not compared, from when the follower first has a road


# The same inputs give the same bits on one machine. This leaves room for another machine's rounding.
STRICT = Tolerances(1e-5, 1e-4, 1e-3)
# The recorded node knew things from before the bag began, or the bag does not say which inputs each tick used.
LIVE = Tolerances(0.015, 0.4, 0.7, slack=2, settling=10.0)


class Comparison(NamedTuple):
    """`sentence` gives the verdict and, if the commands differ, the first divergence."""

    passed: bool
    exact: bool
    sentence: str
    tolerances: Tolerances
    largest: dict[str, float]
    first_divergence: dict[str, Any] | None = None


def save_run(outcome: Outcome, path: Path) -> None:
    """A CSV file with nine digits, which is all that a float32 has."""
    rows = np.column_stack([outcome.elapsed, outcome.trace.commands()])
    with atomic_output(path) as draft:
        np.savetxt(draft, rows, fmt="%.9g", delimiter=",", header=_HEADER, comments="")


def read_run(path: Path) -> Column:
    """The commands of a file that `save_run` wrote, and that may have been through a spreadsheet since."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines()
    delimiter = max(",;\t", key="".join(lines[:10]).count)
    try:
        records = [[cell.strip() for cell in cells] for cells in csv.reader(lines, delimiter=delimiter)]
    except csv.Error:
        records = []
    table = [(number, cells) for number, cells in enumerate(records, start=1) if any(cells)]
    if len(table) < 2 or not set(FIELDS) <= set(header := table[0][1]):
        raise ValueError(f"{path} is not a run as --save writes it: the line {_HEADER}, and then one for each tick")
    rows = []
    for number, cells in table[1:]:
        try:
            row = dict(zip(header, cells, strict=True))
            rows.append([float(row[name]) for name in FIELDS])
        except ValueError:
            raise ValueError(
                f"{path}, line {number}: expected {len(header)} cells, with numbers for commands"
            ) from None
    return np.array(rows).astype(np.float32).astype(float)


def compare(replay: Replay, saved: Column | None, chosen: Mapping[str, Any]) -> Comparison:
    """Against a saved run, or else the bag. `chosen` holds the fields of `Tolerances`, None where the user set none."""
    outcome, replayed = replay.outcome, replay.outcome.trace.commands()
    usual = STRICT if saved is not None or replay.faithful else LIVE
    tolerances = usual._replace(**{name: value for name, value in chosen.items() if value is not None})
    if saved is not None:
        against, expected, counted = "the saved run", saved, np.ones(len(replayed), dtype=bool)
        if len(saved) != len(replayed):
            sentence = f"The saved run has {len(saved)} ticks, and this one has {len(replayed)}."
            return Comparison(passed=False, exact=False, sentence=sentence, tolerances=tolerances, largest={})
    else:
        against, expected, counted = "the bag", replay.recorded, _answered(replay)
        replayed = np.column_stack([replayed[:, :2], np.abs(replayed[:, 2])])  # AckermannDrive holds a magnitude

    exact = bool((replayed == expected)[counted].all())
    settled = counted & _settled(replay, tolerances.settling)
    if tolerances.settling and not exact and settled.any():  # too short to settle is no reason to pass
        counted = settled
    differences = np.where(counted[:, None], _differences(replayed, expected, tolerances.slack), 0)
    largest = dict(zip(FIELDS, differences.max(axis=0).tolist(), strict=False))
    allowed = _allowed(tolerances, outcome)[: expected.shape[1]]
    beyond = ~(differences <= allowed)
    if not beyond.any():
        within = ", ".join(f"{largest[name]:.2g} {FIELDS[name]}" for name in list(FIELDS)[:3])
        since = "" if counted.all() else f", from {outcome.elapsed[counted][0]:.1f} s on"
        sentence = f"The commands match {against} " + ("exactly." if exact else f"within {within}{since}.")
        return Comparison(passed=True, exact=exact, sentence=sentence, tolerances=tolerances, largest=largest)

    tick, column = np.argwhere(beyond)[0].tolist()
    field, time = list(FIELDS)[column], float(outcome.elapsed[tick])
    ours, theirs = float(replayed[tick, column]), float(expected[tick, column])
    reason = outcome.trace.labels("reason")[tick]
    bound = f"{allowed[column]:.2g} {FIELDS[field]}".rstrip()
    sentence = (
        f"The commands diverge from {against} at {time:.2f} s (tick {tick}): {field} is {ours:.6g}, not {theirs:.6g} "
        f"± {bound}. {beyond.any(axis=1).sum()} of {counted.sum()} ticks differ. The status there: {reason}"
    )
    first = {"tick": tick, "time": time, "field": field, "replayed": ours, "expected": theirs, "reason": reason}
    return Comparison(
        passed=False, exact=False, sentence=sentence, tolerances=tolerances, largest=largest, first_divergence=first
    )


def _answered(replay: Replay) -> NDArray[np.bool_]:
    """The ticks from the first odometry on. Before it the node only waits, and a recorder seldom has all of that."""
    if replay.topics.drive is None:
        raise ValueError("the bag has no commands to compare with; --save a run, and --compare with that file")
    has_command = ~np.isnan(replay.recorded).all(axis=1)
    answered = np.logical_or.accumulate(has_command & ~np.isnan(replay.outcome.trace["state_time"]))
    if not answered.any():
        raise ValueError("this part of the bag has no commands that answer odometry, so there is nothing to compare")
    return answered


def _settled(replay: Replay, settling: float) -> NDArray[np.bool_]:
    ticks = len(replay.outcome.trace)
    period = np.ptp(replay.outcome.elapsed) / max(ticks - 1, 1)
    return (np.arange(ticks) + replay.head_start) * period >= settling


def _allowed(tolerances: Tolerances, outcome: Outcome) -> Column:
    """In the order of FIELDS."""
    vehicle, acceleration = outcome.parameters.vehicle, tolerances.acceleration
    throttle, brake = acceleration / vehicle.max_acceleration, acceleration / vehicle.max_deceleration
    return np.array([tolerances.steering, tolerances.speed, acceleration, throttle, brake])


def _differences(replayed: Column, expected: Column, slack: int) -> Column:
    """How far each side lies outside what the other spans within `slack` ticks, so that neither can hide a spike."""

    def outside(values: Column, other: Column) -> Column:
        near = sliding_window_view(np.pad(other, ((slack, slack), (0, 0)), mode="edge"), 2 * slack + 1, axis=0)
        return np.maximum(np.fmin.reduce(near, axis=2) - values, values - np.fmax.reduce(near, axis=2))

    return np.maximum(np.maximum(outside(replayed, expected), outside(expected, replayed)), 0)
