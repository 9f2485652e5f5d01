"""Where one object lies along the road, and how likely it is to be in our way when we get there.

What is less likely to be in our way than not is no track at all, so traffic in the next lane costs no speed.
"""

import cmath
import math
from collections.abc import Iterable
from operator import attrgetter

from ...geometry import angle_between, clamp
from ...road.spline import Place
from ...values.tracks import Track
from .levels import is_on_another_level
from .scene import Scene, distance_ahead
from .target import Target

CROSSING_HORIZON = 3.0  # s; what cannot reach the lane by then is of no concern
CROSSING_RANGE = 10.0  # wheelbases from the lane; from farther off there is plenty of room to turn
MERGING_HORIZON = 1.0  # s; a lane change is not foreseen for longer
MERGING_RANGE = 0.55  # of our width, from the lane; a lane change from farther off may well end in the next lane
YIELDING = 4.0  # m/s^2 with which others can still stop short of our lane
GENTLE = 0.8  # the highest probability of what can still yield, or will be missed narrowly: it earns no hard braking
SPARE_TIME, SPARE_BRAKING = 1.0, 5.0  # s and m/s^2 that must be left to stop for something that should have crossed
BRAKING_DOUBT = 2.0  # standard deviations that are taken off an object's deceleration
SLOWER = 0.1  # m/s by which an object counts as slower than a nearer one
SAME_HEADING = 0.5  # rad within which a box on top of us may be our own


def along_road(target: Target, place: Place, scene: Scene) -> Track | None:
    """The track of an object at this place."""
    motion, vehicle = target.motion, scene.vehicle
    to_road = cmath.rect(1.0, -place.heading)
    velocity = motion.velocity * to_road
    half_length, half_width = target.half_extents(place.heading)
    centre = distance_ahead(scene.road, scene.place, place.station, vehicle)
    gap = centre + velocity.real * scene.age - half_length - vehicle.nose
    clearance = abs(place.offset) - half_width - _half_lane(target, place, half_length, gap, scene)
    toward_lane = -math.copysign(1.0, place.offset)
    inward = toward_lane * target.sure_velocity(to_road.conjugate()).imag
    if clearance >= 0 >= inward:
        return None

    crossing, closing = abs(inward) > abs(velocity.real), scene.state.speed - velocity.real
    deviation = math.hypot(math.sqrt(motion.pp), scene.bearing_deviation * abs(scene.local(motion.position)))
    probability = _normal(-clearance / deviation) if clearance < 0 else 0.0
    if clearance > -_margin(target, scene) / 2:
        probability = min(probability, GENTLE)  # we would pass it too closely, but not touch it
    if inward > 0:
        if crossing:
            horizon, near = CROSSING_HORIZON, clearance < CROSSING_RANGE * vehicle.wheelbase
        else:  # the corner that it swings out by turning does not count
            horizon, near = MERGING_HORIZON, clearance + half_width - target.width / 2 < MERGING_RANGE * vehicle.width
        enters = max(clearance, 0.0) / inward - scene.age
        passed = closing * enters > gap + 2 * half_length + vehicle.nose + vehicle.rear_overhang
        if near and not passed:
            braking = -toward_lane * (motion.acceleration * to_road).imag
            entering = _entering(target, clearance, deviation, inward, braking, horizon + scene.age)
            probability = max(probability, entering)
    if crossing:
        lane = vehicle.width + 2 * (scene.parameters.objects.lateral_margin + half_width)
        leaves = max((clearance + lane if inward > 0 else -clearance) / abs(inward) - scene.age, 0.0)
        room = max(closing, 0.0) * (leaves + SPARE_TIME + closing / (2 * SPARE_BRAKING))
        if gap > room + scene.parameters.following.stop_gap:
            return None
    return _track(target, centre, half_length, to_road, probability, scene) if probability else None


def ahead_of_bonnet(target: Target, scene: Scene) -> Track | None:
    """Away from the centre line, what lies in the strip just ahead of us is in the way too."""
    local = scene.local(target.motion.position)
    half_length, half_width = target.half_extents(scene.heading)
    clearance = abs(local.imag) - half_width - (scene.vehicle.width + scene.parameters.objects.lateral_margin) / 2
    if clearance > 0 or not 0 < local.real < scene.strip_length + half_length:
        return None
    probability = _normal(-clearance / math.sqrt(target.motion.pp))
    return _track(target, local.real, half_length, cmath.rect(1.0, -scene.heading), probability, scene)


