"""Nav2's FollowPath action. Each goal's path is published on `road`, to be driven and recorded as any other."""

from typing import Any, NamedTuple

from geometry_msgs.msg import Pose
from nav2_msgs.action import FollowPath
from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future

from ..msg import RoadSpline
from ..runtime import conversion
from ..runtime.frames import xyz, yaw_of
from ..runtime.goal import ROAD_NAME, Ending, Goal, fill_goal_road
from ..runtime.known_roads import BuiltRoad
from ..runtime.pipeline import Pipeline
from ..values import Status
from .node import latched

FEEDBACK_PERIOD = 95_000_000  # ns
REPLACED = Ending("NONE", "A new goal has taken this one's place.")
CANCELLED = Ending("NONE")


class _Active(NamedTuple):
    handle: Any
    goal: Goal
    stamp: int  # of its road
    answered: Future


class FollowPathServer:
    """`warnings` holds why the last goal failed, since Humble's result has no field for that."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self.warnings: list[str] = []
        self._node, self._pipeline = node, pipeline
        self._active: _Active | None = None
        self._answers: dict[bytes, Future] = {}
        self._stamp = self._fed_back_at = 0
        # Latched, or a recorder would listen to this topic as volatile, and miss another publisher's latched road.
        self._roads = node.create_publisher(RoadSpline, "road", latched())
        self._server = ActionServer(
            node,
            FollowPath,
            "follow_path",
            self._answer,
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,  # s; rclpy keeps every path for that long, and a planner sends one each second
        )

    def on_road(self, built: BuiltRoad) -> None:
        if self._active and (built.name, built.stamp) == (ROAD_NAME, self._active.stamp):
            self._active.goal.built = built

    def update(self, now: int, status: Status) -> None:
        """Call after each command."""
        if (active := self._active) is None:
            return
        pipeline = self._pipeline
        if active.handle.is_cancel_requested:
            self.end(CANCELLED)
        elif ending := active.goal.judge(conversion.seconds(now), pipeline.state, status, pipeline.settings.parameters):
            self.end(ending)
        elif active.goal.built and not 0 <= now - self._fed_back_at < FEEDBACK_PERIOD:
            self._fed_back_at = now
            active.handle.publish_feedback(self._feedback(now, active.goal, status))

    def end(self, ending: Ending) -> None:
        """The path goes with its goal, so that the vehicle stops and stays."""
        if self._active:
            self._publish(RoadSpline())
            self._active.answered.set_result(ending)
            self._active = None
            self.warnings = [f"The last follow_path goal failed. {ending.reason}"] * (ending.error != "NONE")

    def _begin(self, handle: Any) -> None:
        """As in Nav2's controller server, a new goal aborts the last, and the vehicle drives on."""
        last, path = self._active, handle.request.path
        answered = self._answers[bytes(handle.goal_id.uuid)] = Future(executor=self._node.executor)
        handle.execute()
        if last:
            last.answered.set_result(REPLACED)
        road, end = RoadSpline(), path.poses[-1].pose if path.poses else Pose()
        if path.poses:
            fill_goal_road(road, path)
        goal = Goal(xyz(end.position)[:2], yaw_of(end.orientation), last.goal if last else None)
        self._active, self.warnings = _Active(handle, goal, self._publish(road), answered), []
        if not path.poses:
            self.end(Ending("INVALID_PATH", "The path is empty."))

    def _publish(self, road: RoadSpline) -> int:
        """Under a stamp of its own, by which it is known again once it has been built."""
        self._stamp = max(self._node.get_clock().now().nanoseconds, self._stamp + 1)
        conversion.fill_stamp(road.header.stamp, self._stamp)
        road.name = ROAD_NAME
        self._roads.publish(road)
        return self._stamp

    async def _answer(self, handle: Any) -> Any:
        key = bytes(handle.goal_id.uuid)
        ending = await self._answers[key]
        del self._answers[key]
        if handle.is_cancel_requested:
            handle.canceled()
        elif ending.reason:
            handle.abort()
        else:
            handle.succeed()
        result = FollowPath.Result()
        if hasattr(result, "error_code"):  # from Jazzy on
            result.error_code, result.error_msg = getattr(result, ending.error), ending.reason
        return result

    def _feedback(self, now: int, goal: Goal, status: Status) -> Any:
        feedback, state = FollowPath.Feedback(), self._pipeline.state
        fields = getattr(feedback, "tracking_feedback", feedback)  # from Lyrical on, with more in it
        fields.distance_to_goal, fields.speed = goal.remaining(status), abs(state.speed) if state else 0.0
        if fields is not feedback and state:
            conversion.fill_header(fields.header, now, self._pipeline.roads.frame)
            fields.robot_pose.header = fields.header
            conversion.fill_pose(fields.robot_pose.pose, state.x, state.y, state.z, state.yaw)
            fields.remaining_path_length, fields.current_path_index = fields.distance_to_goal, goal.index(status)
            fields.position_tracking_error = status.cross_track_error or 0.0
            fields.heading_tracking_error = status.heading_error or 0.0
        return feedback
