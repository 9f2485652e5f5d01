"""A planar scanner of 1,080 beams on a road between two walls."""

from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from spline_follower.runtime.scans import read_scan
from spline_follower.sim.world import World

ANGLES, RANGE, NOISE = np.linspace(-2.35, 2.35, 1080), 60.0, 0.01  # rad, m, m
RATE = 40.0  # Hz
WALLS = 3.5  # m to each side


def scan_of_walls(world: World, rng: np.random.Generator) -> partial:
    """The reading of a scan from the rear axle, ready to be called."""
    car = world.truth()
    x, y, heading, _ = world.road.shape(world.place.station + np.arange(-RANGE, RANGE, 2.0))
    ranges = np.full(len(ANGLES), np.inf)
    for side in (1j * WALLS, -1j * WALLS):
        wall = x - car.x + 1j * (y - car.y) + side * np.exp(1j * heading)
        along_beams = wall[:, None] * np.exp(-1j * (car.yaw + ANGLES))  # each beam lies along the real axis
        piece, beam = np.nonzero(along_beams[:-1].imag * along_beams[1:].imag < 0)
        start, end = along_beams[piece, beam], along_beams[piece + 1, beam]
        hits = (start.real * end.imag - end.real * start.imag) / (end - start).imag
        np.minimum.at(ranges, beam[hits > 0], hits[hits > 0])
    return partial(
        read_scan,
        world.time,
        ranges + rng.normal(0, NOISE, len(ranges)),
        angle_min=ANGLES[0],
        angle_increment=ANGLES[1] - ANGLES[0],
        range_min=0.1,
        range_max=RANGE,
        origin=(car.x, car.y, 0.5),
        rotation=Rotation.from_euler("z", car.yaw).as_matrix(),
        parameters=world.parameters,
    )
