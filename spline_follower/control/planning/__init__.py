"""From the estimate and the tracks to a plan: the line to follow, and the acceleration that every speed rule allows."""

from .constraint import Cause, Constraint
from .line import LinePlanner
from .planner import Planner
from .route import Router
from .rules import Rule
from .scene import Scene
from .user_rules import RuleError

__all__ = ["Cause", "Constraint", "LinePlanner", "Planner", "Router", "Rule", "RuleError", "Scene"]
