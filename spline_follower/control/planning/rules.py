"""The speed rules. Each is one function from the scene to its constraints, listed in `RULES`.

The name of a constraint's cause is all that the status, the report and the plots need to know of it.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from ...values.route import CUSP_TOLERANCE
from .conflicts import CRAWL
from .constraint import Cause, Constraint, gentle_deceleration
from .road_speeds import UNLIMITED, SpeedProfile, manoeuvring_speed, stopping_speed
from .scene import Scene
from .stop_lines import stop_line
from .traffic import clearance, object_ahead, speed_bump

ROAD_END_AIM = 0.65  # of end_of_path_threshold is to be left: stopping short can be made up, and overrunning cannot
PARKING_BRAKING = 0.25  # of the planned deceleration ends a leg of a manoeuvre, where centimetres count


def max_speed(scene: Scene) -> Iterator[Constraint]:
    rules = scene.parameters.speed
    yield Constraint(_top_speed(rules.max_speed), rules.max_speed, rate=rules.decel_rate)


def _top_speed(speed: float) -> Cause:
    if not speed:
        return Cause("max_speed", "Stopped because speed.max_speed is 0; raise it to drive.")
    return Cause("max_speed", f"Limited only by speed.max_speed ({speed:g} m/s).")


REVERSE = Cause(
    "reverse",
    "Reversing, limited by speed.max_reverse_speed.",
    "Stopped because the road goes on in reverse, and speed.max_reverse_speed is 0; raise it to drive.",
)


def reverse(scene: Scene) -> Iterator[Constraint]:
    if scene.progress.road.reverse:
        rules = scene.parameters.speed
        yield Constraint(REVERSE, rules.max_reverse_speed, rate=rules.decel_rate)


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


DETECTOR_RANGE = Cause(
    "detector_range", "Slowed so that it can stop within what the detector sees; state that in objects.range."
)
UNSEEN_BEHIND = Cause(
    "detector_range",
    "Reversing slowly, because no sensor is known to look far behind; if one does, state that in objects.rear_range.",
)
SIGHT = Cause("sight", "Slowed so that it can stop for what the bend may hide (objects.sight_clearance).")


def detector_range(scene: Scene) -> Iterator[Constraint]:
    """Where no sensor looks, the vehicle crawls."""
    if scene.awaited:
        yield Constraint(Cause("detector_range", scene.awaited), max(scene.measured_speed, 0.0))
    if scene.tracks.range < math.inf:
        speed = float(stopping_speed(scene.tracks.range, scene.braking.assured, scene.delay, scene.parameters))
        cause = UNSEEN_BEHIND if scene.progress.road.reverse else DETECTOR_RANGE
        yield Constraint(cause, max(speed, CRAWL * scene.parameters.vehicle.speed_scale))


def sight(scene: Scene) -> Iterator[Constraint]:
    if scene.tracks.is_occluded:
        yield from _along(scene, scene.road_speeds.sight, SIGHT, 0.0)


ROAD_END = Cause("road_end", "Slowing to stop at the end of the road.", subject="the end of the road")


def _braking_to_the_end(scene: Scene) -> float:
    return scene.braking.planned * (PARKING_BRAKING if scene.progress.road.is_manoeuvre else 1.0)


def road_end(scene: Scene) -> Iterator[Constraint]:
    if not (scene.progress.road.closed or scene.progress.road.ends_at_cusp):
        left = ROAD_END_AIM * scene.parameters.path.end_of_path_threshold
        distance = scene.progress.remaining - scene.travel - left
        yield Constraint(ROAD_END, 0.0, distance, _braking_to_the_end(scene), margin=left, contact=left)


CUSP = Cause("cusp", "Slowing to change direction.", "Stopped to change direction, and to turn the wheels.", "a cusp")


def cusp(scene: Scene) -> Iterator[Constraint]:
    """To stop short of a cusp, or past it, is to begin the next leg at the wrong angle."""
    if scene.shifting:
        yield Constraint(CUSP, 0.0)
    if scene.progress.road.ends_at_cusp:
        margin = 2 * CUSP_TOLERANCE * scene.parameters.vehicle.wheelbase
        yield Constraint(CUSP, 0.0, scene.progress.remaining - scene.travel, _braking_to_the_end(scene), margin=margin)


JOINING = Cause("joining", "Joining the road slowly, because the vehicle is off its centre line or at an angle to it.")
JOINED = 0.3  # the misalignment below which there is no limit; at it, a car may do 44 m/s


def joining(scene: Scene) -> Iterator[Constraint]:
    if (misalignment := scene.progress.misalignment) > JOINED:
        speed = manoeuvring_speed(scene.parameters.vehicle, scene.road_speeds.grip)
        yield Constraint(JOINING, speed / min(misalignment, 1.0) ** 2)


def steering(scene: Scene) -> Iterator[Constraint]:
    yield from scene.steering_limits


Rule = Callable[[Scene], Iterable[Constraint]]

RULES: tuple[Rule, ...] = (
    max_speed,
    reverse,
    curve,
    road_limit,
    road_end,
    cusp,
    stop_line,
    speed_bump,
    object_ahead,
    clearance,
    detector_range,
    sight,
    joining,
    steering,
)
