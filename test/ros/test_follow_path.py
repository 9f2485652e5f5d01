"""Nav2's own FollowPath definition, with a client that does what its behaviour tree does."""

import pytest

pytest.importorskip("nav2_msgs", reason="needs Nav2's messages: sudo apt install ros-$ROS_DISTRO-nav2-msgs")

from action_msgs.msg import GoalStatus
from closed_loop import Loop
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import FollowPath
from rclpy.action import ActionClient

from spline_follower.io.actors import Actor
from spline_follower.runtime import conversion


class Navigator:
    def __init__(self, ros, **options):
        self.ros, self.feedback = ros, []
        self.loop = Loop(ros, send_road=False, settings={"speed.max_speed": 5, "follow_path.patience": 3}, **options)
        self.client = ActionClient(ros.node, FollowPath, "follow_path")
        ros.callback(self.client.destroy)
        self.loop.hold_until(lambda: self.client.server_is_ready() and self.loop.status.reason, "the action server")

    def send(self, xs, yaw=0.0):
        """Gives the goal's handle, and the future of its result."""
        goal = FollowPath.Goal()
        goal.path.header.frame_id, goal.path.poses = "map", [PoseStamped() for _ in xs]
        for stamped, x in zip(goal.path.poses, xs, strict=True):
            conversion.fill_pose(stamped.pose, x, 0, 0, yaw)
        accepted = self.client.send_goal_async(goal, lambda message: self.feedback.append(message.feedback))
        self.ros.wait_for(accepted.done, "the goal to be accepted")
        return accepted.result(), accepted.result().get_result_async()

    def plan_to(self, x):
        start = self.loop.world.vehicle.x
        return self.send([start + (x - start) * share / 20 for share in range(21)])

    def replan_until_it_ends(self, x):
        results = []
        while not (results and results[-1].done()):
            assert len(results) < 25, self.loop.status.reason
            results.append(self.plan_to(x)[1])
            self.loop.run(1)
        return [result.result() for result in results]

    def failure(self, answer):
        """Humble's result has no fields, and leaves the reason to the status."""
        self.loop.run(0.3)
        assert answer.status == GoalStatus.STATUS_ABORTED
        return getattr(answer.result, "error_msg", self.loop.status.warnings[-1])


def test_one_goal_is_reached_a_second_is_cancelled_and_a_third_is_blocked(ros):
    navigator = Navigator(ros, actors=[Actor(55, "Pallet", length=1)])
    loop, vehicle = navigator.loop, navigator.loop.world.vehicle
    *replaced, last = navigator.replan_until_it_ends(20)
    assert {answer.status for answer in replaced} == {GoalStatus.STATUS_ABORTED} and len(replaced) > 4
    assert last.status == GoalStatus.STATUS_SUCCEEDED and 19 < vehicle.x < 20
    moving = [index for index, message in enumerate(loop.drives) if message.drive.speed > 1]
    assert len(moving) == moving[-1] - moving[0] + 1  # no new goal interrupted the drive
    first, *_, final = reports = [getattr(each, "tracking_feedback", each) for each in navigator.feedback]
    assert first.distance_to_goal > 19 and final.distance_to_goal < 1 and max(each.speed for each in reports) > 4

    handle, result = navigator.plan_to(100)
    loop.run_until(lambda: loop.speed > 3, 5)
    handle.cancel_goal_async()
    loop.run_until(lambda: result.done() and loop.speed == 0, 3)
    assert (result.result().status, loop.status.mode) == (GoalStatus.STATUS_CANCELED, "waiting")

    blocked = navigator.replan_until_it_ends(100)[-1]
    assert "Stopped for an obstacle tagged 'Pallet'" in navigator.failure(blocked)
    assert getattr(blocked.result, "error_code", 105) == 105 and loop.status.mode == "waiting"


def test_paths_that_are_no_road_and_a_path_that_reverses(ros):
    navigator = Navigator(ros)

    def answer(*path):
        _, result = navigator.send(*path)
        navigator.loop.run_until(result.done, 10)
        return result.result()

    assert "empty" in navigator.failure(answer([]))
    assert "NaN" in navigator.failure(answer([0, float("nan"), 2]))
    assert answer([0.2]).status == GoalStatus.STATUS_SUCCEEDED
    assert answer([0, -1, -2, -3, -4], 0.001).status == GoalStatus.STATUS_SUCCEEDED
    assert -4 < navigator.loop.world.vehicle.x < -3
