"""Holds a played scenario to its rules, and says what failed and where."""

import math
from typing import NamedTuple

import numpy as np

from ...control.follower import Follower
from ...parameters import Parameters
from ..conditions import Interface
from ..run import MakeDriver
from .description import Rule, Scenario
from .play import play
from .scale import Scale
from .signals import LABELS, SIGNALS, Subject

IN_LANE = Rule("error", max=0.85)  # a 1.8 m car in a 3.5 m lane


class Result(NamedTuple):
    name: str
    interface: Interface
    failures: list[str]  # a sentence each; none is a pass


def judge(scenario: Scenario, parameters: Parameters, interface: Interface, make: MakeDriver = Follower) -> Result:
    """Beside its rules, a run must touch nothing, run no stop line and, unless a rule says otherwise, stay in lane."""
    scale, runs = Scale.of(parameters, scenario.grows), play(scenario, parameters, interface, make)
    twins = play(scenario, parameters, interface, make, twin=True) if scenario.twin else None
    rules = list(scenario.expect)
    if not any(rule.of in ("error", "offset") for rule in rules):
        rules.append(IN_LANE)
    failures = []
    for index, run in enumerate(runs):
        ahead, twin = runs[index - 1] if index else None, twins[index] if twins else None
        subject = Subject(run, ahead, twin, scale.time, scale.speed)
        if run.contact and not scenario.unavoidable:
            found = [f"contact at {run.world.vehicle.speed:.1f} m/s, {_where(subject, -1)}"]
        else:
            found = run.offences + [failure for rule in rules if (failure := _broken(rule, subject, scale))]
        failures += [f"follower {index + 1}: {failure}" if len(runs) > 1 else failure for failure in found]
    return Result(scenario.name, interface, failures)


def _where(subject: Subject, tick: int) -> str:
    return f"at {subject.run.trace['time'][tick]:.2f} s, station {subject.run.stations[tick]:.1f} m"


def _bounds(low: float | None, high: float | None, factor: float) -> tuple[float, float]:
    return -math.inf if low is None else low * factor, math.inf if high is None else high * factor


def _between(values: np.ndarray, low: float | None, high: float | None, factor: float) -> np.ndarray:
    low, high = _bounds(low, high, factor)
    return (values >= low) & (values <= high)


def _broken(rule: Rule, subject: Subject, scale: Scale) -> str:
    run = subject.run
    ticks = np.flatnonzero(
        _between(run.trace["time"], rule.after, rule.before, scale.time)
        & _between(run.stations, rule.from_station, rule.to_station, scale.length)
    )
    if not len(ticks):
        return f"the run never came to where {rule.of} is checked; it ended {_where(subject, -1)}"
    ticks = ticks[-1:] if rule.when == "finally" else ticks

    if rule.of in LABELS:
        labels = run.trace.labels(rule.of)[ticks]
        holds = np.array([rule.says in label for label in labels])
        worst = int(np.argmin(holds))
        complaint = f"{rule.of} was {labels[worst]!r}, which does not say {rule.says!r}"
    else:
        signal = SIGNALS[rule.of]
        factor, values = getattr(scale, signal.scales_with, 1.0), signal.values(subject)[ticks]
        holds, (low, high) = _between(values, rule.min, rule.max, factor), _bounds(rule.min, rule.max, factor)
        finite = np.nan_to_num(values, nan=1e30, posinf=1e30)
        excess = np.maximum(low - finite, finite - high)
        worst = int(np.argmin(excess) if rule.when == "ever" else np.argmax(excess))
        bound = f"under {low:.3g}" if values[worst] < low else f"over {high:.3g}"
        complaint = f"{rule.of} was {f'{values[worst]:.3g} {signal.unit}'.strip()}, {bound}"
    if holds.any() if rule.when == "ever" else holds.all():
        return ""
    return f"{complaint}, {'at best, ' * (rule.when == 'ever')}{_where(subject, ticks[worst])}"
