"""Where and when each track may meet our body on the line. Crossing, cutting in and oncoming are one prediction.

Each track is rolled forward across the line under two behaviours: it keeps its velocity, or it yields and brakes its
sideways motion. It is in conflict if it is in our way before we have passed it, and has not left before we arrive.
That is asked twice: with room to spare, for comfortable braking, and with next to none, for hard braking.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ...geometry import Array
from ...parameters import Parameters
from ...road.levels import Level
from ...road.swept_path import Beside, SweptPath
from ...values.frames import Kind, Table

# Lengths, speeds and times are for a car, and shrink with a smaller vehicle.
HORIZON = 4.0  # s for which a motion across the line is foreseen
ONCOMING_HORIZON = 1.0  # s, for oncoming traffic that only drifts; it most likely keeps to its own lane
LANE_WIDTH, WIDEST = 1.9, 1.85  # times our width, up to that many metres
KEEPS_CROSSING, KEEPS_MERGING = 0.6, 0.8  # the probability that it does not yield
MERGING_SPEED, UNSEEN_SPEED = 1.0, 12.0  # m/s toward the line, and of our closing, from which it has its whole share
SWERVE_TIME, SWERVE_SPEED = 0.5, 1.5  # s for which a swerve toward the line is taken to go on, and m/s at most
YIELDING = 4.0  # m/s^2 with which it can brake its way across the line
REACTION_TIME = 0.5  # s before it does, unless it already slows; and before we do
SPARE_BRAKING = 5.0  # m/s^2 with which we must be able to stop for something that should have crossed, at the least
CONTACT_MARGIN = 0.5  # of objects.lateral_margin; to pass nearer than this counts as a contact
SIGNIFICANT = 3.0  # standard deviations by which a motion must stand out of the noise
BRAKING_DOUBT = 2.0  # standard deviations that are taken off a deceleration
MAX_BRAKING = 10.0  # m/s^2; a steeper one is the detector's, not the object's
UNLIKELY = 0.25  # a conflict with a lower probability is none
CERTAIN = 0.9
SLOWER = 0.1  # m/s by which an object counts as slower than a nearer one
BUMP_CLEARED = 0.2  # wheelbases behind the rear axle at which a bump has been crossed
CRAWL = 1.0  # m/s at which anything may be passed that we do not touch
CLEARANCE_TIME = 0.02  # s; our own errors grow with speed, so each m/s more needs this many metres beyond the margin


class Conflict(NamedTuple):
    """An object that is in our way, or may be by the time that we get there."""

    id: int  # the detector's latest
    tag: str
    time: float  # for which `station` and `speed` hold
    station: float  # of its near end
    length: float  # along the line
    speed: float  # along the line, signed; exactly 0 for one that stands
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


class Conflicts(NamedTuple):
    """Each is nearest first, less those that cannot ask for more than a nearer one."""

    ahead: tuple[Conflict, ...] = ()
    bumps: tuple[Conflict, ...] = ()
    narrows: tuple[Narrows, ...] = ()


class _Encounters(NamedTuple):
    """The tracks relative to the line, with an entry for each of a `Beside`."""

    gap: Array  # from our bumper to its near end, now
    speed: Array  # along the line
    deceleration: Array
    lasting_deceleration: Array
    enters_in: Array
    probability: Array  # that it exists and will be in our lane
    risk: Array


def find_conflicts(tracks: Table, path: SweptPath, level: Level, now: float, reach: float) -> Conflicts:
    """`now` is the time at which we were at the start of the path."""
    if not len(tracks):
        return Conflicts()
    parameters, vehicle = path.parameters, path.parameters.vehicle
    beside = path.beside(tracks["box"], reach)
    tracks = tracks[beside.box]
    met = _predict(tracks, beside, path, now)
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

    spare = np.maximum(beside.clearance - parameters.objects.lateral_margin, 0.0)
    speeds = np.maximum(met.speed, 0) + CRAWL * vehicle.speed_scale + spare / (CLEARANCE_TIME * vehicle.time_scale)
    close = (speeds < parameters.speed.max_speed) & ~is_bump & ~likely & (tracks["existence"] > CERTAIN)
    close &= (far_end > -vehicle.nose - vehicle.rear_overhang) & (beside.clearance > 0)
    narrows: list[Narrows] = []
    for row in sorted(close.nonzero()[0].tolist(), key=met.gap.item):
        if (not narrows or speeds[row] < narrows[-1].speed) and level.holds(boxes[row], stations[row]):
            narrows.append(
                Narrows(station=path.place.station + vehicle.nose + met.gap.item(row), speed=speeds.item(row))
            )
    return Conflicts(ahead=ahead, bumps=bumps, narrows=tuple(narrows))


def _predict(tracks: Table, beside: Beside, path: SweptPath, now: float) -> _Encounters:
    parameters, vehicle, clearance = path.parameters, path.parameters.vehicle, beside.clearance
    age, direction, time_scale = now - tracks["time"], np.exp(1j * beside.heading), vehicle.time_scale
    # Walls and bumps count only where we would touch them.
    margin = parameters.objects.lateral_margin * (tracks["box"]["kind"] == Kind.THING)

    # Its motion along the line and toward it. Of a velocity, the main part counts, and the other if it is no noise.
    velocity, acceleration = tracks["box"]["velocity"] / direction, tracks["acceleration"] / direction
    toward, noise = np.where(beside.offset < 0, 1.0, -1.0), SIGNIFICANT * tracks["velocity_deviation"]
    crosses = abs(velocity.imag) > abs(velocity.real)
    speed = velocity.real * (~crosses | (abs(velocity.real) > noise))
    inward = toward * velocity.imag * (crosses | (abs(velocity.imag) > noise))
    doubt = BRAKING_DOUBT * tracks["acceleration_deviation"]
    swerve = toward * (acceleration.imag - beside.curvature * speed**2)  # what follows a bend does not swerve
    # While an object is missed its doubt grows, which is no reason to think that it has stopped braking.
    deceleration = np.clip(-acceleration.real - doubt * ~tracks["missed"], 0.0, MAX_BRAKING) * (speed > 0)
    earlier = np.maximum(-(tracks["earlier_acceleration"] / direction).real, 0.0)

    gap = beside.distance + speed * age - beside.half_length - vehicle.nose
    closing = np.maximum(path.speed - speed, 1e-3)
    passed_in = np.maximum(gap + 2 * beside.half_length + vehicle.nose + vehicle.rear_overhang, 0.0) / closing
    oncoming = speed < 0
    passes_through = crosses | (oncoming & (inward != 0))
    horizon = np.where(oncoming & (inward < -speed / 2), ONCOMING_HORIZON, HORIZON) * time_scale
    # A lane change that has not passed the middle of the next lane may well end there, unless it is only beginning.
    lanes = abs(beside.offset) / (LANE_WIDTH * min(vehicle.width, WIDEST))
    may_come = passes_through | (lanes < np.where(swerve > doubt, 1.3, 1.0)) | (clearance < vehicle.width / 2)
    lasts = (np.minimum(passed_in, horizon) + age) * may_come

    # How far toward the line it gets under each behaviour.
    approach, slowing = np.maximum(inward, 0.0), np.maximum(-swerve - doubt, 1e-6)
    gaining = np.maximum(swerve - doubt, 0.0) * SWERVE_TIME * time_scale * (approach > 0)
    merging = np.maximum(approach, np.minimum(approach + gaining, SWERVE_SPEED * time_scale))
    keeping = _travel(merging, slowing, lasts)
    sure, reaction = np.maximum(approach - noise, 0.0), REACTION_TIME * time_scale * (swerve > doubt)
    yielding = np.minimum(sure * reaction + sure * sure / (2 * YIELDING), keeping)

    margins = np.array((margin, CONTACT_MARGIN * margin))
    depths = margins - clearance
    # Braking beside something that we would have passed only keeps us there. So room is spared for what is yet to
    # enter only while comfortable braking keeps us behind it, and none at all once no braking does.
    reaction = closing * REACTION_TIME * time_scale
    gently = gap > 2 * reaction + closing**2 / (1.5 * parameters.comfortable_braking) + parameters.following.stop_gap
    at_all = gap > reaction + closing**2 / (2 * parameters.hardest_braking)
    entered = np.where(gently | passes_through, margins, 0.0) * at_all - clearance
    deviation = tracks["position_deviation"]
    now_inside = _likelihood(depths, deviation)
    if_it_keeps = _likelihood(entered + keeping, np.hypot(deviation, tracks["velocity_deviation"] * lasts))
    if_it_yields = _likelihood(entered + yielding, deviation)
    # A vehicle that can still stop short of our lane is counted on to, so it earns no hard braking. A walker is not.
    can_yield = passes_through & (tracks["box"]["length"] > vehicle.wheelbase)
    share = np.where(passes_through, KEEPS_CROSSING, KEEPS_MERGING)
    keeps = share * if_it_keeps
    # Neighbours wander in their lanes. One is likely to come over if it moves briskly, or if we come up fast behind it.
    intent = np.minimum(np.maximum(approach / MERGING_SPEED, closing / UNSEEN_SPEED) / time_scale, 1.0) ** 2
    keeps[1] *= np.where(passes_through, ~can_yield, intent)
    entering = np.maximum(keeps + (1 - share) * if_it_yields, if_it_yields) * tracks["continuity"]

    way_out = np.where(inward > 0, clearance + vehicle.width + 2 * beside.half_width + margin, margin - clearance)
    leaves_in = np.maximum(way_out / np.maximum(abs(inward), 1e-6) - age, 0.0)
    stopping = path.speed**2 / np.array([[2 * parameters.comfortable_braking], [2 * SPARE_BRAKING]])
    rooms = closing * leaves_in + reaction + stopping + [[parameters.following.stop_gap], [0.0]]
    stays = 1 - tracks["continuity"] * (passes_through & (gap > rooms))

    in_lane, risk = stays * np.maximum(now_inside, entering)
    # What comes toward us can stop too, and what was lost as it came alongside has most likely just left the view.
    on_its_side = (inward <= 0) & (abs(beside.offset) > (vehicle.width + tracks["box"]["width"]) / 2)
    risk *= np.where(oncoming, KEEPS_CROSSING * ~on_its_side, 1.0) * ~(tracks["missed"] & (gap < 0))
    return _Encounters(
        gap=gap,
        speed=speed,
        deceleration=deceleration,
        lasting_deceleration=np.where(tracks["missed"], deceleration, np.minimum(deceleration, earlier)),
        enters_in=np.maximum(-depths[1], 0.0) / np.maximum(merging, 1e-6) * (approach > 0) - age,
        probability=tracks["existence"] * in_lane,
        risk=risk,
    )


def _travel(speed: Array, deceleration: Array, time: Array) -> Array:
    """Braking ends at rest."""
    time = np.minimum(time, speed / deceleration)
    return time * (speed - deceleration * time / 2)


def _likelihood(depth: Array, deviation: Array) -> Array:
    """That it reaches into our way. What is less likely than not counts as 0, so the next lane costs no speed."""
    return ndtr(depth / deviation) * (depth > 0)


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
