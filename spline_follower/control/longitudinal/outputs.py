"""The three maps from a wanted acceleration to what vehicles obey: pedals, an acceleration and a speed."""

from ...geometry import clamp
from ...parameters import Vehicle
from ...values.longitudinal import PedalModel

ERROR_TRIM = 0.4  # m/s added to the commanded speed for each m/s that is missing
FORCE_TRIM = 0.15  # s; the same for each m/s^2 of drag, which takes out the sag of the vehicle's own speed loop


def pedal_for(acceleration: float, model: PedalModel, vehicle: Vehicle) -> float:
    """The inverse of the pedal model. −1 is full brake and 1 is full throttle; it is not clamped."""
    force = acceleration + model.drag
    if force > 0:
        return force / (model.throttle_gain * vehicle.max_acceleration)
    return force / (model.brake_gain * vehicle.max_deceleration)


def outside_deadzone(pedal: float, last: float, deadzone: float) -> float:
    """No pedal is pressed for less than the dead zone. One that is down eases off through it, so it cannot chatter."""
    return pedal if abs(pedal) >= deadzone or pedal * last > 0 else 0.0


def stated_acceleration(pedal: float, vehicle: Vehicle) -> float:
    """What the pedal gives by the parameters. A vehicle that falls short of this is learned as weak pedals are."""
    return pedal * (vehicle.max_acceleration if pedal > 0 else vehicle.max_deceleration)


def trimmed_speed(reference: float, error: float, drag: float, top: float) -> float:
    """The reference with the feedback that a vehicle needs if it obeys only the speed."""
    trimmed = reference + ERROR_TRIM * error + FORCE_TRIM * drag
    return clamp(trimmed, 0.0, min(2 * reference, max(reference, top)))
