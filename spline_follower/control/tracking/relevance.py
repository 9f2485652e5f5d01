"""Where one object lies along the road, and how likely it is to be in our way when we get there.

What is less likely to be in our way than not is no track at all, so traffic in the next lane costs no speed.
"""

import cmath
import math
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...road.spline import Place
from ...values.tracks import Track, distance_ahead
from .levels import is_on_another_level
from .scene import Scene
from .target import BRAKING_DOUBT, Target

CROSSING_HORIZON = 3.0  # s; what cannot reach the lane by then is of no concern
CROSSING_RANGE = 10.0  # wheelbases from the lane; from farther off there is plenty of room to turn
MERGING_HORIZON = 1.0  # s; a lane change is not foreseen for longer
MERGING_RANGE = 0.55  # of our width, from the lane; a lane change from farther off may well end in the next lane
YIELDING = 4.0  # m/s^2 with which others can still stop short of our lane
GENTLE = 0.85  # the highest probability of what can still yield, or will be missed narrowly: it earns no hard braking
SPARE_TIME, SPARE_BRAKING = 1.0, 5.0  # s and m/s^2 that must be left to stop for something that should have crossed
REACTION_TIME = 0.5  # s from a change in the traffic to a driver's braking for it, ours or another's
PATH_SAMPLES = 1.2, 1.6, 2.5, 4.0  # times the time in which it would reach a straight lane
BEYOND_DOUBT = 4.0  # standard deviations by which a motion toward our lane must stand out, to earn hard braking
REJOINING_LENGTH, REJOINING_TIME = 2.0, 0.75  # wheelbases and s for which an offset of ours lasts; it then fades
SLOWER = 0.1  # m/s by which an object counts as slower than a nearer one
SAME_HEADING = 0.5  # rad within which a box on top of us may be our own


class Encounter(NamedTuple):
    """An object's place and motion relative to our lane."""

    gap: float  # from our bumper to its near end, as of `scene.state`
    half_length: float  # along the road
    half_width: float
    clearance: float  # from the edge of our lane to its near side; negative where they overlap
    deviation: float  # the standard deviation of that
    inward: float  # its speed toward the centre line; exactly 0 where noise explains it
    braking: float  # of that motion
    closing: float  # our speed less its own, along the road
    crosses: bool  # it moves across the road rather than along it


def along_road(target: Target, place: Place, scene: Scene) -> Track | None:
    """The track of an object at this place."""
    motion, vehicle = target.motion, scene.vehicle
    direction = cmath.rect(1.0, place.heading)
    velocity, speed = target.sure_velocity(direction), (motion.velocity / direction).real
    half_length, half_width = target.half_extents(place.heading)
    centre = distance_ahead(scene.road, scene.place, place.station, vehicle)
    gap = centre + speed * scene.age - half_length - vehicle.nose
    margin = 0.0 if target.is_bump or target.is_wall else scene.parameters.objects.lateral_margin
    clearance = abs(place.offset) - half_width - margin - _half_sweep(place, half_length, gap, scene)
    toward_lane = 1.0 if place.offset < 0 else -1.0
    inward = toward_lane * velocity.imag
    if clearance >= 0 >= inward:
        return None

    deviation = math.hypot(target.position_deviation, scene.bearing_deviation * abs(motion.position - scene.viewpoint))
    probability = _normal(-clearance / deviation) if clearance < 0 else 0.0
    if clearance > -margin / 2:
        probability = min(probability, GENTLE)  # we would pass it too closely, but not touch it
    if inward:
        encounter = Encounter(
            gap=gap,
            half_length=half_length,
            half_width=half_width,
            clearance=clearance,
            deviation=deviation,
            inward=inward,
            braking=-toward_lane * (motion.acceleration / direction).imag,
            closing=scene.state.speed - speed,
            crosses=abs(inward) > abs(speed),
        )
        if encounter.crosses and _is_gone_in_time(encounter, scene):
            return None
        if inward > 0 and (entering := _entering(target, encounter, scene)) > probability:
            probability = entering if _heads_for_the_lane(target, place, encounter, scene) else probability
        if (encounter.crosses or speed < 0) and _is_passing_through(encounter, speed < 0, scene):
            probability = min(probability, GENTLE)
    if velocity.real < -abs(inward) and abs(place.offset) - half_width > vehicle.width / 2:
        probability = min(probability, GENTLE)  # oncoming on its own side, it will not be where our nose swings
    return _track(target, centre, half_length, direction, velocity.real, probability, scene) if probability else None


