"""Users' speed rules, which `speed.rules` chooses among the installed entry points."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

from ..control.follower import Follower
from ..parameters import ParameterError, Parameters
from ..values.knowledge import Knowledge

GROUP = "spline_follower.rules"


def load_rules(parameters: Parameters) -> list[Callable[..., Any]]:
    """A name is only ever looked up among what is installed, so a bag or a parameter file cannot run other code."""
    return [_load(name) for name in dict.fromkeys(parameters.speed.rules)]


def make_follower(parameters: Parameters, knowledge: Knowledge | None = None) -> Follower:
    """With the rules that its parameters name."""
    return Follower(parameters, rules=load_rules(parameters), knowledge=knowledge)


def _load(name: str) -> Callable[..., Any]:
    installed = entry_points(group=GROUP)
    found = {entry.value: entry for entry in installed if entry.name == name}
    if not found:
        known = ", ".join(sorted(installed.names)) or "none"
        raise ParameterError(
            f"speed.rules names {name!r}, but no installed package has that entry point in {GROUP} (installed: {known})"
        )
    if len(found) > 1:
        raise ParameterError(f"the speed rule {name!r} is installed twice, as {' and '.join(sorted(found))}")
    ((target, entry),) = found.items()
    try:
        rule = entry.load()
    except Exception as error:  # the user's module may raise anything
        raise ParameterError(f"the speed rule {name!r} ({target}) cannot be loaded: {error!r}") from error
    if not callable(rule):
        raise ParameterError(f"the speed rule {name!r} ({target}) is not a function")
    return rule
