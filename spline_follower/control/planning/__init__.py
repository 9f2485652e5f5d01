"""From the estimate and the tracks to a plan: the line to follow, and the acceleration that every speed rule allows."""

from .planner import Planner

__all__ = ["Planner"]
