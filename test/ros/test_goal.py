"""How a FollowPath goal ends, with no ROS."""

import math
from types import SimpleNamespace as Fields

import pytest

from spline_follower import Follower, Parameters, Road, VehicleState
from spline_follower.runtime.goal import Goal, fill_goal_road
from spline_follower.runtime.known_roads import BuiltRoad, read_road

ROAD = Road([(0, 0), (20, 0)], name="follow_path")
STATUS = (
    Follower().step(0.0, None).status._replace(road="follow_path", mode="driving", reason="Blocked.", limit="obstacle")
)


def goal(before=None):
    made = Goal((20, 0), 0.0, before)
    made.built = BuiltRoad(0, "follow_path", road=ROAD)
    return made


def judged(one, time, x=0.0, y=0.0, yaw=0.0, speed=0.0, settings=None, **status):
    state = VehicleState(time, x, y, yaw, speed)
    return one.judge(time, state, STATUS._replace(**status), Parameters.from_mapping(settings or {}))


@pytest.mark.parametrize(
    ("pose", "settings", "words"),
    [
        ({"y": 0.4, "yaw": 1}, {}, ""),
        ({"y": 1.2}, {}, "lateral_tolerance"),
        ({"y": 1.2}, {"follow_path.lateral_tolerance": 1.5}, ""),
        ({"yaw": 0.3}, {"follow_path.yaw_tolerance": 0.25}, "yaw_tolerance"),
    ],
)
def test_an_arrival_is_a_success_only_within_the_tolerances(pose, settings, words):
    ending = judged(goal(), 0, x=19.4, mode="arrived", settings=settings, **pose)
    assert (ending.error == "NONE") == (not words) and words in ending.reason


def test_an_arrival_counts_only_at_rest_and_on_this_goals_path():
    assert judged(goal(), 0, x=19.4, speed=1, mode="arrived") is None
    assert judged(Goal((40, 0), 0.0), 0, x=19.4, mode="arrived") is None


def test_a_blocked_goal_fails_with_the_reason_however_often_it_is_planned_anew():
    one, endings = None, []
    for second in range(6):
        one = goal(one)
        endings.append(judged(one, second, x=0.01 * second, settings={"follow_path.patience": 4}))
    assert endings == [None] * 5 + [("FAILED_TO_MAKE_PROGRESS", "Blocked.")]


def test_neither_slow_driving_nor_a_red_light_is_a_lack_of_progress():
    slow, waiting = goal(), goal()
    assert not any(judged(slow, time, x=0.1 * time) or judged(waiting, time, limit="stop_line") for time in range(40))


def test_driving_on_another_road_is_no_progress():
    one = goal()
    assert "on road 'loop'" in [judged(one, time, x=time, road="loop") for time in range(12)][-1].reason


def test_a_path_that_comes_back_to_its_start_is_no_loop():
    turns = [math.tau * share / 40 for share in range(41)]
    level = Fields(x=0, y=0, z=0, w=1)
    poses = [
        Fields(position=Fields(x=9 * math.sin(turn), y=9 * math.cos(turn), z=0), orientation=level) for turn in turns
    ]
    header = Fields(stamp=Fields(sec=0, nanosec=0), frame_id="map")
    message = Fields(header=header, name="", closed=False, use_for_autopilot=True, speed_limit=0)
    fill_goal_road(message, Fields(header=header, poses=[Fields(pose=pose) for pose in poses]))
    road = read_road(message).road()
    assert (road.closed, road.length) == (False, pytest.approx(9 * math.tau, abs=0.01))
