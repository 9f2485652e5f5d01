"""The steering of one tick: feed-forward along the smoothed line, and the blend on the errors that are predicted."""

import math
from dataclasses import dataclass

from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values import NO_LIMIT, Learned, VehicleState
from ..progress import angle_between
from ..scalars import clamp, least, most, within
from .history import CommandHistory
from .kalman import CREEPING
from .learning import Learner
from .preview import Preview
from .probe import Probe
from .response import Response
from .schedule import Feedback, Smoothing
from .sluggish import short_vehicle_speed, sluggish_speed
from .trust import most_push

SCHEDULE_PERIOD = 0.17  # s
SWAP_FADING = 1.0  # s over which the step between a road and its replacement is let in


@dataclass(slots=True)
class Standing:
    """How the vehicle stood to the line at the last sample that was used."""

    station: float
    advance: float  # along the road, for each metre driven
    heading_error: float
    acted: float  # when the commands that were then taking effect had been sent
    offset: float  # these three are those of the car without lags
    direction: float
    drift: float  # m/s toward the left
    speed: float
    turning: float  # yaw rate for each radian at the wheels
    gain: float
    bias: float  # the wheel angle at a command of 0
    gripping: float  # the wheel angle that uses all the grip


class SteeringController:
    """Each tick: `observe` if there is new odometry, `steer` if there is a road, and always `sent`."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._learner, self._probe = parameters, Learner(parameters), Probe()
        self._history, self._angle = CommandHistory(), 0.0
        self.speed_limit = NO_LIMIT  # what a sluggish steering allows
        self.restart()

    @property
    def learned(self) -> Learned:
        return self._learner.learned

    def configure(self, parameters: Parameters) -> None:
        """A changed starting value replaces the learned one."""
        self._parameters = parameters
        self._learner.configure(parameters)
        self._stale, self._scheduled_at = True, -math.inf

    def restart(self) -> None:
        """Time or the pose has jumped. What was learned stays."""
        self._learner.restart()
        self._history, self._smoothing = CommandHistory(self._history.last), Smoothing()
        self._preview: Preview | None = None
        self._stale, self._planned, self._once, self._twice = True, 0.0, 0.0, 0.0
        self._swap_offset = self._swap_angle = 0.0
        self._observed_at = self._sent_at = self._steered_at = self._scheduled_at = self._plan_ends = -math.inf
        self._plan_end = self._plan_slope = 0.0

    def observe(self, state: VehicleState, in_control: bool) -> None:
        """Take a new sample at the rear axle. `in_control` says that the vehicle is meant to obey our commands."""
        self._observed_at = state.time
        if self._learner.observe(state, self._history, in_control):
            self._stale = True

    def steer(self, now: float, dt: float, state: VehicleState, road: Road, place: Place) -> tuple[float, float, float]:
        """The angle, the heading error and the look-ahead station.

        `state` is the last sample, or a reckoning in place of one, and `place` is where it lies on the road.
        """
        if state.time != self._observed_at or not self._learner.placed:
            self._learner.assume(state, self._history)
            self._observed_at, self._stale = state.time, True
        preview = self._preview
        if preview is None or preview.road is not road:
            preview = self._take_road(road, place)
        since, stale = now - self._steered_at, self._stale
        if stale:
            self._assess(now, preview, place.station)

        # Until the command acts, the errors change only by what has already been sent beyond the plan.
        standing, unbroken = self._standing, since <= 1.5 * dt + 1e-6
        if stale or not unbroken or now >= self._plan_ends + 0.5 * dt:
            self._plan(now, dt, preview, unbroken)
            self._once, self._twice = self._history.surplus(standing.acted, now, standing.gain, standing.bias)
        else:
            added = (standing.gain * self._history.last + standing.bias - self._planned) * since
            self._once, self._twice = self._once + added, self._twice + (self._once + 0.5 * added) * since
        self._steered_at = now
        self._planned = self._plan_end - self._plan_slope * (self._plan_ends - now)
        offset = (
            standing.offset + standing.drift * (now - standing.acted) + standing.speed * standing.turning * self._twice
        )
        wheel = self._planned + self._feedback.angle(offset, -standing.direction - standing.turning * self._once)
        if self._probe.running:
            wheel += self._probe.angle(dt)

        vehicle, wanted = self._parameters.vehicle, (within(wheel, standing.gripping) - standing.bias) / standing.gain
        angle = self._angle + within(wanted - self._angle, vehicle.max_steering_rate * dt)
        return (
            within(angle, vehicle.max_steering_angle),
            standing.heading_error,
            road.wrap(place.station + self._feedback.look_ahead),
        )

    def sent(self, now: float, angle: float) -> None:
        """What went to the vehicle.

        A second call for the same time says what a recorded vehicle got instead. That is learned from, but the rate
        limit goes on from our own command, which would otherwise be tied to the recording.
        """
        if now != self._sent_at:
            self._sent_at, self._angle = now, angle
        self._history.record(now, angle, self._planned)

    def _plan(self, now: float, dt: float, preview: Preview, unbroken: bool) -> None:
        """The line is smooth, so the feed-forward is worked out once a period, and ramps from one value to the next."""
        if unbroken:
            start = self._plan_end - self._plan_slope * (self._plan_ends - now)
            # The last value is worked out again, since the model and the acceleration are newer now.
            line, speed = self._knot
            start += self._standing.advance * self._response.perfect_car(line, speed)[3] - self._plan_end
        else:
            start = self._feed_forward(now + 0.5 * dt, preview)
            self._history.replan(start)
        period = most(self._learner.period, dt)
        self._plan_ends, self._plan_end = now + period, self._feed_forward(now + period + 0.5 * dt, preview)
        self._plan_slope = (self._plan_end - start) / period

    def _feed_forward(self, sent: float, preview: Preview) -> float:
        """The wheel angle that the line needs of a command at this time."""
        standing = self._standing
        speed, span = standing.speed, least(sent - standing.acted, 3.0)
        later = most(speed + self._learner.filter.speed.acceleration * span, CREEPING)
        station = standing.station + standing.advance * span * 0.5 * (speed + later)
        line = preview.line(station, self._smoothing.width(later))
        self._knot = line, later
        return standing.advance * self._response.perfect_car(line, later)[3]

    def _take_road(self, road: Road, place: Place) -> Preview:
        if self._preview:
            motion, vehicle = self._learner.filter.motion, self._parameters.vehicle
            old = self._preview.road.project(motion.x, motion.y, self._standing.station)
            new = road.project(motion.x, motion.y, place.station)
            self._swap_offset = within(self._swap_offset + new.offset - old.offset, vehicle.scale)
            self._swap_angle = within(self._swap_angle + angle_between(new.heading, old.heading), 0.05)
        self._preview, self._stale = Preview(road), True
        return self._preview

    def _assess(self, now: float, preview: Preview, near: float) -> None:
        """Hold the estimated motion against that of a perfectly placed car."""
        kalman, wheelbase = self._learner.filter, self._parameters.vehicle.wheelbase
        model, motion, speed = kalman.model, kalman.motion, most(kalman.speed.speed, CREEPING)
        response = self._response = Response(model, wheelbase, speed, kalman.speed.acceleration)
        station, offset, heading, _ = preview.road.project(motion.x, motion.y, near)
        if not 0.0 <= now - self._scheduled_at < SCHEDULE_PERIOD:
            self._schedule(now, preview, station)
        if self._swap_offset or self._swap_angle:
            kept = math.exp(-kalman.period / SWAP_FADING)
            self._swap_offset, self._swap_angle = self._swap_offset * kept, self._swap_angle * kept

        line = preview.line(station, self._smoothing.width(speed))
        turn, slip, wheel, _ = response.perfect_car(line, speed)
        heading_error = angle_between(motion.yaw + model.crab - motion.slip, heading)
        advance = math.cos(heading_error) / most(1.0 - line[2] * offset, 0.5)
        bias = model.offset + within(model.push, most_push(self._parameters, speed))
        slip = motion.slip - advance * slip
        offset, direction = response.without_lags(
            offset - line[0] - self._swap_offset,
            slip - heading_error - line[1] - self._swap_angle,
            motion.turn - advance * turn,
            slip,
            model.gain * motion.lagged + bias - advance * wheel,
        )
        acted = clamp(kalman.state.time, now - 1.0, now) - model.delay
        drift, turning = speed * math.sin(direction), speed / response.length
        gripping = self._parameters.grip / (speed * turning)
        self._standing = Standing(
            station, advance, heading_error, acted, offset, direction, drift, speed, turning, model.gain, bias, gripping
        )
        self._stale = False

    def _schedule(self, now: float, preview: Preview, station: float) -> None:
        parameters, learner, response, doubt = self._parameters, self._learner, self._response, self._learner.doubt
        dt, self._scheduled_at = least(abs(now - self._scheduled_at), 1.5 * SCHEDULE_PERIOD), now
        self._smoothing.update(parameters.vehicle, response, preview, station, dt)
        self._feedback = Feedback(parameters, response, preview, station, doubt)
        self.speed_limit = least(
            sluggish_speed(parameters.vehicle, response, preview, station, doubt),
            short_vehicle_speed(parameters.vehicle),
        )
        if learner.waiting and self._probe.consider(parameters.vehicle, preview, station, response.speed):
            learner.expect_excitement()
