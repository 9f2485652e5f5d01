"""The speed rules. Each is one function from the scene to its constraints, listed in `RULES`.

The name of a constraint's cause is all that the status, the report and the plots need to know of it.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...parameters import Parameters, Vehicle
from ...values.estimate import Progress
from ...values.plan import Braking
from ...values.tracks import Track, Tracks
from .constraint import Cause, Constraint, approach_rate, gentle_deceleration
from .road_speeds import UNLIMITED, RoadSpeeds, SpeedProfile, manoeuvring_speed

ROAD_END_AIM = 0.65  # of end_of_path_threshold is to be left: stopping short can be made up, and overrunning cannot
BUMP_SETTLING = 0.7  # s before a bump by which its speed is reached, for brakes whose delay is not yet known
STOP_GAP_MARGIN = 0.3  # of stop_gap may be used up with no danger
TRAFFIC_BRAKING = 2 / 3  # of the comfortable deceleration is planned for objects, whose places are only estimates
ONCOMING_NOTICE = 4.0  # s; we stop this long before something that comes toward us reaches the stop gap
CREEPING_SPEED = 2.7  # m/s for a car; below it, the follow gap shrinks toward the stop gap
GAP_TIME = 1.6  # s, the time constant with which the last of a long gap is closed
FOLLOWING_RATE = 1.05  # 1/s; from about 0.6 on, disturbances shrink along a platoon
GAP_RESTORING = 0.2  # of the comfortable deceleration restores a short gap that is not closing
NEAR_CERTAIN = 0.9  # the probability from which an object may draw an emergency
DETECTION_TIME = 0.3  # s from an object's coming into range to its being in the tracks


class Scene(NamedTuple):
    """What the rules see. Places and speeds are those at `time`, when this tick's command will act."""

    parameters: Parameters
    time: float
    station: float  # of the rear axle
    travel: float  # from `progress.place` to `station`
    speed: float  # of the reference, or of the vehicle if that is faster
    cruise: float  # what max_speed and the road allow here
    delay: float  # of the throttle and the brake
    jerk: float
    braking: Braking
    progress: Progress
    tracks: Tracks
    road_speeds: RoadSpeeds
    in_tables: float  # the distance at which `road_speeds` holds `station`
    steering_speed: float  # what the steering allows

    def distance_to(self, station: float) -> float:
        """From the rear axle."""
        return distance_ahead(self.progress, station, self.parameters.vehicle) - self.travel


def distance_ahead(progress: Progress, station: float, vehicle: Vehicle) -> float:
    """On a closed road, only what is just behind us is not a lap ahead."""
    road = progress.road
    return road.distance(progress.place.station, station, behind=min(4 * vehicle.wheelbase, road.length / 4))


def max_speed(scene: Scene) -> Iterator[Constraint]:
    rules = scene.parameters.speed
    slowed = f"Limited only by speed.max_speed ({rules.max_speed:g} m/s)."
    cause = Cause(
        "max_speed", slowed if rules.max_speed else "Stopped because speed.max_speed is 0; raise it to drive."
    )
    yield Constraint(cause, rules.max_speed, rate=rules.decel_rate)


CURVE = Cause("curve", "Slowed by a curve, to stay within grip and the steering rate.", subject="the curve ahead")
ROAD_LIMIT = Cause("road_limit", "Slowed by the road's own speed limit.")


def curve(scene: Scene) -> Iterator[Constraint]:
    return _along(scene, scene.road_speeds.curve, CURVE, scene.parameters.curvature.brake_preview_distance)


def road_limit(scene: Scene) -> Iterator[Constraint]:
    if profile := scene.road_speeds.posted:
        yield from _along(scene, profile, ROAD_LIMIT, 0.0)


