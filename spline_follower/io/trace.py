"""What happened on every tick of a run, simulated or recorded: the input of every plot and report."""

import hashlib
import math
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..values import NO_LIMIT, Command, Learned, VehicleState

_COMMAND = ("steering_angle", "commanded_speed", "acceleration", "throttle", "brake")
_LEARNED = tuple(f"learned.{name}" for name in Learned._fields)
_NO_STATE = VehicleState(time=math.nan, x=math.nan, y=math.nan, yaw=math.nan, speed=math.nan)


class Event(NamedTuple):
    """The mode, winning limit, reason and road from this tick on, until the next event."""

    tick: int
    time: float
    mode: str
    limit: str
    reason: str
    road: str | None


class _Table:
    """Named columns of numbers that grow a row at a time, as float64 ("d") or float32 ("f")."""

    def __init__(self, typecode: str, *names: str) -> None:
        self.names = names
        self._values: array = array(typecode)

    def append(self, *row: float | None) -> None:
        self._values.fromlist([math.nan if value is None else value for value in row])

    def __len__(self) -> int:
        return len(self._values) // len(self.names)

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        return np.array(self._values[self.names.index(name) :: len(self.names)], dtype=float)


class Trace:
    """About 200 bytes a tick. `trace[name]` is a column, with NaN where a value did not apply.

    `speed`, `x`, `y`, `yaw` and `yaw_rate` are the state's, and `commanded_speed` the command's. The other columns
    have the names that `Command` and `Status` give them, such as `brake`, `gap` and `learned.steering_gain`.
    `bump_distance` is signed, to the nearest bump. A limit's column, such as `limits.curve`, holds NO_LIMIT where
    that limit did not apply.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._states = _Table("d", "time", "state_time", "x", "y", "yaw", "speed", "yaw_rate", "station")
        # Commands are float32 on the wire, and the rest is only ever drawn.
        self._commands = _Table("f", *_COMMAND)
        self._statuses = _Table("f", "target_speed", "cross_track_error", "heading_error", "gap", *_LEARNED)
        self._ahead = _Table("d", "lead_id", "bump_distance")
        self._limits: dict[str, array] = {}  # each ends at the last tick on which its limit applied
        self._last_labels: tuple[str, str, str, str | None] | None = None

    def add(self, now: float, state: VehicleState | None, command: Command) -> None:
        """Append one tick."""
        tick, state, status = len(self), state or _NO_STATE, command.status
        labels = status.mode, status.limit, status.reason, status.road
        if labels != self._last_labels:
            self._last_labels = labels
            self.events.append(Event(tick, now, *labels))
        self._states.append(now, state.time, state.x, state.y, state.yaw, state.speed, state.yaw_rate, status.station)
        self._commands.append(
            command.steering_angle, command.speed, command.acceleration, command.throttle, command.brake
        )
        self._statuses.append(
            status.target_speed, status.cross_track_error, status.heading_error, status.gap, *status.learned
        )
        to_bumps = [bump - (status.station or 0.0) for bump in status.bump_stations]
        self._ahead.append(status.lead_id, min(to_bumps, key=abs, default=None))
        for name, speed in status.limits.items():
            if name not in self._limits:
                self._limits[name] = array("f")
            speeds = self._limits[name]
            if len(speeds) < tick:
                speeds.fromlist([NO_LIMIT] * (tick - len(speeds)))
            speeds.append(speed)

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, column: str) -> NDArray[np.float64]:
        if column.startswith("limits."):
            speeds = np.array(self._limits.get(column.removeprefix("limits."), ()), dtype=float)
            return np.pad(speeds, (0, len(self) - len(speeds)), constant_values=NO_LIMIT)
        for table in (self._states, self._commands, self._statuses, self._ahead):
            if column in table.names:
                return table[column]
        raise KeyError(column)

    @property
    def limit_names(self) -> list[str]:
        """Every limit that applied at some time, in the order of their first appearance."""
        return list(self._limits)

    def commands(self) -> NDArray[np.float64]:
        """A row for each tick: steering angle, speed, acceleration, throttle and brake, rounded as on the wire."""
        return np.column_stack([self[name] for name in _COMMAND])

    def digest(self) -> str:
        """SHA-256 of the commands, as little-endian float32."""
        return hashlib.sha256(self.commands().astype("<f4").tobytes()).hexdigest()

    def labels(self, field: str) -> NDArray[np.object_]:
        """`mode`, `limit`, `reason` or `road`, for every tick."""
        values = np.array([getattr(event, field) for event in self.events], dtype=object)
        return np.repeat(values, np.diff([*(event.tick for event in self.events), len(self)]))
