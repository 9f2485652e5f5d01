"""The road that a bag holds: where the vehicle drove, or a path that was planned for it."""

import math
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from ...road.errors import MAX_POINTS, RoadError
from ...wording import nearest
from .headings import quaternion_yaws
from .options import LENGTH_UNITS, SPEED_UNITS
from .source import Source
from .waypoints import Contents, Remarks, Waypoints

_ODOMETRY, _PATH, _FIX = "nav_msgs/msg/Odometry", "nav_msgs/msg/Path", "sensor_msgs/msg/NavSatFix"


def _pose(prefix: str) -> Any:
    return attrgetter(
        *(f"{prefix}position.{axis}" for axis in "xyz"), *(f"{prefix}orientation.{axis}" for axis in "xyzw")
    )


def _place(*names: str) -> Any:
    place = attrgetter(*names)
    return lambda message: (*place(message), 0.0, 0.0, 0.0, 0.0)


# Each gives a position and a quaternion, in the order of choice. A bare point may be anything, so it serves only when
# its topic is named.
_PLACES = {
    _ODOMETRY: _pose("pose.pose."),
    _PATH: _pose("pose."),
    "geometry_msgs/msg/PoseStamped": _pose("pose."),
    "geometry_msgs/msg/PoseWithCovarianceStamped": _pose("pose.pose."),
    _FIX: _place("longitude", "latitude", "altitude"),
    "geometry_msgs/msg/PointStamped": _place("point.x", "point.y", "point.z"),
    "geometry_msgs/msg/Point": _place("x", "y", "z"),
}


def is_bag(source: Source) -> bool:
    return source.path.is_dir() or source.path.name == "metadata.yaml" or source.has_suffix(".mcap", ".db3", ".bag")


def read_bag(source: Source) -> Contents:
    from ..bag import Bag

    path, options, remarks = source.path, source.options, source.remarks
    with Bag(path) as bag:
        topic = _topic(bag.types, options.topic, remarks)
        kind = bag.types[topic]
        if options.speed_unit and kind != _ODOMETRY:
            raise RoadError(f"--speed-unit is given, but {topic} holds no speeds")
        if options.unit and kind == _FIX:
            raise RoadError(f"--unit is given, but {topic} holds degrees")
        messages: Iterator[Any] = (message for _, _, message in bag.messages([topic]))
        if kind == _PATH:
            # A planner's path shrinks as it is driven, and a logger's grows: the longest is the whole of either.
            longest = max((data for _, _, data in bag.undecoded([topic])), key=len)
            messages = iter(bag.decoder(topic)(longest).poses)
        place = _PLACES[kind]
        rows = [
            (*place(message), _speed(message.twist.twist.linear) if kind == _ODOMETRY else 0.0)
            for message in islice(messages, MAX_POINTS + 1)
            if kind != _FIX or message.status.status >= 0
        ]
        for sentence in bag.notes:
            remarks.warn(sentence)
    table = np.array(rows).reshape(-1, 8)
    known = np.isfinite(table[:, :2]).all(axis=1)
    remarks.note(f"The road is from {topic} ({kind}).")
    if not known.all():
        remarks.warn(f"Left out {np.count_nonzero(~known):,} of them, which hold no finite position.")
    table = table[known]
    speeds = np.nan_to_num(table[:, 7]) * SPEED_UNITS[options.speed_unit or "m/s"] if table[:, 7].any() else None
    name = path.resolve().parent.name if path.name == "metadata.yaml" else path.resolve().stem
    points = table[:, : 2 + np.isfinite(table[:, 2]).all()] * LENGTH_UNITS[options.unit or "m"]
    return Contents(
        [Waypoints(name, points, speeds, geographic=kind == _FIX, headings=[quaternion_yaws(*table[:, 3:7].T)])]
    )


def _speed(velocity: Any) -> float:
    """Right also where a source gives the velocity in the map's frame."""
    return math.hypot(velocity.x, velocity.y)


def _topic(types: dict[str, str], named: str | None, remarks: Remarks) -> str:
    usable = [topic for kind in _PLACES for topic in sorted(types, key=len) if types[topic] == kind]
    if named:
        for topic in usable:
            if topic.strip("/") == named.strip("/"):
                return topic
        hint = f"the nearest that does is {nearest(named, usable)}" if usable else "none does"
        raise RoadError(f"the bag has no topic {named} that holds positions; {hint}")
    if not usable or "Point" in types[usable[0]]:
        held = ", ".join(f"{topic} ({kind})" for topic, kind in types.items())
        raise RoadError(f"the bag has no odometry, path, pose or fix; it has {held}. --topic can name one of points")
    if len(usable) > 1:
        remarks.warn(f"Took the road from {usable[0]}; --topic chooses {' or '.join(usable[1:])} instead.")
    return usable[0]
