"""The tick as a whole: what it does with a bug of ours, and with a new speed rule."""

import logging

from control_helpers import at, following

from spline_follower import DetectedObject, Detections
from spline_follower.control.planning import planner, rules
from spline_follower.control.planning.constraint import Cause, Constraint
from spline_follower.control.tracking import Tracker
from spline_follower.io.trace import Trace
from spline_follower.tools import cli


def test_a_bug_stops_the_vehicle_is_logged_once_with_its_traceback_and_is_not_blamed_on_the_data(monkeypatch, caplog):
    follower, lead = following(), DetectedObject(1, "NPCVehicle", 60, 0, length=4.5, width=1.8)
    monkeypatch.setattr(logging.getLogger("spline_follower"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("spline_follower"), "propagate", False)
    with monkeypatch.context() as patch:
        patch.setattr(Tracker, "update", lambda self, detections, estimate: detections.objetcs)
        commands = [follower.step(time, at(time, speed=10), Detections(time, [lead])) for time in (0.0, 0.02)]
    for command in commands:
        assert (command.status.mode, command.speed, command.throttle) == ("fault", 0, 0) and command.brake > 0.9
        assert "bug in spline_follower" in command.status.reason and "NaN" not in command.status.reason
    assert caplog.text.count("Traceback") == 1 and "objetcs" in caplog.text
    assert follower.step(0.04, at(0.04, speed=10), Detections(0.04, [lead])).status.mode == "driving"


def test_times_since_1970_are_times():
    assert following().step(1.8e9, at(1.8e9)).status.mode == "driving"


def school_zone(scene):
    yield Constraint(Cause("school_zone", "Slowed by a school."), 3.0, scene.distance_to(60.0), 2.0)


def test_a_new_rule_appears_by_itself_in_the_status_the_trace_and_the_report(monkeypatch, tmp_path):
    monkeypatch.setattr(planner, "RULES", [*rules.RULES, school_zone])
    state, trace = at(x=70.0, speed=3.0), Trace()
    command = following().step(0.0, state)
    assert (command.status.limit, command.status.reason) == ("school_zone", "Slowed by a school.")
    assert command.status.limits["school_zone"] == 3
    trace.add(0.0, state, command)
    assert trace["limits.school_zone"].tolist() == [3]

    road, report = tmp_path / "road.csv", tmp_path / "report.html"
    road.write_text("x,y\n0,0\n70,0\n")
    assert cli.main(["drive", str(road), "--report", str(report)]) == 0
    assert "school_zone" in report.read_text()
