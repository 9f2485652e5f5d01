"""The one kind of speed constraint, and what follows from it: a speed limit, an acceleration, and a danger."""

import math
from typing import NamedTuple

from ...parameters import Parameters
from ...values.longitudinal import Reference
from .braking import comfortable_jerk

SETTLING_RATE = 4.0  # 1/s at which the reference takes out the last of a speed error, where a place has to be met
PLANNED_JERK = 0.92  # of the jerk limit is planned for; the rest is for catching up
SHORTEST_NOTICE = 0.3  # s; a place that is nearer is met that much later, or the least error would ask for full braking


class Cause(NamedTuple):
    """What users read of a constraint."""

    name: str  # in `Status.limit` and `Status.limits`
    slowed: str  # the reason while it wins
    stopped: str = ""  # the same at rest, if that differs
    subject: str = ""  # in "Braking hard for ..."


class Constraint(NamedTuple):
    """Be no faster than `speed` at a place. With no distance, that is a plain speed limit."""

    cause: Cause
    speed: float
    distance: float = 0.0  # to the place, from where the vehicle is when the command acts
    deceleration: float = 0.0  # of the braking curve that leads there; a lower one makes slowing begin earlier
    place_speed: float = 0.0  # along the road: 0, `speed` for a place that is followed, or negative
    acceleration: float = 0.0  # how `speed` changes: a limit that varies along the road, or a lead that brakes
    margin: float = math.inf  # m by which it may be met late with no danger
    rate: float = SETTLING_RATE  # 1/s at which a speed over `speed` comes down
    max_deceleration: float = math.inf  # the most braking that it deserves


def approach_rate(error: float, gain: float, limit: float) -> float:
    """How fast an error may close, if that rate itself changes no faster than `limit` and both are to end at 0.

    This is the square-root law √(2 × limit × error), with a linear part of slope `gain` about 0.
    """
    linear = limit / (gain * gain)
    if abs(error) <= linear:
        return gain * error
    return math.copysign(math.sqrt(limit * (2 * abs(error) - linear)), error)


def allowed_motion(constraint: Constraint, speed: float, jerk: float, parameters: Parameters) -> Reference:
    """The speed that a constraint allows now, and the acceleration that it allows to a reference at `speed`.

    Far from the place, the reference approaches the braking curve within the jerk limit, and then rides it down.
    Near the place it levels off at the constraint's own speed.
    """
    excess = speed - constraint.speed
    rate = constraint.rate if excess > 0 else SETTLING_RATE
    levelling = constraint.acceleration - approach_rate(excess, rate, jerk)
    if excess < 0:
        levelling = min(levelling, max(constraint.acceleration, 0.0) - parameters.speed.accel_rate * excess)
    if constraint.distance <= 0:
        return Reference(speed=constraint.speed, acceleration=max(levelling, -constraint.max_deceleration))

    braking, place_speed, lead_braking = constraint.deceleration, constraint.place_speed, -constraint.acceleration
    distance, final = constraint.distance, constraint.speed - place_speed
    if lead_braking > 0 and (lead_braking >= braking or place_speed * braking <= speed * lead_braking):
        # The place comes to rest before we are down to its speed, so what counts is where it does.
        distance += place_speed * place_speed / (2 * lead_braking)
        place_speed = lead_braking = 0.0
        levelling = -approach_rate(speed, rate, jerk)

    # From here on, speeds and decelerations are relative to the place.
    closing, braking = speed - place_speed, braking - lead_braking
    easing_time = braking / (PLANNED_JERK * comfortable_jerk(parameters, constraint.speed))
    distance -= min(final * easing_time / 2 + braking * easing_time * easing_time / 24, distance)
    curve = math.sqrt(final * final + 2 * braking * distance)
    if closing < curve:
        headroom = curve - closing
        # The curve falls more slowly while we are below it; over the whole approach, by the cube root of the ratio.
        falling = braking * (max(closing, 0.0) / max(curve, 1e-9)) ** (1 / 3)
        riding = min(
            approach_rate(headroom, SETTLING_RATE, PLANNED_JERK * jerk) - falling,
            parameters.speed.accel_rate * headroom,
        )
    else:
        riding = (final * final - closing * closing) / (2 * distance + 1e-9)
    acceleration = max(riding - lead_braking, levelling, -constraint.max_deceleration)
    return Reference(speed=max(place_speed + curve, 0.0), acceleration=acceleration)


def required_deceleration(constraint: Constraint, speed: float, room: float, wait: float = 0.0) -> float:
    """The least steady deceleration that meets a constraint within `room`, if it begins after a wait."""
    place_speed, final = constraint.place_speed, constraint.speed
    lead_braking = -constraint.acceleration if place_speed > 0 else 0.0
    room -= speed * wait
    if lead_braking > 0:
        wait = min(wait, place_speed / lead_braking)
    room += (place_speed - lead_braking * wait / 2) * wait
    place_speed, final = place_speed - lead_braking * wait, final - lead_braking * wait
    closing = speed - place_speed
    room = max(room, SHORTEST_NOTICE * (speed if place_speed <= 0 < final else 0.1 * closing), 1e-3)
    if lead_braking > 0 and 2 * room * lead_braking >= closing * place_speed:
        return speed * speed / (2 * room + place_speed * place_speed / lead_braking)  # it stops before we match it
    if speed <= final:
        return 0.0
    return lead_braking + (closing * closing - (final - place_speed) ** 2) / (2 * room)


def gentle_deceleration(cruise: float, final: float, distance: float, most: float) -> float:
    """Of the braking curve that leaves `cruise` at least `distance` before its place."""
    if cruise <= final or distance <= 0:
        return most
    return min((cruise * cruise - final * final) / (2 * distance), most)
