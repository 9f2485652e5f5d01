"""The estimation stage."""

import cmath
import math

import numpy as np

from ...geometry import along_and_across, angle_between
from ...parameters import Parameters
from ...values import Mode, VehicleState
from ...values.estimate import Estimate, OdometryHealth, Sent, along_travel
from ...values.freshness import Watchdog
from ...values.knowledge import Knowledge, data_sheet
from ...values.lateral import LateralEstimate
from ...values.route import Progress, Route
from .lock import LockMonitor
from .mirror import mirrored
from .odometry import OdometryCheck, is_sound
from .pedals import PedalEstimator
from .sampler import Sampler
from .steering import SteeringEstimator

MAX_TICK = 1.0  # s; a longer one is a jump of the clock
MAX_RECKONING_STEP = 2.0  # s; the vehicle did not move while the clock jumped
REVIEW_PERIOD = 0.099  # s, for a car: the health of odometry and the steering lock are judged at 10 Hz

UNSOUND = "Stopped because odometry holds NaN or an impossible value; driving resumes when it is sound."


class Estimator:
    """Each sample of odometry is checked as it comes. The steering is estimated for each measurement."""

    def __init__(self, parameters: Parameters, known: Knowledge | None = None) -> None:
        if known:
            known.check_for(parameters.vehicle)
        self._parameters = parameters
        self._watchdog = Watchdog(name="odometry", parameter="control.odometry_timeout", unsound=UNSOUND)
        self._odometry = OdometryCheck(parameters)
        self._steering = SteeringEstimator(parameters, known.steering if known else None)
        self._pedals = self._forward_pedals = PedalEstimator(parameters, known.pedals if known else None)
        self._lock = LockMonitor(parameters)
        self._reverse = False
        self._sampler = Sampler(parameters.vehicle)
        self._lateral = self._steering.estimate  # as the later stages see it
        self._now, self._review_at = math.nan, -math.inf
        self._state: VehicleState | None = None
        self._reckoning = False  # `_state` is a dead reckoning
        self._restarted = False  # since the last estimate
        self._health = OdometryHealth()
        self._jumped_off_road = False
        self._undo_jump: tuple[VehicleState, VehicleState] | None = None  # from and to, until the vehicle rests

    @property
    def knowledge(self) -> Knowledge:
        sheet = data_sheet(self._parameters.vehicle)
        return Knowledge(data_sheet=sheet, pedals=self._forward_pedals.knowledge, steering=self._steering.knowledge)

    def configure(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._sampler.configure(parameters.vehicle)
        for part in (self._odometry, self._steering, self._pedals, self._lock, self._forward_pedals):
            part.configure(parameters)
        self._publish()

    def set_enabled(self, enabled: bool) -> None:
        """Enabling clears the faults that wait for a person."""
        if enabled:
            self._jumped_off_road = False
            self._steering.forget_suspicion()
            self._publish()

    def restart(self) -> None:
        """The clock or the vehicle has jumped, so every place is found afresh. What was learned stays."""
        self._undo_jump, self._restarted = None, True
        for part in (self._steering, self._pedals, self._lock, self._sampler):
            part.restart()
        self._publish()

    def update(self, now: float, odometry: VehicleState | None, sent: Sent | None, route: Route) -> Estimate:
        """`sent` and `route` are the last tick's. With no usable pose, the vehicle is taken to keep to that route."""
        timeout = self._parameters.control.odometry_timeout
        dt, self._now = now - self._now, now
        if dt < 0.0:
            self._rewind(now)
            sent = None
        if not 0.0 <= dt <= MAX_TICK:
            dt = 1 / self._parameters.control.rate

        sample = self._take(now, odometry, route) if self._watchdog.is_new(odometry) else None
        reverse, reckoned_before = self._reverse, self._reckoning
        if sample is not None:
            self._state = sample
        self._reckoning = self._state is not None and (
            now - self._state.time > timeout or (reckoned_before and not sample)
        )
        if self._reckoning != reckoned_before:
            self._sampler.restart()
        command = sent.applied_angle if sent else 0.0
        measurement = self._sampler.offer(sample, command) if sample and not self._reckoning else None
        longitudinal = self._pedals.update(now, sample and along_travel(sample, reverse), sent)
        if self._state and self._reckoning:
            progress = None if self._restarted else route.progress
            reckoned = _reckoned(along_travel(self._state, reverse), progress, now, longitudinal.speed)
            self._state = along_travel(reckoned, reverse)
            measurement = self._sampler.offer(self._state, command)
        self._steering.record(now, sent)
        if self._state and measurement:
            self._steering.update(now, measurement, self._state, sent, afresh=self._reckoning or reckoned_before)
            self._pedals.note_driver(self._steering.estimate.driver)
            self._publish()
        if self._state and now >= self._review_at:
            self._review(now, self._state, sent, self._steering.estimate)
        restarted, self._restarted = self._restarted, False
        return Estimate(
            time=now,
            dt=dt,
            restarted=restarted,
            is_new=measurement is not None,
            sent=sent,
            state=self._state and along_travel(self._state, reverse),
            lateral=self._lateral,
            longitudinal=longitudinal,
            fault=self._watchdog.fault(now, timeout),
            health=self._health,
            jumped_off_road=self._jumped_off_road,
            reverse=reverse,
            short_lock=self._lock.short,
        )

    def in_the_other_gear(self, estimate: Estimate) -> Estimate:
        """Reverse starts from what is known of the forward gear, on the opposite slope, and teaches it nothing."""
        assert self._state
        self._reverse, learned = not self._reverse, estimate.longitudinal.model
        self._odometry.set_reverse(self._reverse)
        if self._reverse:
            self._pedals = PedalEstimator(self._parameters, start=learned._replace(drag=-learned.drag))
        else:
            self._pedals = self._forward_pedals
            self._pedals.restart()
        self._publish()
        state = along_travel(self._state, self._reverse)
        return estimate._replace(
            restarted=True,
            state=state,
            lateral=self._lateral,
            longitudinal=self._pedals.update(estimate.time, state, None),
            reverse=self._reverse,
        )

    def _publish(self) -> None:
        self._lateral = mirrored(self._steering.estimate) if self._reverse else self._steering.estimate

    def _rewind(self, now: float) -> None:
        """The clock has jumped back. Messages from before the jump are neither used nor complained of."""
        self._watchdog = self._watchdog.rewind(now, self._parameters.control.odometry_timeout)
        self._odometry.restart()
        self._state, self._reckoning, self._review_at = None, False, now
        self.restart()

    def _take(self, now: float, odometry: VehicleState | None, route: Route) -> VehicleState | None:
        """A new message as a checked sample at the rear axle, if it is usable."""
        timeout = self._parameters.control.odometry_timeout
        stamp = odometry.time if odometry is not None and is_sound(odometry) else None
        self._watchdog = self._watchdog.offer(odometry, stamp, now, timeout)
        if odometry is None or not self._watchdog.accepted:
            return None
        resumed = self._reckoning and self._watchdog.is_fresh(now, timeout)
        sample = self._odometry.update(odometry, was_stale=resumed)
        if sample is None:
            return None
        expected = self._odometry.jumped_from
        if resumed and self._state and self._undo_jump is None:  # after an outage, the reckoning knows better
            _, aside = along_and_across(sample.x - self._state.x, sample.y - self._state.y, self._state.yaw)
            expected = self._state if abs(aside) > self._parameters.path.max_deviation else expected
        return self._across_jumps(sample, expected, route)

    def _across_jumps(self, state: VehicleState, expected: VehicleState | None, route: Route) -> VehicleState:
        """A jump on to a road is a fresh start. One off the road is undone, so that the vehicle stops in its lane."""
        if expected is not None:
            if self._undo_jump is not None:
                self._undo_jump = state, _carried(expected, *self._undo_jump)
            elif route.progress and not _is_on_a_road(state, route, self._parameters.path.max_deviation):
                self._undo_jump, self._jumped_off_road = (state, expected), True
            else:
                self.restart()
        if self._undo_jump is None:
            return state
        if self._jumped_off_road and abs(state.speed) > self._parameters.vehicle.standstill_speed:
            return _carried(state, *self._undo_jump)
        self.restart()
        return state

    def _review(self, now: float, state: VehicleState, sent: Sent | None, lateral: LateralEstimate) -> None:
        """Check the odometry and the lock."""
        self._review_at = now + REVIEW_PERIOD * self._parameters.vehicle.time_scale
        self._health = self._odometry.review(now, lateral.yaw_bias)
        if self._health.wrong_heading:
            self._steering.doubt_yaw_bias()
        if sent is None or not sent.obeyed or sent.mode not in (Mode.DRIVING, Mode.EMERGENCY):
            self._lock.restart()
        else:
            self._lock.review(now, state, sent.applied_angle, lateral)


def _is_on_a_road(state: VehicleState, route: Route, tolerance: float) -> bool:
    return any(road.passes(state.x, state.y, tolerance) for road in route.roads if road.use_for_autopilot)


def _reckoned(state: VehicleState, progress: Progress | None, now: float, speed: float) -> VehicleState:
    """With no odometry, take it that the vehicle has obeyed us and kept to the road."""
    if progress is None:
        return state._replace(time=now, speed=speed)
    place = progress.road.project(state.x, state.y, progress.place.station)
    way = (state.speed + speed) / 2 * min(now - state.time, MAX_RECKONING_STEP)
    x, y, heading, curvature = (column.item() for column in progress.road.shape(np.array([place.station + way])))
    return state._replace(
        time=now,
        x=x - place.offset * math.sin(heading),
        y=y + place.offset * math.cos(heading),
        yaw=state.yaw + angle_between(place.heading, heading),
        speed=speed,
        yaw_rate=speed * curvature,
    )


def _carried(state: VehicleState, origin: VehicleState, goal: VehicleState) -> VehicleState:
    """A pose under the rigid motion that takes `origin` to `goal`."""
    turn = goal.yaw - origin.yaw
    way = complex(state.x - origin.x, state.y - origin.y) * cmath.rect(1.0, turn)
    return state._replace(x=goal.x + way.real, y=goal.y + way.imag, yaw=state.yaw + turn)
