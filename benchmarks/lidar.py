"""A spinning lidar among upright boxes on sloping ground, for the tests and the benchmarks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

BLOCK_LENGTH = 26  # m after which `street` repeats itself


class Block(NamedTuple):
    """By the middle of its footprint."""

    x: float
    y: float
    length: float
    width: float
    top: float
    bottom: float = 0.0
    yaw: float = 0.0


class Lidar(NamedTuple):
    """The default has 30,016 beams, and is on the roof of a car whose rear axle is at the origin."""

    rings: int = 32
    columns: int = 938
    lowest: float = -25.0  # degrees
    highest: float = 6.0
    x: float = 1.35
    z: float = 1.9
    reach: float = 120.0
    period: float = 0.1

    @property
    def delays(self) -> np.ndarray:
        """Of each beam, after the first. The sweep begins and ends behind."""
        return np.tile(np.arange(self.columns) / self.columns * self.period, self.rings)

    def sweep(
        self,
        blocks: Iterable[Block] = (),
        grade: float = 0.0,
        foot: float = 0.0,
        speed: float = 0.0,
        yaw_rate: float = 0.0,
    ) -> np.ndarray:
        """A row for each beam, in the vehicle's frame as it was at that moment; NaN where it hits nothing.

        The ground is level up to x = `foot`, and has this grade beyond. The vehicle moves off from the origin.
        """
        elevation = np.repeat(np.radians(np.linspace(self.lowest, self.highest, self.rings)), self.columns)
        azimuth, turn = self.delays / self.period * 2 * np.pi - np.pi, yaw_rate * self.delays
        level = np.cos(elevation) * np.exp(1j * azimuth)
        start = speed * self.delays * np.sinc(turn / 2 / np.pi) * np.exp(0.5j * turn) + self.x * np.exp(1j * turn)
        way, rise = level * np.exp(1j * turn), np.sin(elevation)
        with np.errstate(all="ignore"):
            flat, hill = -self.z / rise, (grade * (start.real - foot) - self.z) / (rise - grade * way.real)
            hits = [
                np.where((flat > 0) & ((start + flat * way).real <= foot), flat, np.inf),
                np.where((hill > 0) & ((start + hill * way).real > foot), hill, np.inf),
            ]
            for block in blocks:
                ground, axis = grade * max(block.x - foot, 0.0), np.exp(-1j * block.yaw)
                origin, heading = (start - complex(block.x, block.y)) * axis, way * axis
                slabs = [
                    ((low - begin) / step, (high - begin) / step)
                    for begin, step, low, high in (
                        (origin.real, heading.real, -block.length / 2, block.length / 2),
                        (origin.imag, heading.imag, -block.width / 2, block.width / 2),
                        (self.z, rise, ground + block.bottom, ground + block.top),
                    )
                ]
                enters, leaves = np.min(slabs, axis=1).max(axis=0), np.max(slabs, axis=1).min(axis=0)
                hits.append(np.where((enters > 0) & (enters < leaves), enters, np.inf))
        distance = np.min(hits, axis=0)
        distance[distance > self.reach] = np.nan
        return np.column_stack([self.x + distance * level.real, distance * level.imag, self.z + distance * rise])


def street(station: float = 0.0) -> list[Block]:
    """House fronts on both sides, with parked cars and posts before them, as seen from this far along it."""
    blocks = []
    for x in np.arange(-4, 6) * BLOCK_LENGTH - station:
        for side in (-1, 1):
            blocks += [Block(x, side * 11, 21, 4, 8), Block(x + 7, side * 7, 0.2, 0.2, 4)]
            blocks += [Block(x + ahead, side * 4.5, 4.5, 1.8, 1.5, bottom=0.2) for ahead in (0, 13)]
    return blocks
