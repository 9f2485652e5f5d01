"""Turns a planar laser scan into detections.

Neighbouring returns form clusters. A small cluster that stands clear of its background is an object, which may move.
Anything else is tagged as a wall, and a long wall is cut into pieces short enough for a box to fit its bends.
A speck of one or two returns may be rain or a thin pole. It gets a low score, so that later scans must confirm it.
"""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import median_filter

from ..geometry import Array
from ..parameters import Parameters
from ..values import DetectedObject, Detections
from ..values.tracks import WALL_TAG

# In wheelbases:
CLUSTER_GAP = 0.4  # between neighbouring returns, beside the spread of the beams, that still belong to one thing
LARGEST_OBJECT = 2.4  # from end to end; anything longer is a wall
WALL_PIECE = 1.5  # the side of the grid on which walls are cut; it is fixed to the ground, so the pieces stand still
SMALLEST_OBJECT = 0.1  # a speck that is narrower than this is the more likely to be rain or dust, the narrower it is

SPECK = 2  # returns
SPECK_SCORE = 0.1  # of a speck as wide as SMALLEST_OBJECT
WIDEST_OBJECT = 1.0  # rad; from close by, the inside of a bend hides the rest of its own wall
SEAM = 0.05  # rad that a full turn may leave out, and still look every way
NO_RETURN = 0.99  # of range_max; some sensors report a beam that hit nothing as range_max, with noise
BEAM_SPREAD = 3.0  # beam spacings between neighbouring returns from a surface that is seen at a slant of 70°
SPIKE = 0.04  # wheelbases by which a speck must lie off the surface round it, beside the spread of the beams
CORNER_PREFERENCE = 0.97  # of its perimeter counts for a box that lies along the faces of a corner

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
    heading: float | None = None,
    time_increment: float = 0.0,
    velocity: tuple[float, float] = (0.0, 0.0),
    yaw_rate: float = 0.0,
) -> Detections:
    """The fields of a `sensor_msgs/LaserScan`, and the sensor's `origin` and 3 × 3 `rotation` in the road's frame.

    `heading` is the vehicle's, if the sensor does not face forward. With `time_increment`, each beam is placed by the
    sensor's `velocity` and `yaw_rate` in the road's frame. Ranges mean what REP 117 says. A scan with no valid beam
    gets the time NaN, which the follower takes as a fault.
    """
    ranges, origin, rotation = (np.asarray(values, float) for values in (ranges, origin, rotation))
    ranges = np.where(ranges == -math.inf, max(range_min, 1e-3), ranges)  # too close to measure
    if parameters.objects.nan_is_clear:
        ranges = np.where(np.isnan(ranges), math.inf, ranges)
    valid = (ranges >= range_min) & (ranges > 0)
    placed = math.isfinite(angle_min + angle_increment + origin[:2].sum() + rotation.sum())
    if not placed or not angle_increment or not 0 <= range_min < range_max or not valid.any():
        return Detections(time=math.nan)

    beams = np.flatnonzero(valid & (ranges < NO_RETURN * range_max))
    angles, forward, left = angle_min + angle_increment * beams, complex(*rotation[:2, 0]), complex(*rotation[:2, 1])
    points = ranges[beams] * (np.cos(angles) * forward + np.sin(angles) * left)
    if time_increment and math.isfinite(time_increment + yaw_rate + sum(velocity)):
        late = time_increment * beams
        points = points * np.exp(1j * yaw_rate * late) + complex(*velocity) * late
    points += complex(*origin[:2])
    increment, vehicle = abs(angle_increment), parameters.vehicle
    objects = _objects(points, ranges[beams], beams, increment, vehicle.wheelbase) if len(beams) else []

    def reach(direction: complex) -> float | None:
        """Beyond the bumper that way, wherever on the vehicle the sensor is; 0 if no beam points there."""
        bearing = math.atan2((direction * left.conjugate()).real, (direction * forward.conjugate()).real)
        half_span = angle_increment * (len(ranges) - 1) / 2
        if abs(math.remainder(bearing - angle_min - half_span, math.tau)) > abs(half_span) + SEAM:
            return 0.0
        return max(range_max - vehicle.nose, range_max / 2) if range_max < math.inf else None

    ahead = forward if heading is None else cmath.rect(1.0, heading)
    return Detections(time=time, objects=objects, range=reach(ahead), rear_range=reach(-ahead))


