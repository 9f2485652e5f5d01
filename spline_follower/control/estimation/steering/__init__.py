"""Estimates how the vehicle is turning, and learns how it answers its steering."""

from .estimator import SteeringEstimator

__all__ = ["SteeringEstimator"]