def _along(scene: Scene, profile: SpeedProfile, cause: Cause, preview: float) -> Iterator[Constraint]:
    """A profile gives its speed here, and a place to level off at for each local minimum that is near."""
    here, speed, planned, firm = scene.in_tables, scene.speed, scene.braking.planned, scene.braking.firm
    swing = (scene.parameters.vehicle.max_acceleration + planned) / scene.jerk  # s from full throttle to braking
    apexes = profile.apexes(here, notice=max(preview, speed * swing))
    limit, slope, danger = profile.at(here)
    if limit < UNLIMITED / 2:
        acceleration = slope * min(speed, limit)
        if apexes:  # the brake eases off in time for the first
            acceleration = max(acceleration, -scene.jerk * (apexes[0].distance - here) / apexes[0].speed)
        yield Constraint(cause, limit, acceleration=acceleration, margin=(danger**2 - limit**2) / (2 * firm))
    for apex in apexes:
        yield Constraint(
            cause,
            apex.speed,
            distance=apex.distance - here,
            deceleration=gentle_deceleration(scene.parameters.speed.max_speed, apex.speed, preview, planned),
            margin=(apex.danger**2 - apex.speed**2) / (2 * firm),
        )


ROAD_END = Cause("road_end", "Slowing to stop at the end of the road.", subject="the end of the road")


def road_end(scene: Scene) -> Iterator[Constraint]:
    if not scene.progress.road.closed:
        left = ROAD_END_AIM * scene.parameters.path.end_of_path_threshold
        distance = scene.progress.remaining - scene.travel - left
        yield Constraint(ROAD_END, 0.0, distance, scene.braking.planned, margin=left, contact=left)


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
            margin=0.8 * settling,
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
        urgency = max(1.5 * FOLLOWING_RATE * (scene.speed - lead_speed) + track.deceleration, 0.0)
        deserved = GAP_RESTORING * braking.comfortable + urgency
        rate = FOLLOWING_RATE / scene.parameters.vehicle.time_scale
        yield _as_likely_as(track, Constraint(cause, limit, rate=rate, max_deceleration=deserved), scene)


def following_limit(
    parameters: Parameters, spare: float, lead_speed: float, speed: float, cruise: float, deceleration: float
) -> float:
    """0 at the stop gap, the lead's speed at the follow gap, and a braking curve beyond.

    `spare` is the gap less the stop gap.
    """
    rules, vehicle = parameters.following, parameters.vehicle
    creeping = CREEPING_SPEED * vehicle.speed_scale
    standing_part = (rules.min_follow_gap - rules.stop_gap) * min(lead_speed / creeping, 1.0)
    band = standing_part + rules.time_gap * speed * min(max(lead_speed, speed) / creeping, 1.0)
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
    """Doubt earns gentle slowing, and only near certainty earns hard braking."""
    if track.probability >= NEAR_CERTAIN:
        return constraint
    deserved = min(constraint.max_deceleration, track.probability * scene.braking.comfortable)
    return constraint._replace(margin=math.inf, max_deceleration=deserved)


DETECTOR_RANGE = Cause("detector_range", "Slowed so that it can stop within what the detector sees (objects.range).")


def detector_range(scene: Scene) -> Iterator[Constraint]:
    """The v of room = v × reaction + v² / (2 × deceleration), for an emergency stop."""
    if scene.tracks.range < math.inf:
        room = max(scene.tracks.range - scene.parameters.following.stop_gap / 2, scene.tracks.range / 2)
        reaction = scene.delay + DETECTION_TIME * scene.parameters.vehicle.time_scale
        deceleration = scene.braking.assured
        speed = math.sqrt((deceleration * reaction) ** 2 + 2 * deceleration * room) - deceleration * reaction
        yield Constraint(DETECTOR_RANGE, speed)


JOINING = Cause("joining", "Joining the road slowly, because the vehicle is off its centre line or at an angle to it.")
JOINED = 0.3  # the misalignment below which the rule is out of reach of any max_speed


def joining(scene: Scene) -> Iterator[Constraint]:
    if (misalignment := scene.progress.misalignment) > JOINED:
        speed = manoeuvring_speed(scene.parameters.vehicle, scene.road_speeds.grip)
        yield Constraint(JOINING, speed / min(misalignment, 1.0) ** 2)


STEERING = Cause(
    "steering", "Slowed because the steering is sluggish, or too slow for so short a wheelbase at more speed."
)


def steering(scene: Scene) -> Iterator[Constraint]:
    if scene.steering_speed < math.inf:
        yield Constraint(STEERING, scene.steering_speed, rate=scene.parameters.speed.decel_rate)


RULES: list[Callable[[Scene], Iterator[Constraint]]] = [
    max_speed,
    curve,
    road_limit,
    road_end,
    speed_bump,
    object_ahead,
    detector_range,
    joining,
    steering,
]
