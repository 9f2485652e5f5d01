"""From odometry and roads to the vehicle's state, its model, and its place on a road."""

from .estimator import Estimator

__all__ = ["Estimator"]
