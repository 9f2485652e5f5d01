"""The estimation stage."""

import cmath
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...geometry import along_and_across, angle_between
from ...parameters import Parameters
from ...road.spline import Road
from ...values import Mode, VehicleState
from ...values.estimate import Estimate, OdometryHealth, Progress, Sent
from ...values.freshness import Watchdog
from ...values.lateral import LateralEstimate
from ...values.longitudinal import PedalModel
from .gear import Gear
from .lane import LaneMonitor
from .lock import LockMonitor
from .odometry import OdometryCheck, is_sound
from .pedals import PedalEstimator
from .road_choice import Location, RoadChoice
from .steering import SteeringEstimator
from .stitching import Stitcher

MAX_TICK = 1.0  # s; a longer one is a jump of the clock
MAX_RECKONING_STEP = 2.0  # s; the vehicle did not move while the clock jumped
SAME_LINE = 0.1  # wheelbases aside plus radians turned, within which a new road is the old one sent again
REVIEW_PERIOD = 0.099  # s for a car, between the checks that need not be made on every tick

UNSOUND = "Stopped because odometry holds NaN or an impossible value; driving resumes when it is sound."


class Estimator:
    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._watchdog = Watchdog(name="odometry", parameter="control.odometry_timeout", unsound=UNSOUND)
        self._odometry = OdometryCheck(parameters)
        self._roads = RoadChoice(parameters)
        self._stitcher = Stitcher(parameters)
        self._lane = LaneMonitor(parameters)
        self._steering = SteeringEstimator(parameters)
        self._pedals = self._forward_pedals = PedalEstimator(parameters)
        self._gear, self._lock = Gear(parameters), LockMonitor(parameters)
        self._shifting = False
        self._now = math.nan
        self._state: VehicleState | None = None
        self._progress: Progress | None = None
        self._reckoning = False  # `_state` is a dead reckoning
        self._restarted = False  # since the last estimate
        self._review_at = -math.inf  # anything that must show at once brings it forward
        self._health = OdometryHealth()
        self._jumped_off_road = False
        self._undo_jump: tuple[VehicleState, VehicleState] | None = None  # from and to, until the vehicle rests

    def configure(self, parameters: Parameters) -> None:
        self._parameters, self._review_at = parameters, -math.inf
        for part in (self._odometry, *self._parts, self._forward_pedals):
            part.configure(parameters)

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self._roads, self._stitcher, self._lane, self._steering, self._pedals, self._gear, self._lock

    def set_roads(self, roads: Iterable[Road]) -> None:
        self._roads.set_roads(roads)
        self._review_at = -math.inf

    def set_enabled(self, enabled: bool) -> None:
        """Enabling clears the faults that wait for a person."""
        if enabled:
            self._jumped_off_road = False
            self._steering.forget_suspicion()

    def restart(self) -> None:
        """The clock or the vehicle has jumped, so every place is found afresh. What was learned stays."""
        self._progress, self._undo_jump, self._restarted, self._review_at = None, None, True, -math.inf
        for part in self._parts:
            part.restart()

    def update(self, now: float, odometry: VehicleState | None, sent: Sent | None) -> Estimate:
        timeout = self._parameters.control.odometry_timeout
        dt, self._now = now - self._now, now
        if dt < 0.0:
            self._rewind(now)
            sent = None
        if not 0.0 <= dt <= MAX_TICK:
            dt = 1 / self._parameters.control.rate

        sample = self._take(now, odometry) if self._watchdog.is_new(odometry) else None
        gear, reverse = self._gear, self._gear.reverse
        longitudinal = self._pedals.update(now, gear.along(sample) if reverse and sample else sample, sent)
        if sample is not None:
            self._state, self._reckoning = sample, False
        if self._state is not None and (self._reckoning or now - self._state.time > timeout):
            reckoned = _reckoned(gear.along(self._state), self._progress, now, longitudinal.speed)
            self._state, self._reckoning = gear.along(reckoned), True
        lateral = self._steering.update(now, sample, self._state, sent)

        if now >= self._review_at:
            self._review(now, sent, lateral)
        elif self._state and self._progress and (sample or self._reckoning):
            self._progress = _advanced(self._progress, self._state, -dt if reverse else dt)
        state = gear.along(self._state) if gear.reverse and self._state else self._state
        if gear.reverse != reverse:
            self._change_pedals(longitudinal.model)
            longitudinal = self._pedals.update(now, state, None)
        restarted, self._restarted = self._restarted, False
        return Estimate(
            now,
            dt,
            restarted,
            sent,
            state,
            self._progress,
            gear.mirrored(lateral) if gear.reverse else lateral,
            longitudinal,
            self._watchdog.fault(now, timeout),
            self._health,
            self._jumped_off_road,
            self._roads.roads,
            gear.reverse,
            self._shifting or gear.turning_wheels,
            gear.turning_wheels,
            gear.wrong_way,
            self._lock.short,
        )

    def _change_pedals(self, learned: PedalModel) -> None:
        """Reverse starts from what is known of the forward gear, on the opposite slope, and teaches it nothing."""
        if self._gear.reverse:
            self._pedals = PedalEstimator(self._parameters, start=learned._replace(drag=-learned.drag))
        else:
            self._pedals = self._forward_pedals
            self._pedals.restart()

    def _rewind(self, now: float) -> None:
        """The clock has jumped back. Messages from before the jump are neither used nor complained of."""
        self._watchdog = self._watchdog.rewind(now, self._parameters.control.odometry_timeout)
        self._odometry.restart()
        self._state, self._reckoning = None, False
        self.restart()

    def _take(self, now: float, odometry: VehicleState | None) -> VehicleState | None:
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
        if resumed or self._state is None:
            self._review_at = -math.inf
        expected = self._odometry.jumped_from
        if resumed and self._state and self._undo_jump is None:  # after an outage, the reckoning knows better
            _, aside = along_and_across(sample.x - self._state.x, sample.y - self._state.y, self._state.yaw)
            expected = self._state if abs(aside) > self._parameters.path.max_deviation else expected
        return self._across_jumps(sample, expected)

    def _across_jumps(self, state: VehicleState, expected: VehicleState | None) -> VehicleState:
        """A jump on to a road is a fresh start. One off the road is undone, so that the vehicle stops in its lane."""
        if expected is not None:
            if self._undo_jump is not None:
                self._undo_jump = state, _carried(expected, *self._undo_jump)
            elif self._progress and self._roads.distance_to_nearest(state) > self._parameters.path.max_deviation:
                self._undo_jump, self._jumped_off_road = (state, expected), True
            else:
                self.restart()
        if self._undo_jump is None:
            return state
        if self._jumped_off_road and abs(state.speed) > self._parameters.vehicle.standstill_speed:
            return _carried(state, *self._undo_jump)
        self.restart()
        return state

    def _review(self, now: float, sent: Sent | None, lateral: LateralEstimate) -> None:
        """Check the odometry, the gear, the lock, the choice of road and the lane."""
        self._review_at = now + REVIEW_PERIOD * self._parameters.vehicle.time_scale
        self._health = self._odometry.review(now, lateral.yaw_bias)
        if self._health.wrong_heading:
            self._steering.doubt_yaw_bias()
        if sent is None or sent.mode not in (Mode.DRIVING, Mode.EMERGENCY):
            self._lane.rejoin()
            self._lock.restart()
        elif self._state:
            self._lock.review(now, self._state, sent.applied_angle, lateral)
        if sent and self._state:
            self._gear.review(self._state, sent, lateral)
        self._progress = self._state and self._locate(self._state)

    def _locate(self, state: VehicleState) -> Progress | None:
        location, lane, last = self._roads.update(state), self._lane, self._progress
        self._shifting = False
        if location is None:
            self._stitcher.restart()
            return None
        if location.road.reverse != self._gear.reverse:
            self._shifting = not self._gear.may_change(state, under_way=last is not None)
            if self._shifting:  # the vehicle stops along the line that it was on
                return last and _advanced(last, state, 0.0)._replace(arrived=False, backward=False, withdrawn=False)
            self._change_gear(state)
        elif location.road.is_manoeuvre and not location.arrived and (last is None or last.arrived):
            self._gear.turn_wheels(state)
        location = self._stitcher.update(location, state)
        if self._has_moved(location):
            lane.restart()
        lane.update(self._gear.along(state), location.place, self._health.wrong_heading)
        return Progress(
            road=location.road,
            place=location.place,
            remaining=location.remaining,
            misalignment=lane.misalignment,
            arrived=location.arrived,
            backward=location.backward,
            withdrawn=self._roads.withdrawn,
            strayed=lane.strayed,
            beside=lane.beside,
            whole=location.whole if location.road.is_manoeuvre else None,
        )

    def _change_gear(self, state: VehicleState) -> None:
        self._gear.change()
        self._gear.turn_wheels(state)
        self._odometry.set_reverse(self._gear.reverse)
        self._stitcher.restart()
        self._progress, self._restarted = None, True

    def _has_moved(self, location: Location) -> bool:
        """Whether the road is another line than on the last tick, and not only the same one sent again."""
        if (last := self._progress) is None or last.road is location.road:
            return last is None
        shift = abs(location.place.offset - last.place.offset) / self._parameters.vehicle.wheelbase
        return shift + abs(angle_between(last.place.heading, location.place.heading)) > SAME_LINE


def _advanced(progress: Progress, state: VehicleState, dt: float) -> Progress:
    """Between reviews only the place moves on. `dt` is negative in reverse, as the speed is."""
    place = progress.road.project(state.x, state.y, near=progress.place.station + state.speed * dt)
    return Progress(progress.road, place, progress.remaining + progress.place.station - place.station, *progress[3:])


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
