"""Objects that pass over or under us: on a bridge, on a gantry, or where our own road crosses itself."""

import math

from ...parameters import Vehicle
from ...road.spline import Place, Road
from ...values import DetectedObject, VehicleState
from ...values.freshness import is_number

SAG_RADIUS = 3000.0  # m for a car; a road with no heights may curve upward this tightly
PARALLEL = 0.25  # the sine of the largest angle at which an object lies along a road


def is_on_another_level(
    item: DetectedObject,
    is_vehicle: bool,
    station: float,
    road: Road,
    place: Place,
    state: VehicleState,
    grade: float,
    vehicle: Vehicle,
) -> bool:
    """For an object at this station, while we are at `place`. Without heights, everything is on our level."""
    if road.has_heights and _is_on_another_stretch(item, station, road, vehicle):
        return True
    if not is_number(item.z) or not is_number(item.height) or not item.z or not item.height:
        return False
    if state.z is None and road.points.shape[1] < 3:
        return False  # nothing says where the ground is
    ground = road.height(place.station) if state.z is None else state.z
    if road.has_heights:
        ground += road.height(station) - road.height(place.station)
    elif is_vehicle:
        return False  # more likely up a hill than on a bridge
    else:
        distance = abs(station - place.station)
        ground += max(grade, 0.0) * distance + distance**2 / (2 * SAG_RADIUS * vehicle.scale)
    return item.z - abs(item.height) / 2 > ground + vehicle.height


def _is_on_another_stretch(item: DetectedObject, station: float, road: Road, vehicle: Vehicle) -> bool:
    if abs(math.sin(item.yaw - road.pose(station)[2])) < PARALLEL:
        return False
    ours = road.height(station)
    for other in road.passes(item.x, item.y, 3 * vehicle.width):
        theirs = road.height(other.station)
        if abs(theirs - ours) > vehicle.wheelbase:
            if item.z is None or not is_number(item.z):
                return abs(math.sin(item.yaw - other.heading)) < PARALLEL
            # Against the road's surface, a box's centre is always somewhat high.
            return abs(item.z - theirs - 0.3 * vehicle.wheelbase) < abs(theirs - ours) / 2
    return False
