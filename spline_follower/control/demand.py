"""What passes between the speed limits and the throttle and brake."""

from dataclasses import dataclass

from ..values import Limits


@dataclass(slots=True)
class Motion:
    """The vehicle at the moment when this tick's command will act."""

    time: float
    speed: float
    measured: float  # the speed in the last odometry sample
    travel: float  # from the place of the last odometry sample
    target: float  # the speed that it has been asked to have by then
    slack: float  # s that are lost if braking builds up within the jerk limit


@dataclass(slots=True)
class Demand:
    limits: Limits
    limit: str  # the name of the lowest
    speed: float  # its value
    acceleration: float  # what comfort asks for
    needed: float = 0.0  # the deceleration that safety needs
    danger: str = ""  # the name of the limit that needs it
    unavoidable: bool = False
    lateral: float = 0.0  # the cornering that braking must share the grip with
    cause: str = ""  # the tag of the object behind `danger`, or else behind `limit`
    gap: float | None = None
    lead_id: int | None = None
    stop_station: float | None = None
