"""What the speed rules see."""

from typing import NamedTuple

from ...parameters import Parameters
from ...values.longitudinal import DriveState
from ...values.plan import Braking
from ...values.route import Progress
from ...values.tracks import StopLine, Tracks, distance_ahead
from .road_speeds import RoadSpeeds


class Scene(NamedTuple):
    """What the rules see. Places and speeds are those at `time`, when this tick's command will act."""

    parameters: Parameters
    time: float
    station: float  # of the rear axle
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
    road_speeds: RoadSpeeds
    in_tables: float  # the distance at which `road_speeds` holds `station`
    steering_speed: float  # what the steering allows
    shifting: bool = False  # as in the estimate
    closed_lines: tuple[StopLine, ...] = ()  # the stop lines at which we are to stop

    @property
    def in_emergency(self) -> bool:
        return self.state is DriveState.EMERGENCY

    def distance_to(self, station: float) -> float:
        """From the rear axle."""
        return distance_ahead(self.progress.road, self.progress.place, station, self.parameters.vehicle) - self.travel
