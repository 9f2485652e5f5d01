"""One function for each speed limit that has a place: what it allows now, and the braking that it needs."""

import math
from dataclasses import dataclass

from ..parameters import Parameters
from .braking import Braking, insistence, needed
from .demand import Motion
from .following import braking_to_miss, following_limit, urgency
from .scalars import least, most
from .traffic import Track


@dataclass(slots=True)
class Claim:
    limit: float
    acceleration: float  # at most, for comfort
    needed: float  # deceleration, for safety
    stop: float = math.inf  # how much farther the vehicle should come to rest
    unavoidable: bool = False  # even full braking will end in contact


def road_end(remaining: float, motion: Motion, parameters: Parameters, braking: Braking) -> Claim:
    """Aims at the middle of `path.end_of_path_threshold`."""
    half = parameters.path.end_of_path_threshold / 2
    distance = remaining - half - motion.travel
    limit = braking.approach(distance, 0.0)
    acceleration = braking.chase(limit, motion.target)
    if limit < motion.target:
        acceleration = least(acceleration, -insistence(limit, motion.target) * needed(motion.target, 0.0, distance))
    return Claim(limit, acceleration, needed(motion.speed, 0.0, distance + half / 2), most(distance, 0.0))


def speed_bump(
    start: float, length: float, cruise: float, motion: Motion, parameters: Parameters, braking: Braking
) -> Claim:
    """Holds from the front axle on to the rear axle off. `start` is measured from the rear axle."""
    rules = parameters.speed_bump
    slow, distance = rules.slow_speed, start - parameters.vehicle.wheelbase
    limit = braking.approach(distance - motion.travel - slow * braking.response, slow)
    scan = rules.scan_base + rules.scan_speed_factor * cruise
    if slow < cruise and distance < scan:
        settle = least(slow * braking.preview, scan / 2)
        share = most(distance - settle, 0.0) / most(scan - settle, 1e-3)
        limit = least(limit, math.sqrt(slow * slow + (cruise * cruise - slow * slow) * share))
    acceleration, need = braking.chase(limit, motion.target), 0.0
    # The brakes may be quicker than we were told, so that less braking is still on its way, or they may be slower.
    speed = most(motion.speed, 0.2 * motion.speed + 0.8 * motion.measured)
    if speed > slow and start + length > motion.travel:
        early = distance - motion.travel - 0.7 * parameters.vehicle.brake_delay * speed
        need = needed(speed, slow, early)
        if (over := most(motion.target, speed) - limit) > 0:
            # Seen late, it has to be braked for steadily: chasing the limit would arrive too fast.
            acceleration = least(acceleration, -need * least(over / (0.3 * braking.pace), 1.0))
        slack = motion.slack * least((speed - slow) / braking.firm, 1.0)
        if need < braking.firm < needed(speed, slow + 0.2 * braking.pace, early - speed * slack):
            need = braking.at_once
    return Claim(limit, acceleration, need)


def thing_ahead(
    track: Track, gap: float, cruise: float, motion: Motion, parameters: Parameters, braking: Braking
) -> Claim:
    """A vehicle or an obstacle. `gap` lies between our bumper, when the command acts, and the track's station."""
    rules, target, deceleration, firm = parameters.following, motion.target, track.deceleration, braking.firm
    station, speed = track.at(motion.time)
    gap += station - track.station
    limit = following_limit(gap, speed, target, cruise, rules, braking)
    if speed == 0.0 and target < 0.1 * braking.pace and gap < 1.1 * rules.stop_gap:
        limit = 0.0  # near enough: noise must not inch us forward
    acceleration = braking.chase(limit, target)
    if limit < target:
        acceleration = most(acceleration, -urgency(target - speed, deceleration, braking))
        if to_stop_gap := braking_to_miss(gap - rules.stop_gap, target, speed, deceleration):
            acceleration = least(acceleration, -insistence(limit, target) * least(to_stop_gap, firm))

    room = gap - 0.7 * rules.stop_gap if gap > rules.stop_gap else 0.3 * gap
    need = braking_to_miss(room, motion.speed, speed, deceleration)
    if 0.3 * firm < need < firm:
        # Comfortable braking would do if it began now, but it has to build up first.
        station_then, speed_then = track.at(motion.time + motion.slack)
        room += station_then - station - motion.speed * motion.slack
        if braking_to_miss(room, motion.speed, speed_then, deceleration) > firm:
            need = braking.at_once
    unavoidable = need > firm and braking_to_miss(gap, motion.speed, speed, deceleration) > braking.hardest(0.0)
    return Claim(limit, acceleration, need, math.inf if speed else most(gap - rules.stop_gap, 0.0), unavoidable)
