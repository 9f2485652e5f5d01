"""Finds the follower's topics in a bag: by type, and where several have that type, by name."""

import json
from collections.abc import Collection, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from . import bag_messages as messages
from .bag import Bag, BagError


class Topics(NamedTuple):
    """Full names. Those that the bag does not have are None, or left out of their list."""

    odom: str
    roads: list[str]
    objects: str | None
    scan: str | None
    drive: str | None
    settings: str | None  # the node's own, or else /parameter_events
    tick_inputs: str | None
    tick_scan: str | None
    transforms: list[str]
    node: str

    @property
    def inputs(self) -> list[str]:
        """What the follower is given."""
        names = self.settings, *self.transforms, *self.roads, self.odom, self.objects, self.scan
        return [name for name in names if name]


def open_bag(path: str | Path) -> Bag:
    """A bag that the follower can be run over."""
    if Path(path).suffix == ".bag" and Path(path).is_file():
        raise BagError(f"{path} is a ROS 1 bag; convert it first, with rosbags-convert --src FILE --dst FOLDER")
    return Bag(path)


def parse_settings(text: str) -> dict[str, Any]:
    """The document in a message on `~/settings`."""
    try:
        document = json.loads(text)
        return {**document, "parameters": dict(document["parameters"]), "wiring": dict(document.get("wiring", {}))}
    except (ValueError, KeyError, TypeError) as error:
        raise BagError("a message on ~/settings does not hold the follower's settings") from error


def find_topics(
    bag: Bag, named: Mapping[str, str | None], object_types: Collection[str], road_needed: bool = True
) -> Topics:
    """`named` holds the user's choices, by role."""
    search = _Search(bag, named, object_types)
    odom, drive = search.only("odom"), search.only("drive")
    if odom is None:
        held = ", ".join(f"{name} ({kind})" for name, kind in bag.types.items())
        raise BagError(f"{bag.path} has no {messages.ODOMETRY} to replay; it holds {held}")
    settings = search.only("settings", search.settings, option="drive")
    objects, scan = search.detectors(settings)
    tick_inputs = search.only("inputs", bag.topics(messages.TICK_INPUTS), option="drive")
    events = search.likeliest(bag.topics(messages.PARAMETER_EVENT), "parameter_events")
    return Topics(
        odom=odom,
        roads=search.roads(road_needed),
        objects=objects,
        scan=scan,
        drive=drive,
        settings=settings or next(iter(events), None),
        tick_inputs=tick_inputs,
        tick_scan=next((name for name in bag.topics(messages.TICK_SCAN) if name == f"{tick_inputs}/scan"), None),
        transforms=[name for name in bag.topics(messages.TRANSFORMS) if name.endswith(("/tf", "/tf_static"))],
        node=_parent(settings) if settings else f"{_parent(drive) if drive else search.namespace}/spline_follower",
    )


class _Search:
    def __init__(self, bag: Bag, named: Mapping[str, str | None], object_types: Collection[str]) -> None:
        self._bag = bag
        self._types: dict[str, Collection[str]] = {
            "drive": [messages.DRIVE],
            "odom": [messages.ODOMETRY],
            "objects": object_types,
            "scan": [messages.SCAN],
            "road": [messages.ROAD, messages.PATH],
        }
        self._chosen = {role: self._checked(role, name) for role in self._types if (name := named.get(role))}
        self.settings = [name for name in bag.topics(messages.SETTINGS) if _holds_settings(bag, name)]
        if self._chosen:
            self.namespace = _parent(next(iter(self._chosen.values())))
        else:
            self.namespace = _parent(_parent(self.settings[0])) if len(self.settings) == 1 else ""

    def only(self, role: str, candidates: list[str] | None = None, option: str = "") -> str | None:
        if role in self._chosen:
            return self._chosen[role]
        best = self.likeliest(self._candidates(role) if candidates is None else candidates, role)
        if len(best) > 1:
            raise BagError(f"{self._bag.path} has {' and '.join(best)}; choose with --{option or role}-topic")
        return best[0] if best else None

    def likeliest(self, candidates: list[str], *usual: str) -> list[str]:
        """Those deepest inside the namespace and, of these, the ones with the name that the node gives the topic."""

        def likeness(name: str) -> tuple[int, bool]:
            pairs = zip(_parent(name).split("/"), self.namespace.split("/"), strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), _base(name) in usual

        return [name for name in candidates if likeness(name) == max(map(likeness, candidates))]

    def roads(self, needed: bool) -> list[str]:
        roads = self.likeliest(self._candidates("road"), "road", "path")
        if "road" not in self._chosen and sorted(map(_base, roads)) == ["path", "road"]:
            return roads
        # A Path of some other name beside a RoadSpline is there to be looked at, not followed.
        roads = [name for name in roads if self._bag.types[name] == messages.ROAD] or roads
        road = self.only("road", roads) if needed else next(iter(roads), None)
        return [road] if road else []

    def detectors(self, settings: str | None) -> tuple[str | None, str | None]:
        """The objects and the scan. A robot has many such topics, and the node's settings say which it was given."""
        objects, scans = self._candidates("objects"), self._candidates("scan")
        usual = [name for name in objects if self._bag.types[name] == messages.OBJECTS or _base(name) == "objects"]
        if settings is None:
            return self.only("objects", usual or objects), self.only("scan")
        wirings = [parse_settings(message.data)["wiring"] for *_, message in self._bag.messages([settings])]
        subscribed = [wiring.get(key) for wiring in wirings for key in ("objects_topic", "scan_topic")]
        return (
            self.only("objects", [name for name in objects if name in subscribed] or usual),
            self.only("scan", [name for name in scans if name in subscribed]),
        )

    def _candidates(self, role: str) -> list[str]:
        return self._bag.topics(*self._types[role])

    def _checked(self, role: str, name: str) -> str:
        candidates = self._candidates(role)
        for candidate in candidates:
            if candidate.lstrip("/") == name.lstrip("/"):
                return candidate
        kinds, elsewhere = " or ".join(self._types[role]), ", ".join(candidates) or "no topic"
        raise BagError(f"{self._bag.path} has no {kinds} on {name}; it has that on {elsewhere}")


def _parent(name: str) -> str:
    return name.rpartition("/")[0]


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _holds_settings(bag: Bag, name: str) -> bool:
    return name.endswith("/settings") and any(b'"parameters"' in data for _, _, data in bag.first(name, 1))
