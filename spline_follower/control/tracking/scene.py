"""Our own vehicle and road, as objects are judged against them."""

import cmath
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...parameters import Parameters, Vehicle
from ...road.spline import Place, Road
from ...values import VehicleState
from .corridor import BEHIND

MISALIGNED = 0.3  # rad from the road's direction, past which what lies ahead of the bonnet counts too
STRIP_TIME, MAX_STRIP = 1.5, 3.0  # s and wheelbases for which we go straight on before the steering has turned us


class Scene(NamedTuple):
    parameters: Parameters
    road: Road
    place: Place
    state: VehicleState
    heading: float  # odometry's yaw, less its bias
    bearing_deviation: float  # rad by which objects may be misplaced about us
    grade: float  # rise over run of the way just driven
    frame_time: float

    @property
    def vehicle(self) -> Vehicle:
        return self.parameters.vehicle

    @property
    def age(self) -> float:
        """How much older the frame is than `state`."""
        return self.state.time - self.frame_time

    @property
    def viewpoint(self) -> complex:
        """Where the rear axle was at the time of the frame."""
        return complex(self.state.x, self.state.y) - cmath.rect(self.state.speed * self.age, self.heading)

    @property
    def is_off_the_line(self) -> bool:
        misaligned = abs(angle_between(self.heading, self.place.heading)) > MISALIGNED
        return misaligned or abs(self.place.offset) > self.vehicle.width / 2

    @property
    def strip_length(self) -> float:
        """How far ahead of the rear axle we are bound to go straight on, with the stop gap."""
        travel = clamp(STRIP_TIME * self.state.speed, 0.0, MAX_STRIP * self.vehicle.wheelbase)
        return self.vehicle.nose + self.parameters.following.stop_gap + travel

    def local(self, position: complex) -> complex:
        """Ahead of the rear axle, and to the left of it."""
        return (position - complex(self.state.x, self.state.y)) * cmath.rect(1.0, -self.heading)


def distance_ahead(road: Road, place: Place, station: float, vehicle: Vehicle) -> float:
    """From the rear axle. On a closed road, only what is just behind us is not a lap ahead."""
    return road.distance(place.station, station, min(BEHIND * vehicle.wheelbase, road.length / 4))
