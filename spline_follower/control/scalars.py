"""`min` and `max` for two floats. The built-ins cost three times as much.

The lines that every tick runs use a plain conditional, which is quicker again, and write 2.0 for 2, since CPython
has fast paths for two floats only.
"""


def least(one: float, other: float) -> float:
    return other if other < one else one


def most(one: float, other: float) -> float:
    return other if other > one else one


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def within(value: float, size: float) -> float:
    """Clamped to ±size."""
    return size if value > size else -size if value < -size else value
