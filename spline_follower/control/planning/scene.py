"""What the speed rules see."""

from typing import NamedTuple

from ...parameters import Parameters
from ...values.estimate import Progress
from ...values.plan import Braking
from ...values.tracks import Tracks, distance_ahead
from .road_speeds import RoadSpeeds


class Scene(NamedTuple):
    """What the rules see. Places and speeds are those at `time`, when this tick's command will act."""

    parameters: Parameters
    time: float
    station: float  # of the rear axle
    travel: float  # from `progress.place` to `station`
    speed: float  # of the reference, or of the vehicle if that is faster
    cruise: float  # what max_speed and the road allow here
    delay: float  # of the throttle and the brake
    jerk: float
    braking: Braking
    in_emergency: bool
    progress: Progress
    tracks: Tracks
    road_speeds: RoadSpeeds
    in_tables: float  # the distance at which `road_speeds` holds `station`
    steering_speed: float  # what the steering allows

    def distance_to(self, station: float) -> float:
        """From the rear axle."""
        return distance_ahead(self.progress.road, self.progress.place, station, self.parameters.vehicle) - self.travel
