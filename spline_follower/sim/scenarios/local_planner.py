"""A local planner: it sends the next stretch of the road, many times a second."""

from dataclasses import dataclass

import numpy as np

from ...io.validation import Positive
from ...road.spline import Road
from ..world import World

MAX_POINTS = 10_000


@dataclass(frozen=True)
class LocalPlanner:
    length: Positive = 60.0  # m
    spacing: Positive = 1.0  # m between points
    period: Positive = 0.1  # s
    from_vehicle: bool = False  # its first point is the vehicle, and not the road abreast of it

    def __post_init__(self) -> None:
        if not self.spacing <= self.length <= MAX_POINTS * self.spacing:
            raise ValueError(f"length must be from 1 to {MAX_POINTS:,} times the spacing")

    def path(self, world: World) -> Road:
        """It ends where the road does, or one point beyond the vehicle once that is past the end."""
        road, start = world.road, world.place.station
        length = self.length if road.closed else max(min(self.length, road.length - start), self.spacing)
        shape = road.shape(start + np.linspace(0, length, round(length / self.spacing) + 1))
        points = np.column_stack([shape.x, shape.y])
        if self.from_vehicle:
            error = world.localiser.position_error
            points[0] = world.vehicle.x + error.real, world.vehicle.y + error.imag
        return Road(points, name=road.name, speed_limit=road.speed_limit)
