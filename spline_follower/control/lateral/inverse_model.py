"""The equations of `values/single_track.py`, turned round: what to send for a wanted line."""

import math
from typing import NamedTuple

from ...geometry import clamp
from ...parameters import Vehicle
from ...road.smoothed import LinePoint, Skid
from ...values.single_track import SWING_TIME, Axle, Model

MAX_GRIP_USED = 0.8  # share of the tyres' limit, squared, up to which the inverse follows their saturation
MAX_SOFTENING = 4.0  # of a tyre's tangent; a softer one would make the steering leap at each change of curvature
QUICK_LAG, MAX_OVERDRIVE = 0.3, 3.0  # s; feedback overdrives a slower steering to this lag, by at most this factor


class ReferenceState(NamedTuple):
    """The motion that keeps the rear axle on the line."""

    turn: float
    slip: float
    aim: float
    request: float  # the aim to ask the lag for


class InverseModel:
    """How the vehicle answers its steering at about one speed."""

    def __init__(self, vehicle: Vehicle, model: Model, speed: float, acceleration: float) -> None:
        response = model.response(vehicle, speed, acceleration)
        self.model, self.speed, self.lag = model, response.speed, response.lag
        self.effective_wheelbase, self.wheel_rate = response.effective_wheelbase, response.wheel_rate
        self._front, self._rear = response.front, response.rear
        self._wheelbase, self._acceleration = vehicle.wheelbase, acceleration
        self.overdrive = clamp(self.lag / QUICK_LAG, 1.0, MAX_OVERDRIVE)  # the feedback meets a lag this much shorter
        self.skid = Skid(
            pivot=model.pivot * vehicle.wheelbase,
            swing=model.swing * vehicle.wheelbase,
            settling=self.speed * SWING_TIME,
        )

    def reference(self, line: LinePoint, speed: float) -> ReferenceState:
        """A digit after a name counts its derivatives in time."""
        wheelbase, acceleration = self._wheelbase, self._acceleration
        curvature1 = speed * line.curvature1
        curvature2 = speed**2 * line.curvature2 + acceleration * line.curvature1
        load = speed**2 * line.curvature
        # These three are divided by the speed, so that they hold at rest.
        load1 = speed * curvature1 + 2 * acceleration * line.curvature
        load2 = speed * curvature2 + 4 * acceleration * curvature1
        load3 = speed**4 * line.curvature3

        slip, slip_per_load = _tyre(self._rear, load)
        turn = wheelbase * (line.curvature + slip_per_load * load1)
        turn1 = wheelbase * (curvature1 + slip_per_load * load2)
        turn2 = wheelbase * (curvature2 + slip_per_load * load3)

        front_slip, front_slip_per_load = _tyre(self._front, load + speed * turn1)
        aim = turn - slip + front_slip
        aim1 = turn1 + speed * (front_slip_per_load * (load1 + turn2) - slip_per_load * load1)
        return ReferenceState(turn=turn, slip=slip, aim=aim, request=aim + self.lag * aim1)

    def wheel_angle(self, aim: float) -> float:
        """The root of wheel + progression × wheel³ = aim: a close guess, and one step of Newton's method."""
        progression = self.model.progression
        wheel = aim / (1 + 3 * progression * aim**2) ** (1 / 3)
        return wheel - (wheel + progression * wheel**3 - aim) / (1 + 3 * progression * wheel**2)

    def aim_of(self, turn: float) -> float:
        """The aim that holds a steady, gentle turn."""
        return turn * self.effective_wheelbase / self._wheelbase

    def without_lags(self, offset: float, yaw: float, turn: float, slip: float, aim: float) -> tuple[float, float]:
        """The offset and direction of a car with no lag and no slip, of which ours is a late copy.

        The arguments are differences from the reference state. Feedback on the result meets a plain kinematic car, so
        the same gains suit any steering and any tyres.
        """
        speed, lag, direction = self.speed, self.lag / self.overdrive, turn - slip
        front_time, rear_time = self._front.compliance * speed, self._rear.compliance * speed
        # The integrals over all past time of the rear slip, of the front axle's direction and of the aim.
        slip_sum = rear_time * (yaw - slip)
        direction_sum = self._wheelbase * yaw / speed - slip_sum
        aim_sum = direction_sum + front_time * (direction + yaw)
        yaw_rate_per_aim = speed / self.effective_wheelbase
        lead = slip_sum + yaw_rate_per_aim * (lag * aim_sum + front_time * direction_sum + rear_time * slip_sum)
        return offset + speed * lead, yaw + yaw_rate_per_aim * (lag * aim + front_time * direction + rear_time * slip)


def _tyre(axle: Axle, load: float) -> tuple[float, float]:
    """An axle's slip under a load, and its derivative by the load."""
    spare = 1 - min(axle.saturation * load**2, MAX_GRIP_USED)
    secant = axle.compliance / math.sqrt(spare)
    return secant * load, min(secant / spare, MAX_SOFTENING * axle.compliance)
