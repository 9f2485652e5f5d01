"""All that a tick depends on beside its input messages. The node publishes it on `~/settings`, for replay."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..parameters import Parameters


class Wiring(NamedTuple):
    """What the ROS graph shows that bears on driving."""

    fault: str = ""  # a sentence that stops the vehicle
    objects_topic: str = ""  # the full name, if that detector has a publisher
    scan_topic: str = ""
    silent_topic: str = ""  # one of those two, until its first message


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

    def with_enabled(self, enabled: bool) -> "Settings":
        return self._replace(enabled=enabled, enable_calls=self.enable_calls + 1)

    def to_json(self, revision: int = 0, **more: Any) -> str:
        return json.dumps(
            {
                "revision": revision,
                "enabled": self.enabled,
                "enable_calls": self.enable_calls,
                "wiring": self.wiring._asdict(),
                "halt": self.halt and self.halt._asdict(),
                "parameters": self.parameters.as_mapping(),
                "derived": sorted(self.parameters.derived),
                **more,
            }
        )

    def updated(self, document: Mapping[str, Any], parameters: Parameters, is_repeat: bool) -> "Settings":
        """From a parsed message. Version 0.1 had no count of calls, and repeated its message on each."""
        wiring, halt = document["wiring"], document.get("halt")
        return Settings(
            parameters=parameters,
            enabled=bool(document["enabled"]),
            enable_calls=int(document.get("enable_calls", self.enable_calls + is_repeat)),
            wiring=Wiring(*(str(wiring.get(name, "")) for name in Wiring._fields)),
            halt=Halt(mode=str(halt["mode"]), reason=str(halt["reason"])) if halt else None,
        )
