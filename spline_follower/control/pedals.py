"""From an acceleration and a speed error to the throttle and brake."""

from ..parameters import Parameters
from .scalars import clamp


def pedal(speed_error: float, acceleration: float, parameters: Parameters) -> float:
    """−1 is full brake and 1 is full throttle: the reference's feedback around a feed-forward."""
    vehicle = parameters.vehicle
    ahead = acceleration / (vehicle.max_acceleration if acceleration > 0.0 else vehicle.max_deceleration)
    return clamp(speed_error * parameters.speed.throttle_gain + ahead, -1.0, 1.0)


def outside_deadzone(wanted: float, last: float, deadzone: float) -> float:
    """Coast inside the dead zone. A pedal that is down stays at its edge a little longer, so it cannot chatter."""
    if abs(wanted) >= deadzone:
        return wanted
    if wanted * last > 0.0 and abs(wanted) > 0.5 * deadzone:
        return deadzone if wanted > 0.0 else -deadzone
    return 0.0
