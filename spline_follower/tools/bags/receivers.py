"""Gives a bag's messages to the node's own pipeline. Recording and replay both run this, so they agree."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from ...io import bag_messages as messages
from ...io.bag import BagError
from ...io.bag_topics import parse_settings
from ...parameters import DECLARATIONS, Parameters
from ...road.spline import Road
from ...runtime.conversion import timed
from ...runtime.known_roads import BuiltRoad, RoadRequest, check_count, read_path, read_road
from ...runtime.pipeline import Pipeline
from ...runtime.settings import Settings
from .odometry_health import OdometryHealth
from .transforms import TransformTree

Decode = Callable[[bytes], Any]
Receiver = Callable[[bytes, float], None]
"""Takes a message's bytes and the time at which the follower gets it."""

MAX_NOTES = 20
# By rcl_interfaces/ParameterType.
_VALUE_FIELDS = {1: "bool_value", 2: "integer_value", 3: "double_value", 4: "string_value", 9: "string_array_value"}


class Receivers:
    """Parameters are those given, then those that messages set, then the `overrides`."""

    def __init__(self, parameters: Parameters, overrides: Mapping[str, Any], node: str) -> None:
        self.transforms = TransformTree()
        self.pipeline = Pipeline(Settings(parameters.updated(overrides)), self.transforms.lookup)
        self.health = OdometryHealth()
        self.notes: list[str] = []
        self._overrides, self._node = overrides, node
        self._last_settings: dict[str, Any] = {}

    def receiver(self, topic: str, kind: str, decode: Decode, sensor: str | None = None) -> Receiver:
        """What to call with each message of a topic. `sensor` is the name of the one that sends it, if any."""
        if sensor:
            return lambda data, now: self.pipeline.on_sensor(sensor, decode(data), now, kind)
        if kind == messages.TRANSFORMS:
            return lambda data, now: self.transforms.add(decode, data, topic.endswith("tf_static"))
        if kind == messages.PATH:
            return lambda data, now: self._on_road_request(read_path(data))
        receive = {
            messages.ODOMETRY: self._on_odometry,
            messages.ROAD: lambda message, now: self._on_road_request(read_road(message)),
            messages.SETTINGS: self._on_settings,
            messages.PARAMETER_EVENT: self._on_parameter_event,
        }[kind]
        return lambda data, now: receive(decode(data), now)

    def set_roads(self, roads: Sequence[Road], frame: str) -> None:
        """Roads from a file."""
        check_count(roads)
        for road in roads:
            self.pipeline.on_road(BuiltRoad(stamp=0, name=road.name, frame=frame, road=road))

    def _on_odometry(self, message: Any, now: float) -> None:
        self.pipeline.on_odometry(message, now)
        position = message.pose.pose.position
        self.health.add(timed(message, now).time, position.x, position.y, message.twist.twist.linear.x)

    def _on_road_request(self, request: RoadRequest) -> None:
        roads = self.pipeline.roads
        self.pipeline.on_road(roads.build(request))
        for warning in roads.warnings:
            self._note(warning)

    def _on_settings(self, message: Any, now: float) -> None:
        document = parse_settings(message.data)
        document.pop("revision", None)
        is_repeat, self._last_settings = document == self._last_settings, document
        if unknown := sorted(document["parameters"].keys() - DECLARATIONS.keys()):
            self._note(f"The bag sets parameters that this version does not have: {', '.join(unknown)}.")
        parameters = self._updated(document["parameters"], document.get("derived", ()))
        try:
            settings = self.pipeline.settings.updated(document, parameters, is_repeat)
        except (KeyError, TypeError, ValueError) as error:
            raise BagError(f"a message on {self._node}/settings does not hold the follower's settings") from error
        self.pipeline.apply(settings)

    def _on_parameter_event(self, message: Any, now: float) -> None:
        if message.node == self._node:
            changes = message.new_parameters + message.changed_parameters
            values = {item.name: getattr(item.value, _VALUE_FIELDS.get(item.value.type, ""), None) for item in changes}
            self.pipeline.apply(self.pipeline.settings._replace(parameters=self._updated(values)))

    def _updated(self, values: Mapping[str, Any], derived: Collection[str] = ()) -> Parameters:
        """Recorded values that were only `derived` from others are derived again if the overrides change those."""
        known = {name: value for name, value in values.items() if name in DECLARATIONS}
        parameters = self.pipeline.settings.parameters
        if derived:
            return parameters.updated(known).deriving(derived).updated(self._overrides)
        return parameters.updated({**known, **self._overrides})

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes and len(self.notes) < MAX_NOTES:
            self.notes.append(sentence)
