"""How hard this vehicle can brake, and how hard it should."""

import math

from ...geometry import clamp
from ...parameters import Parameters
from ...values.longitudinal import LongitudinalEstimate
from ...values.plan import Braking

COMFORTABLE_SHARE = 0.75  # of what the brakes and the tyres give; the rest is kept in reserve
FIRM_RATIO = 1.1  # to the comfortable deceleration: room to catch up with a braking curve
ASSURED_SHARE = 0.85  # of the least that the brakes may give
CORNERING_RESERVE = 1.05  # the steering needs more than the bend itself, for its corrections
LEAST_SHARE = 0.4  # of the grip is always used for braking, since only slowing ends a slide
LEAST_DECELERATION = 0.2  # m/s^2; it keeps the braking curves finite on a slope that the brakes cannot hold


def available_braking(parameters: Parameters, pedals: LongitudinalEstimate, grip: float) -> Braking:
    """We plan for the weakest brakes that may be, but see a danger in them only once they have proven weak."""
    stated = parameters.vehicle.max_deceleration
    downhill = min(pedals.model.drag, 0.0)  # drag that helps is not counted on: it fades with the speed
    most = max(min(pedals.most_brake_gain * stated, grip) + downhill, LEAST_DECELERATION)
    least = max(min(pedals.least_brake_gain * stated, grip) + downhill, LEAST_DECELERATION)
    comfortable = min(parameters.comfortable_braking, COMFORTABLE_SHARE * most)
    return Braking(
        planned=min(comfortable, COMFORTABLE_SHARE * least),
        comfortable=comfortable,
        firm=FIRM_RATIO * comfortable,
        assured=ASSURED_SHARE * least,
    )


def spare_grip(grip: float, cornering: float) -> float:
    """What the friction circle leaves along the road, beside a lateral acceleration."""
    return math.sqrt(max(grip * grip - (CORNERING_RESERVE * cornering) ** 2, (LEAST_SHARE * grip) ** 2))


def comfortable_jerk(parameters: Parameters, speed: float) -> float:
    """ISO 15622 allows twice the jerk at 5 m/s that it does at 20; we keep a little under that."""
    slowness = clamp((20 - speed / parameters.vehicle.time_scale) / 15, 0.0, 1.0)
    return parameters.speed.max_jerk * (1 + 0.9 * slowness)
