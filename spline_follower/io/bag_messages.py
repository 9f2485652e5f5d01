"""The message types that replay reads, and their definitions for bags that hold none."""

import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

ODOMETRY = "nav_msgs/msg/Odometry"
PATH = "nav_msgs/msg/Path"
ROAD = "spline_follower/msg/RoadSpline"
OBJECT = "spline_follower/msg/DetectedObject"
OBJECTS = "spline_follower/msg/DetectedObjectArray"
SCAN = "sensor_msgs/msg/LaserScan"
POINTS = "sensor_msgs/msg/PointCloud2"
TICK_INPUTS = "spline_follower/msg/TickInputs"
TICK_SENSOR = "sensor_msgs/msg/TimeReference"  # on ~/inputs/NAME, for a sensor that has no field in TickInputs
DRIVE = "ackermann_msgs/msg/AckermannDriveStamped"
SETTINGS = "std_msgs/msg/String"
PARAMETER_EVENT = "rcl_interfaces/msg/ParameterEvent"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
UNUSED = "unused"  # in place of a sensor's topic, it says that the sensor is to be ignored

_PACKAGE = Path(__file__).parents[1]
_OWN_FOLDERS = _PACKAGE / "definitions", _PACKAGE.parent / "msg"  # as installed, and in a clone
_DRIVE_FIELDS = "steering_angle", "steering_angle_velocity", "speed", "acceleration", "jerk"


class Topic(NamedTuple):
    """A topic with the definition of its type, which is empty if the bag has none."""

    name: str
    type: str
    definition: str = ""
    is_idl: bool = False


def own_definitions() -> dict[str, str]:
    """The .msg text of our own types, and of the one that we publish, which is not among ROS's standard ones."""
    return {
        **_definitions_in("spline_follower", _OWN_FOLDERS),
        "ackermann_msgs/msg/AckermannDrive": "".join(f"float32 {name}\n" for name in _DRIVE_FIELDS),
        DRIVE: "std_msgs/Header header\nAckermannDrive drive\n",
    }


def installed_definitions(package: str) -> dict[str, str]:
    """Those of a package in the sourced ROS workspaces; none if it is not there."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return _definitions_in(package, tuple(Path(prefix, "share", package, "msg") for prefix in prefixes))


def _definitions_in(package: str, folders: tuple[Path, ...]) -> dict[str, str]:
    files = next(filter(None, (list(folder.glob("*.msg")) for folder in folders)), [])
    return {f"{package}/msg/{file.stem}": file.read_text(encoding="utf-8") for file in files}


def sensor_topics(wiring: Mapping[str, Any]) -> dict[str, str]:
    """The topic of each sensor, from the wiring in a message on `~/settings`."""
    keys = [key for key in wiring if key.endswith("_topic") and key != "silent_topic"]
    return {key.removesuffix("_topic"): str(wiring[key]) for key in keys if wiring[key]}


def leading_stamp(data: bytes) -> int:
    """The stamp, in ns, of a message that starts with one, read without decoding the rest."""
    if len(data) < 12:
        return 0  # decoding will say what is wrong with it
    sec, nanosec = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
    return sec * 1_000_000_000 + nanosec
