"""Objects that pass over or under us: on a bridge, on a gantry, or where our own road crosses itself."""

import math

from ...parameters import Vehicle
from ...road.spline import Road
from ...values import DetectedObject
from ...values.freshness import is_number
from .scene import Scene

SAG_RADIUS = 3000.0  # m for a car; a road with no heights may curve upward this tightly
PARALLEL = 0.25  # the sine of the largest angle at which an object lies along a road
CENTRE_HEIGHT = 0.3  # wheelbases from the road's surface to the centre of a usual box


def is_on_another_level(item: DetectedObject, station: float, scene: Scene) -> bool:
    """For an object at this station. Where heights are not known, everything is on our level."""
    if scene.road.has_heights and _is_on_another_stretch(item, station, scene.road, scene.vehicle):
        return True
    if item.z is None or not item.height or not is_number(item.z) or not is_number(item.height):
        return False
    return item.z - abs(item.height) / 2 > _highest_ground(item, station, scene) + scene.vehicle.height


def _highest_ground(item: DetectedObject, station: float, scene: Scene) -> float:
    """How high the road may be at a station."""
    road, here = scene.road, scene.place.station
    if scene.state.z is None and road.points.shape[1] < 3:
        return math.inf
    ground = road.height(here) if scene.state.z is None else scene.state.z
    if road.has_heights:
        return ground + road.height(station) - road.height(here)
    if item.tag.casefold() == scene.parameters.following.tag.casefold():
        return math.inf  # a vehicle is more likely up a hill than on a bridge
    distance = abs(station - here)
    return ground + max(scene.grade, 0.0) * distance + distance**2 / (2 * SAG_RADIUS * scene.vehicle.scale)


def _is_on_another_stretch(item: DetectedObject, station: float, road: Road, vehicle: Vehicle) -> bool:
    if abs(math.sin(item.yaw - road.pose(station)[2])) < PARALLEL:
        return False
    ours = road.height(station)
    for other in road.passes(item.x, item.y, 3 * vehicle.width):
        theirs = road.height(other.station)
        if abs(theirs - ours) > vehicle.wheelbase:
            if item.z is None or not is_number(item.z):
                return abs(math.sin(item.yaw - other.heading)) < PARALLEL
            return abs(item.z - theirs - CENTRE_HEIGHT * vehicle.wheelbase) < abs(theirs - ours) / 2
    return False
