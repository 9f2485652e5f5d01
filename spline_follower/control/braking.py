"""Braking curves, and the figures that all speed limits share."""

import math

from ..parameters import Parameters
from .scalars import least, most


class Braking:
    """How this vehicle slows down.

    The target speed chases its limit with the time constant `response`, which keeps the jerk within
    `speed.max_jerk`. Every limit is therefore read `preview` seconds early, and the target lands on it softly.
    """

    def __init__(self, parameters: Parameters) -> None:
        self.comfortable = parameters.comfortable_braking
        self.firm = 1.1 * self.comfortable  # the top of the comfortable tier: room to catch up with the curve
        self.at_once = 1.01 * self.firm  # the least need that skips the jerk limit
        self.grip = parameters.grip
        self._brakes = parameters.vehicle.max_deceleration
        self.response = least(
            max(0.5 * self.comfortable / parameters.speed.max_jerk, 1.5 * parameters.vehicle.brake_delay, 0.2), 1.2
        )
        self._rising = least(parameters.speed.accel_rate, parameters.control.rate)
        self._falling = least(parameters.speed.decel_rate, parameters.control.rate)
        self.preview = 2.5 * self.response
        self.pace = parameters.vehicle.speed_scale
        # The speed for manoeuvres near full lock.
        self.walking = self.pace * least(4.0, math.sqrt(6 * self.grip))

    def smooth(self, limit: float, target: float) -> float:
        """The smoothing rule, target += (limit − target) × clamp(dt × rate, 0, 1), as an acceleration."""
        return (limit - target) * (self._rising if limit > target else self._falling)

    def chase(self, limit: float, target: float) -> float:
        """The same for a limit that has to be met at a place."""
        return (limit - target) * self._rising if limit > target else (limit - target) / self.response

    def hardest(self, lateral: float) -> float:
        """The deceleration that is left while cornering at this acceleration."""
        grip_squared = self.grip * self.grip
        spare = grip_squared - lateral * lateral
        left = math.sqrt(spare if spare > 0.1 * grip_squared else 0.1 * grip_squared)
        # Tyres grip a little better along than across, so brakes that nearly match the grip may be used in full.
        return self._brakes if left > 0.95 * self._brakes else left

    def approach(self, distance: float, final: float) -> float:
        """The v of v² = final² + 2·b·(distance − v × preview), and `final` from there on."""
        if distance <= final * self.preview:
            return final
        early = self.comfortable * self.preview
        return math.sqrt(early * early + final * final + 2.0 * self.comfortable * distance) - early

    def reach(self, speed: float) -> float:
        """How far ahead a stop begins to matter."""
        return speed * (0.5 * speed / self.comfortable + self.preview)


def insistence(limit: float, target: float) -> float:
    """0 on the braking curve, and 1 at twice its speed: so far over it, chasing the limit alone would roll on."""
    return least(2.0 - 2.0 * limit / target, 1.0) if limit < target else 0.0


def needed(speed: float, final: float, distance: float) -> float:
    """The steady deceleration that reaches a final speed in a distance, or soon after if that is next to none."""
    return (speed * speed - final * final) / (2.0 * most(distance, 0.3 * speed)) if speed > final else 0.0
