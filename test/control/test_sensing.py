"""No driving blind by accident."""

import pytest
from control_helpers import at, following, line

from spline_follower import DetectedObject, Detections, Road


def test_with_no_detector_it_drives_and_says_that_it_is_blind():
    command = following().step(0.0, at())
    assert command.speed > 0 and "driving blind" in command.status.reason
    assert "blind" not in following().step(0.0, at(), Detections(0.0)).status.reason


@pytest.mark.parametrize(
    ("settings", "silent", "spoken"),
    [
        ({"objects.required": True}, None, Detections(5.0)),
        ({"objects.range": 60}, None, Detections(5.0)),
        ({}, {"scan": None}, {"scan": Detections(5.0)}),
    ],
)
def test_it_does_not_set_off_before_an_expected_sensor_has_spoken(settings, silent, spoken):
    follower = following(**settings)
    commands = [follower.step(tick / 10, at(tick / 10), silent) for tick in range(50)]
    assert {(command.speed, command.throttle, command.status.mode) for command in commands} == {(0, 0, "waiting")}
    assert "objects.required" in commands[-1].status.reason
    assert follower.step(5.0, at(5.0), spoken).speed > 0


def test_one_sensor_does_not_speak_for_another():
    follower = following()
    status = follower.step(0.0, at(), {"objects": Detections(0.0), "scan": None}).status
    assert status.mode == "waiting" and "scan" in status.reason

    times = [tick / 10 for tick in range(1, 20)]
    modes = [follower.step(t, at(t), {"objects": Detections(t), "scan": Detections(0.1)}).status.mode for t in times]
    assert (modes[0], modes[-1]) == ("driving", "fault")


def test_under_way_a_sensor_that_never_speaks_allows_no_more_speed_and_then_is_a_fault():
    follower = following(**{"objects.required": True})
    commands = [follower.step(tick / 10, at(tick / 10, tick, speed=10)) for tick in range(15)]
    assert max(command.speed for command in commands) < 10.1
    assert [commands[tick].status.mode for tick in (5, 14)] == ["driving", "fault"]


def test_a_plain_list_of_objects_is_a_fault_that_says_how_to_wrap_it():
    status = following().step(0.0, at(), [DetectedObject(1, "NPCVehicle", 20, 0)]).status
    assert status.mode == "fault" and "Detections(time, objects)" in status.reason


def test_a_range_that_is_not_stated_limits_the_speed_and_names_the_parameter():
    status = following().step(0.0, at(), Detections(0.0)).status
    assert status.limit == "detector_range" and "objects.range" in status.reason
    assert status.limits.detector_range**2 / (2 * 8 / 3) < 40


@pytest.mark.parametrize(
    ("frame", "settings", "crawls"),
    [
        (Detections(0.0, range=100.0), {}, True),
        (Detections(0.0, range=100.0, rear_range=0.0), {}, True),
        (Detections(0.0, range=100.0, rear_range=50.0), {}, False),
        (Detections(0.0), {"objects.rear_range": 50}, False),
    ],
)
def test_it_reverses_at_a_crawl_unless_a_sensor_looks_behind(frame, settings, crawls):
    follower = following(Road([(0, 0), (-100, 0)], yaws=[0.001, 0.001]), **settings)
    status = [follower.step(t, at(t), frame._replace(time=t)) for t in (0.0, 0.1, 0.2)][-1].status
    assert (status.limits.detector_range == 1) == crawls


def test_a_misspelt_limit_is_an_error_and_not_no_limit():
    with pytest.raises(AttributeError, match="curve"):
        _ = following(line()).step(0.0, at()).status.limits.curv
