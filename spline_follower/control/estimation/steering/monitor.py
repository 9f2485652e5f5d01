"""The learner's backstop: it notices when the data sheet predicts the vehicle's turning better than the learned model.

It shares no state with the filters. Each of the two models is cut down to a gain, a delay, a lag and the slack, is
driven by the commands that were sent, and is compared with odometry's yaw. Wind, a skid or a hand mislead both alike.
"""

import math

from ....geometry import angle_between
from ....parameters import Vehicle
from ....values.single_track import Model, within
from ..sampler import Measurement
from .history import CommandHistory

# Lengths and speeds are a car's, and scale with the vehicle.
MEMORY = 1.0  # s for which an error of the predicted yaw counts, and after which a steady one is an offset
LEAST_SPEED = 3.0  # m/s; an error of the yaw counts as the sideways speed that it gives at no less than this
MARGIN = 3.0  # times the data sheet's squared error, beyond which the learned model's counts against it
EVIDENCE = 0.005  # (m/s)^2 of that excess, at which the learned model is wrong: 0.07 m/s sideways
HARM = 0.1  # m from the line; nearer than this, a wrong model does no harm yet and may still be learning
PROBATION = 15.0  # s without a failure, after which the learned model is steered by again


def with_slack_of(learned: Model, given: Model) -> Model:
    """No data sheet knows the trim and the slack, so the given model borrows them."""
    offset = learned.offset * learned.gain / given.gain
    return given._replace(offset=offset, play=learned.play, dead_zone=learned.dead_zone)


class YawError:
    """The recent error of the yaw that a model predicts, with its steady part taken out."""

    def __init__(self) -> None:
        self._wheel: float | None = None
        self._linkage = self._error = self._steady = 0.0

    def update(
        self, model: Model, wheelbase: float, before: Measurement, after: Measurement, history: CommandHistory
    ) -> float:
        dt, speed = after.time - before.time, (before.speed + after.speed) / 2
        length = wheelbase + max(model.front - model.rear, 0.0) * speed**2
        lag = model.lag + model.front * abs(speed) * wheelbase / length  # the tyres add to the steering's
        command = history.mean(before.time - model.delay, dt)
        command -= within(command, model.dead_zone)
        start = command if self._wheel is None else self._wheel
        self._wheel = command + (start - command) * math.exp(-dt / lag)
        mean = command - (self._wheel - start) * lag / dt
        self._linkage = mean + within(self._linkage - mean, model.play / 2)
        missed = angle_between(before.yaw, after.yaw) - model.aim(self._linkage) * speed * dt / length
        kept = math.exp(-dt / MEMORY)
        self._error = kept * self._error + missed
        self._steady = kept * self._steady + (1 - kept) * self._error
        return self._error - self._steady


class ModelMonitor:
    """It trips when the learned model is wrong and the vehicle is leaving its line."""

    def __init__(self) -> None:
        self._probation = 0.0  # s that are left of it
        self.restart()

    def restart(self) -> None:
        self._last: Measurement | None = None
        self._learned, self._given, self._evidence = YawError(), YawError(), 0.0

    @property
    def tripped(self) -> bool:
        return self._probation > 0.0

    def update(
        self,
        vehicle: Vehicle,
        measurement: Measurement,
        history: CommandHistory,
        straying: float,
        learned: Model,
        given: Model,
    ) -> None:
        """`straying` is how far from its line the vehicle is, or soon will be."""
        last, self._last = self._last, measurement
        if last is None:
            return
        of_learned = self._learned.update(learned, vehicle.wheelbase, last, measurement, history)
        of_given = self._given.update(with_slack_of(learned, given), vehicle.wheelbase, last, measurement, history)
        dt, speed = measurement.time - last.time, max(abs(measurement.speed) / vehicle.speed_scale, LEAST_SPEED)
        excess = speed**2 * (of_learned**2 - MARGIN * of_given**2)
        self._evidence += (excess - self._evidence) * -math.expm1(-dt / MEMORY)

        is_wrong = self._evidence > EVIDENCE and (self.tripped or straying > HARM * vehicle.time_scale)
        self._probation = PROBATION if is_wrong else max(self._probation - dt, 0.0)
