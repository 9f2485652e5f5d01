"""CARLA's waypoints as a road that a car can drive."""

import math

import numpy as np
from numpy.typing import ArrayLike

LANE_JUMP = 1.0  # m sideways between two waypoints; along a lane there is next to none
MIN_ADVANCE = 0.1  # m
OVERLAP = 8.0  # m; the route's pieces overlap by less than this where they join


def drivable_route(waypoints: ArrayLike, lane_change_length: float) -> np.ndarray:
    """Rows of x, y, z from rows of x, y, z and the lane's heading.

    Points that repeat or step back at a join are dropped. The planner changes lane in one diagonal jump, which
    is spread over `lane_change_length` metres.
    """
    rows = _advancing(np.asarray(waypoints, dtype=float).reshape(-1, 4).tolist())
    points, heading = rows[:, :3], np.unwrap(rows[:, 3])
    dx, dy = np.diff(points[:, :2], axis=0).T
    middle = (heading[:-1] + heading[1:]) / 2
    sideways = dy * np.cos(middle) - dx * np.sin(middle)
    station = np.r_[0, np.cumsum(np.abs(dx * np.cos(middle) + dy * np.sin(middle)))]
    length = max(min(lane_change_length, station[-1]), MIN_ADVANCE)
    shift = np.zeros(len(points))
    for jump in np.flatnonzero(np.abs(sideways) > LANE_JUMP):
        # The change stays inside the route, so that the route still starts at the car and ends at the goal.
        start = min(max((station[jump] + station[jump + 1] - length) / 2, 0), station[-1] - length)
        share = np.clip((station - start) / length, 0, 1)
        done = share**3 * (10 - 15 * share + 6 * share**2)  # no step in curvature at either end
        shift += sideways[jump] * (done - (np.arange(len(points)) > jump))
    return points + shift[:, None] * np.c_[-np.sin(heading), np.cos(heading), np.zeros(len(points))]


def _advancing(waypoints: list[list[float]]) -> np.ndarray:
    kept = waypoints[:1]
    for waypoint in waypoints[1:]:
        x, y, _, heading = kept[-1]
        dx, dy = waypoint[0] - x, waypoint[1] - y
        if not (dx * math.cos(heading) + dy * math.sin(heading) < MIN_ADVANCE and math.hypot(dx, dy) < OVERLAP):
            kept.append(waypoint)
    return np.array(kept).reshape(-1, 4)
