"""Angles and plane frames."""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def angle_between(start: float, end: float) -> float:
    """The shorter turn from one direction to another, left positive."""
    return math.remainder(end - start, math.tau)


def along_and_across(x: float, y: float, heading: float) -> tuple[float, float]:
    """The components of a vector along a heading, and to the left of it."""
    cos, sin = math.cos(heading), math.sin(heading)
    return x * cos + y * sin, y * cos - x * sin
