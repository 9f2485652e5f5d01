"""Turns odometry's samples into one measurement for each step of the filters."""

import math
from typing import NamedTuple

from ....geometry import angle_between, clamp
from ....parameters import Vehicle
from ....values import VehicleState
from ....values.single_track import turn_per_acceleration

SHORTEST_PERIOD, LONGEST_PERIOD = 0.06, 0.4  # s between two steps of the filters; the longest shrinks with the vehicle
CHANGE = 0.15  # m/s^2 by which the command or the turn must move, to bring a step forward
SPEED_CHANGE = 0.15  # m/s, for a car, by which the speed must miss its prediction to do the same
WINDOW = 0.09  # s of samples that are averaged; older ones would hide what has just begun

TYPICAL_JERK = 12.0  # m/s^3
MAX_ACCELERATION = 10.0  # m/s^2
SPEED_NOISE_FLOOR = 0.004  # m/s
MAX_RATE_BIAS = 0.03  # rad/s
RATE_MEMORY = 4.0  # s over which the yaw rate is held against the yaw
SMALL_RATE = 0.01  # rad/s; a smaller yaw rate is mostly noise, and shows no mismatch
USUAL_MISMATCH = 0.003  # rad/s that noise and jumps in the yaw can cause
RATE_DISTRUST = 5.0  # times its mismatch, by which a yaw rate is taken to be wrong


class Measurement(NamedTuple):
    """The mean of some samples, which is the vehicle at their mean time with less noise."""

    time: float
    x: float
    y: float
    yaw: float
    speed: float
    yaw_rate: float | None


def mean_of(samples: list[VehicleState]) -> Measurement:
    last, count = samples[-1], len(samples)
    ages = [last.time - sample.time for sample in samples]
    age, speed = sum(ages) / count, sum([sample.speed for sample in samples]) / count
    yaw = last.yaw + sum([angle_between(last.yaw, sample.yaw) for sample in samples]) / count
    # Sources that have no yaw rate send exactly 0.
    rate = sum([sample.yaw_rate or 0.0 for sample in samples]) / count
    # The mean of points on an arc lies inside it.
    inside = speed * rate * (sum([each * each for each in ages]) / count - age * age) / 2
    return Measurement(
        time=last.time - age,
        x=sum([sample.x for sample in samples]) / count + inside * math.sin(yaw),
        y=sum([sample.y for sample in samples]) / count - inside * math.cos(yaw),
        yaw=yaw,
        speed=speed,
        yaw_rate=rate or None,
    )


class Sampler:
    """Gathers samples, and says when the filters should step: often while something happens, and else seldom."""

    def __init__(self, vehicle: Vehicle, first: VehicleState) -> None:
        self._vehicle, self._longest = vehicle, LONGEST_PERIOD * min(vehicle.speed_scale, 1.0)
        self.latest = self._stepped = first
        self._samples: list[VehicleState] = []

    def offer(self, sample: VehicleState, turn: float, speed: float, steered: float) -> Measurement | None:
        """`turn` and `speed` are as expected, and `steered` is how far the command has moved since the last step."""
        before, self.latest = self.latest, sample
        if sample.x == before.x and sample.y == before.y and abs(sample.speed) > self._vehicle.standstill_speed:
            return None  # some sources repeat a position until they have the next
        self._samples.append(sample)
        elapsed, wheelbase = sample.time - self._stepped.time, self._vehicle.wheelbase
        waited = elapsed + 0.4 * (sample.time - before.time)  # the next sample would be later than this one is early
        if waited < SHORTEST_PERIOD:
            return None
        if waited < self._longest:
            scale, change = self._vehicle.speed_scale, CHANGE * turn_per_acceleration(wheelbase, speed)
            yaw_rate = sample.yaw_rate or angle_between(self._stepped.yaw, sample.yaw) / elapsed
            turned = (yaw_rate * wheelbase - turn * speed) / max(abs(speed), scale)
            if abs(steered) < change and abs(turned) < change and abs(sample.speed - speed) < SPEED_CHANGE * scale:
                return None
        recent = [each for each in self._samples if sample.time - each.time < WINDOW]
        self._stepped, self._samples = sample, []
        return mean_of(recent)


class SpeedFilter:
    """An alpha-beta filter, as quick as the speed's noise allows, because the tyres feel a change of load at once."""

    def __init__(self, speed: float) -> None:
        self.speed, self.acceleration, self._noise = speed, 0.0, SPEED_NOISE_FLOOR

    def update(self, measured: float, dt: float) -> None:
        residual = measured - self.speed - self.acceleration * dt
        self._noise += (abs(residual) - self._noise) * dt / (dt + 2.0)
        pole = math.exp(-dt * math.sqrt(TYPICAL_JERK / (self._noise / 1.5 + SPEED_NOISE_FLOOR)))
        self.speed = measured - pole**2 * residual
        acceleration = self.acceleration + (1 - pole) ** 2 * residual / dt
        self.acceleration = clamp(acceleration, -MAX_ACCELERATION, MAX_ACCELERATION)


class YawRateCheck:
    """Takes out the yaw rate's bias, and distrusts a rate that the yaw does not bear out: in degrees, or reversed.

    Only the part of the mismatch that goes with the rate counts against it, so noise and jumps in the yaw do not.
    """

    def __init__(self) -> None:
        self.bias = 0.0
        self._square = self._product = 0.0  # running means of rate², and of rate × mismatch

    @property
    def deviation(self) -> float:
        """How wrong the yaw rate is taken to be, in rad/s. A gross error grows with the rate, so this outgrows it."""
        excess = max(abs(self._product) / math.sqrt(self._square + SMALL_RATE**2) - USUAL_MISMATCH, 0.0)
        return RATE_DISTRUST * excess * (1 + excess / SMALL_RATE)

    def update(self, before: Measurement, after: Measurement) -> None:
        if before.yaw_rate is None or after.yaw_rate is None:
            return
        dt, rate = after.time - before.time, (before.yaw_rate + after.yaw_rate) / 2 - self.bias
        mismatch, share = rate - angle_between(before.yaw, after.yaw) / dt, dt / (dt + RATE_MEMORY)
        self.bias = clamp(self.bias + mismatch * share, -MAX_RATE_BIAS, MAX_RATE_BIAS)
        self._square += (rate * rate - self._square) * share
        self._product += (rate * mismatch - self._product) * share
