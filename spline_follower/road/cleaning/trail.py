"""The polyline that passes from one stage of cleaning to the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

CONTROL_SPACING = 2.5  # m; points farther apart were each placed on purpose


@dataclass(frozen=True)
class Trail:
    """Points as x + iy. Leg i runs from point i to the next; a closed trail has one more, back to its first point."""

    points: np.ndarray
    sources: np.ndarray  # index of the waypoint that each point came from
    closed: bool = False

    def __len__(self) -> int:
        return len(self.points)

    def only(self, kept: np.ndarray | slice) -> "Trail":
        return Trail(self.points[kept], self.sources[kept], self.closed)

    @cached_property
    def path(self) -> np.ndarray:
        """The points, with the first again at the end of a closed trail."""
        return np.r_[self.points, self.points[:1]] if self.closed else self.points

    @cached_property
    def legs(self) -> np.ndarray:
        return np.diff(self.path)

    @cached_property
    def steps(self) -> np.ndarray:
        return np.abs(self.legs)

    @cached_property
    def spacing(self) -> float:
        """The typical step; a sample tells it well enough."""
        return float(np.median(self.steps[:: len(self.steps) // 5000 | 1]))

    @cached_property
    def stations(self) -> np.ndarray:
        """Of each point of `path`."""
        return np.r_[0.0, np.cumsum(self.steps)]

    @property
    def length(self) -> float:
        return float(self.stations[-1])

    @cached_property
    def turns(self) -> np.ndarray:
        """The angle turned at each point, left positive; 0 at an open end."""
        turns = np.angle(self.legs * np.roll(self.legs, 1).conj())
        return turns if self.closed else np.r_[0.0, turns[1:], 0.0]

    @cached_property
    def steps_beside(self) -> tuple[np.ndarray, np.ndarray]:
        """The steps before and after each point. An open end has its one step on both sides."""
        steps = np.r_[self.steps[-1], self.steps] if self.closed else np.r_[self.steps[0], self.steps, self.steps[-1]]
        return steps[:-1], steps[1:]

    @cached_property
    def spans(self) -> np.ndarray:
        """The length of road that each point stands for."""
        return np.add(*self.steps_beside) / 2

    def at(self, stations: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(stations, self.stations, self.path))

    def within(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Which points lie in any of these ranges of stations."""
        first, last = np.searchsorted(self.stations, starts), np.searchsorted(self.stations, ends, "right")
        size = len(self.stations) + 1
        return np.cumsum(np.bincount(first, minlength=size) - np.bincount(last, minlength=size))[: len(self)] > 0

    def without(self, dropped: np.ndarray) -> "Trail":
        """The trail less these points; its first and last always stay."""
        return self.only(np.r_[True, ~dropped[1:-1], True]) if dropped.any() else self
