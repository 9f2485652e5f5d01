"""Plain stand-ins for messages. The runtime is duck-typed, so the same code runs on rclpy's and on rosbags'."""

from types import SimpleNamespace as Message

import numpy as np

from spline_follower import Parameters, Road
from spline_follower.runtime import conversion
from spline_follower.runtime.known_roads import read_road
from spline_follower.runtime.pipeline import Pipeline
from spline_follower.runtime.settings import Settings


def vector(x=0.0, y=0.0, z=0.0):
    return Message(x=x, y=y, z=z)


def quaternion(x=0.0, y=0.0, z=0.0, w=1.0):
    return Message(x=x, y=y, z=z, w=w)


def header(time, frame):
    made = Message(stamp=Message())
    conversion.fill_header(made, round(time * 1e9), frame)
    return made


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0):
    made = Message(position=vector(), orientation=quaternion())
    conversion.fill_pose(made, x, y, z, yaw)
    return made


def odometry(state, frame="map"):
    message = Message(header=header(state.time, frame), child_frame_id="base_link")
    message.pose = Message(pose=pose(), covariance=[0.0] * 36)
    message.twist = Message(twist=Message(linear=vector(), angular=vector()))
    conversion.fill_odometry(message, state)
    return message


def objects(time, frame, *items):
    boxes = [conversion.fill_object(Message(pose=pose(), velocity=vector(), size=vector()), item) for item in items]
    return Message(header=header(time, frame), objects=boxes)


def ranges_to(posts, count=361, radius=0.3):
    """What a scanner sees of round posts at these places, from its right to its left."""
    angles, ranges = np.linspace(-np.pi / 2, np.pi / 2, count), np.full(count, np.inf, np.float32)
    for x, y in posts:
        along, across = x * np.cos(angles) + y * np.sin(angles), y * np.cos(angles) - x * np.sin(angles)
        hit = (np.abs(across) < radius) & (along > 0)
        ranges[hit] = np.minimum(ranges[hit], along[hit] - np.sqrt(radius**2 - across[hit] ** 2))
    return ranges


def scan(time, frame, *posts):
    return Message(
        header=header(time, frame),
        ranges=ranges_to(posts),
        angle_min=-np.pi / 2,
        angle_increment=np.pi / 360,
        time_increment=0.0,
        range_min=0.1,
        range_max=60.0,
    )


def cloud(time, frame, points, extra=None, height=1, kind="f4", order="<", padding=0, row_padding=0):
    """`extra` has the type and the values of each further field."""
    columns = {name: (kind, values) for name, values in zip("xyz", np.transpose(points), strict=True)} | (extra or {})
    packed = np.zeros(len(points), [("", f"V{padding}"), *((name, order + each[0]) for name, each in columns.items())])
    for name, (_, values) in columns.items():
        packed[name] = values
    rows = np.pad(packed.view(np.uint8).reshape(height, -1), ((0, 0), (0, row_padding)))
    fields = [
        Message(name=name, offset=packed.dtype.fields[name][1], datatype={"u4": 6, "f4": 7, "f8": 8}[each[0]], count=1)
        for name, each in columns.items()
    ]
    return Message(
        header=header(time, frame),
        height=height,
        width=len(points) // height,
        fields=fields,
        is_bigendian=order == ">",
        point_step=packed.itemsize,
        row_step=rows.shape[1],
        data=rows.ravel(),
    )


def road(name="main", frame="map", y=0, **options):
    message = Message(header=header(1, frame))
    conversion.fill_road(message, Road([(x, y) for x in range(0, 201, 20)], name=name, **options), np.array)
    return message


def send_road(pipeline, message):
    return pipeline.on_road(pipeline.roads.build(read_road(message)))


def with_road(lookup=None, settings=None):
    pipeline = Pipeline(Settings(Parameters.from_mapping(settings or {})), lookup)
    send_road(pipeline, road())
    return pipeline
