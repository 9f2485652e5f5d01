"""A path that is to be driven to its end, as Nav2's FollowPath asks: how far it has come, and how it ends."""

import math
from array import array
from typing import Any, NamedTuple

import numpy as np

from ..geometry import angle_between
from ..parameters import Parameters
from ..road.legs import backwards_by_yaws
from ..values import Mode, Status, VehicleState
from ..values.freshness import MAX_VALUE
from .conversion import signed_speeds
from .frames import xyz, xyzw, yaws_of
from .known_roads import BuiltRoad

ROAD_NAME = "follow_path"
STUB = 0.01  # m of road that lead to a goal which is a single pose
PROGRESS = 0.2  # wheelbases that the vehicle must move within follow_path.patience
ANOTHER_ROAD = "The follower is on road {!r}, and keeps to it; withdraw that road to follow a path."


def fill_goal_road(message: Any, path: Any) -> None:
    """Into a RoadSpline, from a Path with poses. It is open, also where it comes back to its start."""
    poses = np.array([(*xyz(each.pose.position), *xyzw(each.pose.orientation)) for each in path.poses])
    points, yaws, backwards = poses[:, :3], yaws_of(poses[:, 3:]), None
    if (points == points[0]).all():  # a planner's way to where the vehicle already stands
        points = points[0] - np.outer((STUB, 0), (math.cos(yaws[-1]), math.sin(yaws[-1]), 0))
    elif np.abs(points).max() < MAX_VALUE:  # anything else is refused as a road
        backwards = backwards_by_yaws(points[:, 0] + 1j * points[:, 1], yaws)
    message.header.frame_id = path.header.frame_id or path.poses[0].header.frame_id
    message.x, message.y, message.z = (array("d", column) for column in points.T)
    message.speeds = array("d", signed_speeds(None, backwards))


class Ending(NamedTuple):
    error: str  # the name of one of FollowPath's error codes; NONE is a success
    reason: str = ""


class Progress(NamedTuple):
    """When and where the vehicle last got anywhere. A new plan takes it over, or replanning would hide a blockage."""

    time: float
    x: float
    y: float


class Goal:
    """`built` is None until the path has become a road, or has been refused."""

    def __init__(self, end: tuple[float, float], yaw: float, before: "Goal | None" = None) -> None:
        self.built: BuiltRoad | None = None
        self._end, self._yaw = end, yaw
        self._progress: Progress | None = before._progress if before else None

    def remaining(self, status: Status) -> float:
        """m along the path."""
        road = self.built and self.built.road
        driven = max(status.station or 0.0, 0.0) if status.road == ROAD_NAME else 0.0
        return max(road.length - driven, 0.0) if road else 0.0

    def index(self, status: Status) -> int:
        """Of the pose that the vehicle has come to, if they are evenly spaced."""
        road = self.built and self.built.road
        return round((1 - self.remaining(status) / road.length) * (len(road.points) - 1)) if road else 0

    def judge(self, now: float, state: VehicleState | None, status: Status, parameters: Parameters) -> Ending | None:
        """After a tick. None while the goal goes on."""
        if self.built and self.built.refusal:
            return Ending("INVALID_PATH", f"The path was refused: {self.built.refusal}.")
        arrived = self.built and status.road == ROAD_NAME and status.mode == Mode.ARRIVED
        if arrived and state and abs(state.speed) < parameters.vehicle.standstill_speed:
            return self._arrival(state, parameters)
        if now - self._progressed_at(now, state, status, parameters) <= parameters.follow_path.patience:
            return None
        reason = status.reason if status.road in (None, ROAD_NAME) else ANOTHER_ROAD.format(status.road)
        return Ending("NO_VALID_CONTROL" if status.mode == Mode.FAULT else "FAILED_TO_MAKE_PROGRESS", reason)

    def _progressed_at(self, now: float, state: VehicleState | None, status: Status, parameters: Parameters) -> float:
        """A wait at a stop line is no lack of progress."""
        last, here = self._progress, Progress(now, state.x, state.y) if state else Progress(now, math.nan, math.nan)
        stays = last and math.dist(here[1:], last[1:]) < PROGRESS * parameters.vehicle.wheelbase
        moved = math.isfinite(here.x) and status.road == ROAD_NAME and not stays
        if last is None or moved or now < last.time or status.limit == "stop_line":
            self._progress = last = here
        return last.time

    def _arrival(self, state: VehicleState, parameters: Parameters) -> Ending:
        """Of odometry's point and the rear axle, the one that leads stops at the end."""
        rules, offset = parameters.follow_path, parameters.vehicle.odometry_offset
        axle = state.x - offset * math.cos(state.yaw), state.y - offset * math.sin(state.yaw)
        distance = min(math.dist(point, self._end) for point in ((state.x, state.y), axle))
        if distance > math.hypot(parameters.path.end_of_path_threshold, rules.lateral_tolerance):
            reason = f"Stopped {distance:.2f} m from the goal, which follow_path.lateral_tolerance does not allow."
        elif (angle := abs(angle_between(state.yaw, self._yaw))) > rules.yaw_tolerance:
            reason = f"Stopped {angle:.2f} rad from the goal's yaw, which follow_path.yaw_tolerance does not allow."
        else:
            return Ending("NONE")
        return Ending("FAILED_TO_MAKE_PROGRESS", reason)
