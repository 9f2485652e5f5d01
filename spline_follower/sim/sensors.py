"""What the built-in vehicle's localiser and detector make of the truth."""

import cmath
import math
import random
from collections.abc import Iterable
from typing import NamedTuple

from ..parameters import GRAVITY
from ..values import DetectedObject, Detections, VehicleState
from .conditions import Conditions
from .delay import EPSILON, DelayLine
from .vehicle import Vehicle

DRIFT_TIME = 10.0  # s over which the pose's drift is correlated
METRES_PER_RADIAN = 30.0  # a pose that is a metre out is also turned by the inverse of this
SPIKE_SHARE = 0.05  # of the samples of a spiky twist
SPIKE_SPEED = 96.0  # m/s


class Localiser:
    def __init__(self, conditions: Conditions, scale: float) -> None:
        """`scale` is the vehicle's size beside a car's."""
        self.shift = 0j  # a further error of the pose, which events set
        self._conditions, self._lever = conditions, METRES_PER_RADIAN * min(scale, 1.0)
        self._rng = random.Random(conditions.seed)
        self._drift = self._jump = 0j
        self._yaw_jump = 0.0
        self._sampled_at, self._jumped_at = -math.inf, 0.0
        self._link: DelayLine[VehicleState] | None = None

    @property
    def position_error(self) -> complex:
        """All of it but the white noise, as x + iy."""
        return self._drift + self._jump + self.shift

    @property
    def yaw_error(self) -> float:
        return math.radians(self._conditions.heading_bias) + self._yaw_jump

    def read(self, truth: VehicleState, vehicle: Vehicle) -> VehicleState:
        """The newest sample that has arrived. The first does at once."""
        conditions, time = self._conditions, truth.time
        if self._link is None or not 0 <= time - self._sampled_at < conditions.odometry_period - EPSILON:
            self._wander(time)
            sample = self._sample(truth, vehicle)
            hidden_age = conditions.odometry_age * conditions.stamped_on_arrival
            self._link = self._link or DelayLine(conditions.odometry_age, _as_it_was(sample, hidden_age))
            self._link.send(time, sample._replace(time=time + hidden_age) if hidden_age else sample)
        return self._link.at(time)

    def _wander(self, time: float) -> None:
        conditions, rng = self._conditions, self._rng
        kept, self._sampled_at = math.exp(-abs(time - self._sampled_at) / DRIFT_TIME), time
        if conditions.pose_drift and kept:
            noise = conditions.pose_drift * math.sqrt(1 - kept * kept)
            self._drift = kept * self._drift + complex(rng.gauss(0, noise), rng.gauss(0, noise))
        if conditions.pose_jump and time - self._jumped_at >= conditions.pose_jump_period:
            self._jump, self._jumped_at = cmath.rect(conditions.pose_jump / 2, rng.uniform(0, math.tau)), time
            self._yaw_jump = rng.gauss(0, conditions.pose_jump / self._lever)

    def _sample(self, truth: VehicleState, vehicle: Vehicle) -> VehicleState:
        error, yaw = self.position_error, truth.yaw + self.yaw_error
        if noise := self._conditions.pose_noise:
            error += complex(self._rng.gauss(0, noise), self._rng.gauss(0, noise))
            yaw += self._rng.gauss(0, noise / METRES_PER_RADIAN)
        x, y, speed = truth.x + error.real, truth.y + error.imag, self._twist(vehicle, yaw)
        return VehicleState(truth.time, x, y, math.remainder(yaw, math.tau), speed, truth.yaw_rate, truth.z)

    def _twist(self, vehicle: Vehicle, yaw: float) -> float:
        conditions = self._conditions
        traction = max(vehicle.acceleration, 0.0) / (vehicle.chassis.friction * GRAVITY)
        speed = vehicle.speed * (1 + conditions.speed_error + conditions.wheelspin * traction)
        if conditions.twist == "map_frame":
            return speed * math.cos(yaw)
        if conditions.twist == "unsigned":
            return abs(speed)
        if conditions.twist == "spiky" and self._rng.random() < SPIKE_SHARE:
            return self._rng.choice((SPIKE_SPEED, -SPIKE_SPEED, 0.0, 3 * speed))
        return speed


