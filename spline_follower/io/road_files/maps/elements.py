"""Numbers in the XML of a map."""

import math
from xml.etree.ElementTree import Element

from ....road.errors import RoadError

_LARGEST = 1e9


def number(element: Element, name: str, default: float | None = None) -> float:
    """An attribute, which must be there unless it has a default."""
    text = element.get(name)
    if not text and default is not None:
        return default
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        found = "nothing" if text is None else repr(text[:40])
        raise RoadError(f"<{element.tag}> needs a finite number for {name}, and has {found}")
    return value
