"""The report of a drive or a replay: one HTML file that needs nothing beside it."""

from base64 import b64encode
from collections import Counter
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from matplotlib.figure import Figure

from ..io.atomic import atomic_output
from ..parameters import DECLARATIONS
from ..values import Learned, Mode
from . import plots
from .advice import advise, symptoms_of
from .outcome import Outcome, finite
from .outputs import MAKER

_MAX_EVENTS = 400
_CURSOR_SAMPLES = 4000
_MIN_LEARNED_CHANGE = 1e-4  # the last digit of the table
_LEFT, _WIDTH = 0.07, 0.915  # of every chart's time axis, as shares of the picture; the cursor relies on them
_CHARTS = (
    ("Speed against each limit; the winner is bold", plots.draw_speed, 3.0),
    ("Cross-track error", plots.draw_error, 1.7),
    ("Steering", plots.draw_steering, 1.7),
    ("Pedals", plots.draw_pedals, 1.5),
    ("Gap to the nearest thing in the lane", plots.draw_gap, 1.7),
)


class _Row(NamedTuple):
    time: float
    duration: float
    mode: str
    limit: str
    reason: str
    road: str


def write_report(outcome: Outcome, path: str | Path) -> None:
    """Write the report of a run that has at least one tick."""
    map_image, cursor = _map(outcome)
    events = _events(outcome)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).render(
        maker=MAKER,
        outcome=outcome,
        advice=advise(outcome),
        symptoms=list(symptoms_of(outcome)),
        map=map_image,
        shares=_limit_shares(events),
        colours=plots.limit_colours(outcome.trace),
        charts=[(title, _chart(outcome, panel, height)) for title, panel, height in _CHARTS] + _learning(outcome),
        events=_most_important(events),
        event_count=len(events),
        learned=_learned(outcome),
        changed=_changed_parameters(outcome),
        cursor=cursor,
    )
    with atomic_output(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def _image(figure: Figure) -> str:
    data = BytesIO()
    figure.savefig(data, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(data.getvalue()).decode()


def _chart(outcome: Outcome, panel: plots.Panel, height: float) -> str:
    with plots.drawing(11, height) as figure:
        axes = figure.add_axes((_LEFT, 0.27 / height, _WIDTH, 1 - 0.52 / height))
        plots.draw_over_time(axes, panel, outcome)
        axes.xaxis.set_major_formatter("{x:g} s")
        return _image(figure)


def _learning(outcome: Outcome) -> list[tuple[str, str]]:
    """A title and a chart for each learned value that changed."""
    return [
        (f"Learned: vehicle.{name}", _chart(outcome, partial(plots.draw_learned, name), 1.1))
        for name in Learned._fields
        if np.ptp(outcome.trace[f"learned.{name}"]) > _MIN_LEARNED_CHANGE
    ]


def _map(outcome: Outcome) -> tuple[str, dict[str, Any]]:
    """The map, and what the cursor shows at evenly spaced times, the place on that map among it."""
    trace, elapsed = outcome.trace, outcome.elapsed
    ticks = np.searchsorted(elapsed, np.linspace(elapsed[0], elapsed[-1], min(len(trace), _CURSOR_SAMPLES)))
    with plots.drawing(7.5, 5.2) as figure:
        axes = figure.add_subplot()
        plots.draw_map(axes, outcome)
        figure.tight_layout()
        image = _image(figure)
        places = np.column_stack([finite(trace["x"])[ticks], finite(trace["y"])[ticks]])
        shares = (axes.transData + figure.transFigure.inverted()).transform(places)
    reasons, which = np.unique(trace.labels("reason")[ticks], return_inverse=True)
    rows = np.column_stack([elapsed[ticks], shares, finite(trace["speed"])[ticks], outcome.error[ticks], which]).round(
        4
    )
    samples = [[None if np.isnan(value) else value for value in row] for row in rows.tolist()]
    return image, {"left": _LEFT, "width": _WIDTH, "reasons": reasons.tolist(), "samples": samples}


def _events(outcome: Outcome) -> list[_Row]:
    events = outcome.trace.events
    times = outcome.elapsed[[*(event.tick for event in events), -1]].tolist()
    return [
        _Row(start, end - start, event.mode, event.limit, event.reason, event.road or "")
        for event, start, end in zip(events, times, times[1:], strict=False)
    ]


def _most_important(events: list[_Row]) -> list[_Row]:
    """All, or of too many: first those that are not plain driving, then the longest."""
    return sorted(sorted(events, key=lambda row: (row.mode == Mode.DRIVING, -row.duration))[:_MAX_EVENTS])


def _limit_shares(events: list[_Row]) -> list[tuple[str, float]]:
    seconds: Any = Counter()
    for event in events:
        seconds[event.limit] += event.duration
    return [(name, 100 * time / seconds.total()) for name, time in seconds.most_common() if time]


def _learned(outcome: Outcome) -> list[tuple[Any, ...]]:
    """Name, unit, first value and last value."""
    return [
        (f"vehicle.{name}", DECLARATIONS[f"vehicle.{name}"].unit, *outcome.trace[f"learned.{name}"][[0, -1]])
        for name in Learned._fields
    ]


def _changed_parameters(outcome: Outcome) -> list[tuple[str, str, str]]:
    """Name, value and unit of each parameter that is not at its default."""
    return [
        (name, f"{value:g}" if isinstance(value, float) else str(value), DECLARATIONS[name].unit)
        for name, value in outcome.parameters.as_mapping().items()
        if value != DECLARATIONS[name].default
    ]
