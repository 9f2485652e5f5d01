"""The node without ROS: serialised messages in, commands out. Recording and replay both run it, so they agree."""

import json
import struct
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from ...control.follower import Follower
from ...parameters import DECLARATIONS, Parameters
from ...road.spline import Road
from ...runtime.conversion import stamp_seconds
from ...runtime.inputs import Inputs
from ...runtime.known_roads import BuiltRoad, SentRoad, read_path, read_road
from . import messages
from .odometry_health import OdometryHealth
from .transforms import TransformTree

Decode = Callable[[bytes], Any]
Receiver = Callable[[bytes, float], None]
"""Takes a message's bytes and the time at which the follower hears it."""

_VALUE_FIELDS = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value", 9: "string_array_value"}


class Pipeline:
    """Parameters are those given, then those that messages set, then the `overrides`."""

    def __init__(self, parameters: Parameters, overrides: Mapping[str, Any], node: str) -> None:
        self.follower = Follower(parameters.updated(overrides))
        self.transforms = TransformTree()
        self.inputs = Inputs(self.follower, self.transforms.lookup)
        self.health = OdometryHealth()
        self.notes: dict[str, None] = {}  # a set that keeps its order
        self._overrides, self._node = overrides, node
        self._enabled = True

    def receiver(self, topic: str, kind: str, decode: Decode) -> Receiver:
        """What to call with each message of a topic."""
        if kind == messages.TRANSFORMS:
            return lambda data, now: self.transforms.add(decode, data, topic.endswith("tf_static"))
        if kind == messages.PATH:
            return partial(self._on_path, topic)
        take = {
            messages.ODOMETRY: self._on_odometry,
            messages.OBJECTS: self.inputs.on_objects,
            messages.ROAD: self._on_road,
            messages.SETTINGS: self._on_settings,
            messages.PARAMETER_EVENT: self._on_parameter_event,
        }[kind]
        return lambda data, now: take(decode(data), now)

    def set_roads(self, roads: Iterable[Road], frame: str) -> None:
        """Roads from a file."""
        for road in roads:
            self.inputs.roads.take(BuiltRoad(name=road.name, frame=frame, stamp=0, road=road))

    def _on_odometry(self, message: Any, now: float) -> None:
        self.inputs.on_odometry(message, now)
        position = message.pose.pose.position
        self.health.add(
            stamp_seconds(message.header.stamp) or now, position.x, position.y, message.twist.twist.linear.x
        )

    def _on_road(self, message: Any, now: float) -> None:
        self._hear_road(read_road(message))

    def _on_path(self, topic: str, data: bytes, now: float) -> None:
        try:
            sent = read_path(data)
        except (struct.error, IndexError) as error:
            raise ValueError(f"a message on {topic} is no valid {messages.PATH}") from error
        self._hear_road(sent)

    def _hear_road(self, sent: SentRoad) -> None:
        self.inputs.roads.hear(sent)
        self.notes.update(dict.fromkeys(self.inputs.roads.warnings))

    def _on_settings(self, message: Any, now: float) -> None:
        try:
            settings = json.loads(message.data)
            values, enabled = dict(settings["parameters"]), bool(settings["enabled"])
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"a message on {self._node}/settings does not hold the follower's settings") from error
        if unknown := sorted(values.keys() - DECLARATIONS.keys()):
            self.notes[f"The bag sets parameters that this version does not have: {', '.join(unknown)}."] = None
        changed = self._update(values)
        # Enabling clears faults even when already enabled, and then shows as a message that changes nothing.
        if enabled != self._enabled or not changed:
            self._enabled = enabled
            self.follower.set_enabled(enabled)

    def _on_parameter_event(self, message: Any, now: float) -> None:
        if message.node == self._node:
            changes = [
                item for item in message.new_parameters + message.changed_parameters if item.name in DECLARATIONS
            ]
            self._update(
                {item.name: getattr(item.value, _VALUE_FIELDS.get(item.value.type, ""), None) for item in changes}
            )

    def _update(self, values: Mapping[str, Any]) -> bool:
        known = {name: value for name, value in values.items() if name in DECLARATIONS}
        parameters = self.follower.parameters.updated({**known, **self._overrides})
        changed = parameters != self.follower.parameters
        if changed:
            self.follower.set_parameters(parameters)
        return changed
