"""The three maps from a wanted acceleration to what vehicles obey: pedals, an acceleration and a speed."""

from ...geometry import clamp
from ...parameters import Vehicle
from ...values.longitudinal import PedalModel

MAX_TRIM = 1.0  # m/s between the commanded speed and the reference, for a car


def acceleration_of(pedal: float, model: PedalModel, vehicle: Vehicle) -> float:
    """The pedal model, while the vehicle moves forward."""
    if pedal > 0:
        return pedal * model.throttle_gain * vehicle.max_acceleration - model.drag
    return pedal * model.brake_gain * vehicle.max_deceleration - model.drag


def pedal_for(acceleration: float, model: PedalModel, vehicle: Vehicle) -> float:
    """The inverse of the pedal model. −1 is full brake and 1 is full throttle; it is not clamped."""
    force = acceleration + model.drag
    if force > 0:
        return force / (model.throttle_gain * vehicle.max_acceleration)
    return force / (model.brake_gain * vehicle.max_deceleration)


def coasts(pedal: float, pressed: float, deadzone: float) -> bool:
    """The other pedal is not pressed for less than the dead zone. The one in use may go as low as it needs to."""
    return abs(pedal) < deadzone and pedal * pressed <= 0


def stated_acceleration(pedal: float, vehicle: Vehicle) -> float:
    """What the pedal gives by the parameters. A vehicle that falls short of this is learned as weak pedals are."""
    return pedal * (vehicle.max_acceleration if pedal > 0 else vehicle.max_deceleration)


def trimmed_speed(reference: float, trim: float, limit: float, vehicle: Vehicle) -> float:
    """`trim` is the integral of the commanded acceleration beyond the reference's.

    With it, a vehicle that obeys only the speed moves as one with exactly the stated pedals, and is learned as that.
    """
    most = min(MAX_TRIM * vehicle.speed_scale, reference)
    return min(reference + clamp(trim, -most, most), max(reference, limit))
