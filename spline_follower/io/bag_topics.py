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
    sensors: dict[str, str]  # by the sensor's name
    drive: str | None
    settings: str | None  # the node's own, or else /parameter_events
    tick_inputs: str | None
    tick_sensors: dict[str, str]
    transforms: list[str]
    node: str

    @property
    def inputs(self) -> list[str]:
        """What the follower is given."""
        names = self.settings, *self.transforms, *self.roads, self.odom, *self.sensors.values()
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
    bag: Bag, named: Mapping[str, str | None], sensor_types: Mapping[str, Collection[str]], road_needed: bool = True
) -> Topics:
    """`named` holds the user's choices, by role. `sensor_types` has the message types of each sensor."""
    search = _Search(bag, named, sensor_types)
    odom, drive = search.only("odom"), search.only("drive")
    if odom is None:
        held = ", ".join(f"{name} ({kind})" for name, kind in bag.types.items())
        raise BagError(f"{bag.path} has no {messages.ODOMETRY} to replay; it holds {held}")
    settings = search.only("settings", search.settings, option="drive")
    tick_inputs = search.only("inputs", bag.topics(messages.TICK_INPUTS), option="drive")
    events = search.likeliest(bag.topics(messages.PARAMETER_EVENT), "parameter_events")
    return Topics(
        odom=odom,
        roads=search.roads(road_needed),
        sensors=search.sensors(settings),
        drive=drive,
        settings=settings or next(iter(events), None),
        tick_inputs=tick_inputs,
        tick_sensors={
            name: topic
            for name in sensor_types
            if (topic := f"{tick_inputs}/{name}") in bag.topics(messages.TICK_SENSOR)
        },
        transforms=[name for name in bag.topics(messages.TRANSFORMS) if name.endswith(("/tf", "/tf_static"))],
        node=_parent(settings) if settings else f"{_parent(drive) if drive else search.namespace}/spline_follower",
    )


class _Search:
    def __init__(self, bag: Bag, named: Mapping[str, str | None], sensor_types: Mapping[str, Collection[str]]) -> None:
        self._bag = bag
        self._sensors = list(sensor_types)
        self._types: dict[str, Collection[str]] = {
            "drive": [messages.DRIVE],
            "odom": [messages.ODOMETRY],
            **sensor_types,
            "road": [messages.ROAD, messages.PATH],
        }
        self._unused = [role for role in self._sensors if named.get(role) == messages.UNUSED]
        self._chosen = {
            role: self._checked(role, name)
            for role in self._types
            if (name := named.get(role)) and role not in self._unused
        }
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
            raise BagError(
                f"{self._bag.path} has {' and '.join(best)}; choose with --{option or role.replace('_', '-')}-topic"
            )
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

    def sensors(self, settings: str | None) -> dict[str, str]:
        """A robot has many such topics, and the node's settings say which it was given."""
        recorded = self._bag.messages([settings]) if settings else ()
        wirings = [parse_settings(message.data)["wiring"] for *_, message in recorded]
        subscribed = {pair for wiring in wirings for pair in messages.sensor_topics(wiring).items()}
        found, taken = {}, {*self._chosen.values(), *(name for _, name in subscribed)}
        for role in self._sensors:
            given = [name for name in self._candidates(role) if (role, name) in subscribed]
            guesses = [name for name in self._guesses(role, settings is None) if name not in taken]
            if role not in self._unused and (topic := self.only(role, given or guesses)):
                found[role] = topic
        return found

    def _guesses(self, role: str, is_foreign: bool) -> list[str]:
        """A topic of our own type was meant for the follower. Of others, only a bag with no settings leaves doubt."""
        candidates = [name for name in self._candidates(role) if self._likeliest_sensor(name) == role]
        own = [name for name in candidates if self._bag.types[name] == messages.OBJECTS]
        usual = [name for name in candidates if name in own or _base(name) == role]
        return (usual or candidates) if is_foreign else own

    def _likeliest_sensor(self, topic: str) -> str:
        """Of those that take its type: the one of its name, or else the first."""
        takers = [role for role in self._sensors if self._bag.types[topic] in self._types[role]]
        return _base(topic) if _base(topic) in takers else takers[0]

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