def ahead_of_bonnet(target: Target, scene: Scene) -> Track | None:
    """Away from the centre line, what lies in the strip just ahead of us is in the way too."""
    local = scene.local(target.motion.position)
    half_length, half_width = target.half_extents(scene.heading)
    clearance = abs(local.imag) - half_width - (scene.vehicle.width + scene.parameters.objects.lateral_margin) / 2
    if clearance > 0 or not 0 < local.real < scene.strip_length + half_length:
        return None
    probability = _normal(-clearance / target.position_deviation)
    direction = cmath.rect(1.0, scene.heading)
    return _track(target, local.real, half_length, direction, target.sure_velocity(direction).real, probability, scene)


def pressing(tracks: Iterable[Track]) -> tuple[Track, ...]:
    """Nearest first, less those that cannot ask for more than a nearer one that is as likely."""
    kept: list[Track] = []
    for track in sorted(tracks, key=attrgetter("station")):
        shields = [near.speed < track.speed + SLOWER and near.probability > track.probability - 1e-3 for near in kept]
        if track.deceleration > 0 or not any(shields):
            kept.append(track)
    return tuple(kept)


def _half_sweep(place: Place, half_length: float, gap: float, scene: Scene) -> float:
    """How far from the centre line our body will reach, on an object's side."""
    vehicle, ours, slack = scene.vehicle, scene.place.offset, scene.parameters.objects.lateral_margin / 2
    # In a bend our nose swings wide, and so do the ends of an object on the inside.
    overhang = vehicle.swing if place.curvature * place.offset < 0 else half_length
    sweep = (vehicle.width + abs(place.curvature) * overhang * overhang) / 2
    if abs(ours) > slack and place.offset * ours > 0:
        # Until we are back on the centre line, our lane is wider on our side.
        rejoining = REJOINING_LENGTH * vehicle.wheelbase + REJOINING_TIME * abs(scene.state.speed)
        sweep += max(clamp(2 - gap / rejoining, 0.0, 1.0) * min(abs(ours), vehicle.width) - slack, 0.0)
    return sweep


def _time_to_leave(encounter: Encounter, scene: Scene) -> float:
    """Until something that crosses is out of our lane."""
    lane = scene.vehicle.width + 2 * (scene.parameters.objects.lateral_margin + encounter.half_width)
    way = encounter.clearance + lane if encounter.inward > 0 else -encounter.clearance
    return max(way / abs(encounter.inward) - scene.age, 0.0)


def _is_gone_in_time(encounter: Encounter, scene: Scene) -> bool:
    """With time to spare; should it stop after all, that time is left for braking."""
    closing = max(encounter.closing, 0.0)
    room = closing * (_time_to_leave(encounter, scene) + SPARE_TIME + closing / (2 * SPARE_BRAKING))
    return encounter.gap > room + scene.parameters.following.stop_gap


def _is_passing_through(encounter: Encounter, is_oncoming: bool, scene: Scene) -> bool:
    """Whether it will be out of our lane before we meet, with just enough room left for us to stop if it is not.

    Oncoming traffic that is not yet in our lane is most likely turning into its own.
    """
    speed = max(scene.state.speed, 0.0)
    stays = 0.0 if is_oncoming and encounter.clearance > 0 else _time_to_leave(encounter, scene)
    return encounter.gap > max(encounter.closing, 0.0) * (stays + REACTION_TIME) + speed * speed / (2 * SPARE_BRAKING)


def _heads_for_the_lane(target: Target, place: Place, encounter: Encounter, scene: Scene) -> bool:
    """Whether its straight path reaches our lane. What passes outside a bend nears the road for a while, too."""
    if encounter.clearance <= 0 or place.curvature * place.offset >= 0:
        return True
    half_lane, side = abs(place.offset) - encounter.half_width - encounter.clearance, math.copysign(1.0, place.offset)
    for share in PATH_SAMPLES:
        point = target.motion.position + target.motion.velocity * share * encounter.clearance / encounter.inward
        there = scene.road.project(point.real, point.imag, place.station)
        if side * there.offset < half_lane + target.half_extents(there.heading)[1]:
            return True
    return False


