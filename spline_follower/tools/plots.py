"""The panels of pictures and reports. Each draws one view of a run on the axes that it is given."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from ..io.atomic import atomic_output
from ..io.trace import Trace
from ..parameters import DECLARATIONS
from .landmarks import landmarks
from .map_plots import draw_lanes, draw_marks
from .outcome import Column, Outcome, finite
from .outputs import MAKER

INK, FAINT, BLUE, RED, GREEN = "#1c2430", "#c9ced6", "#2563c9", "#d1332e", "#1f9254"
_PALETTE = ("#8a94a3", "#2f8fdd", "#18a7a0", "#8c5a3c", "#eb9b13", "#9b51d0", "#e0529c", "#7aa11c", "#3446a8", RED)
_ERROR_COLOURS = LinearSegmentedColormap.from_list("error", [BLUE, "#18a7a0", "#eb9b13", RED], N=12)
_LANDMARK_STYLES = (("^", "#8c5a3c"), ("s", "#9b51d0"), ("X", RED), ("o", INK), ("o", "#eb9b13"), ("o", GREEN))
_BUCKETS = 1500  # finer than a screen, and small whatever the length of the run
_STYLE = {
    "font.size": 9,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a3",
    "axes.formatter.useoffset": False,
    "grid.color": "#eceef1",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": MAKER,
}

Panel = Callable[[Axes, Outcome], None]


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure in our style, sized in inches. Save it before leaving the `with`."""
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield Figure(figsize=(width, height))


def save_picture(figure: Figure, title: str, path: str | Path) -> None:
    """Write a PNG file under a title that is plain text."""
    figure.suptitle(title.replace("$", r"\$"), x=0.01, ha="left", fontsize=12, fontweight="bold")
    figure.tight_layout()
    with atomic_output(path) as draft:
        figure.savefig(draft, format="png", dpi=110, metadata={"Software": MAKER})


def limit_colours(trace: Trace) -> dict[str, str]:
    """A colour for each limit of the run."""
    return dict(zip(trace.limit_names, cycle(_PALETTE)))


def write_picture(outcome: Outcome, path: str | Path) -> None:
    """One PNG file of a run: its path, speed against the winning limit, error, and any gap."""
    with drawing(14, 7) as figure:
        panels = [draw_speed, draw_error, *[draw_gap] * bool(np.isfinite(outcome.gap).any())]
        grid = figure.add_gridspec(len(panels), 2, width_ratios=(5, 6), height_ratios=(3, 2, 2)[: len(panels)])
        draw_map(figure.add_subplot(grid[:, 0]), outcome)
        for row, panel in enumerate(panels):
            axes = figure.add_subplot(grid[row, 1])
            draw_over_time(axes, panel, outcome)
        axes.set_xlabel("time (s)")
        save_picture(figure, f"{outcome.title}: {outcome.verdict.lower()}", path)


def draw_over_time(axes: Axes, panel: Panel, outcome: Outcome) -> None:
    """A panel across the whole run, with its key above it."""
    panel(axes, outcome)
    axes.set_xlim(outcome.start, max(outcome.elapsed[-1], outcome.start + 0.01))
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 0.98), ncol=11, borderpad=0, columnspacing=1, handlelength=1.2)


