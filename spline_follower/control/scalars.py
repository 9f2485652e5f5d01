"""`min` and `max` for two floats. The built-ins cost three times as much, and a tick makes a hundred such calls."""


def least(one: float, other: float) -> float:
    return other if other < one else one


def most(one: float, other: float) -> float:
    return other if other > one else one


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def within(value: float, size: float) -> float:
    """Clamped to ±size."""
    return size if value > size else -size if value < -size else value
