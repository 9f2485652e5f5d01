"""The places that a route must pass. Nothing here imports numpy."""

import math
import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple

MAX_PLACES = 1000
_FORM = 'route takes two or more places, as in "10,-2;85,40" or [(10, -2), (85, 40)]'


class Via(NamedTuple):
    """A place in the map's frame."""

    x: float
    y: float
    z: float | None = None  # tells a bridge from the road under it
    yaw: float | None = None  # tells the lanes of one direction from the others

    def __str__(self) -> str:
        return f"{round(self.x, 2):.10g},{round(self.y, 2):.10g}"


def read_places(route: str | Iterable[Any]) -> tuple[Via, ...]:
    """From rows of x, y and perhaps z, or from text, in which `X,Y@DEGREES` adds a heading."""
    try:
        rows = [part for part in route.split(";") if part.strip()] if isinstance(route, str) else list(route)
    except TypeError:
        rows = []
    if len(rows) < 2:
        raise ValueError(f"{_FORM}, not {reprlib.repr(route)}")
    if len(rows) > MAX_PLACES:
        raise ValueError(f"route has {len(rows):,} places; the limit is {MAX_PLACES:,}")
    return tuple(map(_via, rows))


def _via(row: Any) -> Via:
    try:
        via = row if isinstance(row, Via) else _written(row) if isinstance(row, str) else _of_numbers(row)
        if all(math.isfinite(value) for value in via if value is not None):
            return via
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{_FORM}; {reprlib.repr(row)} is no place")


def _written(text: str) -> Via:
    numbers, _, degrees = text.partition("@")
    via = _of_numbers(numbers.strip().strip("()[]").split(","))
    return via._replace(yaw=math.radians(float(degrees))) if degrees else via


def _of_numbers(row: Iterable[Any]) -> Via:
    x, y, *height = map(float, row)
    if len(height) > 1:
        raise ValueError
    return Via(x, y, *height)