def draw_map(axes: Axes, outcome: Outcome) -> None:
    """The roads, and the path driven, coloured by its error."""
    if outcome.lane_map:
        draw_lanes(axes, outcome.lane_map, whole=False)
    for road in [] if outcome.lane_map else outcome.roads:
        rows = np.linspace(0, len(road.x) - 1, min(len(road.x), max(200, 8000 // len(outcome.roads)))).astype(int)
        axes.plot(road.x[rows], road.y[rows], color="#e0e3e8", linewidth=8, solid_capstyle="round")
    ticks = np.arange(0, len(outcome.trace), len(outcome.trace) // 12000 + 1)
    x, y = finite(outcome.trace["x"])[ticks], finite(outcome.trace["y"])[ticks]
    size = np.fmax.reduceat(np.abs(outcome.error), ticks)
    scale = Normalize(0, np.fmax.reduce(size, initial=0.05 * outcome.parameters.vehicle.scale))
    shades = np.where(np.isnan(size), -1, np.minimum(size / scale.vmax * _ERROR_COLOURS.N // 1, _ERROR_COLOURS.N - 1))
    # A line for each shade, the worst last, so that no later lap hides it.
    for shade in np.unique(shades).astype(int):
        shown = _with_next(shades == shade)
        colour = _ERROR_COLOURS(shade) if shade >= 0 else "#8a94a3"
        axes.plot(np.where(shown, x, np.nan), y, color=colour, linewidth=2.2, solid_capstyle="round")
    if (known := np.flatnonzero(np.isfinite(x + y))).size:
        axes.plot(x[known[0]], y[known[0]], "o", color=INK, markerfacecolor="white")
        axes.annotate("start", (x[known[0]], y[known[0]]), (6, 6), textcoords="offset points")
    _draw_landmarks(axes, outcome)
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set_aspect("equal", adjustable="datalim")
    if (shades >= 0).any():
        key = ScalarMappable(scale, _ERROR_COLOURS)
        axes.figure.colorbar(key, ax=axes, label="distance from the road (m)", fraction=0.03, pad=0.02)


def _draw_landmarks(axes: Axes, outcome: Outcome) -> None:
    draw_marks(axes, outcome.stop_lines)
    found = landmarks(outcome)
    for (label, places), (marker, colour) in zip(found.items(), cycle(_LANDMARK_STYLES)):
        if len(places):
            axes.plot(
                places.real, places.imag, marker, color=colour, markeredgecolor="white", markersize=8, label=label
            )
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=4, borderpad=0, columnspacing=1, handletextpad=0.1)


def draw_speed(axes: Axes, outcome: Outcome) -> None:
    """Speed against each limit, which is drawn bold where it wins."""
    trace, speed = outcome.trace, np.abs(finite(outcome.trace["speed"]))
    winners, top = trace.labels("limit"), np.fmax.reduce(speed, initial=0.1)
    # A limit is worked out for when its command takes effect, so that is where it is drawn.
    decided = np.searchsorted(outcome.elapsed, outcome.elapsed - np.nan_to_num(trace["learned.brake_delay"]))
    for name, colour in limit_colours(trace).items():
        limit, wins = finite(trace[f"limits.{name}"])[decided], winners[decided] == name
        if not np.isnan(limit).all():
            line(axes, outcome, limit, color=colour, linewidth=0.6, alpha=0.7, label=None if wins.any() else name)
        if wins.any():
            line(axes, outcome, np.where(wins, limit, np.nan), color=colour, linewidth=3.5, label=name)
            top = np.fmax.reduce(limit[wins], initial=top)
    line(axes, outcome, speed, color=INK, label="speed")
    if (reversing := trace["commanded_speed"] < 0).any():
        line(axes, outcome, np.where(reversing, speed, np.nan), color="white", linestyle=":")
        axes.plot([], color=INK, linestyle="--", label="in reverse")
    axes.set(ylabel="speed (m/s)", ylim=(-0.03 * top, 1.12 * top))


def draw_error(axes: Axes, outcome: Outcome) -> None:
    """Cross-track error."""
    line(axes, outcome, outcome.error, color=BLUE)
    reach = 1.1 * np.fmax.reduce(np.abs(outcome.error), initial=0.02 * outcome.parameters.vehicle.speed_scale)
    axes.set(ylabel="left of road (m)", ylim=(-reach, reach))
    _say_if_empty(axes, outcome.error, "no road was followed")


def draw_steering(axes: Axes, outcome: Outcome) -> None:
    """The commanded steering angle, and in a replay the recorded one."""
    if outcome.recorded_steering is not None:
        line(axes, outcome, np.degrees(finite(outcome.recorded_steering)), color=FAINT, linewidth=3, label="recorded")
    line(axes, outcome, np.degrees(outcome.trace["steering_angle"]), color=BLUE, label="commanded")
    axes.set_ylabel("steering (°)")


def draw_pedals(axes: Axes, outcome: Outcome) -> None:
    """Throttle upward and brake downward."""
    line(axes, outcome, outcome.trace["throttle"], color=GREEN, label="throttle")
    line(axes, outcome, -outcome.trace["brake"], color=RED, label="brake")
    axes.set(ylabel="pedal", ylim=(-1.05, 1.05))


def draw_gap(axes: Axes, outcome: Outcome) -> None:
    """The gap to whatever is ahead in the lane."""
    axes.set_ylabel("gap (m)")
    if not _say_if_empty(axes, outcome.gap, "nothing was ahead in the lane"):
        stop_gap = outcome.parameters.following.stop_gap
        line(axes, outcome, outcome.gap, color=BLUE, label="gap")
        axes.axhline(stop_gap, color=RED, linewidth=0.8, linestyle="--", label="stop_gap")
        nearest = np.nanmin(outcome.gap)
        axes.set_ylim(min(nearest, 0), 1.1 * max(min(np.nanmax(outcome.gap), nearest + 15 * stop_gap), stop_gap))


def draw_learned(name: str, axes: Axes, outcome: Outcome) -> None:
    """One field of `Learned`."""
    line(axes, outcome, finite(outcome.trace[f"learned.{name}"]), color=BLUE)
    axes.set_ylabel(DECLARATIONS[f"vehicle.{name}"].unit)


def line(axes: Axes, outcome: Outcome, values: Column, **style: object) -> None:
    """Values over time. A long run is thinned to the least and greatest of each short stretch, so no spike is lost."""
    time = outcome.elapsed
    if len(values) > 2 * _BUCKETS:
        firsts = np.linspace(0, len(values), _BUCKETS, endpoint=False).astype(int)
        low, high = np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)
        falling = values[firsts] > (low + high) / 2
        values = np.column_stack([np.where(falling, high, low), np.where(falling, low, high)]).ravel()
        time = np.column_stack([time[firsts], time[np.r_[firsts[1:], len(time)] - 1]]).ravel()
    axes.plot(time, values, **style)  # type: ignore[arg-type]


def _with_next(chosen: np.ndarray) -> np.ndarray:
    return chosen | np.r_[False, chosen[:-1]]


def _say_if_empty(axes: Axes, values: Column, sentence: str) -> bool:
    empty = bool(np.isnan(values).all())
    if empty:
        axes.text(0.5, 0.5, sentence, transform=axes.transAxes, ha="center", va="center", color="#667080")
        axes.set_yticks([])
    return empty
