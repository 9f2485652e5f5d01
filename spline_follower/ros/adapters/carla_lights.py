"""CARLA's traffic lights as stop lines. Messages are duck-typed.

The bridge says where each light's trigger volume lies, but not which way its traffic runs. So the volume gives a line
for each of its sides that faces us, and the follower obeys the one that its road crosses.
"""

import cmath
from typing import Any, NamedTuple

from ...runtime.frames import yaw_of
from ...values import DetectedObject
from ...values.tracks import Signal

# 3 is off, which must release a light that was red; 4 is unknown.
SIGNALS = {0: Signal.RED, 1: Signal.AMBER, 2: Signal.GREEN, 3: Signal.GREEN, 4: Signal.SIGN}
REACH = 150.0  # m
BEHIND = 5.0  # m by which the middle of our car may have passed a line that is still sent
BODY_WIDTH = 1.8  # m; a light governs each vehicle that would overlap its volume
PASSED_POLE = 8.0  # m; a light that stands this far before a line cannot be seen from it, and so is for the other way
FIRST_ID = -1_000_000  # below those of the bumps


class _Line(NamedTuple):
    light: int
    middle: complex
    direction: complex
    width: float


class Lights:
    """Both messages come only when something changes, so the last of each holds."""

    def __init__(self) -> None:
        self._lines: list[_Line] = []
        self._states: dict[int, int] = {}

    def on_info(self, message: Any) -> None:
        """A CarlaTrafficLightInfoList."""
        self._lines = []
        for light in message.traffic_lights:
            pole, volume = complex(light.transform.position.x, light.transform.position.y), light.trigger_volume
            axis = cmath.rect(1.0, yaw_of(light.transform.orientation))
            middle = pole + complex(volume.center.x, volume.center.y) * axis
            for turn, width in ((1, volume.size.y), (1j, volume.size.x), (-1, volume.size.y), (-1j, volume.size.x)):
                if ((middle - pole) / (axis * turn)).real < PASSED_POLE:
                    self._lines.append(_Line(light.id, middle, axis * turn, width + BODY_WIDTH))

    def on_status(self, message: Any) -> None:
        """A CarlaTrafficLightStatusList."""
        self._states = {light.id: light.state for light in message.traffic_lights}

    def ahead_of(self, x: float, y: float) -> list[DetectedObject]:
        found = []
        for number, line in enumerate(self._lines):
            way = (line.middle - complex(x, y)) / line.direction
            if abs(way) < REACH and way.real > -BEHIND:
                signal = SIGNALS.get(self._states.get(line.light, -1), Signal.UNKNOWN)
                pose = line.middle.real, line.middle.imag, cmath.phase(line.direction)
                found.append(DetectedObject(FIRST_ID - number, signal.value, *pose, width=line.width))
        return found