def _as_it_was(sample: VehicleState, age: float) -> VehicleState:
    """Its pose this long ago, on a straight."""
    way = cmath.rect(sample.speed * age, sample.yaw)
    return sample._replace(x=sample.x - way.real, y=sample.y - way.imag)


class Frame(NamedTuple):
    detections: Detections
    numbers: frozenset[int]  # the true ids of what it holds


class Detector:
    def __init__(self, conditions: Conditions, localiser: Localiser) -> None:
        self._conditions, self._localiser = conditions, localiser
        self._rngs: dict[int, random.Random] = {}  # one an object, so that leaving one out changes no other
        self._count = 0  # of frames
        self._link: DelayLine[Frame] | None = None

    def is_due(self, time: float) -> bool:
        return time + EPSILON >= self._count * self._conditions.detection_period

    def look(self, time: float, vehicle: Vehicle, boxes: Iterable[DetectedObject]) -> None:
        """Make a frame of the true boxes that are in view. The first arrives at once."""
        conditions = self._conditions
        self._count = math.floor(time / conditions.detection_period + 1e-6) + 1
        dropped = self._count % 10 >= 10 - conditions.dropped_in_ten
        shown = [] if dropped else [box for box in boxes if not self._misses(box)]
        objects = [self._on_the_map(self._measured(box), vehicle) for box in shown]
        reach = math.inf if conditions.detection_range is None else conditions.detection_range
        stated = reach if conditions.states_range else None
        frame = Frame(Detections(time, objects, range=stated, rear_range=stated), frozenset(box.id for box in shown))
        self._link = self._link or DelayLine(conditions.detection_age, frame)
        self._link.send(time, frame)

    def frame(self, time: float) -> Frame:
        """The newest that has arrived."""
        assert self._link is not None
        return self._link.at(time)

    def _rng(self, box: DetectedObject) -> random.Random:
        if box.id not in self._rngs:
            self._rngs[box.id] = random.Random(f"{self._conditions.seed} {box.id}")
        return self._rngs[box.id]

    def _misses(self, box: DetectedObject) -> bool:
        share = self._conditions.missed_share
        return share > 0 and self._rng(box).random() < share

    def _measured(self, box: DetectedObject) -> DetectedObject:
        conditions, rng = self._conditions, self._rng(box)

        def noisy(value: float, noise: float) -> float:
            return rng.gauss(value, noise) if noise else value

        velocity_noise = math.hypot(conditions.detection_noise / 2, conditions.velocity_noise)
        return box._replace(
            x=noisy(box.x, conditions.detection_noise),
            y=noisy(box.y, conditions.detection_noise),
            vx=conditions.velocity_gain * noisy(box.vx, velocity_noise),
            vy=conditions.velocity_gain * noisy(box.vy, velocity_noise),
            yaw=noisy(box.yaw, math.radians(conditions.heading_noise)),
            length=abs(noisy(box.length, conditions.size_noise)),
            width=abs(noisy(box.width, conditions.size_noise)),
            id=rng.randrange(1, 2**31) if conditions.new_ids else box.id,
        )

    def _on_the_map(self, box: DetectedObject, vehicle: Vehicle) -> DetectedObject:
        """It is measured from the vehicle, so it shares the error of the vehicle's pose."""
        shift, turn = self._localiser.position_error, self._localiser.yaw_error
        if not shift and not turn:
            return box
        origin, rotation = complex(vehicle.x, vehicle.y), cmath.rect(1.0, turn)
        place = origin + shift + (complex(box.x, box.y) - origin) * rotation
        velocity = complex(box.vx, box.vy) * rotation
        return box._replace(x=place.real, y=place.imag, yaw=box.yaw + turn, vx=velocity.real, vy=velocity.imag)
