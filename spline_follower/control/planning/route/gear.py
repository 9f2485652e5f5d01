"""The direction of travel, and when it may change. The states are those of the vehicle as it really is."""

from ....geometry import along_and_across
from ....parameters import Parameters
from ....values import VehicleState
from ....values.estimate import Sent, along_travel
from ....values.lateral import LateralEstimate
from ....values.longitudinal import DriveState

REST = 0.15  # s on the brake at a standstill, beyond the brake's delay, before the gear changes
SLEWING = 0.5  # of the steering rate, above which the wheels are still on their way
SETTLING_LAGS = 3.0  # time constants that they are then given, beyond their delay
# A start on a hill rolls back by less than these: the way in wheelbases, and the speed that a car gains in m/s.
WRONG_WAY, RUNAWAY = 0.2, 0.9


class Gear:
    def __init__(self, parameters: Parameters) -> None:
        self.reverse = False
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._vehicle = parameters.vehicle

    def restart(self) -> None:
        self.turning_wheels = self.wrong_way = False
        self._rested = self._turned = self._settled = 0.0  # s at rest, turning the wheels, and since they slewed
        self._last_sent: Sent | None = None
        self._obeyed_at: VehicleState | None = None

    def may_change(self, state: VehicleState, under_way: bool) -> bool:
        """After a full stop. A vehicle that we were not driving need only not be moving in the old gear."""
        if under_way:
            return self._rested > self._vehicle.brake_delay + REST
        return along_travel(state, self.reverse).speed < self._vehicle.standstill_speed

    def change(self) -> None:
        self.reverse = not self.reverse
        self.restart()

    def turn_wheels(self, state: VehicleState) -> None:
        """A vehicle at rest is to stay so, until its wheels point along the new leg."""
        self.turning_wheels = abs(state.speed) < self._vehicle.standstill_speed
        self._turned = self._settled = 0.0

    def review(self, state: VehicleState, sent: Sent, lateral: LateralEstimate) -> None:
        vehicle, state = self._vehicle, along_travel(state, self.reverse)
        last, self._last_sent = self._last_sent or sent, sent
        dt = sent.time - last.time
        if sent.effort.state is not DriveState.HOLD:
            self._rested = 0.0
        elif abs(state.speed) < vehicle.standstill_speed:
            self._rested += dt

        if self.turning_wheels:
            slewing = abs(sent.steering.angle - last.steering.angle) > SLEWING * vehicle.max_steering_rate * dt
            self._turned += dt
            # Noise can keep the command moving, but no turn takes longer than from lock to lock.
            on_their_way = slewing and self._turned < 2 * vehicle.max_steering_angle / vehicle.max_steering_rate
            self._settled = 0.0 if on_their_way else self._settled + dt
            known = lateral.proven
            self.turning_wheels = self._settled < known.steering_delay + SETTLING_LAGS * known.steering_lag

        origin = self._obeyed_at
        if origin and sent.effort.state is DriveState.DRIVE and state.speed < -vehicle.standstill_speed:
            ahead, _ = along_and_across(state.x - origin.x, state.y - origin.y, state.yaw)
            runs_away = state.speed < origin.speed - RUNAWAY * vehicle.speed_scale
            was_rolling = origin.speed < -vehicle.standstill_speed
            self.wrong_way = ahead < 0 if runs_away else ahead < -WRONG_WAY * vehicle.wheelbase and not was_rolling
        else:
            self._obeyed_at, self.wrong_way = state, False
