"""The narrow phase: where one object lies along the road, and how likely it is to be in our way."""

import cmath
import math
from typing import NamedTuple

from ...geometry import angle_between, clamp
from ...parameters import Parameters
from ...road.spline import Place, Road
from ...values import DetectedObject, VehicleState
from ...values.tracks import WALL_TAG, Track
from .corridor import BEHIND
from .levels import is_on_another_level

SIGNIFICANT = 3.0  # standard deviations by which a motion must stand out of the noise
STANDING = 0.03  # m/s; anything slower stands, however exact the detector
CROSSING_HORIZON = 3.0  # s; what cannot reach the lane by then is of no concern
CROSSING_RANGE = 10.0  # wheelbases from the lane; from farther off there is plenty of room to turn
MERGING_HORIZON = 1.0  # s; a lane change is not foreseen for longer
MERGING_RANGE = 0.55  # of our width, from the lane; a lane change from farther off may well end in the next lane
YIELDING = 4.0  # m/s^2 with which others can still stop short of our lane
UNYIELDING = 0.8  # the probability given to their not doing so, which earns gentle slowing only
MISALIGNED = 0.3  # rad from the road's direction, past which what lies ahead of the bonnet counts too


class Body(NamedTuple):
    """What is known of one object at the time of the frame. Each deviation is a standard deviation on one axis."""

    detected: DetectedObject
    position: complex
    velocity: complex
    acceleration: complex
    axis: complex
    length: float
    width: float
    position_deviation: float
    velocity_deviation: float
    acceleration_deviation: float
    log_odds: float
    is_bump: bool

    @property
    def is_wall(self) -> bool:
        return self.detected.tag.casefold() == WALL_TAG.casefold()

    def half_extents(self, heading: float) -> tuple[float, float]:
        """Half of the footprint along a direction, and half across it."""
        turn = cmath.phase(self.axis) / 2 - heading
        along, across = abs(math.cos(turn)) / 2, abs(math.sin(turn)) / 2
        return self.length * along + self.width * across, self.length * across + self.width * along


class Scene(NamedTuple):
    """Our own vehicle, as a frame is judged."""

    road: Road
    place: Place
    state: VehicleState
    heading: float  # odometry's yaw, less its bias
    bearing_deviation: float  # rad by which objects may be misplaced about us
    grade: float  # rise over run of the way just driven
    frame_time: float

    @property
    def age(self) -> float:
        """How much older the frame is than `state`."""
        return self.state.time - self.frame_time

    def local(self, position: complex) -> complex:
        """Ahead of the rear axle, and to the left of it."""
        return (position - complex(self.state.x, self.state.y)) * cmath.rect(1.0, -self.heading)


