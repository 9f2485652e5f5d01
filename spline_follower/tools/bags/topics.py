"""Finds the follower's topics in a bag: by type, and where several have that type, by name."""

from collections.abc import Mapping
from itertools import takewhile
from typing import NamedTuple

from ...io.bag import Bag, BagError
from . import messages


class Topics(NamedTuple):
    """Full names. Those that the bag does not have are None, or left out of their list."""

    odom: str
    roads: list[str]
    objects: str | None
    drive: str | None
    settings: str | None  # the node's own, or else /parameter_events
    tick_inputs: str | None
    transforms: list[str]
    node: str

    @property
    def inputs(self) -> list[str]:
        """What the follower hears, in the order that messages of one instant are given to it."""
        return [name for name in (self.settings, *self.transforms, *self.roads, self.odom, self.objects) if name]


def find_topics(bag: Bag, named: Mapping[str, str | None], road_needed: bool = True) -> Topics:
    """`named` holds the user's choices, under odom, road, objects and drive."""
    chosen = {role: _checked(bag, role, name) for role, name in named.items() if name}
    settings = [name for name in bag.topics(messages.SETTINGS) if _holds_settings(bag, name)]
    if chosen:
        namespace = _parent(next(chosen[role] for role in ("drive", "odom", "objects", "road") if role in chosen))
    else:
        namespace = _parent(_parent(settings[0])) if len(settings) == 1 else ""

    def only(role: str, candidates: list[str], option: str = "") -> str | None:
        best = [chosen[role]] if role in chosen else _likeliest(candidates, namespace, role)
        if len(best) > 1:
            raise BagError(f"{bag.path} has {' and '.join(best)}; choose with --{option or role}-topic")
        return best[0] if best else None

    odom, drive, objects = (only(role, bag.topics(*messages.ROLES[role])) for role in ("odom", "drive", "objects"))
    if odom is None:
        held = ", ".join(f"{name} ({kind})" for name, kind in bag.types.items())
        raise BagError(f"{bag.path} has no {messages.ODOMETRY} to replay; it holds {held}")
    roads = _likeliest(bag.topics(*messages.ROLES["road"]), namespace, "road", "path")
    if "road" in chosen or {name.rpartition("/")[2] for name in roads} != {"road", "path"} or len(roads) > 2:
        # A Path of some other name beside a RoadSpline is there to be looked at, not followed.
        splines = [name for name in roads if bag.types[name] == messages.ROAD]
        road = only("road", splines or roads) if road_needed else next(iter(splines or roads), None)
        roads = [road] if road else []
    own = only("settings", settings, "drive")
    events = _likeliest(bag.topics(messages.PARAMETER_EVENT), namespace, "parameter_events")
    tick_inputs = only("inputs", bag.topics(messages.TICK_INPUTS), "drive")
    transforms = [name for name in bag.topics(messages.TRANSFORMS) if name.endswith(("/tf", "/tf_static"))]
    node = _parent(own) if own else f"{_parent(drive) if drive else namespace}/spline_follower"
    return Topics(odom, roads, objects, drive, own or next(iter(events), None), tick_inputs, transforms, node)


def _parent(name: str) -> str:
    return name.rpartition("/")[0]


def _checked(bag: Bag, role: str, name: str) -> str:
    candidates = bag.topics(*messages.ROLES[role])
    for candidate in candidates:
        if candidate.lstrip("/") == name.lstrip("/"):
            return candidate
    kinds = " or ".join(messages.ROLES[role])
    raise BagError(f"{bag.path} has no {kinds} on {name}; it has that on {', '.join(candidates) or 'no topic'}")


def _likeliest(candidates: list[str], namespace: str, *usual: str) -> list[str]:
    """Those deepest inside the namespace and, of these, the ones with the name that the node gives the topic."""

    def likeness(name: str) -> tuple[int, bool]:
        pairs = zip(_parent(name).split("/"), namespace.split("/"), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))), name.rpartition("/")[2] in usual

    return [name for name in candidates if likeness(name) == max(map(likeness, candidates))]


def _holds_settings(bag: Bag, name: str) -> bool:
    return name.endswith("/settings") and any(b'"parameters"' in data for _, _, data in bag.first(name, 1))
