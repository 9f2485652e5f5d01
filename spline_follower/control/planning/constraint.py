"""The one kind of speed constraint, and what follows from it: a speed limit, an acceleration, and a danger."""

import math
from typing import NamedTuple

from ...parameters import Parameters
from .braking import comfortable_jerk

# Times are for a car, and shrink with a smaller vehicle.
SETTLING_TIME = 0.22  # s, the time constant with which the last of a speed error is taken out
SHORTEST_NOTICE = 0.08  # s; a nearer place is met that much later, or the least error would ask for full braking
# Shares of the jerk limit that are planned for, to build braking up and to ease it off. The rest is for catching up.
BUILDING_JERK, EASING_JERK = 0.9, 0.98


class Cause(NamedTuple):
    """What users read of a constraint."""

    name: str  # in `Status.limit` and `Status.limits`
    slowed: str  # the reason while it wins
    stopped: str = ""  # the same at rest, if that differs
    subject: str = ""  # in "Braking hard for ..."


class Constraint(NamedTuple):
    """Be no faster than `speed` at a place, and for `length` beyond it. With no distance, that is a plain speed limit.

    A stop, whose speed is 0, holds however far its place is overrun.
    """

    cause: Cause
    speed: float
    distance: float = 0.0  # to the place, from where the vehicle is when the command acts
    deceleration: float = 0.0  # of the braking curve that leads there; 0 takes the one that is planned for comfort
    length: float = 0.0
    place_speed: float = 0.0  # along the road: 0, `speed` for a place that is followed, or negative
    acceleration: float = 0.0  # how `speed` changes: a limit that varies along the road, or a lead that brakes
    margin: float = math.inf  # m by which it may be met late with no danger
    contact: float = math.inf  # m by which it may be met late with no collision
    begins_in: float = 0.0  # s; until then it may be overrun, as something is that has yet to enter our lane
    risk: float = 1.0  # the probability of that danger; the lower it is, the longer hard braking waits
    confirmed: bool = True  # if not, it may be a ghost: the danger draws comfortable braking at once, but no more
    rate: float = math.inf  # 1/s; a speed over `speed` comes down no faster than this
    max_deceleration: float = math.inf  # the most braking that it deserves

    @property
    def has_ended(self) -> bool:
        return self.speed > 0 and self.distance < -self.length


def approach_rate(error: float, gain: float, limit: float) -> float:
    """How fast an error may close, if that rate itself changes no faster than `limit` and both are to end at 0.

    This is the square-root law √(2 × limit × error), with a linear part of slope `gain` about 0.
    """
    linear = limit / (gain * gain)
    if -linear <= error <= linear:
        return gain * error
    return math.copysign(math.sqrt(limit * (2 * abs(error) - linear)), error)


def gentle_deceleration(cruise: float, final: float, distance: float, most: float) -> float:
    """Of the braking curve that leaves `cruise` at least `distance` before its place."""
    if cruise <= final or distance <= 0:
        return most
    return min((cruise * cruise - final * final) / (2 * distance), most)


