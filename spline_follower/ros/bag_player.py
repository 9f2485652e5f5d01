"""What `replay.launch.py` needs to play a bag into the live node: the player's command line, and the parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..io import bag_messages as messages
from ..io.bag import Bag, BagError
from ..io.bag_topics import find_topics, open_bag, parse_settings
from ..parameters import DECLARATIONS
from ..runtime.conversion import seconds
from ..runtime.sensors import SENSOR_TYPES

_CLOCK = "/clock"
_CLOCK_RATE = 500  # Hz, so that the node's timer fires within 2 ms of its time
_MAX_LATENCY = 1.0  # s from a stamp to its receive time, if both are on one clock
_DISCOVERY_TIME = 3  # s for the node to start and find the player


class Playing(NamedTuple):
    """`topics` maps each topic that is played to the name that it is played under."""

    command: list[str]
    topics: dict[str, str]
    parameters: dict[str, Any]  # as the bag begins


def plan_playing(
    path: str | Path, namespace: str, named: Mapping[str, str | None], rate: float = 1.0, with_road: bool = True
) -> Playing:
    """Only the follower's inputs are played, inside its namespace, and the recorded commands under `recorded/`."""
    if not 0 < rate < 1000:
        raise ValueError(f"rate must be above 0 and under 1000, not {rate:g}")
    with open_bag(Path(path).expanduser()) as bag:
        found = find_topics(bag, named, SENSOR_TYPES, road_needed=with_road)
        sensors: dict[str | None, str] = {topic: name for name, topic in found.sensors.items()}
        roles: dict[str | None, str] = {found.odom: "odom", **sensors, found.drive: "recorded/drive"}
        roles |= {name: "path" if bag.types[name] == messages.PATH else "road" for name in found.roads if with_road}
        inside = f"/{namespace.strip('/')}".rstrip("/")
        topics = {name: f"{inside}/{role}" for name, role in roles.items() if name}
        topics |= {name: "/" + name.rpartition("/")[2] for name in found.transforms}
        command = ["ros2", "bag", "play", str(bag.path.resolve())]
        command += ["--rate", f"{rate:g}", "--delay", str(_DISCOVERY_TIME)]
        if _CLOCK in bag.types:
            topics[_CLOCK] = _CLOCK
        else:
            _refuse_another_clock(bag, found.odom)
            command += ["--clock", str(_CLOCK_RATE)]
        command += ["--disable-keyboard-controls", "--topics", *topics]
        if moved := [f"{old}:={new}" for old, new in topics.items() if old != new]:
            command += ["--remap", *moved]
        return Playing(command, topics, _first_parameters(bag, found.settings))


def _refuse_another_clock(bag: Bag, odometry: str) -> None:
    """The player's clock tells the receive times."""
    for _, received, data in bag.first(odometry, 1):
        if (stamp := messages.leading_stamp(data)) and abs(seconds(stamp - received)) > _MAX_LATENCY:
            raise BagError(
                f"the stamps in {bag.path} are on another clock than its receive times, and it has no {_CLOCK}; "
                "`spline-follower replay` can run it, but the live node cannot"
            )


def _first_parameters(bag: Bag, topic: str | None) -> dict[str, Any]:
    if topic is None or bag.types[topic] != messages.SETTINGS:
        return {}
    settings = parse_settings(bag.decoder(topic)(bag.first(topic, 1)[0][2]).data)
    # The player cannot call ~/enable, and the file of learned values is on the vehicle.
    names = settings["parameters"].keys() & DECLARATIONS.keys() - {
        "control.start_enabled",
        "control.learned_file",
        *settings.get("derived", ()),
    }
    return {name: DECLARATIONS[name].checked(settings["parameters"][name]) for name in sorted(names)}
