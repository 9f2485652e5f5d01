"""Roads of a known shape, for trying the controller on."""

from spline_follower import Road
from spline_follower.io.road_files import scene_from_mapping


def drawn(*parts: float | tuple[float, float]) -> Road:
    """A number is a straight's length; a pair is an arc's degrees, left positive, and its radius."""
    segments = [
        {"arc": part[0], "radius": part[1]} if isinstance(part, tuple) else {"straight": part} for part in parts
    ]
    return scene_from_mapping({"roads": [{"segments": segments}]}, "a drawn road").roads[0]