def _objects(points: Points, ranges: Array, beams: Indices, increment: float, wheelbase: float) -> list[DetectedObject]:
    """The returns are in the order of their beams. A raindrop or a stray echo neither joins nor splits a surface."""
    profile, spacing = np.full(beams[-1] + 3, math.inf), ranges * increment
    profile[beams + 1] = ranges
    surface = median_filter(profile, 2 * SPECK + 1, mode="nearest")[beams + 1]
    is_narrow = SPECK * spacing < SMALLEST_OBJECT * wheelbase
    lone = is_narrow & (abs(surface - ranges) > SPIKE * wheelbase + BEAM_SPREAD * spacing)
    specks = [
        DetectedObject(0, "", point.real, point.imag, score=score)
        for point, score in zip(points[lone].tolist(), _score(spacing[lone], wheelbase).tolist(), strict=True)
    ]
    if lone.all():
        return specks
    apart = np.diff((beams - lone.cumsum())[~lone], prepend=0) > 1
    apart[0] = (beams[0] - beams[-1]) * increment + math.tau > 2.5 * increment
    return _clusters(points[~lone], ranges[~lone], apart, increment, wheelbase) + specks


def _score(width: Array, wheelbase: float) -> Array:
    return SPECK_SCORE * (width / (SMALLEST_OBJECT * wheelbase)) ** 2


def _clusters(points: Points, ranges: Array, apart: Mask, increment: float, wheelbase: float) -> list[DetectedObject]:
    """`apart` marks the returns whose beam is no neighbour of the one before."""
    spacing = ranges * increment
    begins = apart | (np.abs(points - np.roll(points, 1)) > CLUSTER_GAP * wheelbase + BEAM_SPREAD * spacing)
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
    stray = (first == last) & hidden  # the edge of something
    scores = np.where(after - first <= SPECK, _score((after - first) * spacing[first], wheelbase), 1.0)

    cluster = np.cumsum(begins) - 1
    cells = np.floor(np.array((points.real, points.imag)) / (WALL_PIECE * wheelbase))
    begins[1:] |= long[cluster[1:]] & (cells[:, 1:] != cells[:, :-1]).any(axis=0)
    pieces = np.flatnonzero(begins)
    kept = ~stray[cluster[pieces]]
    tags = [WALL_TAG if is_wall else "" for is_wall in (long | hidden)[cluster[pieces[kept]]].tolist()]
    boxes = np.column_stack((_fit_boxes(points, pieces), scores[cluster[pieces]]))[kept].tolist()
    return [
        DetectedObject(0, tag, x, y, yaw, length=length, width=width, score=score if score < 0.5 else None)
        for tag, (x, y, yaw, length, width, score) in zip(tags, boxes, strict=True)
    ]


def _hides(neighbour: Indices, end: Indices, points: Points, ranges: Array, spacing: Array) -> Mask:
    """Whether each neighbour is nearer than the end of its cluster, and on almost the same line of sight."""
    nearer = ranges[end] - ranges[neighbour]
    aside_squared = np.abs(points[end] - points[neighbour]) ** 2 - nearer**2
    return (nearer > 0) & (aside_squared < (BEAM_SPREAD * spacing[end]) ** 2)


def _fit_boxes(points: Points, first: Indices) -> Array:
    """x, y, yaw, length and width of the box round each run of points.

    It lies along the run's chord, or along the longer face of its corner, whichever gives less perimeter.
    """
    counts = np.diff(first, append=len(points))
    local = points - points[first].repeat(counts)
    chords = local[first + counts - 1]
    aside = np.abs((local * chords.conj().repeat(counts)).imag)
    is_corner = aside == np.maximum.reduceat(aside, first).repeat(counts)
    corners = local[np.maximum.reduceat(np.arange(len(points)) * is_corner, first)]
    yaws = np.angle([chords, np.where(abs(corners) > abs(chords - corners), corners, chords - corners)])
    turned = local * np.exp(-1j * yaws).repeat(counts, axis=1)
    low, high = (
        each.reduceat(np.array((turned.real, turned.imag)), first, axis=2) for each in (np.minimum, np.maximum)
    )
    perimeters = (high - low).sum(axis=0)
    best, runs = (CORNER_PREFERENCE * perimeters[1] < perimeters[0]).astype(int), np.arange(len(first))
    (along, across), yaw = (high + low)[:, best, runs] / 2, yaws[best, runs]
    centres = points[first] + (along + 1j * across) * np.exp(1j * yaw)
    return np.column_stack((centres.real, centres.imag, yaw, *(high - low)[:, best, runs]))
