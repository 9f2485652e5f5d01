"""What the speed rules see."""

from typing import NamedTuple

from ...parameters import Parameters
from ...road.swept_path import BEHIND
from ...values.longitudinal import DriveState
from ...values.plan import Braking
from ...values.route import Progress
from ...values.tracks import StopLine, Tracks
from .conflicts import Conflicts
from .constraint import Cause, Constraint
from .road_speeds import RoadSpeeds


class Crossing(NamedTuple):
    """A stop line that our road crosses."""

    station: float
    line: StopLine


class Scene(NamedTuple):
    """What the rules see. Places and speeds are those at `time`, when this tick's command will act."""

    parameters: Parameters
    time: float
    station: float  # of the rear axle, on `progress.road`
    travel: float  # from `progress.place` to `station`
    speed: float  # of the reference, or of the vehicle if that is faster
    measured_speed: float  # now
    cruise: float  # what max_speed and the road allow here
    delay: float  # of the throttle and the brake
    jerk: float
    braking: Braking
    state: DriveState | None  # of the last tick
    progress: Progress
    tracks: Tracks
    conflicts: Conflicts
    road_speeds: RoadSpeeds
    in_tables: float  # the distance at which `road_speeds` holds `station`
    steering_limits: tuple[Constraint, ...]  # what the steering allows
    shifting: bool = False  # as in the route
    awaited: str = ""  # as in the frames
    closed_lines: tuple[Crossing, ...] = ()  # the stop lines at which we are to stop

    @property
    def in_emergency(self) -> bool:
        return self.state is DriveState.EMERGENCY

    def distance_to(self, station: float, behind: float = 0.0) -> float:
        """From the rear axle to a station, as the status counts them.

        On a closed road it lies a lap ahead, unless it is just behind us, or no more than `behind` behind us.
        """
        return self._ahead(station - self.progress.road.start, behind)

    def gap_to(self, station: float) -> float:
        """From the bumper to a station of `progress.road`, which may be one leg of the whole."""
        return self._ahead(station, 0.0) - self.parameters.vehicle.nose

    def zone(self, cause: Cause, speed: float, start: float, end: float) -> Constraint:
        """A limit between two stations, from the bumper's entering to the rear axle's leaving."""
        nose, length = self.parameters.vehicle.nose, self.progress.road.distance(start, end, behind=0.0)
        return Constraint(cause, speed, distance=self.distance_to(start, length) - nose, length=length + nose)

    def _ahead(self, station: float, behind: float) -> float:
        road = self.progress.road
        behind = max(behind, min(BEHIND * self.parameters.vehicle.wheelbase, road.length / 4))
        return road.distance(self.progress.place.station, station, behind) - self.travel
