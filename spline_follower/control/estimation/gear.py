"""The direction of travel: when it may change, and the mirror through which later stages see reversing.

At its rear axle, a vehicle in reverse moves as one that faces the other way and drives forward, with its steering
negated. At the speeds of reversing the tyres add next to nothing to that. So odometry is checked and the steering is
estimated as they are, and all that follows sees that mirrored vehicle.
"""

import math

from ...geometry import along_and_across, angle_between
from ...parameters import Parameters
from ...values import VehicleState
from ...values.estimate import Sent
from ...values.lateral import LateralEstimate
from ...values.longitudinal import DriveState
from ...values.single_track import Motion

REST = 0.15  # s on the brake at a standstill, beyond the brake's delay, before the gear changes
SLEWING = 0.5  # of the steering rate, above which the wheels are still on their way
SETTLING_LAGS = 3.0  # time constants that they are then given, beyond their delay
# A start on a hill rolls back by less than these: the way in wheelbases, and the speed that a car gains in m/s.
WRONG_WAY, RUNAWAY = 0.2, 0.9


class Gear:
    def __init__(self, parameters: Parameters) -> None:
        self.reverse = False
        self._unmirrored: LateralEstimate | None = None
        self.configure(parameters)
        self.restart()

    def configure(self, parameters: Parameters) -> None:
        self._vehicle = parameters.vehicle

    def restart(self) -> None:
        self.turning_wheels = self.wrong_way = False
        self._rested = self._turned = self._settled = 0.0  # s at rest, turning the wheels, and since they slewed
        self._last_sent: Sent | None = None
        self._obeyed_at: VehicleState | None = None

    def along(self, state: VehicleState) -> VehicleState:
        """A state as later stages see it, or theirs as it really is."""
        return state._replace(yaw=angle_between(math.pi, state.yaw), speed=-state.speed) if self.reverse else state

    def mirrored(self, lateral: LateralEstimate) -> LateralEstimate:
        """The same object for the same estimate, since that tells the steering when there is a new one."""
        if lateral is not self._unmirrored:
            self._unmirrored, self._mirrored = lateral, _mirrored(lateral)
        return self._mirrored

    def may_change(self, state: VehicleState, under_way: bool) -> bool:
        """After a full stop. A vehicle that we were not driving need only not be moving in the old gear."""
        if under_way:
            return self._rested > self._vehicle.brake_delay + REST
        return self.along(state).speed < self._vehicle.standstill_speed

    def change(self) -> None:
        self.reverse = not self.reverse
        self.restart()

    def turn_wheels(self, state: VehicleState) -> None:
        """A vehicle at rest is to stay so, until its wheels point along the new leg."""
        self.turning_wheels = abs(state.speed) < self._vehicle.standstill_speed
        self._turned = self._settled = 0.0

    def review(self, state: VehicleState, sent: Sent, lateral: LateralEstimate) -> None:
        vehicle, state = self._vehicle, self.along(state)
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


def _mirrored(lateral: LateralEstimate) -> LateralEstimate:
    if (prediction := lateral.prediction) is None:
        return lateral
    motion, model = prediction.motion, prediction.model
    mirrored = prediction._replace(
        model=model._replace(offset=-model.offset, pivot=-model.pivot, swing=0.0),
        motion=Motion(
            x=motion.x,
            y=motion.y,
            yaw=motion.yaw + math.pi,
            turn=-motion.turn,
            slip=-motion.slip,
            actuator=-motion.actuator,
            linkage=-motion.linkage,
            settled=-motion.settled,
            disturbance=-motion.disturbance,
            yaw_bias=motion.yaw_bias,
        ),
        speed=-prediction.speed,
        acceleration=-prediction.acceleration,
        travel=-prediction.travel,
    )
    return lateral._replace(prediction=mirrored)
