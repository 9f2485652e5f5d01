"""Thins odometry to the measurements on which the steering's filters step.

This is send-on-delta sampling with linear prediction. A measurement is taken every PERIOD, unless the steering command,
the yaw rate and the speed all lie on the straight line through their last two values: then it would tell nothing new.
A fixed rate would either follow a quick turn less closely, or double the cost of a tick.
"""

import math
from typing import NamedTuple

from ...geometry import angle_between
from ...parameters import Vehicle
from ...values import VehicleState
from ...values.single_track import turn_per_acceleration

PERIOD = 0.06  # s; several steps fit into any steering's delay and lag
LONGEST_PERIOD = 0.4  # s, for a car, in steady driving
TURN_DELTA = 0.1  # m/s^2 sideways by which the command or the yaw rate may leave its line in steady driving
SPEED_DELTA = 0.15  # m/s, for a car, likewise
WINDOW = 0.09  # s of samples that are averaged; older ones would hide what has just begun


class Measurement(NamedTuple):
    """The mean of some samples, which is the vehicle at their mean time with less noise."""

    time: float
    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float | None


class Sampler:
    def __init__(self, vehicle: Vehicle) -> None:
        self.configure(vehicle)
        self.restart()

    def configure(self, vehicle: Vehicle) -> None:
        self._wheelbase, self._scale = vehicle.wheelbase, vehicle.speed_scale

    def restart(self) -> None:
        """The next sample is a measurement by itself."""
        self._samples: list[VehicleState] = []
        self._measured_at = self._sampled_at = -math.inf
        self._yaw = 0.0  # of the last measurement
        self._signals: tuple[float, ...] = (0.0, 0.0, 0.0)  # likewise: the command, the yaw rate and the speed
        self._slopes: tuple[float, ...] = (0.0, 0.0, 0.0)

    def offer(self, sample: VehicleState, command: float) -> Measurement | None:
        """A measurement, if one is due. `command` is the steering angle that was last sent."""
        elapsed, interval = sample.time - self._measured_at, sample.time - self._sampled_at
        self._sampled_at = sample.time
        self._samples.append(sample)
        waited = elapsed + 0.4 * interval  # the sample nearest to a period's end counts; under a half, so no rate ties
        if waited < PERIOD:
            return None
        signals = command, sample.yaw_rate or angle_between(self._yaw, sample.yaw) / elapsed, sample.speed
        if waited < LONGEST_PERIOD * min(self._scale, 1.0) and self._is_steady(signals, elapsed):
            return None
        recent = [each for each in self._samples if sample.time - each.time < WINDOW]
        self._slopes = tuple((new - old) / elapsed for new, old in zip(signals, self._signals, strict=True))
        self._measured_at, self._yaw, self._signals, self._samples = sample.time, sample.yaw, signals, []
        return _mean(recent)

    def _is_steady(self, signals: tuple[float, ...], elapsed: float) -> bool:
        speed = abs(self._signals[2])
        turn = TURN_DELTA * turn_per_acceleration(self._wheelbase, speed)
        deltas = turn, turn * max(speed, self._scale) / self._wheelbase, SPEED_DELTA * self._scale
        lines = zip(signals, self._signals, self._slopes, deltas, strict=True)
        return all(abs(new - old - slope * elapsed) <= delta for new, old, slope, delta in lines)


def _mean(samples: list[VehicleState]) -> Measurement:
    first, last, count = samples[0], samples[-1], len(samples)
    age = square_age = x = y = turn = speed = rate = 0.0
    for sample in samples:
        age, square_age = age + (last.time - sample.time), square_age + (last.time - sample.time) ** 2
        x, y, turn = x + sample.x, y + sample.y, turn + angle_between(last.yaw, sample.yaw)
        speed, rate = speed + sample.speed, rate + (sample.yaw_rate or 0.0)
    age, yaw, speed = age / count, last.yaw + turn / count, speed / count
    # The mean of points on an arc lies inside it.
    turning = angle_between(first.yaw, last.yaw) / (last.time - first.time) if age else 0.0
    inside = speed * turning * (square_age / count - age * age) / 2
    return Measurement(
        time=last.time - age,
        x=x / count + inside * math.sin(yaw),
        y=y / count - inside * math.cos(yaw),
        yaw=yaw,
        speed=speed,
        yaw_rate=rate / count or None,  # sources that have no yaw rate send exactly 0
    )
