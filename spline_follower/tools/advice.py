"""Says which parameters to change for each symptom that a run shows, after trying the change on a second run."""

import shlex
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..parameters import DECLARATIONS, ParameterError, Parameters
from . import symptoms
from .outcome import Outcome, Settings
from .symptoms import Signals

_HIGH, _LOW = 1.3, 0.77  # times the usual value
_IMPROVEMENT = 0.8  # a change helps if it leaves at most this share of the symptom
_MIN_TICKS = 10


class Advice(NamedTuple):
    """One symptom, where it showed, and new values for the parameters that mend it."""

    symptom: str
    evidence: str
    settings: Settings

    def commands(self, node: str) -> list[str]:
        """The lines to paste into a shell."""
        return [
            f"ros2 param set {shlex.quote(node)} {name} {str(value).lower()}" for name, value in self.settings.items()
        ]


class _Remedy(NamedTuple):
    symptom: str
    find: Callable[[Signals], str | None]
    measure: Callable[[Signals], float]
    suspects: dict[str, float]  # each goes back to its usual value, if it lies beyond this factor of it
    alternatives: dict[str, float]  # factors, tried one at a time if that does not help
    needs_learning: bool = False


_REMEDIES = (
    _Remedy(
        "running wide",
        symptoms.running_wide,
        symptoms.largest_error,
        {"curvature.grip_usage": _HIGH, "curvature.lateral_friction": _HIGH, "curvature.sample_span": 10},
        {"curvature.lateral_friction": 0.4, "steering.crosstrack_gain": 2, "speed.max_speed": 0.7},
        needs_learning=True,
    ),
    _Remedy(
        "weaving",
        symptoms.weaving,
        symptoms.steering_activity,
        {
            "steering.crosstrack_gain": _HIGH,
            "steering.look_ahead_base": _LOW,
            "steering.max_yaw_delta": _LOW,
            "steering.heading_weight": _LOW,
        },
        {"steering.crosstrack_gain": 0.5, "speed.max_speed": 0.7},
        needs_learning=True,
    ),
    _Remedy(
        "corner cutting",
        symptoms.corner_cutting,
        symptoms.largest_error,
        {"steering.crosstrack_gain": _LOW, "steering.look_ahead_base": _HIGH, "steering.max_yaw_delta": _HIGH},
        {"curvature.grip_usage": 0.6, "steering.crosstrack_gain": 2},
        needs_learning=True,
    ),
    _Remedy(
        "pedal chatter",
        symptoms.pedal_chatter,
        symptoms.pedal_activity,
        {"speed.throttle_gain": _HIGH},
        {"speed.throttle_gain": 0.5},
    ),
    _Remedy(
        "late braking",
        symptoms.late_braking,
        symptoms.hardest_foreseen_braking,
        {"speed.decel_rate": _HIGH, "speed.throttle_gain": _HIGH},
        {"speed.decel_rate": 0.7, "vehicle.brake_delay": 2},
    ),
)


def symptoms_of(outcome: Outcome) -> dict[str, str]:
    """The evidence for each. There is none for a good run, or for one that other parameters drove."""
    if len(outcome.trace) < _MIN_TICKS or not outcome.obeyed:
        return {}
    signals = Signals(outcome)
    return {remedy.symptom: evidence for remedy in _REMEDIES if (evidence := remedy.find(signals))}


@lru_cache(maxsize=1)  # the summary and the report both ask, and each trial is a whole run
def advise(outcome: Outcome) -> list[Advice]:
    """For each symptom, the first change that passes its trial, with the earlier advice applied.

    Unusual values are set back before anything else is tried, since one of them can cause several symptoms.
    """
    shown, advice, latest = symptoms_of(outcome), list[Advice](), outcome
    remaining, applied = set(shown), Settings()
    for changes, remedy in product((_usual_values, _alternatives), _REMEDIES):
        if outcome.rerun is None or remedy.symptom not in remaining:
            continue
        for settings in changes(remedy, latest):
            if not (applied.keys().isdisjoint(settings) and _is_a_valid_change(latest.parameters, settings)):
                continue
            trial = outcome.rerun(applied | settings)
            if _helps(latest, trial, remedy):
                advice.append(Advice(remedy.symptom, shown[remedy.symptom], settings))
                # In a replay the vehicle does not respond, so the other symptoms may be mere effects of this one.
                remaining = set() if outcome.replayed else (remaining - {remedy.symptom}) & symptoms_of(trial).keys()
                latest, applied = trial, applied | settings
                break
    return advice


def _helps(before: Outcome, after: Outcome, remedy: _Remedy) -> bool:
    """A simulated drive must get better. A replay can show only that the commands change."""
    if before.replayed:
        return after.trace.digest() != before.trace.digest()
    milder = remedy.measure(Signals(after)) <= _IMPROVEMENT * remedy.measure(Signals(before))
    return milder and len(after.problems) <= len(before.problems)


def _usual_values(remedy: _Remedy, outcome: Outcome) -> list[Settings]:
    parameters = outcome.parameters
    values, settings = parameters.as_mapping(), Settings()
    usual_values = Parameters.from_mapping({"vehicle.wheelbase": parameters.vehicle.wheelbase}).as_mapping()
    if remedy.needs_learning and not parameters.steering.learning:
        settings["steering.learning"] = True
    for name, factor in remedy.suspects.items():
        usual = usual_values[name]
        if values[name] > usual * factor if factor > 1 else values[name] < usual * factor:
            settings[name] = _rounded(name, usual)
    return [settings]


def _alternatives(remedy: _Remedy, outcome: Outcome) -> list[Settings]:
    values = outcome.parameters.as_mapping()
    values["speed.max_speed"] = min(values["speed.max_speed"], outcome.top_speed)  # a higher one never applied
    return [{name: _rounded(name, values[name] * factor)} for name, factor in remedy.alternatives.items()]


def _rounded(name: str, value: float) -> float:
    return min(max(float(f"{value:.2g}"), DECLARATIONS[name].low), DECLARATIONS[name].high)


def _is_a_valid_change(parameters: Parameters, settings: Settings) -> bool:
    try:
        return parameters.updated(settings) != parameters
    except ParameterError:
        return False
