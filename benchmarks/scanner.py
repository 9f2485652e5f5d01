"""A planar scanner of 1,080 beams, traced against walls and boxes. Points are x + iy."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from spline_follower import Road
from spline_follower.runtime.scans import read_scan
from spline_follower.sim.world import World

ANGLES, RANGE, NOISE = np.linspace(-2.35, 2.35, 1080), 60.0, 0.01  # rad, m, m
RATE = 40.0  # Hz
WALLS = 3.5  # m to each side
CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


def outline(x: float, y: float, yaw: float, length: float, width: float) -> np.ndarray:
    """The starts and the ends of a box's sides."""
    corners = complex(x, y) + np.exp(1j * yaw) * (CORNERS.real * length + 1j * CORNERS.imag * width)
    return np.array([corners, np.roll(corners, 1)])


def walls(road: Road, stations: np.ndarray, aside: float) -> np.ndarray:
    x, y, heading, _ = road.shape(stations)
    lines = [x + 1j * y + side * np.exp(1j * heading) for side in (1j * aside, -1j * aside)]
    return np.hstack([[line[:-1], line[1:]] for line in lines])


def traced(sides: np.ndarray, origin: complex = 0j, angles: np.ndarray = ANGLES) -> np.ndarray:
    start, end = (sides - origin)[:, :, None] * np.exp(-1j * angles)  # with each beam along the real axis
    side, beam = np.nonzero(start.imag * end.imag < 0)
    start, end = start[side, beam], end[side, beam]
    hits, ranges = (start.real * end.imag - end.real * start.imag) / (end - start).imag, np.full(len(angles), np.inf)
    np.minimum.at(ranges, beam[hits > 0], hits[hits > 0])
    return ranges


def scan_of(world: World, rng: np.random.Generator, sides: np.ndarray | None = None, reach: float = RANGE) -> partial:
    """The reading of a scan from the rear axle, ready to be called. With no `sides`, it is of the world's actors."""
    car = world.truth()
    if sides is None:
        boxes = [actor.box for actor in world.actors]
        sides = np.hstack([outline(box.x, box.y, box.yaw, box.length, box.width) for box in boxes])
    return partial(
        read_scan,
        world.time,
        traced(sides, complex(car.x, car.y), car.yaw + ANGLES) + rng.normal(0, NOISE, len(ANGLES)),
        angle_min=ANGLES[0],
        angle_increment=ANGLES[1] - ANGLES[0],
        range_min=0.1,
        range_max=reach,
        origin=(car.x, car.y, 0.5),
        rotation=Rotation.from_euler("z", car.yaw).as_matrix(),
        parameters=world.parameters,
    )


def scan_of_walls(world: World, rng: np.random.Generator) -> partial:
    return scan_of(world, rng, walls(world.road, world.place.station + np.arange(-RANGE, RANGE, 2.0), WALLS))