class Approach:
    """How this vehicle meets a constraint: in comfort, and at the least."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._rising_rate = parameters, parameters.speed.accel_rate
        time_scale = parameters.vehicle.time_scale
        self._settling_rate = min(1 / (SETTLING_TIME * time_scale), parameters.control.rate / 2)
        self._notice = SHORTEST_NOTICE * time_scale

    def allowed(self, constraint: Constraint, speed: float, jerk: float) -> tuple[float, float]:
        """The speed that a constraint allows now, and the acceleration that it allows at `speed`.

        Far from the place, we approach the braking curve within the jerk limit, and then ride it down. Near the
        place, we level off at the constraint's own speed.
        """
        limit, acceleration = constraint.speed, self._levelling(constraint, speed, jerk)
        if constraint.distance > 0:
            limit, riding = self._riding(_at_its_rest(constraint, speed), speed, BUILDING_JERK * jerk)
            acceleration = max(acceleration, riding)
        elif constraint.distance < 0 and speed > limit:  # too late to level off gently
            room = max(constraint.distance + constraint.margin, speed / self._settling_rate)
            acceleration = min(acceleration, (limit * limit - speed * speed) / (2 * room))
        return limit, max(acceleration, -constraint.max_deceleration)

    def _levelling(self, constraint: Constraint, speed: float, jerk: float) -> float:
        """The smoothing rule, target += (limit − target) × rate × dt, within the jerk limit."""
        error, trend = constraint.speed - speed, constraint.acceleration
        if error < 0:
            return trend + approach_rate(error, min(constraint.rate, self._settling_rate), jerk)
        settling = trend + approach_rate(error, self._settling_rate, jerk)
        return min(settling, max(trend, 0.0) + self._rising_rate * error)

    def _riding(self, constraint: Constraint, speed: float, jerk: float) -> tuple[float, float]:
        """The speed of the braking curve, and the acceleration that leads on to it. Both are worked out relative to
        the place, from closing² = final² + 2 × braking × distance.
        """
        closing, final = speed - constraint.place_speed, constraint.speed - constraint.place_speed
        braking = constraint.deceleration + constraint.acceleration
        easing_jerk = EASING_JERK * comfortable_jerk(self._parameters, constraint.speed)
        easable = (6 * easing_jerk**2 * constraint.distance) ** (1 / 3)  # no more can be eased off in time
        braking = min(braking, easable)
        easing = braking / easing_jerk
        distance = max(constraint.distance - final * easing / 2 - braking * easing * easing / 24, 1e-9)
        curve = math.sqrt(final * final + 2 * braking * distance)
        if closing >= curve:
            acceleration = (final * final - closing * closing) / (2 * distance)
        else:
            # The curve falls more slowly while we are below it; over the whole approach, by the ratio's cube root.
            falling = braking * (closing / curve) ** (1 / 3) if closing > 0 else 0.0
            headroom = curve - closing
            acceleration = min(
                approach_rate(headroom, self._settling_rate, jerk) - falling, self._rising_rate * headroom
            )
        return constraint.place_speed + curve, constraint.acceleration + acceleration

    def required_deceleration(self, constraint: Constraint, speed: float, room: float, wait: float = 0.0) -> float:
        """The least steady deceleration that meets a constraint within `room`, if it begins after a wait."""
        place_speed, final = constraint.place_speed, constraint.speed
        lead_braking = -constraint.acceleration if place_speed > 0 else 0.0
        shed = min(lead_braking * wait, place_speed) if lead_braking else 0.0
        room += (place_speed - shed / 2) * (shed / lead_braking if shed else wait) - speed * wait
        place_speed, final = place_speed - shed, final - shed
        closing = speed - place_speed
        if (left := constraint.begins_in - wait) > self._notice and place_speed > 0 and 2 * room < closing * left:
            # We draw level with it first, and must have fallen behind again by then; if need be, by stopping.
            falling = lead_braking + 2 * (closing * left - room) / left**2
            ahead = room + place_speed * min(left, place_speed / (2 * lead_braking + 1e-9))
            return max(falling, 0.0) if falling * left < speed else speed * speed / (2 * max(ahead, 1e-3))
        room = max(room, self._notice * closing, 1e-3)
        if lead_braking and 2 * room * lead_braking >= closing * place_speed:
            return speed * speed / (2 * room + place_speed * place_speed / lead_braking)  # it stops before we match it
        if speed <= final:
            return 0.0
        return lead_braking + (closing * closing - (final - place_speed) ** 2) / (2 * room)


def _at_its_rest(constraint: Constraint, speed: float) -> Constraint:
    """A place that comes to rest before we are down to its speed counts by where it does."""
    lead_speed, lead_braking, braking = constraint.place_speed, -constraint.acceleration, constraint.deceleration
    if lead_braking > 0 and (lead_braking >= braking or lead_speed * braking <= speed * lead_braking):
        distance = constraint.distance + lead_speed * lead_speed / (2 * lead_braking)
        return Constraint(constraint.cause, 0.0, distance, braking)
    return constraint
