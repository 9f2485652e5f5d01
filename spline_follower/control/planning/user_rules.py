"""A user's speed rule may raise or give nonsense. That stops the vehicle, with a reason that names the rule."""

import math
from collections.abc import Iterable
from functools import partial

from ...values.freshness import is_number
from .constraint import Cause, Constraint
from .rules import Rule
from .scene import Scene


class RuleError(Exception):
    """Its text is the reason for stopping."""


def checked(rule: Rule) -> Rule:
    if not callable(rule):
        raise ValueError(f"a speed rule must be a function of the scene, not {rule!r}")
    return partial(_ask, rule)


def _ask(rule: Rule, scene: Scene) -> Iterable[Constraint]:
    try:
        given = rule(scene)
        constraints = [given] if isinstance(given, Constraint) else list(given or ())
        for constraint in constraints:
            _check(constraint)
    except Exception as error:
        name = getattr(rule, "__name__", type(rule).__name__)
        raise RuleError(f"Stopped because the speed rule {name} failed ({repr(error)[:120]}); mend it.") from error
    return [constraint for constraint in constraints if constraint.speed < math.inf > constraint.distance]


def _check(constraint: Constraint) -> None:
    if not isinstance(constraint, Constraint) or not isinstance(constraint.cause, Cause):
        raise TypeError("it must give Constraints, each with a Cause")
    for name, value in zip(Constraint._fields[1:], constraint[1:], strict=True):
        signed = name in ("distance", "place_speed", "acceleration")
        if not (value == math.inf or is_number(value)) or (value < 0 and not signed):
            raise ValueError(f"{name} is {value!r}")
