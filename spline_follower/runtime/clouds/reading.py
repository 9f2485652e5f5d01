"""From a cloud's points to one frame of detections."""

import math
from collections.abc import Iterable

import numpy as np

from ...geometry import Array
from ...parameters import Vehicle
from ...values import Detections
from .clusters import boxes
from .ground import survey
from .layout import BadCloud, Cloud, Floats

# In wheelbases:
FARTHEST = 60.0  # returns from beyond this are left out, which bounds the grids
MIRRORS = 0.08  # beside the body, in which a return is still from our own vehicle
BUMPERS = 0.02  # the same before and behind it


def read_cloud(
    time: float,
    cloud: Cloud,
    *,
    to_vehicle: Array,
    to_road: Array,
    vehicle: Vehicle,
    speed: float = 0.0,
    yaw_rate: float = 0.0,
) -> Detections:
    """`to_vehicle` leads from the cloud's frame to that of odometry's point, and `to_road` on from there at `time`.

    `speed` and `yaw_rate` are the vehicle's, to correct for its motion during the sweep.
    """
    x, y, z = (_combined(cloud.points, row).astype(np.float32, copy=False) for row in to_vehicle[:3])
    # Drivers write a beam that hit nothing as NaN, as infinity or as the sensor's own place.
    is_return = (x * x + y * y + z * z < (FARTHEST * vehicle.wheelbase) ** 2) & cloud.points.any(axis=0)
    kept = np.flatnonzero(is_return & ~_is_own_body(x, y, vehicle))
    if not len(kept):
        raise BadCloud("has no valid point outside the vehicle")
    x, y, z = x[kept], y[kept], z[kept]
    if cloud.delays is not None:
        x, y = _as_seen_at_the_stamp(x, y, cloud.delays[kept], speed, yaw_rate)

    terrain = survey(x, y, z, vehicle, _sensor_z(to_vehicle, vehicle))
    if terrain.heights.min() >= vehicle.height:
        raise BadCloud("lies wholly above the vehicle, so its frame or vehicle.height is wrong")
    standing = np.flatnonzero(terrain.standing)
    points = x[standing], y[standing], z[standing]
    east, north = (_combined(points, np.append(row, 0.0)) for row in to_road[:2, :3])
    return Detections(
        time=time,
        objects=boxes(east, north, terrain.heights[standing], complex(*to_road[:2, 3]), vehicle.wheelbase),
        range=max(terrain.ahead - vehicle.nose + vehicle.odometry_offset, 0.0),
        rear_range=max(terrain.behind - vehicle.rear_overhang - vehicle.odometry_offset, 0.0),
    )


def _combined(points: Iterable[Floats], row: Array) -> Floats:
    """One coordinate after a transform. A matrix product would wake the threads of the BLAS library."""
    (x, y, z), (a, b, c, shift) = points, row.tolist()
    return a * x + b * y + c * z + shift


def _sensor_z(to_vehicle: Array, vehicle: Vehicle) -> float | None:
    """A cloud in the vehicle's frame, or in a fixed one, does not say where its sensor is."""
    x, y, z = to_vehicle[:3, 3].tolist()
    return z if z and math.hypot(x, y) < vehicle.nose + vehicle.width else None


def _is_own_body(x: Floats, y: Floats, vehicle: Vehicle) -> np.ndarray:
    middle = (vehicle.nose - vehicle.rear_overhang) / 2 - vehicle.odometry_offset
    half_length = (vehicle.nose + vehicle.rear_overhang) / 2 + BUMPERS * vehicle.wheelbase
    return (np.abs(x - middle) < half_length) & (np.abs(y) < vehicle.width / 2 + MIRRORS * vehicle.wheelbase)


def _as_seen_at_the_stamp(x: Floats, y: Floats, delays: Floats, speed: float, yaw_rate: float) -> tuple[Floats, Floats]:
    """Each point was measured from a little farther along the vehicle's arc."""
    way, turn = speed * delays, yaw_rate * delays
    cos, sin = np.cos(turn), np.sin(turn)
    return x * cos - y * sin + way, x * sin + y * cos + way * turn / 2
