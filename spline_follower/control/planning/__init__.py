"""From the estimate and the tracks to a plan: the line to follow, and the acceleration that every speed rule allows."""

from .planner import Planner
from .route import Router

__all__ = ["Planner", "Router"]
