"""A finished drive or replay, with all that its summary, picture and report need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..io.trace import Trace
from ..parameters import Parameters
from ..road.spline import Road
from ..wording import counted

Column = NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    """`errors` and `gaps` are ground truth for each tick, where there is any; else the follower's own are used."""

    title: str
    trace: Trace
    roads: Sequence[Road]
    parameters: Parameters  # at the end
    problems: Sequence[str] = ()  # a sentence each; none for a clean run
    notes: Sequence[str] = ()
    errors: ArrayLike | None = None
    gaps: ArrayLike | None = None
    node: str = "/spline_follower"  # as `ros2 param set` names it
    replayed: bool = False
    recorded_steering: ArrayLike | None = None  # for each tick of a replay
    curvatures: ArrayLike | None = None  # of the road at each tick, where it may have changed on the way
    obeyed: bool = True  # the vehicle was driven by these commands, or by much the same
    start: float = 0.0  # s into the bag
    headline: str = ""  # in place of the usual verdict

    def with_problems(self, problems: Sequence[str]) -> "Outcome":
        return replace(self, problems=[*problems, *self.problems])

    def with_notes(self, notes: Sequence[str]) -> "Outcome":
        return replace(self, notes=[*self.notes, *notes])

    def with_headline(self, headline: str) -> "Outcome":
        return replace(self, headline=headline.rstrip("."))

    @property
    def verdict(self) -> str:
        """The run in a few words."""
        if self.headline:
            return self.headline
        count = len(self.problems)
        found = counted(count, "problem")
        if self.replayed:
            return f"Replayed, with {found}" if count else "Replayed, with no problem found"
        return f"The drive failed, with {found}" if count else "A clean drive"

    @cached_property
    def elapsed(self) -> Column:
        """Seconds, from `start` at the first tick. It runs on evenly where the clock jumped."""
        time = self.trace["time"]
        steps = np.diff(time, prepend=time[:1])
        return self.start + np.cumsum(np.where((steps >= 0) & (steps < 60), steps, 1 / self.parameters.control.rate))

    @cached_property
    def error(self) -> Column:
        """Cross-track error in m, left positive, or NaN."""
        return finite(self.trace["cross_track_error"] if self.errors is None else self.errors)

    @cached_property
    def gap(self) -> Column:
        """Metres to the nearest thing in the lane, or NaN."""
        return finite(self.trace["gap"] if self.gaps is None else self.gaps)

    @property
    def steering_sent(self) -> Column:
        """The angle that the vehicle was told to steer: in a replay, the recorded one."""
        return finite(self.trace["steering_angle"] if self.recorded_steering is None else self.recorded_steering)

    def figures(self) -> list[tuple[str, str]]:
        """The headline figures that apply, each with its unit."""
        speed = finite(self.trace["speed"])
        distance = np.nansum(np.abs(speed) * np.diff(self.elapsed, prepend=self.start))
        figures = [("Time", f"{self.elapsed[-1] - self.start:.1f} s"), ("Distance", f"{distance:.1f} m")]
        for label, values, measure, form in (
            ("Top speed", speed, np.max, "{:.1f} m/s"),
            ("RMS error", self.error, lambda error: np.sqrt(np.mean(error**2)), "{:.3f} m"),
            ("Largest error", np.abs(self.error), np.max, "{:.3f} m"),
            ("Smallest gap", self.gap, np.min, "{:.2f} m"),
        ):
            if (known := values[~np.isnan(values)]).size:
                figures.append((label, form.format(measure(known))))
        return figures


def finite(values: ArrayLike) -> Column:
    """The values, with NaN for those too large to be a measurement."""
    column = np.asarray(values, dtype=float)
    return np.where(np.abs(column) < 1e12, column, np.nan)


def spans(holds: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first index, and one past the last, of each stretch where a condition holds."""
    edges = np.flatnonzero(np.diff(np.r_[False, holds, False])).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
