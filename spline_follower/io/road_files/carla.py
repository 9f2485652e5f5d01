"""The route files of CARLA's leaderboard and scenario runner."""

import numpy as np

from ...road.errors import RoadError
from .source import Source
from .waypoints import Contents, Waypoints

_KEY_POINT_SPACING = 20.0  # m; points farther apart no longer show a town's streets


def read_routes(source: Source) -> Contents:
    """Each route is a road. CARLA's y points right, so it is negated."""
    roads, routes = [], list(source.xml.iter("route"))
    for route in routes:
        places = route.findall("waypoints/position") or route.findall("waypoint")  # leaderboard 2 and 1
        try:
            rows = [(float(at.attrib["x"]), -float(at.attrib["y"]), float(at.get("z", 0))) for at in places]
        except (KeyError, ValueError):
            raise RoadError(f"CARLA route {route.get('id')} has a waypoint without numbers for x and y") from None
        name = source.path.stem if len(routes) == 1 else f"{route.get('id')} {route.get('town', '')}".strip()
        if len(rows) > 1:
            roads.append(Waypoints(name, np.array(rows), closed=False, polyline=True, optional=True))
    if not roads:
        raise RoadError("this CARLA route file has no route with at least two waypoints")
    source.remarks.note("y is negated, as CARLA's ROS bridge does.")
    longest = max(np.hypot(*np.diff(road.points[:, :2], axis=0).T).max() for road in roads)
    if longest > _KEY_POINT_SPACING:
        source.remarks.warn(
            f"Waypoints lie up to {longest:.0f} m apart. CARLA joins them along its map's lanes, "
            "but this road joins them directly, and may leave the street."
        )
    return Contents(roads)
