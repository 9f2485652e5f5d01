"""What the speed rules see."""

from typing import NamedTuple

from ...parameters import Parameters, Vehicle
from ...values.estimate import Progress
from ...values.plan import Braking
from ...values.tracks import Tracks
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
    progress: Progress
    tracks: Tracks
    road_speeds: RoadSpeeds
    in_tables: float  # the distance at which `road_speeds` holds `station`
    steering_speed: float  # what the steering allows

    def distance_to(self, station: float) -> float:
        """From the rear axle."""
        return distance_ahead(self.progress, station, self.parameters.vehicle) - self.travel


def distance_ahead(progress: Progress, station: float, vehicle: Vehicle) -> float:
    """On a closed road, only what is just behind us is not a lap ahead."""
    road = progress.road
    return road.distance(progress.place.station, station, behind=min(4 * vehicle.wheelbase, road.length / 4))
