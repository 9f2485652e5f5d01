"""A map's lanes and how they join, whatever format they were read from."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..geometry import Array
from .errors import RoadError

LANE_WIDTH = 3.5  # m; every length in a map is for lanes this wide, and shrinks with narrower ones
SPACING = 0.5  # m between the points of a lane, at most
MAX_LANE_POINTS = 4_000_000  # 2,000 km of lanes
LEFT, RIGHT = 0, 1

Kind = Literal["light", "stop", "bump"]
Turn = Literal["left", "straight", "right"]


class Neighbour(NamedTuple):
    """A lane that runs alongside another, in the same direction, from its start to its end."""

    lane: int
    allowed: NDArray[np.bool_]  # whether the markings allow a change into it, at each point of the other


@dataclass(eq=False)
class Lane:
    """A centre line in the direction of travel. Lanes refer to each other by their index in the map."""

    name: str
    points: Array  # (N, 3)
    widths: Array
    limits: Array  # m/s; NaN where the map does not say, so that the last limit still holds
    in_junction: bool = False
    has_corners: bool = False  # it was drawn as a polygon
    turn: Turn | None = None  # the way that it leads through a junction, if the map says
    successors: list[int] = field(default_factory=list)
    predecessors: list[int] = field(default_factory=list)
    neighbours: dict[int, Neighbour] = field(default_factory=dict)  # by side

    @cached_property
    def places(self) -> np.ndarray:
        """The points as x + iy."""
        return self.points[:, 0] + 1j * self.points[:, 1]

    @cached_property
    def stations(self) -> Array:
        return stations_of(self.places)

    @cached_property
    def headings(self) -> Array:
        return np.angle(np.gradient(self.places))

    @property
    def curvatures(self) -> Array:
        """The turn across a metre or so to each side of a point, over that length."""
        headings, reach = np.unwrap(self.headings), 2 * SPACING * scale_of(self.widths.max())
        ahead, behind = (np.interp(self.stations + way, self.stations, headings) for way in (reach, -reach))
        return (ahead - behind) / (2 * reach)

    @property
    def length(self) -> float:
        return float(self.stations[-1])


class Feature(NamedTuple):
    """The stop line of a light or a sign, or a speed bump, on one lane. The pose is that of its middle."""

    kind: Kind
    id: str  # of the signal, the object or the regulatory element; it repeats for each lane
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    lane: int  # that it governs
    station: float  # along that lane; negative if the line is painted before the lane begins

    def scaled(self, factor: float) -> "Feature":
        lengths = ("x", "y", "z", "length", "width", "station")
        return self._replace(**{name: getattr(self, name) * factor for name in lengths})


@dataclass(eq=False)
class LaneMap:
    name: str
    lanes: list[Lane]
    scale: float  # 1 for a full-size map, and less for a model's
    features: list[Feature] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.lanes:
            raise RoadError("this map has no lane that a car may drive")

    @property
    def length(self) -> float:
        """Of all lanes together."""
        return sum(lane.length for lane in self.lanes)

    def join(self, before: int, after: int) -> bool:
        """Make one lane the successor of another, if they meet. A lane that narrows to nothing ends to one side."""
        first, second = self.lanes[before], self.lanes[after]
        gap = abs(second.places[0] - first.places[-1])
        meet = gap <= LANE_WIDTH * self.scale and math.cos(second.headings[0] - first.headings[-1]) > 0
        if meet and after not in first.successors:
            first.successors.append(after)
            second.predecessors.append(before)
        return meet

    def straightest(self, indices: list[int]) -> int:
        return min(indices, key=lambda index: -math.cos(np.subtract(*self.lanes[index].headings[[0, -1]])))

    def scaled(self, factor: float) -> "LaneMap":
        """Speeds are scaled so that cornering is as hard as on the original."""
        lanes = [
            replace(lane, points=lane.points * factor, widths=lane.widths * factor, limits=lane.limits * factor**0.5)
            for lane in self.lanes
        ]
        features = [feature.scaled(factor) for feature in self.features]
        return LaneMap(self.name, lanes, self.scale * factor, features)


def scale_of(lane_width: float) -> float:
    """Lanes down to two thirds of the usual width are narrow streets; narrower ones are a model's."""
    return max(lane_width / LANE_WIDTH, 0.02) if lane_width < LANE_WIDTH * 2 / 3 else 1.0


def check_size(points: float) -> None:
    if not points <= MAX_LANE_POINTS:
        raise RoadError(f"this map has more than {MAX_LANE_POINTS * SPACING / 1000:,.0f} km of lanes, the limit")


def stations_of(places: np.ndarray) -> Array:
    """The distance along a polyline of x + iy to each of its points."""
    return np.concatenate([[0.0], np.cumsum(np.abs(np.diff(places)))])
