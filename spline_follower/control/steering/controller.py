"""The steering of one tick: feed-forward along the smoothed line, and the blend on the errors that are predicted."""

import math
from typing import NamedTuple

from ...parameters import Parameters
from ...road.spline import Place, Road
from ..progress import angle_between
from ..scalars import within
from ..values import NO_LIMIT, Learned, VehicleState
from .history import CommandHistory
from .kalman import CREEPING
from .learning import Learner
from .preview import Preview
from .probe import Probe
from .response import Response
from .schedule import Feedback, Smoothing
from .sluggish import sluggish_speed, untried_speed
from .trust import most_push

SCHEDULE_PERIOD = 0.17  # s
SWAP_FADING = 1.0  # s over which the step between a road and its replacement is let in


class Steer(NamedTuple):
    angle: float
    heading_error: float
    look_ahead_station: float


class Standing(NamedTuple):
    """How the vehicle stood to the line at the last sample that was used."""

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
        self._stale, self._planned, self._surplus = True, 0.0, (0.0, 0.0)
        self._swap_offset = self._swap_angle = 0.0
        self._observed_at = self._sent_at = self._steered_at = self._scheduled_at = self._plan_ends = -math.inf
        self._plan_end = self._plan_slope = self._station = 0.0

    def observe(self, state: VehicleState, in_control: bool) -> None:
        """Take a new sample at the rear axle. `in_control` says that the vehicle is meant to obey our commands."""
        self._observed_at = state.time
        self._stale |= self._learner.observe(state, self._history, in_control)

    def steer(self, now: float, dt: float, state: VehicleState, road: Road, place: Place) -> Steer:
        """`state` is the last sample, or a reckoning in place of one, and `place` is where it lies on the road."""
        if state.time != self._observed_at or not self._learner.placed:
            self._learner.assume(state, self._history)
            self._observed_at, self._stale = state.time, True
        preview = self._preview
        if preview is None or preview.road is not road:
            preview = self._take_road(road, place)
        since, replanning = now - self._steered_at, self._stale or now >= self._plan_ends + dt / 2
        if self._stale:
            self._assess(now, preview, place.station)

        # Until the command acts, the errors change only by what has already been sent beyond the plan.
        acted, offset, direction, drift, speed, turning, gain, bias, gripping = self._standing
        if replanning or since > 1.5 * dt + 1e-6:
            self._plan(now, dt, preview)
            once, twice = self._history.surplus(acted, now, gain, bias)
        else:
            (once, twice), added = self._surplus, (gain * self._history.last + bias - self._planned) * since
            once, twice = once + added, twice + (once + added / 2) * since
        self._steered_at, self._surplus = now, (once, twice)
        self._planned = self._plan_end - self._plan_slope * (self._plan_ends - now)
        offset += drift * (now - acted) + speed * turning * twice
        wheel = self._planned + self._feedback.angle(offset, -direction - turning * once)
        if self._probe.running:
            wheel += self._probe.angle(dt)

        vehicle, last = self._parameters.vehicle, self._angle
        wanted = (within(wheel, gripping) - bias) / gain
        angle = within(last + within(wanted - last, vehicle.max_steering_rate * dt), vehicle.max_steering_angle)
        return Steer(angle, self._heading_error, road.wrap(place.station + self._feedback.look_ahead))

    def sent(self, now: float, angle: float) -> None:
        """What went to the vehicle.

        A second call for the same time says what a recorded vehicle got instead. That is learned from, but the rate
        limit goes on from our own command, which would otherwise be tied to the recording.
        """
        if now != self._sent_at:
            self._sent_at, self._angle = now, angle
        self._history.record(now, angle, self._planned)

    def _plan(self, now: float, dt: float, preview: Preview) -> None:
        """The line is smooth, so the feed-forward is worked out once a period, and ramps from one value to the next."""
        if now - self._steered_at > 1.5 * dt + 1e-6:
            start = self._feed_forward(now + dt / 2, preview)
            self._history.replan(start)
        else:
            start = self._plan_end - self._plan_slope * (self._plan_ends - now)
            # The last value is worked out again, since the model and the acceleration are newer now.
            start += self._advance * self._response.perfect_car(*self._knot)[3] - self._plan_end
        period = max(self._learner.period, dt)
        self._plan_ends, self._plan_end = now + period, self._feed_forward(now + period + dt / 2, preview)
        self._plan_slope = (self._plan_end - start) / period

    def _feed_forward(self, sent: float, preview: Preview) -> float:
        """The wheel angle that the line needs of a command at this time."""
        speed, span = self._response.speed, min(sent - self._standing.acted, 3.0)
        later = max(speed + self._learner.filter.speed.acceleration * span, CREEPING)
        line = preview.line(self._station + self._advance * span * (speed + later) / 2, self._smoothing.width(later))
        self._knot = line, later
        return self._advance * self._response.perfect_car(line, later)[3]

    def _take_road(self, road: Road, place: Place) -> Preview:
        if self._preview:
            motion, vehicle = self._learner.filter.motion, self._parameters.vehicle
            old = self._preview.road.project(motion.x, motion.y, self._station)
            new = road.project(motion.x, motion.y, place.station)
            self._swap_offset = within(self._swap_offset + new.offset - old.offset, vehicle.scale)
            self._swap_angle = within(self._swap_angle + angle_between(new.heading, old.heading), 0.05)
        self._preview, self._stale = Preview(road), True
        return self._preview

    def _assess(self, now: float, preview: Preview, near: float) -> None:
        """Hold the estimated motion against that of a perfectly placed car."""
        kalman, wheelbase = self._learner.filter, self._parameters.vehicle.wheelbase
        model, motion, speed = kalman.model, kalman.motion, max(kalman.speed.speed, CREEPING)
        response = self._response = Response(model, wheelbase, speed, kalman.speed.acceleration)
        station, offset, heading, _ = preview.road.project(motion.x, motion.y, near)
        if not 0 <= now - self._scheduled_at < SCHEDULE_PERIOD:
            self._schedule(now, preview, station)
        if self._swap_offset or self._swap_angle:
            kept = math.exp(-kalman.period / SWAP_FADING)
            self._swap_offset, self._swap_angle = self._swap_offset * kept, self._swap_angle * kept

        line = preview.line(station, self._smoothing.width(speed))
        turn, slip, wheel, _ = response.perfect_car(line, speed)
        heading_error = angle_between(motion.yaw + model.crab - motion.slip, heading)
        advance = math.cos(heading_error) / max(1 - line[2] * offset, 0.5)
        bias = model.offset + within(model.push, most_push(self._parameters, speed))
        slip = motion.slip - advance * slip
        offset, direction = response.without_lags(
            offset - line[0] - self._swap_offset,
            slip - heading_error - line[1] - self._swap_angle,
            motion.turn - advance * turn,
            slip,
            model.gain * motion.lagged + bias - advance * wheel,
        )
        acted = min(max(kalman.state.time, now - 1), now) - model.delay
        drift, turning = speed * math.sin(direction), speed / response.length
        gripping = self._parameters.grip / (speed * turning)
        self._standing = Standing(acted, offset, direction, drift, speed, turning, model.gain, bias, gripping)
        self._station, self._advance, self._heading_error, self._stale = station, advance, heading_error, False

    def _schedule(self, now: float, preview: Preview, station: float) -> None:
        parameters, learner, response = self._parameters, self._learner, self._response
        self._scheduled_at = now
        self._smoothing.update(parameters.vehicle, response, preview, station)
        self._feedback = Feedback(parameters, response, preview, station, learner.doubt)
        self.speed_limit = min(
            sluggish_speed(parameters.vehicle, response, preview, station, learner.doubt),
            untried_speed(parameters.vehicle, learner.filter.understeer_variance),
        )
        if learner.waiting and self._probe.consider(parameters.vehicle, preview, station, response.speed):
            learner.expect_excitement()
