"""Our own vehicle and road, as objects are judged against them."""

import cmath

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values import VehicleState

MISALIGNED = 0.3  # rad from the road's direction, past which what lies ahead of the bonnet counts too
STRIP_TIME, MAX_STRIP = 1.5, 3.0  # s and wheelbases for which we go straight on before the steering has turned us


class Scene:
    def __init__(
        self,
        parameters: Parameters,
        road: Road,
        place: Place,
        state: VehicleState,
        *,
        frame_time: float,
        yaw_bias: float = 0.0,
        bearing_deviation: float = 0.0,
        grade: float = 0.0,
    ) -> None:
        self.parameters, self.vehicle = parameters, parameters.vehicle
        self.road, self.place, self.state = road, place, state
        self.frame_time, self.age = frame_time, state.time - frame_time  # how much older the frame is than `state`
        self.heading = state.yaw + yaw_bias
        self.bearing_deviation = bearing_deviation  # rad by which objects may be misplaced about us
        self.grade = grade  # rise over run of the way just driven
        # Where the rear axle was at the time of the frame.
        self.viewpoint = complex(state.x, state.y) - cmath.rect(state.speed * self.age, self.heading)
        misaligned = abs(angle_between(self.heading, place.heading)) > MISALIGNED
        self.is_off_the_line = misaligned or abs(place.offset) > self.vehicle.width / 2

    @property
    def strip_length(self) -> float:
        """How far ahead of the rear axle we are bound to go straight on, with the stop gap."""
        travel = clamp(STRIP_TIME * self.state.speed, 0.0, MAX_STRIP * self.vehicle.wheelbase)
        return self.vehicle.nose + self.parameters.following.stop_gap + travel

    def local(self, position: complex) -> complex:
        """Ahead of the rear axle, and to the left of it."""
        return (position - complex(self.state.x, self.state.y)) * cmath.rect(1.0, -self.heading)
