"""Watches whether the vehicle keeps to the road, and whether it turns the way that it is steered."""

import math

from ..parameters import Parameters
from ..road.drivable import full_lock
from ..road.spline import Place
from ..values import VehicleState
from .progress import angle_between
from .scalars import least, most


class LaneWatch:
    def __init__(self, parameters: Parameters) -> None:
        self.configure(parameters)
        self.forget_steering()
        self.rejoin()

    def configure(self, parameters: Parameters) -> None:
        vehicle = parameters.vehicle
        self._wheelbase, self._deviation = vehicle.wheelbase, parameters.path.max_deviation
        self._turning_radius = 1 / full_lock(vehicle)
        self._pace, self._second = vehicle.speed_scale, least(vehicle.speed_scale, 1.0)  # small vehicles live faster
        self._steadying = 0.15 * self._second
        self._lane = least(self._deviation, vehicle.width)

    def rejoin(self) -> None:
        """Wherever the vehicle is now, it may make its way to the road from there."""
        self.misplacement = 0.0  # 1 and up calls for the joining speed
        self.strayed = False
        self._checked: VehicleState | None = None  # when the steering's sign was last looked at
        self.offset = 0.0  # from the road, with the edge taken off pose noise
        self._angle, self._allowed, self._time = 0.0, math.inf, -math.inf

    def forget_steering(self) -> None:
        self.reversed = False
        self._confirmed = False
        self._asked = self._turned = self._moving_for = 0.0
        self._sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def update(self, state: VehicleState, place: Place, steering_angle: float, in_control: bool) -> None:
        time, offset, angle = state.time, place.offset, angle_between(place.heading, state.yaw)
        kept, self._time = 1.0 - (time - self._time) / self._steadying, time
        if kept > 0.0:
            offset, angle = offset + (self.offset - offset) * kept, angle + (self._angle - angle) * kept
        self.offset, self._angle = offset, angle
        if not self._confirmed:
            if (last := self._checked) is None or not in_control:
                self._checked = state
            elif time - last.time > 0.3 * self._steadying:
                self._check_sign(steering_angle, last, state)
        distance = abs(offset)
        aside, askew = distance / self._lane, 2.0 * abs(angle)
        self.misplacement = aside if aside > askew else askew
        if not in_control:
            self._allowed = math.inf
        elif self._allowed != self._deviation:
            # A vehicle that points away from the road needs room to turn round; the allowance only ever shrinks.
            room = 3 * self._turning_radius * (1 - math.cos(angle)) + abs(state.speed * math.sin(angle))
            self._allowed = most(least(self._allowed, distance + room + self._deviation / 2), self._deviation)
        self.strayed = distance > self._allowed

    def _check_sign(self, asked: float, last: VehicleState, state: VehicleState) -> None:
        """Correlate the wheel angle asked for with the one that the yaw shows, until the sign is certain."""
        speed, dt, self._checked = state.speed, state.time - last.time, state
        if speed <= 0.7 * self._pace:
            return
        turned = self._wheelbase * angle_between(last.yaw, state.yaw) / (speed * dt)
        dt /= self._second
        x = self._asked = self._asked + (asked - self._asked) * least(dt / 0.4, 1.0)
        y = self._turned = self._turned + (turned - self._turned) * least(dt / 0.2, 1.0)
        self._moving_for += dt
        keep, (weight, sum_x, sum_y, sum_xx, sum_yy, sum_xy) = 1.0 - least(0.25 * dt, 1.0), self._sums
        weight, sum_x, sum_y = weight * keep + dt, sum_x * keep + x * dt, sum_y * keep + y * dt
        sum_xx, sum_yy, sum_xy = sum_xx * keep + x * x * dt, sum_yy * keep + y * y * dt, sum_xy * keep + x * y * dt
        self._sums = weight, sum_x, sum_y, sum_xx, sum_yy, sum_xy
        # A steering offset alone can turn the car by 2°; at speed, and once settled, far less is telling.
        telling = 0.05 if self._moving_for < 3.0 else least(0.05, 0.8 * self._wheelbase / (speed * speed))
        if abs(y) > telling and abs(x) > telling / 3:
            spread_x, spread_y = sum_xx - sum_x * sum_x / weight, sum_yy - sum_y * sum_y / weight
            correlation = (sum_xy - sum_x * sum_y / weight) / math.sqrt(most(spread_x * spread_y, 1e-30))
            self._confirmed = x * y > 0 and correlation > 0.8 and self._moving_for > 1
            self.reversed |= x * y < 0 and correlation < -0.8 and y * self._angle > 0 and abs(self._angle) > 0.01
