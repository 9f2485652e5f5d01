"""All that a tick depends on beside its input messages. The node publishes it on `~/settings`, for replay."""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from ..io.bag_messages import sensor_topics
from ..io.knowledge_files import from_document, to_document
from ..parameters import Parameters
from ..values.knowledge import Knowledge


class Wiring(NamedTuple):
    """What the ROS graph shows that bears on driving. Sensors go by their names in `SENSORS`."""

    fault: str = ""  # a sentence that stops the vehicle
    topics: Mapping[str, str] = MappingProxyType({})  # the full topic of each sensor that has a publisher
    awaited: tuple[str, ...] = ()  # the sensors that are required or have a publisher, until their first message

    def as_mapping(self) -> dict[str, Any]:
        topics = {f"{name}_topic": topic for name, topic in self.topics.items()}
        return {"fault": self.fault, **topics, "awaited": self.awaited}

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Wiring":
        """Version 0.1 named one awaited sensor, by its topic."""
        topics = sensor_topics(values)
        silent = [name for name, topic in topics.items() if topic == values.get("silent_topic")]
        awaited = tuple(map(str, values.get("awaited", silent)))
        return cls(fault=str(values.get("fault", "")), topics=topics, awaited=awaited)


class Halt(NamedTuple):
    """A stop that is sent between ticks, because no further tick may come."""

    mode: str
    reason: str


class Settings(NamedTuple):
    parameters: Parameters
    enabled: bool = True
    enable_calls: int = 0  # counted, since enabling clears a fault even when the follower is enabled already
    wiring: Wiring = Wiring()
    halt: Halt | None = None
    obeyed: bool = True  # False while the vehicle is known to be sent other commands
    knowledge: Knowledge | None = None  # from which the follower started

    def with_enabled(self, enabled: bool) -> "Settings":
        return self._replace(enabled=enabled, enable_calls=self.enable_calls + 1)

    def to_json(self, revision: int = 0, **more: Any) -> str:
        return json.dumps(
            {
                "revision": revision,
                "enabled": self.enabled,
                "enable_calls": self.enable_calls,
                "wiring": self.wiring.as_mapping(),
                "halt": self.halt and self.halt._asdict(),
                "obeyed": self.obeyed,
                "knowledge": self.knowledge and to_document(self.knowledge),
                "parameters": self.parameters.as_mapping(),
                "derived": sorted(self.parameters.derived),
                **more,
            }
        )

    def updated(self, document: Mapping[str, Any], parameters: Parameters, is_repeat: bool) -> "Settings":
        """From a parsed message. Version 0.1 had no count of calls, and repeated its message on each."""
        wiring, halt, knowledge = document["wiring"], document.get("halt"), document.get("knowledge")
        return Settings(
            parameters=parameters,
            enabled=bool(document["enabled"]),
            enable_calls=int(document.get("enable_calls", self.enable_calls + is_repeat)),
            wiring=Wiring.from_mapping(wiring),
            halt=Halt(mode=str(halt["mode"]), reason=str(halt["reason"])) if halt else None,
            obeyed=bool(document.get("obeyed", True)),
            knowledge=from_document(knowledge) if knowledge else None,
        )
