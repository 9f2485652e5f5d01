"""Steering: the three-error blend as feedback, around a feed-forward through a vehicle model learned while driving."""

from .controller import SteeringController

__all__ = ["SteeringController"]