def pressing(tracks: Iterable[Track]) -> tuple[Track, ...]:
    """Nearest first, less those that cannot ask for more than a nearer one that is as likely."""
    kept: list[Track] = []
    for track in sorted(tracks, key=attrgetter("station")):
        if track.deceleration > 0 or not any(
            near.speed < track.speed + SLOWER and near.probability > track.probability - 1e-3 for near in kept
        ):
            kept.append(track)
    return tuple(kept)


def _margin(target: Target, scene: Scene) -> float:
    """A bump or a wall matters only where we touch it."""
    return 0.0 if target.is_bump or target.is_wall else scene.parameters.objects.lateral_margin


def _half_lane(target: Target, place: Place, half_length: float, gap: float, scene: Scene) -> float:
    """From the centre line to the edge of our lane, on an object's side."""
    vehicle, margin, ours = scene.vehicle, scene.parameters.objects.lateral_margin, scene.place.offset
    # In a bend our nose swings wide, and so do the ends of an object on the inside.
    overhang = vehicle.nose if place.curvature * place.offset < 0 else half_length
    half_lane = (vehicle.width + abs(place.curvature) * overhang**2) / 2 + _margin(target, scene)
    if place.offset * ours > 0 and abs(ours) > margin / 2:
        # Until we are back on the centre line, our lane is wider on our side.
        rejoining = 2 * vehicle.wheelbase + 0.75 * abs(scene.state.speed)
        half_lane += max(clamp(2 - gap / rejoining, 0.0, 1.0) * min(abs(ours), vehicle.width) - margin / 2, 0.0)
    return half_lane


def _entering(
    target: Target, clearance: float, deviation: float, inward: float, braking: float, horizon: float
) -> float:
    """The probability that what moves toward our lane is in it within the horizon; 0 if that is not likely."""
    braking = max(braking - BRAKING_DOUBT * math.sqrt(target.motion.aa), 0.0)
    lasts = min(horizon, inward / braking) if braking else horizon
    depth = inward * lasts - braking * lasts**2 / 2 - clearance
    if depth < 0:
        return 0.0
    probability = _normal(depth / math.hypot(deviation, target.velocity_deviation * lasts))
    can_yield = max(inward - target.least_motion, 0.0) ** 2 < 2 * YIELDING * (max(clearance, 0.0) + deviation)
    return min(probability, GENTLE) if can_yield else probability


def _track(
    target: Target, centre: float, half_length: float, to_road: complex, probability: float, scene: Scene
) -> Track | None:
    """`centre` is how far ahead of the rear axle the object lies. None for what we cannot run into."""
    motion, station = target.motion, scene.place.station + centre
    speed = target.sure_velocity(to_road.conjugate()).real
    if not target.is_bump and centre + speed * scene.age + half_length < scene.vehicle.nose:
        return None
    if _is_ourselves(target, scene) or is_on_another_level(target.detected, station, scene):
        return None
    braking = -(motion.acceleration * to_road).real - BRAKING_DOUBT * math.sqrt(motion.aa)
    return Track(
        id=target.detected.id,
        tag=target.detected.tag,
        time=scene.frame_time,
        station=station - half_length,
        length=2 * half_length,
        speed=speed,
        deceleration=braking if braking > 0 and speed > 0 else 0.0,
        probability=probability * target.existence,
    )


def _is_ourselves(target: Target, scene: Scene) -> bool:
    """Whether an object's centre lay within our body. Something as small as a post is never us."""
    vehicle, item = scene.vehicle, target.detected
    local = scene.local(target.motion.position) + scene.state.speed * scene.age
    return (
        -vehicle.rear_overhang < local.real < vehicle.nose
        and abs(local.imag) < vehicle.width / 2
        and item.length > vehicle.wheelbase / 2
        and abs(angle_between(scene.heading, item.yaw)) < SAME_HEADING
    )


def _normal(deviations: float) -> float:
    """The cumulative normal distribution."""
    return (1 + math.erf(deviations / math.sqrt(2))) / 2
