"""The tick as a whole: what it does with a bug of ours."""

import logging

from control_helpers import at, following

from spline_follower import DetectedObject, Detections
from spline_follower.control.tracking import Tracker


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