def _entering(target: Target, encounter: Encounter, scene: Scene) -> float:
    """The probability that what moves toward our lane is in it when we get there; 0 if that is not likely."""
    vehicle, clearance, inward = scene.vehicle, encounter.clearance, encounter.inward
    if encounter.crosses:
        horizon, near = CROSSING_HORIZON, clearance < CROSSING_RANGE * vehicle.wheelbase
    else:
        swing = encounter.half_width - target.width / 2  # of its corner, as it turns
        horizon, near = MERGING_HORIZON, clearance + swing < MERGING_RANGE * vehicle.width
    enters = max(clearance, 0.0) / inward - scene.age
    past = encounter.gap + 2 * encounter.half_length + vehicle.nose + vehicle.rear_overhang
    if not near or encounter.closing * enters > past:
        return 0.0

    braking = max(encounter.braking - BRAKING_DOUBT * math.sqrt(target.motion.aa), 0.0)
    lasts = min(horizon + scene.age, inward / braking if braking else math.inf)
    depth = inward * lasts - braking * lasts**2 / 2 - clearance
    if depth < 0:
        return 0.0
    probability = _normal(depth / math.hypot(encounter.deviation, target.velocity_deviation * lasts))
    return min(probability, GENTLE) if _may_be_left_to_yield(target, encounter, scene) else probability


def _may_be_left_to_yield(target: Target, encounter: Encounter, scene: Scene) -> bool:
    """Whether it is too early to brake hard for something that is heading into our lane."""
    excess = encounter.inward - BEYOND_DOUBT * target.velocity_deviation
    # What still speeds up toward our lane has not begun to yield.
    speeds_up = -encounter.braking > BRAKING_DOUBT * math.sqrt(target.motion.aa)
    room = max(encounter.clearance - speeds_up * REACTION_TIME * encounter.inward, 0.0) + encounter.deviation
    if max(excess, 0.0) ** 2 > 2 * YIELDING * room:
        return False
    has_moved = excess > 0 or target.displacement > BEYOND_DOUBT
    if target.length > scene.vehicle.wheelbase or not encounter.crosses or not has_moved:
        return True
    # A walker can stop at any moment, but is not counted on to. We wait only while gentle braking lets them pass.
    leaves, closing = _time_to_leave(encounter, scene), max(encounter.closing, 0.0)
    braking, delay = GENTLE * scene.parameters.comfortable_braking, 2 * scene.vehicle.brake_delay
    braked = clamp(leaves - delay, 0.0, closing / braking)
    return closing * (delay + braked) - braking * braked**2 / 2 < encounter.gap


def _track(
    target: Target,
    centre: float,
    half_length: float,
    direction: complex,
    speed: float,
    probability: float,
    scene: Scene,
) -> Track | None:
    """`centre` is how far ahead of the rear axle the object lies. None for what we cannot run into."""
    station = scene.place.station + centre
    if not target.is_bump and centre + speed * scene.age + half_length < scene.vehicle.nose:
        return None
    is_ourselves = centre < 2 * scene.vehicle.nose + abs(scene.state.speed * scene.age) and _is_ourselves(target, scene)
    if is_ourselves or is_on_another_level(target.detected, station, scene):
        return None
    return Track(
        id=target.detected.id,
        tag=target.detected.tag,
        time=scene.frame_time,
        station=station - half_length,
        length=2 * half_length,
        speed=speed,
        deceleration=target.deceleration(direction, scene.frame_time) if speed > 0 else 0.0,
        probability=probability * target.existence,
        just_missed=target.just_missed,
    )


def _is_ourselves(target: Target, scene: Scene) -> bool:
    """Whether an object's centre lay within our body. Something as small as a post is never us."""
    vehicle, item = scene.vehicle, target.detected
    local = (target.motion.position - scene.viewpoint) * cmath.rect(1.0, -scene.heading)
    return (
        -vehicle.rear_overhang < local.real < vehicle.nose
        and abs(local.imag) < vehicle.width / 2
        and item.length > vehicle.wheelbase / 2
        and abs(angle_between(scene.heading, item.yaw)) < SAME_HEADING
    )


def _normal(deviations: float) -> float:
    """The cumulative normal distribution."""
    return (1 + math.erf(deviations / math.sqrt(2))) / 2
