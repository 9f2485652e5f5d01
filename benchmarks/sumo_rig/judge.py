"""What happened on a trip, from true boxes alone. SUMO's own test of collisions misses some, so it is not asked."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from spline_follower import DetectedObject, Road
from spline_follower.geometry import along_and_across
from spline_follower.sim.traffic import touch

from .traffic import STEP

MOVING = 0.1  # m/s
HARD_BRAKING = 4.0  # m/s^2
BRAKE_DELAY = 0.5  # s by which a braking may follow the naming of its object
NEED_TIME = 4.0  # s from the start of a hard braking, within which its object must enter the lane ahead
NEED_REACH = 40.0  # m of that lane
LANE_WIDTH = 3.5  # m


@dataclass
class _Braking:
    start: float
    last: float  # s at which it was last hard
    station: float
    causes: set[int] = field(default_factory=set)  # the objects that the driver named
    needed: bool = False


class Judge:
    """`counts` holds each kind of event, and `events` a line for each of those that are ours to answer for."""

    def __init__(self, road: Road, lights: Sequence[DetectedObject]) -> None:
        self.counts: Counter[str] = Counter()
        self.events: list[str] = []
        self.time = self.station = self.at_rest = self._speed = 0.0
        self._road, self._touched = road, set[int]()
        self._lines: dict[int, float] = {}  # the station of each light that is still ahead
        for light in lights:
            passes = road.passes(light.x, light.y, LANE_WIDTH / 2)
            self._lines[light.id] = next(each.station for each in passes if math.cos(each.heading - light.yaw) > 0.5)
        self._brakings: list[_Braking] = []
        self._causes: deque[int | None] = deque(maxlen=round(BRAKE_DELAY / STEP))

    def watch(
        self, ego: DetectedObject, others: Sequence[DetectedObject], lights: Sequence[DetectedObject], cause: int | None
    ) -> None:
        """Call it at every step of SUMO. `cause` is the object that the driver says it is braking for."""
        bumper = ego.x + ego.length / 2 * math.cos(ego.yaw), ego.y + ego.length / 2 * math.sin(ego.yaw)
        self.station, speed = self._road.project(*bumper, self.station).station, math.hypot(ego.vx, ego.vy)
        self.time, self.at_rest = self.time + STEP, (self.at_rest + STEP) * (speed < MOVING)
        for light in lights:
            if self.station > self._lines.get(light.id, math.inf):
                del self._lines[light.id]
                self.counts["lights"] += 1
                if light.tag == "RedLight":
                    self.blame("reds run", f"at {speed:.1f} m/s")
        for other in others:
            if other.id not in self._touched and touch(ego, other):
                self._touched.add(other.id)
                self._judge_contact(ego, other, speed)
        self._causes.append(cause)
        if (self._speed - speed) / STEP > HARD_BRAKING:
            self._note_braking(lights)
        for braking in self._brakings[-3:]:
            if not braking.needed and self.time - braking.start <= NEED_TIME:
                braking.needed = any(self._is_ahead(other) for other in others if other.id in braking.causes)
        self._speed = speed

    def blame(self, kind: str, detail: str) -> None:
        self.counts[kind] += 1
        self.events.append(f"{kind}: after {self.time:.1f} s, at station {self.station:.0f} m, {detail}")

    def close(self) -> None:
        self.counts["metres"] += round(self.station)
        self.counts["hard brakings"] += len(self._brakings)
        for braking in self._brakings:
            if not braking.needed:
                self.time, self.station = braking.start, braking.station
                self.blame("needless", f"for objects {sorted(braking.causes)}")

    def _judge_contact(self, ego: DetectedObject, other: DetectedObject, speed: float) -> None:
        """Every contact is ours, unless we stood still or were run into from behind."""
        along, _ = along_and_across(other.x - ego.x, other.y - ego.y, ego.yaw)
        if speed > MOVING and along > -ego.length / 2:
            self.blame("contacts, ours", f"with {other.tag} {other.id}, at {speed:.1f} m/s")
        else:
            self.counts["contacts, others'"] += 1

    def _note_braking(self, lights: Sequence[DetectedObject]) -> None:
        if not self._brakings or self.time - self._brakings[-1].last > 1.0:
            self._brakings.append(_Braking(self.time, self.time, self.station))
        braking = self._brakings[-1]
        braking.last = self.time
        braking.causes |= {cause for cause in self._causes if cause is not None}
        # A light needs it if gentler braking would not stop before the line.
        reach = self.station + self._speed**2 / HARD_BRAKING
        braking.needed |= any(
            each.tag != "GreenLight" and self._lines.get(each.id, math.inf) < reach for each in lights
        )

    def _is_ahead(self, other: DetectedObject) -> bool:
        x, y, heading, _ = self._road.shape(self.station + np.arange(0.5, NEED_REACH))
        pieces = (
            DetectedObject(0, "", *pose, length=1.0, width=LANE_WIDTH) for pose in zip(x, y, heading, strict=True)
        )
        return any(touch(piece, other) for piece in pieces)
