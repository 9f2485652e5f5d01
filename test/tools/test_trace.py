"""The trace keeps whatever limits and learned values a status holds."""

import math

from spline_follower import Follower, Parameters, VehicleState
from spline_follower.io.trace import Trace
from spline_follower.tools.outcome import Outcome
from spline_follower.tools.plots import draw_speed, drawing
from spline_follower.tools.report import write_report

IDLE = Follower(Parameters()).step(0.0, None)


def trace_of(*limits):
    trace = Trace()
    for tick, each in enumerate(limits):
        status = IDLE.status._replace(limits=each, limit=min(each, key=each.get))
        trace.add(0.02 * tick, VehicleState(0.02 * tick, tick, 0, 0, 1), IDLE._replace(status=status))
    return trace


def test_a_limit_has_a_column_for_the_ticks_on_which_it_applied():
    trace = trace_of({"top": 9}, {"top": 9, "school": 2}, {"top": 9}, {"top": 9, "school": 3}, {"top": 8})
    assert trace.limit_names == ["top", "school"]
    assert trace["limits.school"].tolist() == [math.inf, 2, math.inf, 3, math.inf]
    assert trace["limits.top"].tolist() == [9, 9, 9, 9, 8]
    assert trace["limits.never"].tolist() == [math.inf] * 5


def test_a_new_limit_appears_in_the_plot_and_the_report(tmp_path):
    outcome = Outcome("run", trace_of({"top": 9}, *[{"top": 9, "school": 2}] * 50), [], Parameters())
    with drawing(4, 3) as figure:
        draw_speed(axes := figure.add_subplot(), outcome)
    assert "school" in axes.get_legend_handles_labels()[1]
    write_report(outcome, tmp_path / "report.html")
    assert "school" in (tmp_path / "report.html").read_text()


def test_every_learned_value_has_a_column_and_a_missing_value_is_nan():
    trace = Trace()
    learned = IDLE.status.learned._make(range(len(IDLE.status.learned)))
    trace.add(0.0, None, IDLE._replace(status=IDLE.status._replace(learned=learned, cross_track_error=1e300)))
    assert [trace[f"learned.{name}"][0] for name in learned._fields] == list(learned)
    assert math.isnan(trace["x"][0]) and math.isnan(trace["gap"][0])
    assert trace["cross_track_error"][0] == math.inf  # too large for a float32


def test_the_limits_are_drawn_though_nothing_learned_was_recorded():
    trace, learned = Trace(), IDLE.status.learned._replace(brake_delay=math.nan)
    status = IDLE.status._replace(limits={"top": 9}, limit="top", learned=learned)
    for tick in range(5):
        trace.add(0.02 * tick, VehicleState(0.02 * tick, tick, 0, 0, 1), IDLE._replace(status=status))
    with drawing(4, 3) as figure:
        draw_speed(axes := figure.add_subplot(), Outcome("run", trace, [], Parameters()))
    assert "top" in axes.get_legend_handles_labels()[1]
