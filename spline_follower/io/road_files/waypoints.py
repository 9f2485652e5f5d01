"""What every reader gives."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Remarks:
    """What was read and assumed, a sentence each. `doubts` are those of the notes that may call for an option."""

    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)

    def doubt(self, sentence: str) -> None:
        self.notes.append(sentence)
        self.doubts.append(sentence)


@dataclass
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
