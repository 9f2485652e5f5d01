"""What the sensors send in node.py: each load is a road, a topic, and a message for any moment of the drive."""

from array import array
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from lidar import BLOCK_LENGTH, Lidar, street
from scanner import scan_of_walls
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from spline_follower.msg import DetectedObject, DetectedObjectArray

import spline_follower
from spline_follower.io.actors import Actor
from spline_follower.runtime import conversion
from spline_follower.sim.world import World

TRAFFIC = [Actor(station=60 + 25 * index, offset=3.6 * (index % 3 - 1), speed=12) for index in range(10)]
POST_SPACING, VERGE = 2.0, 6.0  # m along the road, and to each side
# As Velodyne's driver packs a point.
POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("intensity", "f4"), ("ring", "u2"), ("time", "f4")])


class Load(NamedTuple):
    title: str
    topic: str
    kind: type
    frame: str
    message: Callable[[World], Any]
    traffic: list[Actor]
    winds: bool = True  # the road


def _objects(posts: int) -> Callable[[World], Any]:
    """The traffic, and this many posts beside the road around us."""

    @cache
    def post(road: spline_follower.Road, number: int) -> DetectedObject:
        x, y, heading, _ = road.pose(number // 2 * POST_SPACING)
        side = VERGE if number % 2 else -VERGE
        x, y = x - side * np.sin(heading), y + side * np.cos(heading)
        item = spline_follower.DetectedObject(id=100 + number, tag="Post", x=x, y=y, length=0.3, width=0.3)
        return conversion.fill_object(DetectedObject(), item)

    def message(world: World) -> DetectedObjectArray:
        first = 2 * max(round(world.place.station / POST_SPACING) - posts // 8, 0)
        traffic = [conversion.fill_object(DetectedObject(), actor.box) for actor in world.actors]
        return DetectedObjectArray(objects=traffic + [post(world.road, first + index) for index in range(posts)])

    return message


def _scan(world: World) -> LaserScan:
    reading = scan_of_walls(world, np.random.default_rng(round(world.time * 1e3)))
    fields = {
        name: float(reading.keywords[name]) for name in ("angle_min", "angle_increment", "range_min", "range_max")
    }
    return LaserScan(ranges=array("f", reading.args[1]), **fields)


@cache
def _sweeps() -> list[np.ndarray]:
    """From each metre of the street, which repeats itself."""
    return [Lidar().sweep(street(metre)) for metre in range(BLOCK_LENGTH)]


def packed_cloud(points: np.ndarray, delays: np.ndarray) -> PointCloud2:
    packed = np.zeros(len(points), POINT)
    (packed["x"], packed["y"], packed["z"]), packed["time"] = points.T, delays
    fields = [
        PointField(
            name=name, offset=offset, datatype=PointField.FLOAT32 if kind == "f4" else PointField.UINT16, count=1
        )
        for name, (kind, offset) in POINT.fields.items()
    ]
    sizes = {"height": 1, "width": len(points), "point_step": POINT.itemsize, "row_step": packed.nbytes}
    return PointCloud2(fields=fields, data=array("B", packed.tobytes()), **sizes)


def _cloud(world: World) -> PointCloud2:
    station, delays = world.place.station, Lidar().delays - Lidar().period
    points = _sweeps()[round(station) % BLOCK_LENGTH].copy()
    points[:, 0] -= station - round(station) + world.vehicle.speed * delays
    return packed_cloud(points, delays)


LOADS = {
    "cpu": Load("10 objects", "objects", DetectedObjectArray, "map", _objects(0), TRAFFIC),
    "objects": Load("200 objects", "objects", DetectedObjectArray, "map", _objects(190), TRAFFIC),
    "scan": Load("a 1,080-beam scan", "scan", LaserScan, "base_link", _scan, []),
    "cloud": Load("a 30,000-point cloud", "points", PointCloud2, "base_link", _cloud, [], winds=False),
}
