"""Messages to the pipeline's values, and back. Duck-typed, so it takes rclpy's messages and rosbags' alike.

Each `fill_` function writes into a message that the caller has made, and writes only floats to float fields, because
Humble refuses an int there.
"""

import json
import math
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..parameters import Parameters
from ..road.spline import Road
from ..values import NO_LIMIT, Command, DetectedObject, Detections, Learned, Limits, Status, VehicleState
from .frames import Transform, Vector, forward_axis

NEVER = -1_000_000_000  # ns; the stamp of an input that has not come
_UNLIMITED = 1000.0  # m/s; stands for infinity among a road's speeds
_HEIGHT = 1.0  # m; the pipeline's boxes are flat


def seconds(nanoseconds: int) -> float:
    """The one way from a clock's reading to the pipeline's time, so that a node and a replay agree to the last bit."""
    return nanoseconds / 1_000_000_000


def stamp_nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def stamp_seconds(stamp: Any) -> float:
    return seconds(stamp_nanoseconds(stamp))


def frame_name(frame_id: str) -> str:
    """ROS 1 wrote a leading slash, which TF does not take."""
    return frame_id.lstrip("/")


def _placed(pose: Any, transform: Transform | None) -> tuple[Vector, Vector]:
    point, forward = (pose.position.x, pose.position.y, pose.position.z), forward_axis(pose.orientation)
    return (point, forward) if transform is None else (transform.move(*point), transform.turn(*forward))


def read_odometry(message: Any, time: float, transform: Transform | None = None) -> VehicleState:
    """A height of exactly 0 is taken as none, because that is what planar odometry sends."""
    pose, twist = message.pose.pose, message.twist.twist
    (x, y, z), (cos, sin, _) = _placed(pose, transform)
    yaw = math.atan2(sin, cos) if cos or sin else math.nan
    return VehicleState(time, x, y, yaw, twist.linear.x, twist.angular.z, z if pose.position.z else None)


def read_objects(message: Any, time: float, transform: Transform | None = None, heights: bool = True) -> Detections:
    """`heights` is false where the transform's own height is unknown."""
    objects = []
    for item in message.objects:
        (x, y, z), (cos, sin, _) = _placed(item.pose, transform)
        velocity, size = item.velocity, item.size
        vx, vy = (
            (velocity.x, velocity.y) if transform is None else transform.turn(velocity.x, velocity.y, velocity.z)[:2]
        )
        height = z if heights and item.pose.position.z else None
        objects.append(DetectedObject(item.id, item.tag, x, y, math.atan2(sin, cos), vx, vy, size.x, size.y, height))
    return Detections(time, objects)


def read_status(message: Any) -> Status:
    on_road, led = message.has_road, message.has_lead
    return Status(
        message.mode,
        message.reason,
        message.limit,
        Limits(**dict(zip(message.limit_names, message.limit_speeds, strict=True))),
        message.target_speed,
        Learned(*(getattr(message, name) for name in Learned._fields)),
        road=message.road if on_road else None,
        station=message.station if on_road else None,
        cross_track_error=message.cross_track_error if on_road else None,
        heading_error=message.heading_error if on_road else None,
        gap=message.gap if led else None,
        lead_id=message.lead_id if led else None,
    )


def read_command(drive: Any, speed: float, status: Status, throttle: float = 0.0, brake: float = 0.0) -> Command:
    """From an AckermannDrive. The vehicle's speed gives the acceleration its sign back."""
    acceleration = math.copysign(drive.acceleration, drive.speed - speed)
    return Command(drive.steering_angle, drive.speed, acceleration, throttle, brake, status)


def settings_text(parameters: Parameters, enabled: bool, revision: int = 0) -> str:
    """What `~/settings` holds: all that replay needs beside the inputs."""
    return json.dumps({"revision": revision, "enabled": enabled, "parameters": parameters.as_mapping()})


def fill_stamp(stamp: Any, nanoseconds: int) -> None:
    stamp.sec, stamp.nanosec = divmod(nanoseconds, 1_000_000_000)


def fill_header(header: Any, nanoseconds: int, frame: str) -> None:
    fill_stamp(header.stamp, nanoseconds)
    header.frame_id = frame


def fill_drive(drive: Any, command: Command) -> None:
    """Into an AckermannDrive, whose acceleration is a size."""
    drive.steering_angle = float(command.steering_angle)
    drive.speed = float(command.speed)
    drive.acceleration = float(abs(command.acceleration))


def fill_pedals(message: Any, command: Command, parameters: Parameters) -> None:
    message.throttle, message.brake = float(command.throttle), float(command.brake)
    message.steer = min(max(command.steering_angle / parameters.vehicle.max_steering_angle, -1.0), 1.0)


def _finite(value: float | None) -> float:
    return float(value) if value is not None and math.isfinite(value) else 0.0


def fill_status(message: Any, status: Status) -> None:
    message.mode, message.reason, message.limit = status.mode, status.reason, status.limit
    limits = {name: speed for name, speed in zip(Limits._fields, status.limits, strict=True) if abs(speed) < NO_LIMIT}
    message.limit_names, message.limit_speeds = list(limits), array("d", limits.values())
    message.has_road, message.road = status.road is not None, status.road or ""
    message.has_lead, message.lead_id = status.gap is not None, int(status.lead_id or 0)
    for name in ("target_speed", "station", "cross_track_error", "heading_error", "gap"):
        setattr(message, name, _finite(getattr(status, name)))
    for name, value in zip(Learned._fields, status.learned, strict=True):
        setattr(message, name, _finite(value))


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
    message.size.x, message.size.y, message.size.z = float(item.length), float(item.width), _HEIGHT
    return message


def _array(values: NDArray[np.float64]) -> Any:
    return array("d", values.tobytes())


def fill_road(message: Any, road: Road, sequence: Callable[[NDArray[np.float64]], Any] = _array) -> None:
    """`sequence` makes what the message's class takes for a float64[]: rclpy's by default, `np.array` for rosbags'."""
    points, none = road.points, np.empty(0)
    message.name, message.closed, message.use_for_autopilot = road.name, bool(road.closed), bool(road.use_for_autopilot)
    message.x, message.y = sequence(points[:, 0]), sequence(points[:, 1])
    message.z = sequence(points[:, 2] if points.shape[1] == 3 else none)
    message.speed_limit = _finite(road.speed_limit)
    message.speeds = sequence(none if road.speeds is None else np.minimum(road.speeds, _UNLIMITED))
