"""Messages to the follower's values, and back. Duck-typed, so it takes rclpy's messages and rosbags' alike.

Each `fill_` function writes into a message that the caller has made, and writes only floats to float fields, because
Humble refuses an int there.
"""

import math
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Array, clamp
from ..parameters import Parameters
from ..road.legs import Mask
from ..road.spline import Road
from ..values import Command, DetectedObject, Learned, Status, VehicleState
from .frames import heading, quiet, transform_of, xyz, yaw_of

NEVER = -1_000_000_000  # ns; the stamp of an input that has not come
_UNLIMITED = 1000.0  # m/s; stands for infinity among a road's speeds
_NOT_SET = 1e-6  # m/s; sets no limit, as 0 does, but can carry a sign
# FollowerStatus has fields for these. All learned values go by name in LearnedValues, so no type changes with them.
LEARNED_IN_STATUS = "steering_offset", "steering_gain", "understeer", "side_slip", "steering_delay", "steering_lag"


class Sample(NamedTuple):
    time: float
    message: Any


def seconds(nanoseconds: int) -> float:
    """The one way from a clock's reading to the follower's time, so that a node and a replay agree to the last bit."""
    return nanoseconds / 1_000_000_000


def stamp_nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def stamp_seconds(stamp: Any) -> float:
    return seconds(stamp_nanoseconds(stamp))


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote a leading slash, which TF does not take."""
    return frame_id.lstrip("/")


def timed(message: Any, now: float) -> Sample:
    """`now` is the time of arrival, which stands in for a stamp that was never set."""
    return Sample(time=stamp_seconds(message.header.stamp) or now, message=message)


def read_odometry(message: Any, time: float, to_road: Array | None = None) -> VehicleState:
    """A height of exactly 0 is taken as none, because that is what planar odometry sends.

    The covariance counts only in the road's own frame. In another, such as `odom`, it measures what TF corrects.
    """
    pose, twist, variance = message.pose.pose, message.twist.twist, None
    if to_road is None:
        variance = float(max(message.pose.covariance[0], message.pose.covariance[7]))
        (x, y, z), yaw = xyz(pose.position), yaw_of(pose.orientation)
    else:
        with quiet():
            placed = to_road @ transform_of(pose.position, pose.orientation)
        (x, y, z), yaw = placed[:3, 3].tolist(), heading(placed)
    return VehicleState(
        time=time,
        x=x,
        y=y,
        yaw=yaw,
        speed=twist.linear.x,
        yaw_rate=twist.angular.z,
        z=z if pose.position.z else None,
        position_variance=variance,
    )


def fill_stamp(stamp: Any, nanoseconds: int) -> None:
    stamp.sec, stamp.nanosec = divmod(nanoseconds, 1_000_000_000)


def fill_header(header: Any, nanoseconds: int, frame: str) -> None:
    fill_stamp(header.stamp, nanoseconds)
    header.frame_id = frame


def fill_drive(drive: Any, command: Command) -> None:
    """Into an AckermannDrive, whose acceleration is a magnitude."""
    drive.steering_angle = float(command.steering_angle)
    drive.steering_angle_velocity = float(command.steering_rate)
    drive.speed = float(command.speed)
    drive.acceleration = float(abs(command.acceleration))


def fill_pedals(message: Any, command: Command, parameters: Parameters) -> None:
    message.throttle, message.brake, message.reverse = float(command.throttle), float(command.brake), command.reverse
    message.steer = clamp(float(command.steering_angle) / parameters.vehicle.max_steering_angle, -1.0, 1.0)


def _finite(value: float | None) -> float:
    return float(value) if value is not None and math.isfinite(value) else 0.0


def fill_status(message: Any, status: Status) -> None:
    message.mode, message.reason, message.limit = status.mode, status.reason, status.limit
    limits = {name: speed for name, speed in status.limits.items() if math.isfinite(speed)}
    message.limit_names, message.limit_speeds = list(limits), array("d", limits.values())
    message.has_road, message.road = status.road is not None, status.road or ""
    message.has_lead, message.lead_id = status.gap is not None, int(status.lead_id or 0)
    for name in ("target_speed", "station", "cross_track_error", "heading_error", "gap"):
        setattr(message, name, _finite(getattr(status, name)))
    for name in LEARNED_IN_STATUS:
        setattr(message, name, _finite(getattr(status.learned, name)))


def fill_learned(message: Any, learned: Learned) -> None:
    message.names, message.values = list(learned._fields), array("d", map(_finite, learned))


def fill_pose(pose: Any, x: float, y: float, z: float | None, yaw: float) -> None:
    position, rotation = pose.position, pose.orientation
    position.x, position.y, position.z = float(x), float(y), float(z or 0)
    rotation.x, rotation.y, rotation.z, rotation.w = 0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)


def fill_odometry(message: Any, state: VehicleState) -> None:
    fill_pose(message.pose.pose, state.x, state.y, state.z, state.yaw)
    twist = message.twist.twist
    twist.linear.x, twist.angular.z = float(state.speed), float(state.yaw_rate or 0)


def fill_object(message: Any, item: DetectedObject) -> Any:
    message.id, message.tag = int(item.id), item.tag
    fill_pose(message.pose, item.x, item.y, item.z, item.yaw)
    message.velocity.x, message.velocity.y = float(item.vx), float(item.vy)
    message.size.x, message.size.y, message.size.z = float(item.length), float(item.width), float(item.height or 0)
    return message


def _array(values: Array) -> Any:
    return array("d", values.tobytes())


def fill_road(message: Any, road: Road, sequence: Callable[[Array], Any] = _array) -> None:
    """`sequence` makes what the message's class takes for a float64[]: rclpy's by default, `np.array` for rosbags'."""
    points, none = road.points, np.empty(0)
    message.name, message.closed, message.use_for_autopilot = road.name, bool(road.closed), bool(road.use_for_autopilot)
    message.x, message.y = sequence(points[:, 0]), sequence(points[:, 1])
    message.z = sequence(points[:, 2] if points.shape[1] == 3 else none)
    message.speed_limit = _finite(road.speed_limit)
    message.speeds = sequence(signed_speeds(road.speeds, road.backwards))


def signed_speeds(speeds: Array | None, backwards: Mask | None) -> Array:
    """For a RoadSpline: negative where the vehicle reverses, and nowhere else."""
    if backwards is None:
        return np.empty(0) if speeds is None else np.clip(speeds, 0.0, _UNLIMITED)
    speeds = np.full(len(backwards), _UNLIMITED) if speeds is None else speeds
    return np.where(backwards, -np.clip(np.abs(speeds), _NOT_SET, _UNLIMITED), np.clip(speeds, 0.0, _UNLIMITED))
