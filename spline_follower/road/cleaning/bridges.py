"""Gaps: what is missing is bridged in line with both sides."""

import numpy as np

from .trail import Trail

_GAP_RATIO = 3.0  # a leg this much longer than a neighbour is a gap
_MAX_TRANSITION = 40.0  # m in which a bridge comes into line with a long gap
_BASELINE = 5000  # times the scatter; the direction of noisy points shows only over such a way
_TRANSITION_KNOTS, _MAX_KNOTS = 12, 400  # in a transition, and in a whole gap


def bridge_gaps(trail: Trail, scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots for the spline, and the index among them of each point of the trail's path.

    A cubic spline swings wide where a long leg meets short ones, so such a leg gets knots of its own.
    """
    steps, count = trail.steps, len(trail.steps)
    padded = np.pad(steps, 2, "wrap") if trail.closed else np.pad(steps, 2, constant_values=np.inf)
    gaps = np.flatnonzero(steps > _GAP_RATIO * np.minimum(padded[1:-3], padded[3:-1]))
    if not len(gaps):
        return trail.path, np.arange(count + 1)
    length = steps[gaps]
    baseline = np.minimum(_BASELINE * np.maximum(scatters[gaps], scatters[(gaps + 1) % len(trail)]), length / 4)
    near_before, far_before, near_after, far_after = (np.maximum(padded[gaps + at], baseline) for at in (1, 0, 3, 4))
    leaving = _tangent_angle(trail, trail.stations[gaps], trail.legs[gaps], -near_before, -far_before)
    arriving = _tangent_angle(trail, trail.stations[gaps + 1], -trail.legs[gaps], near_after, far_after)
    transition = np.minimum(length, _MAX_TRANSITION)
    finest = np.maximum(np.minimum(padded[gaps + 1], padded[gaps + 3]), transition / _TRANSITION_KNOTS)

    pieces = np.ones(count, int)
    pieces[gaps] = np.clip(np.ceil(length / finest - 0.01), 2, _MAX_KNOTS)
    anchors = np.r_[0, np.cumsum(pieces)]
    knots = np.empty(anchors[-1] + 1, complex)
    knots[anchors] = trail.path
    new = np.setdiff1d(np.arange(len(knots)), anchors, assume_unique=True)
    gap = np.repeat(np.arange(len(gaps)), pieces[gaps] - 1)
    leg = gaps[gap]
    along = (new - anchors[leg]) / pieces[leg] * length[gap]
    # Cubic Hermite terms, in the frame of the leg. The stretch makes them follow a circular arc.
    stretch = 1 / np.cos((np.abs(leaving) + np.abs(arriving)) / 4) ** 2
    local = along + 0j
    for distance, tangent, sign in ((along, leaving, 1), (length[gap] - along, arriving, -1)):
        fade = np.maximum(1 - distance / transition[gap], 0) ** 2
        local += sign * (stretch * np.exp(1j * tangent) - 1)[gap] * distance * fade
    knots[new] = trail.points[leg] + local * trail.legs[leg] / steps[leg]
    return knots, anchors


def _tangent_angle(trail: Trail, ends: np.ndarray, gaps: np.ndarray, near: np.ndarray, far: np.ndarray) -> np.ndarray:
    """The angle from each gap to the road at one end of it. `near` and `far` are two signed steps away from it."""
    stations = np.array([ends, ends + near, ends + near + far])
    end, first, second = trail.at(stations % trail.length if trail.closed else stations)
    angle, further = np.angle((end - first) * gaps.conj()), np.angle((first - second) * (end - first).conj())
    near, far, length = np.abs(end - first), np.abs(first - second), np.abs(gaps)
    # Short legs carry their own arc on to the gap, as long as that is part of the turn there.
    carried = np.clip(further * near / (near + far + 1e-9), np.minimum(angle, 0), np.maximum(angle, 0))
    angles = np.where(np.maximum(near, far) < length / 1.5, angle - carried, angle * length / (length + near))
    return np.where(near > 1e-9, angles, 0.0)
