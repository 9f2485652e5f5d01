"""A finished drive or replay, with all that its summary, picture and report need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..io.trace import Trace
from ..parameters import Parameters
from ..road.lane_map import LaneMap
from ..road.spline import Road
from ..wording import counted
from .marks import Mark

Column = NDArray[np.float64]
Settings = dict[str, float | bool]  # parameter values, by name


@dataclass(frozen=True, eq=False)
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
    comparison: str = ""  # whether a replay's commands match others, which says nothing of how good the drive was
    commands_differ: bool = False
    stop_lines: Sequence[Mark] = ()
    lane_map: LaneMap | None = None
    rerun: Callable[[Settings], "Outcome"] | None = None  # the same run with other parameters, to try advice on

    def with_problems(self, problems: Sequence[str]) -> "Outcome":
        return replace(self, problems=[*problems, *self.problems])

    def with_notes(self, notes: Sequence[str]) -> "Outcome":
        return replace(self, notes=[*self.notes, *notes])

    def with_comparison(self, sentence: str, passed: bool) -> "Outcome":
        return replace(self, comparison=sentence, commands_differ=not passed)

    def with_rerun(self, rerun: Callable[[Settings], "Outcome"]) -> "Outcome":
        return replace(self, rerun=rerun)

    @property
    def verdict(self) -> str:
        """The run in a few words."""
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

    @cached_property
    def travelled(self) -> Column:
        """Metres since the first tick."""
        return np.nancumsum(np.abs(finite(self.trace["speed"])) * np.diff(self.elapsed, prepend=self.start))

    @property
    def top_speed(self) -> float:
        return float(np.fmax.reduce(np.abs(finite(self.trace["speed"])), initial=0))

    @property
    def steering_sent(self) -> Column:
        """The angle that the vehicle was told to steer: in a replay, the recorded one."""
        return finite(self.trace["steering_angle"] if self.recorded_steering is None else self.recorded_steering)

    def figures(self) -> list[tuple[str, str]]:
        """The headline figures that apply, each with its unit."""
        speed = finite(self.trace["speed"])
        figures = [("Time", f"{self.elapsed[-1] - self.start:.1f} s"), ("Distance", f"{self.travelled[-1]:.1f} m")]
        for label, values, measure, form in (
            ("Top speed", np.abs(speed), np.max, "{:.1f} m/s"),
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
