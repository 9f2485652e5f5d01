"""The speed rules for what the sensors report: bumps, vehicles, obstacles, and what is passed closely."""

import math
from collections.abc import Iterator

from ...geometry import clamp
from ...parameters import Parameters
from .conflicts import BUMP_CLEARED, Conflict
from .constraint import Cause, Constraint, approach_rate, gentle_deceleration
from .scene import Scene

BUMP_SETTLING = 0.7  # s before a bump by which its speed is reached, for brakes whose delay is not yet known
BUMP_MARGIN = 0.8  # of that time may be used up with no danger
STOP_GAP_MARGIN = 0.3  # of stop_gap may be used up with no danger
TRAFFIC_BRAKING = 2 / 3  # of the comfortable deceleration is planned for objects, whose places are only estimates
ONCOMING_NOTICE = 4.0  # s; we stop this long before something that comes toward us reaches the stop gap
CREEPING_SPEED = 2.7  # m/s for a car; behind anything slower, the follow gap shrinks toward the stop gap
ROLLING_UP_SPEED = 3.5  # m/s; the time gap to such a lead fades only below this, or we would surge as it stops
GAP_TIME = 1.4  # s, the time constant with which the last of a long gap is closed
FOLLOWING_RATE = 1.15  # 1/s; from about 0.6 on, disturbances shrink along a platoon
NOISE_BAND, CALM_SHARE = 5.0, 0.25  # within so many deviations of the lead's speed, this share of that rate applies
MAX_NOISE = 0.5  # m/s, for a car; more is the doubt of a new or a manoeuvring object, which is no reason to wait
GAP_RESTORING = 0.2  # of the comfortable deceleration restores a short gap that is not closing
CLOSING_URGENCY = 1.6  # m/s^2 more for each m/s at which it closes; over FOLLOWING_RATE, or it binds in an approach


def speed_bump(scene: Scene) -> Iterator[Constraint]:
    """Holds from the front axle on to the rear axle off."""
    rules, vehicle = scene.parameters.speed_bump, scene.parameters.vehicle
    for bump in scene.conflicts.bumps:
        slow, scan = rules.slow_speed, rules.scan_base + rules.scan_speed_factor * scene.cruise
        sentence = f"Slowed by a speed bump, to speed_bump.slow_speed ({slow:g} m/s)."
        settling = slow * BUMP_SETTLING * vehicle.time_scale
        yield Constraint(
            Cause("speed_bump", sentence, subject="a speed bump"),
            slow,
            distance=scene.gap_to(bump.station) + vehicle.front_overhang - settling,
            length=settling + vehicle.wheelbase * (1 + BUMP_CLEARED) + bump.length + scene.travel,
            deceleration=gentle_deceleration(scene.cruise, slow, scan, TRAFFIC_BRAKING * scene.braking.comfortable),
            margin=BUMP_MARGIN * settling,
            risk=bump.risk,
            confirmed=bump.confirmed,
        )


FOLLOWING = Cause(
    "following",
    slowed="Keeping the gap to the vehicle ahead.",
    stopped="Stopped behind the vehicle ahead; driving resumes when it moves on.",
    subject="the vehicle ahead",
)


def object_ahead(scene: Scene) -> Iterator[Constraint]:
    """Never nearer than the stop gap to a vehicle or an obstacle, and at the follow gap behind one that moves."""
    rules, braking = scene.parameters.following, scene.braking
    most = min(TRAFFIC_BRAKING * braking.comfortable, braking.planned)
    for track in scene.conflicts.ahead:
        cause = FOLLOWING if track.tag.casefold() == rules.tag.casefold() else _obstacle(track.tag)
        station, lead_speed = track.at(scene.time)
        spare = scene.gap_to(station) - rules.stop_gap
        standoff = ONCOMING_NOTICE * scene.parameters.vehicle.time_scale * max(-lead_speed, 0.0)
        if scene.progress.road.is_manoeuvre and lead_speed >= 0 and _is_beyond_the_leg(spare + rules.stop_gap, scene):
            continue
        inside = max(-spare, 0.0)  # what is already lost of the stop gap cannot be won back by braking
        left = rules.stop_gap - inside
        stop_gap = Constraint(
            cause,
            max(lead_speed, 0.0),
            distance=spare + inside - standoff,
            length=math.inf,
            deceleration=most,
            place_speed=lead_speed,
            acceleration=-track.deceleration if lead_speed > 0 else 0.0,
            margin=min(STOP_GAP_MARGIN * left, left - scene.parameters.objects.lateral_margin) + standoff,
            contact=left + standoff,
            begins_in=track.enters_at - scene.time,
            risk=track.risk,
            confirmed=track.confirmed and track.lasting_deceleration == track.deceleration,
        )
        yield stop_gap
        if track.confirmed and not stop_gap.confirmed:
            yield stop_gap._replace(acceleration=-track.lasting_deceleration * (lead_speed > 0), confirmed=True)
        limit = following_limit(scene.parameters, spare, max(lead_speed, 0.0), scene.speed, scene.cruise, most)
        if lead_speed > 0 and spare > 0 and not track.deceleration:
            limit = _calmed(limit, track, scene)
        # The bands give the limit, and the danger decides how fast we come down to it.
        urgency = max(CLOSING_URGENCY * (scene.speed - lead_speed) + track.deceleration, 0.0)
        deserved = GAP_RESTORING * braking.comfortable + urgency
        rate = FOLLOWING_RATE / scene.parameters.vehicle.time_scale
        yield Constraint(cause, limit, rate=rate, max_deceleration=max(deserved, _falling_behind(track, scene)))


