"""From the plan to a speed, an acceleration and the pedals."""

from .controller import LongitudinalController

__all__ = ["LongitudinalController"]
