"""Kinks and gaps: a kink is cut out, and what is missing is bridged in line with both sides."""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...wording import counted
from .trail import CONTROL_SPACING, Trail

_SOFT_CORNER = math.radians(60)  # rounding a sharper one would leave the road
_LONGEST_TRANSITION = 40.0  # m in which a bridge comes into line with a long gap


def room_to_move(aside: np.ndarray | float, spacing: np.ndarray | float) -> np.ndarray:
    """The length in which to move this far sideways: at a radius of 40 m, unless close points tell of a small road."""
    return np.maximum(8 * aside, np.minimum(15 * np.sqrt(aside), 25 * spacing))


def cut_kinks(trail: Trail, notes: list[str]) -> Trail:
    """Drop the points round each lone sidestep (a lane change) and each soft corner of a densely sampled polyline."""
    if len(trail) < 8:
        return trail
    # A kink falls on one point or between two, so points are taken in pairs.
    turns, sizes = trail.turns, np.abs(trail.turns)
    pairs = sizes + np.roll(sizes, -1)
    beside = np.maximum(np.roll(pairs, 2), np.roll(pairs, -2))
    lone = (pairs > 5 * beside) & (pairs > max(0.01, 10 * np.median(sizes))) & (pairs == maximum_filter1d(pairs, 3))
    lone[:2] = lone[-3:] = False
    legs = np.flatnonzero(lone & ~np.roll(lone, 1))
    if not len(legs):
        return trail
    first, second, step = turns[legs], turns[legs + 1], trail.steps[legs]
    spacing = np.maximum(trail.steps[legs - 2], trail.steps[legs + 2])
    middles = trail.stations[legs] + step * np.abs(second) / pairs[legs]
    room = np.diff(np.r_[-middles[0], middles, 2 * trail.length - middles[-1]])
    room = np.minimum(room[:-1], room[1:]) / 2 - 1.6 * spacing
    angle = np.abs(first + second)
    sidesteps = (angle < pairs[legs] / 2) & (spacing <= 2 * CONTROL_SPACING) & (step > 1.05 * spacing)
    corners = (angle > 0.9 * pairs[legs]) & (angle < _SOFT_CORNER) & (spacing <= CONTROL_SPACING)
    # A corner is cut by a quarter of reach × angle: 0.1 m, unless the points are too far apart for that.
    corners &= beside[legs] < 0.05 * pairs[legs]
    aside = step * np.sin(np.minimum(pairs[legs] / 2, math.pi / 2))
    sidesteps &= step < room_to_move(aside, spacing)
    reach = np.where(sidesteps, room_to_move(aside, spacing) / 2, np.maximum(3 * spacing, 0.4 / pairs[legs]))
    reach = np.minimum(reach, room)
    corners &= reach > spacing / 2
    sidesteps &= reach > 0
    for chosen, verb, noun in ((sidesteps, "Eased", "sideways jump"), (corners, "Rounded", "corner")):
        if chosen.any():
            notes.append(f"{verb} {counted(chosen.sum(), noun)}, from station {middles[chosen][0]:.1f} m.")
    cut = sidesteps | corners
    return trail.without(trail.within((middles - reach)[cut], (middles + reach)[cut]))


def bridge_gaps(trail: Trail, scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots for the spline, and the index among them of each point of the trail's path.

    A cubic spline swings wide where a long leg meets short ones, so such a leg gets knots of its own.
    """
    steps, count = trail.steps, len(trail.steps)
    padded = np.pad(steps, 2, "wrap") if trail.closed else np.pad(steps, 2, constant_values=np.inf)
    gaps = np.flatnonzero(steps > 3 * np.minimum(padded[1:-3], padded[3:-1]))
    if not len(gaps):
        return trail.path, np.arange(count + 1)
    length = steps[gaps]
    # The direction of noisy points shows only over a longer way.
    baseline = np.minimum(5000 * np.maximum(scatters[gaps], scatters[(gaps + 1) % len(trail)]), length / 4)
    near_before, far_before, near_after, far_after = (np.maximum(padded[gaps + at], baseline) for at in (1, 0, 3, 4))
    leaving = _lean(trail, trail.stations[gaps], trail.legs[gaps], -near_before, -far_before)
    arriving = _lean(trail, trail.stations[gaps + 1], -trail.legs[gaps], near_after, far_after)
    transition = np.minimum(length, _LONGEST_TRANSITION)
    finest = np.maximum(np.minimum(padded[gaps + 1], padded[gaps + 3]), transition / 12)

    pieces = np.ones(count, int)
    pieces[gaps] = np.clip(np.ceil(length / finest - 0.01), 2, 400)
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


def _lean(trail: Trail, ends: np.ndarray, gaps: np.ndarray, near: np.ndarray, far: np.ndarray) -> np.ndarray:
    """The angle from each gap to the road at one end of it. `near` and `far` are two signed steps away from it."""
    stations = np.array([ends, ends + near, ends + near + far])
    end, first, second = trail.at(stations % trail.length if trail.closed else stations)
    lean, further = np.angle((end - first) * gaps.conj()), np.angle((first - second) * (end - first).conj())
    near, far, length = np.abs(end - first), np.abs(first - second), np.abs(gaps)
    # Short legs carry their own arc on to the gap, as long as that is part of the turn there.
    carried = np.clip(further * near / (near + far + 1e-9), np.minimum(lean, 0), np.maximum(lean, 0))
    leans = np.where(np.maximum(near, far) < length / 1.5, lean - carried, lean * length / (length + near))
    return np.where(near > 1e-9, leans, 0.0)
