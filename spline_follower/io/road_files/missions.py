"""MAVLink missions, as Mission Planner and QGroundControl save them for ArduPilot and PX4."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...road.errors import RoadError
from .source import Source
from .waypoints import Contents, Waypoints

# MAV_CMD: waypoint, the loiters, land, take-off, spline waypoint, and the VTOL take-off and landing.
_GO_TO = {16, 17, 18, 19, 21, 22, 31, 82, 84, 85}
_CHANGE_SPEED = 178
_NOT_FOLLOWED = {20: "return to launch", 177: "jump"}
_GLOBAL_FRAMES = {0, 3, 5, 6, 10, 11}  # MAV_FRAME: those with a latitude and a longitude


class _Item(NamedTuple):
    command: int
    frame: int
    parameters: list[float]  # seven; the fifth and sixth are latitude and longitude


def read_waypoint_list(source: Source) -> Contents:
    """After the line `QGC WPL 110`: index, current, frame, command, seven parameters and autocontinue."""
    items = []
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("QGC", "#")):
            continue
        try:
            index, _, frame, command, *parameters, _ = map(float, line.replace(",", " ").split())
            item = _Item(int(command), int(frame), parameters)
        except (ValueError, OverflowError):
            parameters = []
        if len(parameters) != 7:
            raise RoadError(f"line {number}: an item of a MAVLink mission is 12 numbers, not {line[:80]!r}")
        if (index, frame, command) == (0, 0, 16):
            source.remarks.note("Item 0 is the home position, which is not a waypoint.")
        else:
            items.append(item)
    return _mission(items, source)


def is_plan(source: Source) -> bool:
    return source.has_key("fileType") and source.document["fileType"] == "Plan"


def read_plan(source: Source) -> Contents:
    try:
        items = list(_plan_items(source.document["mission"]["items"]))
    except RoadError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise RoadError(f"this QGroundControl plan has no sound list of mission items ({error})") from None
    return _mission(items, source)


def _plan_items(entries: list[dict[str, Any]]) -> Iterator[_Item]:
    for entry in entries:
        if "TransectStyleComplexItem" in entry:  # a survey or a corridor scan, which stores its own waypoints
            yield from _plan_items(entry["TransectStyleComplexItem"]["Items"])
        elif entry.get("type") == "ComplexItem":
            raise RoadError(f"the plan's {entry.get('complexItemType')} item stores no waypoints; remove it")
        else:
            parameters = [*entry["params"], *entry.get("coordinate", ())]  # older plans keep the place apart
            numbers = [float(parameters[index] or 0) for index in range(7)]  # an unused one is null
            yield _Item(int(entry["command"]), int(entry.get("frame", 0)), numbers)


def _mission(items: list[_Item], source: Source) -> Contents:
    """Altitudes are left out, as a ground vehicle ignores them."""
    points, leg_speeds, speed = [], [], 0.0  # which sets no limit of its own
    for item in items:
        latitude, longitude = np.nan_to_num(item.parameters[4:6])
        if item.command == _CHANGE_SPEED and item.parameters[1] > 0:
            speed = item.parameters[1]
        elif item.command in _GO_TO and (latitude or longitude):  # 0, 0 means where the vehicle is
            if item.frame not in _GLOBAL_FRAMES:
                raise RoadError(f"the mission has a waypoint in frame {item.frame}; only global frames are read")
            points.append((longitude, latitude))
            leg_speeds.append(speed)
    if len(points) < 2:
        raise RoadError("the mission has fewer than two waypoints")
    for command, name in _NOT_FOLLOWED.items():
        if any(item.command == command for item in items):
            source.remarks.warn(f"The mission's {name} is not followed: the road passes each waypoint once, in order.")
    speeds = np.array(leg_speeds)
    road = Waypoints(
        source.path.stem, np.array(points), speeds if speeds.any() else None, geographic=True, polyline=True
    )
    road.closed = points[0] == points[-1]  # a mission ends at its last waypoint, however near its first
    return Contents([road])
