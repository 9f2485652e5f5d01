"""The message types that replay reads, and their definitions for bags that hold none."""

import struct
from importlib.resources import files

ODOMETRY = "nav_msgs/msg/Odometry"
PATH = "nav_msgs/msg/Path"
ROAD = "spline_follower/msg/RoadSpline"
OBJECT = "spline_follower/msg/DetectedObject"
OBJECTS = "spline_follower/msg/DetectedObjectArray"
TICK_INPUTS = "spline_follower/msg/TickInputs"
DRIVE = "ackermann_msgs/msg/AckermannDriveStamped"
SETTINGS = "std_msgs/msg/String"
PARAMETER_EVENT = "rcl_interfaces/msg/ParameterEvent"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
# The topics that a user may name, and the types that each may have.
ROLES = {"odom": (ODOMETRY,), "road": (ROAD, PATH), "objects": (OBJECTS,), "drive": (DRIVE,)}

_STAMP = struct.Struct(">iI").unpack_from, struct.Struct("<iI").unpack_from


def definitions() -> dict[str, str]:
    """Our own types, and the one that we publish, which is not among ROS's standard ones."""
    ours = {
        f"spline_follower/msg/{file.name.removesuffix('.msg')}": file.read_text(encoding="utf-8")
        for file in (files("spline_follower") / "definitions").iterdir()
    }
    drive_fields = ("steering_angle", "steering_angle_velocity", "speed", "acceleration", "jerk")
    return {
        **ours,
        "ackermann_msgs/msg/AckermannDrive": "".join(f"float32 {name}\n" for name in drive_fields),
        DRIVE: "std_msgs/Header header\nAckermannDrive drive\n",
    }


def leading_stamp(data: bytes) -> int:
    """The stamp, in ns, of a message that starts with one, read without decoding the rest."""
    if len(data) < 12:
        return 0  # decoding will say what is wrong with it
    sec, nanosec = _STAMP[data[1] & 1](data, 4)
    return sec * 1_000_000_000 + nanosec
