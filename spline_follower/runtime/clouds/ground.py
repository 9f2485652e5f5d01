"""Tells the ground, and what is overhead, from what stands in a vehicle's way.

The points lie in the vehicle's frame, on a polar grid. Going outward in each sector, the ground can be no higher than
any nearer return plus the steepest slope. What rises above that bound stands on the ground. A hill is never taken for
an obstacle, and a thing on a hill is found as soon as two of its returns lie above each other.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...parameters import Vehicle
from .layout import Floats

SECTORS = 180
CELL = math.tau / SECTORS  # the depth and the width of a cell, over its distance
INNERMOST = 0.5  # wheelbases to the first ring of cells
SLOPE = 0.2  # the steepest rise or fall of the ground, against the plane on which the vehicle stands
STEP = 0.06  # wheelbases of height that can be driven over: a kerb, a bump, or the sensor's noise
FIELD_OF_VIEW = math.pi / 4  # rad each side of straight ahead, or behind, in which the sensor's reach is measured
WIDEST_GAP = 0.3  # wheelbases of height between two beams, at which both still hit a person

Mask = NDArray[np.bool_]


class Terrain(NamedTuple):
    heights: Floats  # of each point above the ground
    standing: Mask  # the points that are neither ground nor overhead
    ahead: float  # m from the frame's origin within which a person would be found
    behind: float


def survey(x: Floats, y: Floats, z: Floats, vehicle: Vehicle, sensor_z: float | None) -> Terrain:
    """The frame's origin is on the ground, or anywhere above it. With no `sensor_z`, the sensor is on the roof."""
    innermost = INNERMOST * vehicle.wheelbase
    ring = (np.log(np.maximum((x * x + y * y) / innermost**2, 1)) * (0.5 / CELL)).astype(np.int32)
    sector = np.minimum(((np.arctan2(y, x) + math.pi) / CELL).astype(np.int32), SECTORS - 1)
    rings = int(ring.max()) + 1
    cell = (sector * rings + ring).astype(np.intp)
    radii = innermost * np.exp(CELL * np.arange(1, rings + 1, dtype=np.float32))  # of each ring's outer edge
    tolerance = STEP * vehicle.wheelbase + SLOPE * CELL * radii

    lowest = np.full((SECTORS, rings), np.inf, np.float32)
    np.minimum.at(lowest.ravel(), cell, z)
    lowest[_is_sunken(lowest, radii, tolerance)] = np.inf
    ground = np.minimum(_slope_bound(lowest, radii), _sight_bound(lowest, radii, vehicle.height))

    heights = z - ground.take(cell)
    standing = (heights > tolerance.take(ring)) & (heights < vehicle.height)
    if sensor_z is None:
        sensor_z = _ground_under_the_vehicle(lowest) + vehicle.height
    beams = np.where(lowest < ground + tolerance, (lowest - sensor_z) / radii, np.nan)
    side, gap = round(FIELD_OF_VIEW / CELL), WIDEST_GAP * vehicle.wheelbase
    return Terrain(
        heights=heights,
        standing=standing,
        ahead=_reach(beams[SECTORS // 2 - side : SECTORS // 2 + side], radii, gap),
        behind=_reach(beams[np.arange(-side, side)], radii, gap),
    )


def _slope_bound(lowest: Floats, radii: Floats) -> Floats:
    """The highest that the ground can be in each cell, having risen from the vehicle and from each nearer return."""
    rise = SLOPE * radii
    return np.minimum(np.minimum.accumulate(lowest - rise, axis=1), 0) + rise


def _sight_bound(lowest: Floats, radii: Floats, height: float) -> Floats:
    """The ground also lies below each beam that passes over it, from a sensor that is at most this high."""
    return height + radii * np.minimum.accumulate(((lowest - height) / radii)[:, ::-1], axis=1)[:, ::-1]


def _is_sunken(lowest: Floats, radii: Floats, tolerance: Floats) -> Mask:
    """Cells that lie lower than the ground can have fallen: a reflection in a puddle, or the valley under a bridge."""
    fall, is_ground = SLOPE * radii, lowest <= _slope_bound(lowest, radii) + tolerance
    floor = np.maximum.accumulate(np.where(is_ground, lowest + fall, -np.inf), axis=1) - fall
    return lowest < floor - 2 * tolerance


def _ground_under_the_vehicle(lowest: Floats) -> float:
    """The median of each sector's nearest return."""
    nearest = np.sort(lowest[np.arange(SECTORS), (lowest < np.inf).argmax(axis=1)])
    return min(float(nearest[np.count_nonzero(nearest < np.inf) // 2]), 0.0)


def _reach(beams: Floats, radii: Floats, widest_gap: float) -> float:
    """How far out the ground is seen, by beams that are close enough together.

    `beams` holds the slope of the beam to each cell of ground, or NaN. The best sector counts, since another may be
    blocked by the vehicle ahead, which says nothing of the sensor.
    """
    sectors, rings = np.nonzero(~np.isnan(beams))
    if not len(rings):
        return 0.0
    distances, begins = radii[rings] / math.exp(CELL), np.diff(sectors, prepend=-1) > 0
    spread = np.where(begins, 0.0, np.abs(np.diff(beams[sectors, rings], prepend=0.0)))
    is_wide = spread * distances > widest_gap
    wide_before = np.cumsum(is_wide) - is_wide
    counts = wide_before == np.maximum.accumulate(wide_before * begins)  # up to the first wide gap of each sector
    return float(np.where(is_wide, widest_gap / np.maximum(spread, 1e-9), distances)[counts].max())
