"""The speed rules for what the detector reports: bumps, vehicles, obstacles, and its own range."""

import math
from collections.abc import Iterator

from ...geometry import clamp
from ...parameters import Parameters
from ...values.tracks import Track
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
GAP_RESTORING = 0.2  # of the comfortable deceleration restores a short gap that is not closing
CLOSING_URGENCY = (
    1.6  # m/s^2 more for each m/s at which it closes; over FOLLOWING_RATE, so as not to bind in an approach
)
NEAR_CERTAIN = 0.9  # the probability from which an object may draw an emergency
DETECTION_TIME = 0.3  # s from an object's coming into range to its being in the tracks


def speed_bump(scene: Scene) -> Iterator[Constraint]:
    """Holds from the front axle on to the rear axle off."""
    rules, vehicle = scene.parameters.speed_bump, scene.parameters.vehicle
    for bump in scene.tracks.bumps:
        slow, scan = rules.slow_speed, rules.scan_base + rules.scan_speed_factor * scene.cruise
        sentence = f"Slowed by a speed bump, to speed_bump.slow_speed ({slow:g} m/s)."
        settling = slow * BUMP_SETTLING * vehicle.time_scale
        constraint = Constraint(
            Cause("speed_bump", sentence, subject="a speed bump"),
            slow,
            distance=scene.distance_to(bump.station) - vehicle.wheelbase - settling,
            deceleration=gentle_deceleration(scene.cruise, slow, scan, TRAFFIC_BRAKING * scene.braking.comfortable),
            margin=BUMP_MARGIN * settling,
        )
        yield _as_likely_as(bump, constraint, scene)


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
    for track in scene.tracks.ahead:
        cause = FOLLOWING if track.tag.casefold() == rules.tag.casefold() else _obstacle(track.tag)
        station, lead_speed = carried_forward(track, scene.time)
        spare = scene.distance_to(station) - scene.parameters.vehicle.nose - rules.stop_gap
        standoff = ONCOMING_NOTICE * scene.parameters.vehicle.time_scale * max(-lead_speed, 0.0)
        if scene.progress.road.is_manoeuvre and lead_speed >= 0 and _is_beyond_the_leg(spare + rules.stop_gap, scene):
            continue
        inside = max(-spare, 0.0)  # what is already lost of the stop gap cannot be won back by braking
        stop_gap = Constraint(
            cause,
            max(lead_speed, 0.0),
            distance=spare + inside - standoff,
            deceleration=most,
            place_speed=lead_speed,
            acceleration=-track.deceleration if lead_speed > 0 else 0.0,
            margin=STOP_GAP_MARGIN * (rules.stop_gap - inside) + standoff,
            contact=rules.stop_gap - inside + standoff,
        )
        yield _as_likely_as(track, stop_gap, scene)
        limit = following_limit(scene.parameters, spare, max(lead_speed, 0.0), scene.speed, scene.cruise, most)
        # The bands give the limit, and the danger decides how fast we come down to it.
        urgency = max(CLOSING_URGENCY * (scene.speed - lead_speed) + track.deceleration, 0.0)
        deserved = GAP_RESTORING * braking.comfortable + urgency
        rate = FOLLOWING_RATE / scene.parameters.vehicle.time_scale
        yield _as_likely_as(track, Constraint(cause, limit, rate=rate, max_deceleration=deserved), scene)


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


def carried_forward(track: Track, time: float) -> tuple[float, float]:
    """Its station and speed at another time. Braking is taken to go on; speeding up is not relied on."""
    elapsed = time - track.time
    if track.deceleration:
        elapsed = min(elapsed, track.speed / track.deceleration)
    speed = track.speed - track.deceleration * elapsed
    return track.station + (track.speed + speed) / 2 * elapsed, speed


def _obstacle(tag: str) -> Cause:
    subject = f"an obstacle tagged {tag[:40]!r}" if tag else "an obstacle"
    remedy = "driving resumes when it leaves, or if its tag is put in objects.ignored_tags"
    return Cause(
        "obstacle", f"Slowed by {subject} in the lane.", f"Stopped for {subject} in the lane; {remedy}.", subject
    )


def _as_likely_as(track: Track, constraint: Constraint, scene: Scene) -> Constraint:
    """Doubt earns gentle slowing, and only near certainty earns hard braking. A brief gap does not end it."""
    if track.probability >= NEAR_CERTAIN:
        return constraint
    deserved = min(constraint.max_deceleration, track.probability * scene.braking.comfortable)
    goes_on = scene.in_emergency and track.just_missed
    return constraint._replace(margin=constraint.margin if goes_on else math.inf, max_deceleration=deserved)


DETECTOR_RANGE = Cause("detector_range", "Slowed so that it can stop within what the detector sees (objects.range).")


def detector_range(scene: Scene) -> Iterator[Constraint]:
    """The v of room = v × reaction + v² / (2 × deceleration), for an emergency stop."""
    if scene.tracks.range < math.inf:
        room = max(scene.tracks.range - scene.parameters.following.stop_gap / 2, scene.tracks.range / 2)
        reaction = scene.delay + DETECTION_TIME * scene.parameters.vehicle.time_scale
        deceleration = scene.braking.assured
        speed = math.sqrt((deceleration * reaction) ** 2 + 2 * deceleration * room) - deceleration * reaction
        yield Constraint(DETECTOR_RANGE, speed)
