"""Records a simulated drive as a bag that replays to the very same commands."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys.store import Typestore

from ...io import bag_messages as messages
from ...io.atomic import atomic_output
from ...io.bag import known_types
from ...parameters import Parameters
from ...road.spline import Road
from ...runtime import conversion
from ...runtime.known_roads import check_count
from ...runtime.sensors import with_ground_truth
from ...runtime.settings import Settings
from ...values import Command, Detections, VehicleState
from .receivers import Receivers

SIMULATED = "recorded_by_drive"  # a key in the settings of such a bag
_NODE = "/spline_follower"
_SETTINGS = f"{_NODE}/settings"
_TOPICS = {
    _SETTINGS: messages.SETTINGS,
    "/road": messages.ROAD,
    "/odom": messages.ODOMETRY,
    "/objects": messages.OBJECTS,
    "/drive": messages.DRIVE,
}
_SENSORS = {"/objects": "objects"}
_START = 100.0  # s on the bag's clock; a stamp of 0 would mean that none was set
_BAG_FILES = {".mcap", ".db3", ".zstd", ".db3-wal", ".db3-shm"}


def qos(latched: bool) -> Qos:
    """Reliable. `ros2 bag play` keeps a latched topic's messages for a node that starts late."""
    durability = QosDurability.TRANSIENT_LOCAL if latched else QosDurability.VOLATILE
    unset = QosTime(0, 0)
    return Qos(
        QosHistory.KEEP_LAST,
        100,
        QosReliability.RELIABLE,
        durability,
        unset,
        unset,
        QosLiveliness.AUTOMATIC,
        unset,
        False,
    )


def blank(store: Typestore, kind: str) -> Any:
    """A message with every field zero or empty, as rclpy's classes start."""

    def value(node: Nodetype, about: Any) -> Any:
        if node == Nodetype.BASE:
            return "" if about[0] == "string" else 0
        if node == Nodetype.NAME:
            return blank(store, about)
        (item_node, item), count = about[0], about[1] if node == Nodetype.ARRAY else 0
        if item_node == Nodetype.BASE and item[0] != "string":
            return np.zeros(count, item[0])
        return [value(item_node, item) for _ in range(count)]

    return store.types[kind](**{name: value(*field) for name, field in store.fielddefs[kind][1]})


@contextmanager
def recording(path: Path, parameters: Parameters, overwrite: bool = False) -> Iterator["Recorder"]:
    """A driver for `sim.run.drive`. The bag takes its place only once it is whole."""
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists already; choose another name, or add --overwrite")
    if path.exists() and not _is_only_a_bag(path):
        raise ValueError(f"{path} holds something other than a bag, so it is not replaced; choose another name")
    # Version 8 keeps QoS in the form that every distribution's player reads.
    with atomic_output(path) as draft, Writer(draft, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        yield Recorder(writer, parameters)


def _is_only_a_bag(path: Path) -> bool:
    return path.is_dir() and all(
        file.is_file() and (file.name == "metadata.yaml" or file.suffix in _BAG_FILES) for file in path.iterdir()
    )


class Recorder:
    """Stands in for a Follower. It writes each input as a message, and drives by those bytes, as replay will."""

    def __init__(self, writer: Writer, parameters: Parameters) -> None:
        self._writer, self._store = writer, known_types()
        receivers = Receivers(parameters, {}, _NODE)
        self._pipeline = receivers.pipeline
        self._connections, self._blanks, self._receivers = {}, {}, {}
        for topic, kind in _TOPICS.items():
            offered = [qos(latched=topic in (_SETTINGS, "/road"))]
            self._connections[topic] = writer.add_connection(
                topic, kind, typestore=self._store, offered_qos_profiles=offered
            )
            self._blanks[topic] = blank(self._store, kind)
            if kind != messages.DRIVE:
                decode = partial(self._store.deserialize_cdr, typename=kind)
                self._receivers[topic] = receivers.receiver(topic, kind, decode, _SENSORS.get(topic))
        self._blanks["/odom"].child_frame_id = "base_link"
        self._objects: list[Any] = []
        self._settings = Settings(parameters)
        self._roads: dict[str, Road | None] = {}
        self._settings_due, self._roads_due = True, False
        self._state: VehicleState | None = None
        self._detections: Detections | None = None
        self._received = 0

    def set_parameters(self, parameters: Parameters) -> None:
        self._settings, self._settings_due = self._settings._replace(parameters=parameters), True

    def set_enabled(self, enabled: bool) -> None:
        self._settings, self._settings_due = self._settings.with_enabled(enabled), True

    def set_roads(self, roads: Iterable[Road]) -> None:
        named = {road.name: road for road in roads}
        check_count(named)
        self._roads = {**dict.fromkeys(self._roads), **named}
        self._roads_due = True

    def step(self, now: float, state: VehicleState | None, detections: Detections | None = None) -> Command:
        tick = _nanoseconds(now)
        if self._settings_due:
            settings = self._settings
            if detections and detections.range == math.inf:  # which the message cannot say
                settings = settings._replace(parameters=with_ground_truth(settings.parameters))
            self._blanks[_SETTINGS].data = settings.to_json(**{SIMULATED: True})
            self._send(_SETTINGS, tick)
        if self._roads_due:
            for name, road in self._roads.items():
                message = self._blanks["/road"] = blank(self._store, messages.ROAD)
                message.name = name  # with no points, it withdraws the road
                if road:
                    conversion.fill_road(message, road, np.array)
                self._send("/road", tick, now)
        if state is not None and state is not self._state:
            conversion.fill_odometry(self._blanks["/odom"], state)
            self._send("/odom", tick, state.time)
        if detections is not None and detections is not self._detections:
            self._objects += [blank(self._store, messages.OBJECT) for _ in detections.objects[len(self._objects) :]]
            self._blanks["/objects"].objects = list(map(conversion.fill_object, self._objects, detections.objects))
            self._send("/objects", tick, detections.time)
        self._state, self._detections = state, detections
        self._settings_due = self._roads_due = False

        command = self._pipeline.step(conversion.seconds(tick))
        conversion.fill_drive(self._blanks["/drive"].drive, command)
        self._send("/drive", tick, now, "base_link")
        return command

    def _send(self, topic: str, tick: int, stamp: float | None = None, frame: str = "map") -> None:
        message = self._blanks[topic]
        if stamp is not None:
            conversion.fill_header(message.header, _nanoseconds(stamp), frame)
        data = bytes(self._store.serialize_cdr(message, _TOPICS[topic]))
        # No two messages share a receive time, so every reader gives them in this order.
        self._received = max(tick, self._received + 1)
        self._writer.write(self._connections[topic], self._received, data)
        if topic in self._receivers:
            self._receivers[topic](data, conversion.seconds(tick))


def _nanoseconds(time: float) -> int:
    return round((time + _START) * 1e9)
