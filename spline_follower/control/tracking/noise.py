"""How noisy each object's reports are, and whether its reported velocity can be believed.

Noise is measured by the change in a report's slope from frame to frame, which real motion changes far less. Each object
has its own measure, so that no other can dull it. Each array has a column for the position and one for the velocity.
"""

import numpy as np

from ...geometry import Array
from ...road.swept_path import Points
from ...values.frames import Table

# Lengths and speeds are those for a car.
POSITION_NOISE, RANGE_NOISE = 0.15, 0.002  # m, and m more for each metre of range, until the noise has been measured
VELOCITY_NOISE = 0.4  # m/s, likewise
LEAST_NOISE = np.array([0.01, 0.02])  # m and m/s; stamps and the motion model are no more exact
VELOCITY_TOLERANCE = 0.3  # m/s by which a reported velocity may differ from that of the positions
CHI_SQUARE = 16.0  # with two degrees of freedom, noise exceeds this once in 3,000 times
MEMORY = 20  # frames over which the noise is averaged

NOISE = [
    ("reports", complex, 2),  # the last
    ("slopes", complex, 2),
    ("rate", float),  # 1 / the time between the last two
    ("assumed", float, 2),  # variances, as are the next three
    ("mean_noise", float, 2),  # over all directions
    ("anisotropy", complex, 2),  # how much more than that it is in one direction, at twice the angle of that
    ("noise", float, 2),  # in that direction
    ("mismatch", complex),  # the velocity of the positions less the reported one, smoothed
    ("reports_velocity", bool),  # a detector that measures none reports exactly 0
]


def assumed_deviation(ranges: Array, scale: float) -> Array:
    return POSITION_NOISE * scale + RANGE_NOISE * ranges


def start(tracks: Table, position: Points, velocity: Points, ranges: Array, scale: float) -> None:
    tracks["reports"][:, 0], tracks["reports"][:, 1] = position, velocity
    tracks["assumed"][:, 0] = assumed_deviation(ranges, scale) ** 2
    tracks["assumed"][:, 1] = VELOCITY_NOISE**2 * scale
    tracks["noise"] = tracks["mean_noise"] = tracks["assumed"]
    tracks["reports_velocity"] = velocity != 0


def measure(tracks: Table, position: Points, velocity: Points, interval: Array, weight: Array, scale: float) -> Table:
    """Take the next reports, and say which velocities agree with the positions, as far as their noise can tell.

    `weight` is that of one frame in the smoothed mismatch.
    """
    reports, rate, last_rate = np.array((position, velocity)).T, 1 / interval, tracks["rate"]
    slopes = (reports - tracks["reports"]) * rate[:, None]
    samples = (slopes - tracks["slopes"]) ** 2 / (4 * (rate * (rate + last_rate) + last_rate**2))[:, None]
    samples /= np.maximum(abs(samples) / (CHI_SQUARE / 2 * tracks["noise"]), 1.0)  # else the start of a manoeuvre
    count = np.minimum(np.maximum(tracks["hits"] - 1, 1), MEMORY)[:, None]
    share = (last_rate > 0)[:, None] / count
    tracks["mean_noise"] += share * (abs(samples) - tracks["mean_noise"])
    tracks["anisotropy"] += share * (samples - tracks["anisotropy"])
    caution = tracks["assumed"] * share**3  # a few samples may be small by chance
    least = LEAST_NOISE**2 * (scale * scale, scale)
    tracks["noise"] = noise = np.maximum(tracks["mean_noise"] + abs(tracks["anisotropy"]) + caution, least)

    tracks["mismatch"] += weight * (slopes[:, 0] - (velocity + tracks["reports"][:, 1]) / 2 - tracks["mismatch"])
    tracks["reports"], tracks["slopes"], tracks["rate"] = reports, slopes, rate
    tracks["reports_velocity"] |= velocity != 0
    explained = CHI_SQUARE * weight * (2 * noise[:, 0] * weight * rate**2 + noise[:, 1])
    return tracks["reports_velocity"] & (abs(tracks["mismatch"]) ** 2 < explained + VELOCITY_TOLERANCE**2 * scale)


def turn(tracks: Table, centre: complex, rotation: complex) -> None:
    tracks["reports"] = tracks["reports"] * rotation + (centre * (1 - rotation), 0)
    tracks["slopes"] *= rotation
