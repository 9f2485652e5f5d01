"""What happened on every tick of a run, simulated or recorded: the input of every plot and report."""

import hashlib
import math
import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values import Command, Learned, Limits, VehicleState

_DOUBLES = ("time", "state_time", "x", "y", "yaw", "speed", "yaw_rate", "station")
_COMMAND = ("steering_angle", "commanded_speed", "acceleration", "throttle", "brake")
# Commands are float32 on the wire, and the rest is only ever drawn.
_SINGLES = (
    *_COMMAND,
    "target_speed",
    "cross_track_error",
    "heading_error",
    "gap",
    *(f"limits.{name}" for name in Limits._fields),
    *(f"learned.{name}" for name in Learned._fields),
)
_ROW = np.dtype([(name, "<f8") for name in _DOUBLES] + [(name, "<f4") for name in _SINGLES])
_pack = struct.Struct(f"<{len(_DOUBLES)}d{len(_SINGLES)}f").pack
_NAN = math.nan
_NO_STATE = VehicleState(_NAN, _NAN, _NAN, _NAN, _NAN)


class Event(NamedTuple):
    """The mode, winning limit, reason and road from this tick on, until the next event."""

    tick: int
    time: float
    mode: str
    limit: str
    reason: str
    road: str | None


class Trace:
    """One row of 164 bytes a tick. `trace[name]` is a column, with NaN where a value did not apply.

    `speed`, `x`, `y`, `yaw` and `yaw_rate` are the state's, and `commanded_speed` the command's. The other columns
    have the names that `Command` and `Status` give them, such as `brake`, `gap` and `limits.curve`.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._rows = bytearray()
        self._situation: tuple[str, str, str, str | None] | None = None

    def add(self, now: float, state: VehicleState | None, command: Command) -> None:
        """Append one tick."""
        state_time, x, y, yaw, speed, yaw_rate, _ = state or _NO_STATE
        status = command.status
        situation = status.mode, status.limit, status.reason, status.road
        if situation != self._situation:
            self._situation = situation
            self.events.append(Event(len(self), now, *situation))
        station, error, heading_error, gap = status.station, status.cross_track_error, status.heading_error, status.gap
        row = (
            now,
            state_time,
            x,
            y,
            yaw,
            speed,
            _NAN if yaw_rate is None else yaw_rate,
            _NAN if station is None else station,
            *command[:5],
            status.target_speed,
            _NAN if error is None else error,
            _NAN if heading_error is None else heading_error,
            _NAN if gap is None else gap,
            *status.limits,
            *status.learned,
        )
        try:
            self._rows += _pack(*row)
        except OverflowError:  # broken odometry can put the road farther away than a float32 reaches
            with np.errstate(over="ignore"):
                self._rows += np.array(row, _ROW).tobytes()

    def __len__(self) -> int:
        return len(self._rows) // _ROW.itemsize

    def __getitem__(self, column: str) -> NDArray[np.float64]:
        return np.frombuffer(self._rows, _ROW)[column].astype(float)

    def commands(self) -> NDArray[np.float64]:
        """A row for each tick: steering angle, speed, acceleration, throttle and brake, rounded as on the wire."""
        return np.column_stack([self[name] for name in _COMMAND])

    def digest(self) -> str:
        """SHA-256 of those, as little-endian float32."""
        return hashlib.sha256(self.commands().astype("<f4").tobytes()).hexdigest()

    def labels(self, field: str) -> NDArray[np.object_]:
        """`mode`, `limit`, `reason` or `road`, for every tick."""
        values = np.array([getattr(event, field) for event in self.events], dtype=object)
        return np.repeat(values, np.diff([*(event.tick for event in self.events), len(self)]))