def _is_beyond_the_leg(gap: float, scene: Scene) -> bool:
    """A manoeuvre is planned close to walls and kerbs, so at the end of each leg the lateral margin is room enough."""
    return gap > scene.progress.remaining - scene.travel + scene.parameters.objects.lateral_margin


def following_limit(
    parameters: Parameters, spare: float, lead_speed: float, speed: float, cruise: float, deceleration: float
) -> float:
    """0 at the stop gap, the lead's speed at the follow gap, and a braking curve beyond.

    `spare` is the gap less the stop gap.
    """
    rules, vehicle = parameters.following, parameters.vehicle
    moving = min(lead_speed / (CREEPING_SPEED * vehicle.speed_scale), 1.0)
    rolling = clamp(speed / (ROLLING_UP_SPEED * vehicle.speed_scale), moving, 1.0)
    band = moving * (rules.min_follow_gap - rules.stop_gap) + rolling * rules.time_gap * speed
    if spare <= band:
        return lead_speed * spare / band if spare > 0 else 0.0
    scan = rules.scan_base + rules.scan_speed_factor * cruise - rules.stop_gap
    deceleration = gentle_deceleration(cruise - lead_speed, 0.0, scan - band, deceleration)
    return lead_speed + approach_rate(spare - band, 1 / (GAP_TIME * vehicle.time_scale), deceleration)


def _calmed(limit: float, lead: Conflict, scene: Scene) -> float:
    """A limit that differs from our speed by no more than the lead's is in doubt is met slowly: it may be noise."""
    noise = NOISE_BAND * min(lead.speed_deviation, MAX_NOISE * scene.parameters.vehicle.speed_scale) + 1e-9
    difference = limit - scene.speed
    return limit - difference * (1 - CALM_SHARE) / (1 + (difference / noise) ** 4)


def _falling_behind(conflict: Conflict, scene: Scene) -> float:
    """The deceleration that puts us behind something that is alongside, by the time that it enters our lane."""
    station, speed = conflict.at(scene.time)
    left = max(conflict.enters_at - scene.time, GAP_TIME * scene.parameters.vehicle.time_scale / 4)
    overlap = (scene.speed - speed) * left + scene.parameters.objects.lateral_margin - scene.gap_to(station)
    return 2 * overlap / left**2


def _obstacle(tag: str) -> Cause:
    subject = f"an obstacle tagged {tag[:40]!r}" if tag else "an obstacle"
    remedy = "driving resumes when it leaves, or if its tag is put in objects.ignored_tags"
    return Cause(
        "obstacle", f"Slowed by {subject} in the lane.", f"Stopped for {subject} in the lane; {remedy}.", subject
    )


NARROWS = Cause("clearance", "Slowed to pass close to something beside the lane.", subject="something beside the lane")


def clearance(scene: Scene) -> Iterator[Constraint]:
    """A wall within the margin may be a person who stands against it, so its crawl is worth braking for at once."""
    deceleration = min(TRAFFIC_BRAKING * scene.braking.comfortable, scene.braking.planned)
    for station, speed, within_margin in scene.conflicts.narrows:
        distance = max(scene.gap_to(station) - speed * scene.delay, 0.0)
        margin = scene.parameters.objects.lateral_margin if within_margin else math.inf
        yield Constraint(NARROWS, speed, distance, deceleration, margin=margin, confirmed=False)
