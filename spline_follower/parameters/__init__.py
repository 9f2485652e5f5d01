"""The parameters: their declarations, and the presets."""

from .declarations import (
    DECLARATIONS,
    GRAVITY,
    Declaration,
    Following,
    ParameterError,
    Parameters,
    Steering,
    Vehicle,
    declaration,
    flatten,
    unknown_parameter,
)

__all__ = [
    "DECLARATIONS",
    "GRAVITY",
    "Declaration",
    "Following",
    "ParameterError",
    "Parameters",
    "Steering",
    "Vehicle",
    "declaration",
    "flatten",
    "unknown_parameter",
]
