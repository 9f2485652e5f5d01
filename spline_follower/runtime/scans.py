"""Turns a planar laser scan into detections.

Neighbouring returns form clusters. A small cluster that stands clear of its background is an object, which may move.
Anything else is tagged as a wall, and a long wall is cut into pieces short enough for a box to fit its bends.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..geometry import Array
from ..parameters import Parameters
from ..values import DetectedObject, Detections
from ..values.tracks import WALL_TAG

# In wheelbases:
CLUSTER_GAP = 0.4  # between neighbouring returns, beside the spread of the beams, that still belong to one thing
LARGEST_OBJECT = 2.4  # from end to end; anything longer is a wall
WALL_PIECE = 1.5  # the side of the grid on which walls are cut; it is fixed to the ground, so the pieces stand still
SMALLEST_OBJECT = 0.1  # where beams are closer together than this, a lone return is dust or the edge of something

WIDEST_OBJECT = 1.0  # rad; from close by, the inside of a bend hides the rest of its own wall
NO_RETURN = 0.99  # of range_max; some sensors report a beam that hit nothing as range_max, with noise
BEAM_SPREAD = 3.0  # beam spacings between neighbouring returns from a surface that is seen at a slant of 70°
_YAWS = np.linspace(0, math.pi / 2, 12, endpoint=False)  # that are tried for each box
_AXES = np.array([[np.cos(yaw), np.sin(yaw)] for yaw in (*_YAWS, *(_YAWS + math.pi / 2))])

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]  # x + iy


def read_scan(
    time: float,
    ranges: ArrayLike,
    *,
    angle_min: float,
    angle_increment: float,
    range_min: float,
    range_max: float,
    origin: ArrayLike,
    rotation: ArrayLike,
    parameters: Parameters,
) -> Detections:
    """The fields of a `sensor_msgs/LaserScan`, and the sensor's `origin` and 3 × 3 `rotation` in the road's frame.

    Ranges mean what REP 117 says. A scan that measures nothing at all gets the time NaN, which the follower takes as
    a fault.
    """
    ranges, origin, rotation = (np.asarray(values, float) for values in (ranges, origin, rotation))
    placed = math.isfinite(angle_min + angle_increment + origin[:2].sum() + rotation.sum())
    if not placed or not angle_increment or not 0 <= range_min < range_max or np.isnan(ranges).all():
        return Detections(time=math.nan)

    ranges = np.where(ranges == -math.inf, range_min, ranges)  # too close to measure
    beams = np.flatnonzero((ranges >= range_min) & (ranges > 0) & (ranges < NO_RETURN * range_max))
    ranges, angles = ranges[beams], angle_min + angle_increment * beams
    forward, left = rotation[0, :2] + 1j * rotation[1, :2]
    points = complex(*origin[:2]) + ranges * (np.cos(angles) * forward + np.sin(angles) * left)
    objects = _objects(points, ranges, abs(angle_increment), parameters.vehicle.wheelbase) if len(beams) else []
    reach = max(range_max - parameters.vehicle.nose, range_max / 2)  # wherever on the vehicle the sensor is
    return Detections(time=time, objects=objects, range=reach if math.isfinite(reach) else None)


def _objects(points: Points, ranges: Array, increment: float, wheelbase: float) -> list[DetectedObject]:
    """The returns are in the order of their beams."""
    spacing = ranges * increment
    begins = np.abs(points - np.roll(points, 1)) > CLUSTER_GAP * wheelbase + BEAM_SPREAD * spacing
    if not begins[0]:  # a cluster lies across the seam of a full turn
        order = np.roll(np.arange(len(points)), -int(begins.argmax()))
        points, ranges, spacing, begins = points[order], ranges[order], spacing[order], begins[order]
        begins[0] = True
    first = np.flatnonzero(begins)
    after = np.append(first[1:], len(points))
    last, following = after - 1, after % len(points)

    # Where the neighbouring beam returns from nearer by, the end of a cluster may be hidden.
    hidden = _hides(first - 1, first, points, ranges, spacing) | _hides(following, last, points, ranges, spacing)
    size = np.maximum.reduceat(np.abs(points - np.repeat(points[first], after - first)), first)
    long = (size > LARGEST_OBJECT * wheelbase) | ((last - first) * increment > WIDEST_OBJECT)
    stray = (first == last) & (hidden | (spacing[first] < SMALLEST_OBJECT * wheelbase))

    cluster = np.cumsum(begins) - 1
    cells = np.floor(np.array((points.real, points.imag)) / (WALL_PIECE * wheelbase))
    begins[1:] |= long[cluster[1:]] & (cells[:, 1:] != cells[:, :-1]).any(axis=0)
    pieces = np.flatnonzero(begins)
    kept = ~stray[cluster[pieces]]
    tags = [WALL_TAG if is_wall else "" for is_wall in (long | hidden)[cluster[pieces[kept]]].tolist()]
    return [
        DetectedObject(0, tag, x, y, yaw, 0.0, 0.0, length, width)
        for tag, (x, y, yaw, length, width) in zip(tags, _fit_boxes(points, pieces)[kept].tolist(), strict=True)
    ]


def _hides(neighbour: Indices, end: Indices, points: Points, ranges: Array, spacing: Array) -> Mask:
    """Whether each neighbour is nearer than the end of its cluster, and on almost the same line of sight."""
    nearer = ranges[end] - ranges[neighbour]
    aside_squared = np.abs(points[end] - points[neighbour]) ** 2 - nearer**2
    return (nearer > 0) & (aside_squared < (BEAM_SPREAD * spacing[end]) ** 2)


def _fit_boxes(points: Points, first: Indices) -> Array:
    """x, y, yaw, length and width of the box round each run of points.

    It is the box of least perimeter, which lies along both faces of a corner; that of least area may lie across it.
    """
    projected = _AXES @ np.array((points.real, points.imag))
    low, high = (extreme.reduceat(projected, first, axis=1) for extreme in (np.minimum, np.maximum))
    sizes, middles = (values.reshape(2, len(_YAWS), -1) for values in (high - low, (high + low) / 2))
    best, runs = sizes.sum(axis=0).argmin(axis=0), np.arange(len(first))
    along, across = middles[:, best, runs]
    centres = (along + 1j * across) * np.exp(1j * _YAWS[best])
    return np.column_stack((centres.real, centres.imag, _YAWS[best], *sizes[:, best, runs]))