class Relevance:
    def __init__(self, parameters: Parameters) -> None:
        self._vehicle, self._margin = parameters.vehicle, parameters.objects.lateral_margin
        self._stop_gap = parameters.following.stop_gap
        self._vehicle_tag = parameters.following.tag.casefold()

    def distance(self, road: Road, place: Place, station: float) -> float:
        """From the rear axle. On a closed road, only what is just behind us is not a lap ahead."""
        return road.distance(place.station, station, min(BEHIND * self._vehicle.wheelbase, road.length / 4))

    def is_off_the_line(self, scene: Scene) -> bool:
        place = scene.place
        misaligned = abs(angle_between(scene.heading, place.heading)) > MISALIGNED
        return misaligned or abs(place.offset) > self._vehicle.width / 2

    def along_road(self, body: Body, near: float, scene: Scene) -> Track | None:
        """The track of an object at about this station, if it is more likely than not to be in our way."""
        place = scene.road.project(body.position.real, body.position.imag, near)
        half_length, half_width = body.half_extents(place.heading)
        centre = self.distance(scene.road, scene.place, place.station)
        to_road = cmath.rect(1.0, -place.heading)
        velocity = body.velocity * to_road
        gap = centre + velocity.real * scene.age - half_length - self._vehicle.nose
        clearance = self._clearance(body, place, half_length, half_width, gap, scene)
        deviation = math.hypot(body.position_deviation, scene.bearing_deviation * abs(scene.local(body.position)))

        toward_us = -math.copysign(1.0, place.offset)
        inward = toward_us * velocity.imag
        moves_across = abs(inward) > SIGNIFICANT * body.velocity_deviation and not body.is_wall
        crossing = moves_across and abs(inward) > abs(velocity.real)
        closing = scene.state.speed - velocity.real
        probability = _normal(-clearance / deviation) if clearance < 0 else 0.0
        if moves_across and inward > 0:
            enters = max(clearance, 0.0) / inward - scene.age
            passed = closing * enters > gap + 2 * half_length + self._vehicle.nose + self._vehicle.rear_overhang
            if not passed and self._is_within_reach(clearance, half_width - body.width / 2, crossing):
                braking = -toward_us * (body.acceleration * to_road).imag - body.acceleration_deviation
                horizon = (CROSSING_HORIZON if crossing else MERGING_HORIZON) + scene.age
                probability = max(probability, _entering(body, clearance, deviation, inward, braking, horizon))
        if not probability:
            return None
        if crossing:
            lane = self._vehicle.width + 2 * (self._margin + half_width)
            leaves = (clearance + lane if inward > 0 else -clearance) / abs(inward) - scene.age
            # Gone with time to spare; should it stop after all, that time is left for braking.
            if gap > max(closing, 0.0) * (max(leaves, 0.0) + 1 + closing / 10) + self._stop_gap:
                return None
        return self._track(body, centre, half_length, to_road, probability, scene)

    def ahead_of_bonnet(self, body: Body, scene: Scene) -> Track | None:
        """Away from the centre line, what lies in the strip just ahead of us is in the way too."""
        vehicle, local = self._vehicle, scene.local(body.position)
        half_length, half_width = body.half_extents(scene.heading)
        clearance = abs(local.imag) - half_width - (vehicle.width + self._margin) / 2
        if clearance > 0 or not 0 < local.real < self.strip_length(scene) + half_length:
            return None
        probability = _normal(-clearance / body.position_deviation)
        return self._track(body, local.real, half_length, cmath.rect(1.0, -scene.heading), probability, scene)

    def strip_length(self, scene: Scene) -> float:
        """From the rear axle: as far as we go straight on before the steering has turned us."""
        return self._vehicle.nose + self._stop_gap + clamp(1.5 * scene.state.speed, 0.0, 3 * self._vehicle.wheelbase)

    def _clearance(
        self, body: Body, place: Place, half_length: float, half_width: float, gap: float, scene: Scene
    ) -> float:
        """From the edge of our lane to the near side of an object; negative where they overlap."""
        vehicle, ours = self._vehicle, scene.place.offset
        # In a bend our nose swings wide, and so do the ends of an object on the inside.
        overhang = vehicle.nose if place.curvature * place.offset < 0 else half_length
        half_lane = (vehicle.width + abs(place.curvature) * overhang**2) / 2
        if not body.is_bump and not body.is_wall:  # which matter only where we touch them
            half_lane += self._margin
        if place.offset * ours > 0:
            # Until we are back on the centre line, our lane is wider on our side.
            share = clamp(2 - gap / (2 * vehicle.wheelbase + 0.75 * abs(scene.state.speed)), 0.0, 1.0)
            half_lane += max(share * min(abs(ours), vehicle.width) - self._margin / 2, 0.0)
        return abs(place.offset) - half_width - half_lane

    def _is_within_reach(self, clearance: float, swing: float, crossing: bool) -> bool:
        """`swing` is how far an object's corner sticks out because it is turned."""
        if crossing:
            return clearance < CROSSING_RANGE * self._vehicle.wheelbase
        return clearance + swing < MERGING_RANGE * self._vehicle.width

    def _track(
        self, body: Body, centre: float, half_length: float, to_road: complex, probability: float, scene: Scene
    ) -> Track | None:
        """`centre` is how far ahead of the rear axle the object lies. None for what we cannot run into."""
        speed = (body.velocity * to_road).real
        if abs(speed) < STANDING + SIGNIFICANT * body.velocity_deviation:
            speed = 0.0
        if not body.is_bump and centre + speed * scene.age + half_length < self._vehicle.nose:
            return None
        station = scene.place.station + centre
        is_vehicle = body.detected.tag.casefold() == self._vehicle_tag
        if self._is_ourselves(body, scene) or is_on_another_level(
            body.detected, is_vehicle, station, scene.road, scene.place, scene.state, scene.grade, self._vehicle
        ):
            return None
        braking = -(body.acceleration * to_road).real - 1.5 * body.acceleration_deviation
        return Track(
            id=body.detected.id,
            tag=body.detected.tag,
            time=scene.frame_time,
            station=station - half_length,
            length=2 * half_length,
            speed=speed,
            deceleration=max(braking, 0.0) if speed > 0 else 0.0,
            probability=probability * (1 + math.tanh(body.log_odds / 2)) / 2,
        )

    def _is_ourselves(self, body: Body, scene: Scene) -> bool:
        """Whether an object's centre lies within our body. Something as small as a post is never us."""
        vehicle = self._vehicle
        # Our own box may be reported with no velocity, and we know ours.
        local = scene.local(body.position) + scene.state.speed * scene.age
        return (
            -vehicle.rear_overhang < local.real < vehicle.nose
            and abs(local.imag) < vehicle.width / 2
            and body.detected.length > vehicle.wheelbase / 2
            and abs(angle_between(scene.heading, body.detected.yaw)) < 0.5
        )


def _entering(body: Body, clearance: float, deviation: float, inward: float, braking: float, horizon: float) -> float:
    """The probability that what moves toward our lane is in it within the horizon; 0 if that is not likely."""
    lasts = min(horizon, inward / braking) if braking > 0 else horizon
    depth = inward * lasts - max(braking, 0.0) * lasts**2 / 2 - clearance
    if depth < 0:
        return 0.0
    probability = _normal(depth / math.hypot(deviation, body.velocity_deviation * lasts))
    surely = max(inward - SIGNIFICANT * body.velocity_deviation, 0.0)
    can_yield = surely**2 < 2 * YIELDING * (max(clearance, 0.0) + deviation)
    return min(probability, UNYIELDING) if can_yield else probability


def _normal(deviations: float) -> float:
    """The cumulative normal distribution."""
    return (1 + math.erf(deviations / math.sqrt(2))) / 2
