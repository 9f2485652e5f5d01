"""Paths with cusps, as an Ackermann planner draws them."""

import math

import numpy as np

# Each piece is a signed length in a car's metres, and a curvature as the steering gives it: left is positive.
THREE_POINT_TURN = [(4, 0), (5.76, 1 / 5.5), (-5.76, -1 / 5.5), (5.76, 1 / 5.5), (8, 0)]
INTO_A_BAY = [(14, 0), (-1, 0), (-8.64, -1 / 5.5), (-4, 0)]
STARTING_BACKWARDS = [(-3, 0), (-6, 1 / 6), (4, -1 / 6), (15, 0)]
PARALLEL_PARKING = [(8, 0), (-3.6, -1 / 5), (-3.6, 1 / 5), (0.6, 0)]


def drawn(pieces, scale=1.0, spacing=0.25, yaw=0.0):
    """The points and the yaws."""
    places, yaws = [0j], [yaw]
    for length, curvature in pieces:
        count = math.ceil(abs(length) / spacing)
        turn = length / count * curvature
        for _ in range(count):
            places.append(places[-1] + length / count * np.sinc(turn / math.tau) * np.exp(1j * (yaws[-1] + turn / 2)))
            yaws.append(yaws[-1] + turn)
    return np.c_[np.real(places), np.imag(places)] * scale, np.array(yaws)
