"""Turns odometry's samples into one measurement for each step of the filters."""

import math
from typing import NamedTuple

from ....geometry import angle_between
from ....parameters import Vehicle
from ....values import VehicleState
from ....values.single_track import turn_per_acceleration, within

SHORTEST_PERIOD, LONGEST_PERIOD = 0.06, 0.4  # s between two steps of the filters; the longest shrinks with the vehicle
CHANGE = 0.1  # m/s^2 by which the command or the turn must leave its trend, to bring a step forward
SPEED_CHANGE = 0.15  # m/s, for a car, likewise
WINDOW = 0.09  # s of samples that are averaged; older ones would hide what has just begun

TYPICAL_JERK = 12.0  # m/s^3
MAX_ACCELERATION = 10.0  # m/s^2
SPEED_NOISE_FLOOR = 0.004  # m/s
MAX_RATE_BIAS = 0.03  # rad/s
RATE_MEMORY = 4.0  # s over which the yaw rate is held against the yaw
SMALL_RATE = 0.01  # rad/s; a smaller yaw rate is mostly noise, and shows no mismatch
USUAL_MISMATCH = 0.003  # rad/s that noise and jumps in the yaw can cause
RATE_DISTRUST = 10.0  # times its mismatch, by which a yaw rate is taken to be wrong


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
    turning = angle_between(samples[0].yaw, last.yaw) / ages[0] if ages[0] else 0.0
    inside = speed * turning * (sum([each * each for each in ages]) / count - age * age) / 2
    return Measurement(
        time=last.time - age,
        x=sum([sample.x for sample in samples]) / count + inside * math.sin(yaw),
        y=sum([sample.y for sample in samples]) / count - inside * math.cos(yaw),
        yaw=yaw,
        speed=speed,
        yaw_rate=rate or None,
    )


class Signals(NamedTuple):
    """What is watched between two steps."""

    command: float
    yaw_rate: float
    speed: float


class Sampler:
    """Gathers samples, and says when the filters should step: often while something happens, and else seldom."""

    def __init__(self, vehicle: Vehicle, first: VehicleState, command: float) -> None:
        self._vehicle, self._longest = vehicle, LONGEST_PERIOD * min(vehicle.speed_scale, 1.0)
        self.latest = self._stepped = first
        self._samples: list[VehicleState] = []
        self._signals, self._trends = Signals(command, first.yaw_rate or 0.0, first.speed), Signals(0.0, 0.0, 0.0)
        self._tolerances = self._tolerances_at(first.speed)

    def offer(self, sample: VehicleState, command: float) -> Measurement | None:
        before, self.latest = self.latest, sample
        if sample.x == before.x and sample.y == before.y and abs(sample.speed) > self._vehicle.standstill_speed:
            return None  # some sources repeat a position until they have the next
        self._samples.append(sample)
        elapsed = sample.time - self._stepped.time
        waited = elapsed + 0.4 * (sample.time - before.time)  # the next sample would be later than this one is early
        if waited < SHORTEST_PERIOD:
            return None
        signals = command, sample.yaw_rate or angle_between(self._stepped.yaw, sample.yaw) / elapsed, sample.speed
        if waited < self._longest and not self._leave_their_trends(signals, elapsed):
            return None

        self._trends = Signals(*[(new - old) / elapsed for new, old in zip(signals, self._signals, strict=True)])
        self._signals, self._tolerances = Signals(*signals), self._tolerances_at(sample.speed)
        recent = [each for each in self._samples if sample.time - each.time < WINDOW]
        self._stepped, self._samples = sample, []
        return mean_of(recent)

    def _leave_their_trends(self, signals: tuple[float, float, float], elapsed: float) -> bool:
        (command, yaw_rate, speed), old, trend, tolerance = signals, self._signals, self._trends, self._tolerances
        return (
            abs(command - old.command - trend.command * elapsed) > tolerance.command
            or abs(yaw_rate - old.yaw_rate - trend.yaw_rate * elapsed) > tolerance.yaw_rate
            or abs(speed - old.speed - trend.speed * elapsed) > tolerance.speed
        )

    def _tolerances_at(self, speed: float) -> Signals:
        wheelbase, scale = self._vehicle.wheelbase, self._vehicle.speed_scale
        turn = CHANGE * turn_per_acceleration(wheelbase, speed)
        return Signals(command=turn, yaw_rate=turn * max(abs(speed), scale) / wheelbase, speed=SPEED_CHANGE * scale)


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
        self.acceleration = within(acceleration, MAX_ACCELERATION)


class YawRateCheck:
    """Takes out the yaw rate's bias, and distrusts a rate that the yaw does not bear out: in degrees, or reversed.

    Only the part of the mismatch that goes with the rate counts against it, so noise and jumps in the yaw do not.
    """

    def __init__(self) -> None:
        self.bias = self._memory = 0.0
        self._square = self._product = 0.0  # running means of rate², and of rate × mismatch

    @property
    def deviation(self) -> float:
        """How wrong the yaw rate is taken to be, in rad/s. A gross error grows with the rate, so this outgrows it."""
        excess = max(abs(self._product) / math.sqrt(self._square + SMALL_RATE**2) - USUAL_MISMATCH, 0.0)
        return RATE_DISTRUST * excess * (1 + excess / SMALL_RATE)

    def update(self, before: Measurement, after: Measurement) -> None:
        dt = after.time - before.time
        self._memory = min(self._memory + dt, RATE_MEMORY)
        if after.yaw_rate is None:
            return
        rate, share = ((before.yaw_rate or 0.0) + after.yaw_rate) / 2 - self.bias, dt / (dt + self._memory)
        mismatch = rate - angle_between(before.yaw, after.yaw) / dt
        self.bias = within(self.bias + mismatch * dt / (dt + RATE_MEMORY), MAX_RATE_BIAS)
        self._square += (rate * rate - self._square) * share
        self._product += (rate * mismatch - self._product) * share
