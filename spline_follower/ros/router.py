"""On a map: draws the lanes for RViz, and routes from the vehicle to each goal arrow."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import Odometry
from visualization_msgs.msg import Marker, MarkerArray

from ..io.road_files import Scene, scene_on_map
from ..road.lane_map import LaneMap
from ..road.spline import Road
from ..road.via import Via
from ..runtime.conversion import frame_name, timed
from ..runtime.frames import yaw_of
from ..runtime.placement import MissingTransform, Placement
from ..values import VehicleState
from .node import NEWEST, ManagedNode, latched
from .tf import Transforms

# A moving vehicle keeps to its route for as far as it needs to react and to slow, so that no new turn comes too soon.
REACTION_TIME, DECELERATION = 1.0, 3.0  # s and m/s^2
MAX_SEGMENTS = 20_000  # that are drawn


class Router:
    """`publish` takes each new scene, and `options` are the road reader's."""

    def __init__(
        self, node: ManagedNode, scene: Scene, frame: str, options: dict[str, Any], publish: Callable[[Scene], None]
    ) -> None:
        assert scene.lane_map
        self._node, self._map, self._publish = node, scene.lane_map, publish
        self._options, self._road = options | {"closed": False}, scene.roads[0] if scene.roads else None
        self._placement = Placement(Transforms(node).lookup)
        self._placement.frame = frame_name(frame)
        node.create_subscription(Odometry, "odom", self._on_odometry, NEWEST)
        node.create_subscription(PoseStamped, "goal_pose", self._on_goal, 1)
        self._lanes = node.create_publisher(MarkerArray, "~/lanes", latched())
        self._lanes.publish(MarkerArray(markers=[_drawn(scene.lane_map, frame)]))

    def _on_odometry(self, message: Odometry) -> None:
        is_first = not self._placement.odometry
        self._placement.odometry.append(timed(message, self._node.now()))
        if is_first:
            with suppress(MissingTransform):
                self._placement.state()  # so that TF is being listened to when a goal comes

    def _on_goal(self, goal: PoseStamped) -> None:
        position, frame = goal.pose.position, frame_name(goal.header.frame_id)
        try:
            if frame not in ("", self._placement.frame):
                raise ValueError(f"it is in frame {frame!r}, and the map is in {self._placement.frame!r}")
            if not self._placement.odometry:
                raise ValueError("no odometry has come to route from")
            end = Via(position.x, position.y, yaw=yaw_of(goal.pose.orientation) or None)  # 0 is seldom meant
            scene = scene_on_map(self._map, [*_start(self._placement.state(), self._road), end], **self._options)
        except (ValueError, MissingTransform) as error:
            self._node.get_logger().error(f"The goal is refused, and the route stays as it was: {error}")
            return
        self._road = scene.roads[0]
        self._publish(scene)


def _start(state: VehicleState, road: Road | None) -> list[Via]:
    places = [Via(state.x, state.y, state.z, state.yaw)]
    way = max(state.speed, 0.0) * (REACTION_TIME + state.speed / (2 * DECELERATION))
    if road is None:
        return places
    for place in road.passes(state.x, state.y, way):
        if math.cos(place.heading - state.yaw) > 0:
            station = road.wrap(place.station + way)
            x, y, heading, _ = road.pose(station)
            return [*places, Via(x, y, road.height(station) if road.has_heights else None, heading)]
    return places


def _drawn(lane_map: LaneMap, frame: str) -> Marker:
    marker = Marker(ns="lanes", type=Marker.LINE_LIST)
    marker.header.frame_id, marker.scale.x = frame, 0.3 * lane_map.scale
    marker.color.r = marker.color.g = marker.color.b = marker.color.a = 0.7
    stride = max(sum(len(lane.points) for lane in lane_map.lanes) // MAX_SEGMENTS, 4)
    corners = (np.r_[lane.points[:-1:stride], lane.points[-1:]] for lane in lane_map.lanes)
    ends = np.concatenate([np.repeat(points, 2, axis=0)[1:-1] for points in corners])
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in ends.tolist()]
    return marker
