"""What every reader gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...road.lane_map import LaneMap
from ..actors import Actor


@dataclass
class Remarks:
    """What was read and assumed, a sentence each. `warnings` are those of the notes that may call for an option."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def warn(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)
            self.warnings.append(sentence)


@dataclass(eq=False)
class Waypoints:
    """One road as its file has it, before the options are applied."""

    name: str
    points: np.ndarray  # (N, 2) or (N, 3)
    speeds: np.ndarray | None = None  # m/s
    closed: bool | None = None  # None: the file does not say
    use_for_autopilot: bool = True
    speed_limit: float | None = None
    lines: np.ndarray | None = None  # the file's line of each point
    geographic: bool = False  # the points are longitude, latitude and perhaps height
    polyline: bool = False  # the format means a straight leg to each point, at that point's speed
    optional: bool = False  # one of a collection, which stays usable if this one is no road
    headings: Sequence[np.ndarray] = ()  # the yaw at each point, in each way that the file may mean it
    backwards: np.ndarray | None = None  # the points that are reached in reverse, if the file says so outright

    def place_of(self, point: int) -> str:
        return f"point {point}" if self.lines is None else f"line {self.lines[point]}"


class Contents(NamedTuple):
    """All that a reader found."""

    roads: list[Waypoints]
    actors: Sequence[Actor] = ()
    lane_map: LaneMap | None = None  # in place of roads
