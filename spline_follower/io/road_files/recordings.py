"""The road that a bag holds: where the vehicle drove, or a path that was planned for it."""

from collections.abc import Iterator
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from ...road.errors import MOST_POINTS, RoadError
from ...wording import nearest
from .options import LENGTH_UNITS, SPEED_UNITS, Options
from .waypoints import Remarks, Waypoints

_ODOMETRY, _PATH, _FIX = "nav_msgs/msg/Odometry", "nav_msgs/msg/Path", "sensor_msgs/msg/NavSatFix"


def _place(prefix: str) -> Any:
    return attrgetter(*(prefix + axis for axis in "xyz"))


# In the order of choice. A bare point may be anything, so it serves only when its topic is named.
_PLACES = {
    _ODOMETRY: _place("pose.pose.position."),
    _PATH: _place("pose.position."),
    "geometry_msgs/msg/PoseStamped": _place("pose.position."),
    "geometry_msgs/msg/PoseWithCovarianceStamped": _place("pose.pose.position."),
    _FIX: attrgetter("longitude", "latitude", "altitude"),
    "geometry_msgs/msg/PointStamped": _place("point."),
    "geometry_msgs/msg/Point": _place(""),
}


def read_bag(path: Path, options: Options, remarks: Remarks) -> list[Waypoints]:
    from ..bag import Bag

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
            (*place(message), message.twist.twist.linear.x if kind == _ODOMETRY else 0.0)
            for message in islice(messages, MOST_POINTS + 1)
            if kind != _FIX or message.status.status >= 0
        ]
        for sentence in bag.notes:
            remarks.doubt(sentence)
    table = np.array(rows).reshape(-1, 4)
    known = np.isfinite(table[:, :2]).all(axis=1)
    remarks.note(f"Read {len(table):,} points from {topic} ({kind}).")
    if not known.all():
        remarks.doubt(f"Left out {np.count_nonzero(~known):,} of them, which hold no finite position.")
    table = table[known]
    if kind == _ODOMETRY and not (options.speed_unit or options.ignore_speeds):
        remarks.note("The recorded speeds are left unused; add --speed-unit m/s to keep to them.")
    speeds = table[:, 3] * SPEED_UNITS[options.speed_unit] if options.speed_unit else None
    name = path.resolve().parent.name if path.name == "metadata.yaml" else path.resolve().stem
    points = table[:, : 2 + np.isfinite(table[:, 2]).all()] * LENGTH_UNITS[options.unit or "m"]
    return [Waypoints(name, points, speeds, geographic=kind == _FIX)]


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
        remarks.doubt(f"Took the road from {usable[0]}; --topic chooses {' or '.join(usable[1:])} instead.")
    return usable[0]
