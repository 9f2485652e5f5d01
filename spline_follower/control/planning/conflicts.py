"""Where and when each track may meet our body on the line, of all that the prediction makes of them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from ...parameters import Parameters
from ...road.levels import Level
from ...road.swept_path import Beside, SweptPath
from ...values.frames import Kind, Table
from .prediction import SIGNIFICANT, TINY, Encounters, predict

# Lengths, speeds and times are for a car, and shrink with a smaller vehicle.
UNLIKELY = 0.25  # a conflict with a lower probability is none
CERTAIN = 0.9
SLOWER = 0.1  # m/s by which an object counts as slower than a nearer one
BUMP_CLEARED = 0.2  # wheelbases behind the rear axle at which a bump has been crossed
CRAWL = 1.0  # m/s at which anything may be passed that we do not touch
CLEARANCE_TIME = 0.02  # s; our own errors grow with speed, so each m/s more needs this many metres beyond the margin
SECOND_LOOK = 3.0  # s ahead, from where a clearance gets the whole benefit of the doubt


class Conflict(NamedTuple):
    """An object that is in our way, or may be by the time that we get there."""

    id: int  # the detector's latest
    tag: str
    time: float  # for which `station` and `speed` hold
    station: float  # of its near end
    length: float  # along the line
    speed: float  # along the line, signed; exactly 0 for one that stands
    speed_deviation: float
    deceleration: float  # a magnitude: as much braking as noise cannot explain, and 0 unless `speed` is positive
    lasting_deceleration: float  # as much of that as more than one frame has shown
    enters_at: float  # the time from which it is in our way
    risk: float  # the probability of a contact that only we can avoid, if it exists
    confirmed: bool  # it surely does

    def at(self, time: float) -> tuple[float, float]:
        """Its station and speed at another time. Braking is taken to go on; speeding up is not relied on."""
        elapsed = time - self.time
        if self.deceleration:
            elapsed = min(elapsed, self.speed / self.deceleration)
        speed = self.speed - self.deceleration * elapsed
        return self.station + (self.speed + speed) / 2 * elapsed, speed


class Narrows(NamedTuple):
    """A place where we pass something closely."""

    station: float  # of its near end
    speed: float  # that the clearance allows
    within_margin: bool


class Conflicts(NamedTuple):
    """Each is nearest first, less those that cannot ask for more than a nearer one."""

    ahead: tuple[Conflict, ...] = ()
    bumps: tuple[Conflict, ...] = ()
    narrows: tuple[Narrows, ...] = ()


def find_conflicts(tracks: Table, path: SweptPath, level: Level, now: float, reach: float) -> Conflicts:
    """`now` is the time at which we were at the start of the path."""
    if not len(tracks):
        return Conflicts()
    parameters, vehicle = path.parameters, path.parameters.vehicle
    beside = path.beside(tracks["box"], reach)
    # What stands beyond this needs no prediction: it is neither in our way, nor close enough to slow us.
    widest = parameters.objects.lateral_margin + CLEARANCE_TIME * parameters.speed.max_speed
    matters = (beside.clearance < widest) | (tracks["box"]["velocity"][beside.box] != 0)
    if not matters.any():
        return Conflicts()
    beside = Beside._make(column[matters] for column in beside)
    tracks = tracks[beside.box]
    met = predict(tracks, beside, path, now)
    boxes, far_end = tracks["box"], met.gap + 2 * beside.half_length
    stations = path.place.station + beside.distance - beside.half_length

    def conflicts(chosen: Table) -> list[tuple[int, Conflict]]:
        rows = sorted(chosen.nonzero()[0].tolist(), key=met.gap.item)
        return [(row, conflict(row)) for row in rows if level.holds(boxes[row], stations[row])]

    def conflict(row: int) -> Conflict:
        return Conflict(
            id=boxes["id"][row],
            tag=boxes["tag"][row],
            time=tracks["time"].item(row),
            station=stations.item(row),
            length=2 * beside.half_length.item(row),
            speed=met.speed.item(row),
            speed_deviation=tracks["velocity_deviation"].item(row),
            deceleration=met.deceleration.item(row),
            lasting_deceleration=met.lasting_deceleration.item(row),
            enters_at=now + met.enters_in.item(row),
            risk=met.risk.item(row),
            confirmed=tracks["existence"].item(row) > CERTAIN,
        )

    likely, is_bump = met.probability > UNLIKELY, boxes["kind"] == Kind.BUMP
    in_the_way = likely & ~is_bump & (far_end > 0)
    uncrossed = likely & is_bump & (far_end > -vehicle.nose - BUMP_CLEARED * vehicle.wheelbase)
    ahead = _undominated(_distinct(conflicts(in_the_way), tracks, met.gap, parameters)) if in_the_way.any() else ()
    bumps = tuple(bump for _, bump in conflicts(uncrossed)) if uncrossed.any() else ()
    passed = ~is_bump & ~likely & (tracks["existence"] > CERTAIN) & (beside.clearance > 0)
    passed &= far_end > -vehicle.nose - vehicle.rear_overhang
    narrows: list[Narrows] = []
    for row, place in _narrows(met, beside.clearance + _benefit_of_doubt(tracks, met.gap, path), passed, path):
        if (not narrows or place.speed < narrows[-1].speed) and level.holds(boxes[row], stations[row]):
            narrows.append(place)
    return Conflicts(ahead=ahead, bumps=bumps, narrows=tuple(narrows))


def _benefit_of_doubt(tracks: Table, gaps: Array, path: SweptPath) -> Array:
    """In a noisy row of things, one always seems too close. Those far ahead will be measured again before it counts."""
    ahead = np.clip(gaps / (SECOND_LOOK * path.parameters.vehicle.time_scale * abs(path.speed) + TINY), 0.0, 1.0)
    return SIGNIFICANT * tracks["position_deviation"] * ahead * (tracks["box"]["kind"] == Kind.THING)


def _narrows(met: Encounters, clearance: Array, passed: Table, path: SweptPath) -> Iterator[tuple[int, Narrows]]:
    """Of the rows that are passed, those that are too close for the top speed, nearest first."""
    parameters, vehicle = path.parameters, path.parameters.vehicle
    spare = np.maximum(clearance - parameters.objects.lateral_margin, 0.0)
    speeds = np.maximum(met.speed, 0) + CRAWL * vehicle.speed_scale + spare / (CLEARANCE_TIME * vehicle.time_scale)
    for row in sorted((passed & (speeds < parameters.speed.max_speed)).nonzero()[0].tolist(), key=met.gap.item):
        station = path.place.station + vehicle.nose + met.gap.item(row)
        yield row, Narrows(station=station, speed=speeds.item(row), within_margin=not spare[row])


def _distinct(found: list[tuple[int, Conflict]], tracks: Table, gaps: Array, parameters: Parameters) -> list[Conflict]:
    """Less the parts of an established object: a new box on top of it, or a scanner's cluster that it explains.

    Only what is itself surely in our way explains anything, so nothing is hidden by something harmless.
    """
    established, deviations = tracks["established"].tolist(), tracks["position_deviation"].tolist()
    ranks = [established[row] * (1 + bool(conflict.tag)) for row, conflict in found]
    distinct, ends = [], [-math.inf] * 3  # for each rank, how far the objects that outrank it reach
    starts = []
    for (row, conflict), rank in zip(found, ranks, strict=True):
        explains = rank and conflict.risk > CERTAIN and conflict.speed > 0
        slack = parameters.objects.lateral_margin + SIGNIFICANT * deviations[row] if explains else 0.0
        starts.append((gaps.item(row) - slack, not explains, gaps.item(row), rank, conflict))
    for _, is_plain, gap, rank, conflict in sorted(starts, key=lambda each: each[:2]):
        if gap > ends[rank]:
            distinct.append((gap, conflict))
        if not is_plain:
            ends[:rank] = [max(end, gap + conflict.length) for end in ends[:rank]]
    return [conflict for _, conflict in sorted(distinct, key=lambda each: each[0])]


def _undominated(conflicts: list[Conflict]) -> tuple[Conflict, ...]:
    """Of conflicts that are nearest first, those that can ask for more than any nearer one."""
    kept: list[Conflict] = []
    for conflict in conflicts:
        if conflict.deceleration or not any(
            near.speed < conflict.speed + SLOWER
            and near.risk > conflict.risk - 1e-3
            and near.confirmed >= conflict.confirmed
            for near in kept
        ):
            kept.append(conflict)
    return tuple(kept)
