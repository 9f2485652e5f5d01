"""Kinks: places where the direction changes at once, as at a corner, a jump of the localiser or a change of lane.

All are mended in one way: the sudden change of direction at each point of the kink is spread over a reach to both
sides. That adds a small correction to the points nearby, and so keeps the shape of a bend in which the kink lies.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ...wording import counted
from .jitter import thin
from .median import running_median
from .trail import CONTROL_SPACING, Trail

_MIN_TURN = 0.01  # rad; a smaller kink does no harm
_MAX_TURN_NOISE = 0.02  # rad; kinks are looked for among points far enough apart to have no more
_PROMINENCE = 6.0  # of a kink over the noise of the turns, as a factor
# A real bend starts and ends gradually. Beside a kink the road turns by at most this share of the kink's sharpest turn:
_BESIDE_CORNER = 0.05
_BESIDE_SIDESTEP = 0.15
_BESIDE_LEAP = 0.25  # a leg that is longer than its neighbours is further evidence
_MAX_CORNER = math.radians(60)  # rounding a sharper corner would leave the road
_CORNER_CUT = 0.1  # m by which a corner is cut
_JUMP_CUT = 1.5  # the same for a corner with a jump in it, as a factor of the jump
_MIN_JUMP, _MAX_JUMP = 0.1, 8.0  # m aside; less is noise, and more than two lanes is the road's own shape
_EASY_RADIUS = 40.0  # m, at which a jump or a seam is eased where there is room
_MARGIN = 3  # points on each side of a kink that show the road's own course


class _Kink(NamedTuple):
    first: int  # point
    last: int
    changes: np.ndarray  # of the direction's unit vector at each point, less the road's own bending
    turn: float  # rad in all, likewise
    aside: float  # m that the legs go in directions outside that turn
    spacing: float  # m between the points beside it
    beside: float  # the turns there, as a share of its own sharpest

    def reach(self, max_cut: float) -> float:
        """For an easy radius, unless close points tell of a small road, or its turn would be cut by over `max_cut`."""
        for_step = max(5 * self.aside, min(math.sqrt(1.5 * _EASY_RADIUS * self.aside), 20 * self.spacing))
        return min(max(for_step, _EASY_RADIUS * self.turn), self.reach_to_cut(max_cut))

    def reach_to_cut(self, depth: float) -> float:
        return 3 * depth / max(math.sin(self.turn / 2), 1e-9)


def ease_kinks(trail: Trail, notes: list[str]) -> Trail:
    """Ease each jump or sidestep of an open trail, and round each soft corner of a densely sampled polyline."""
    if len(trail) < 2 * _MARGIN + 2 or np.abs(np.diff(trail.turns[1:-1])).max() < _MIN_TURN:
        return trail
    coarse = thin(trail.only(slice(None, None, _stride(trail))))
    sharp = _sharp_turns(coarse)
    pairs = [_kink(coarse, one[0], other[1]) for one, other in pairwise(sharp)]
    jumps, in_jumps = [], set[int]()
    for kink in sorted(pairs, key=lambda each: -each.aside):  # a turn between two others goes with the wider step
        if in_jumps.isdisjoint((kink.first, kink.last)) and _is_jump(coarse, kink):
            jumps.append((kink, kink.reach(_JUMP_CUT * kink.aside)))
            in_jumps.update(range(kink.first, kink.last + 1))
    # A corner's reach ends at the next one, so a resampled polygon becomes an even bend.
    apart = np.diff(np.r_[-np.inf, coarse.stations[[first for first, _ in sharp]], np.inf])
    corners = []
    for (first, last), room in zip(sharp, np.minimum(apart[:-1], apart[1:]), strict=False):
        if in_jumps.isdisjoint((first, last)) and _is_soft_corner(coarse, kink := _kink(coarse, first, last)):
            corners.append((kink, min(max(kink.reach_to_cut(_CORNER_CUT), 3 * kink.spacing), room)))
    for eased, verb, noun in ((jumps, "Eased", "sideways jump"), (corners, "Rounded", "corner")):
        if eased:
            station = coarse.stations[min(kink.first for kink, _ in eased)]
            notes.append(f"{verb} {counted(len(eased), noun)}, from station {station:.1f} m.")
    return _eased(trail, coarse, jumps + corners)


def ease_seam(lap: Trail, max_cut: float) -> Trail:
    """Ease the join of a closed lap's end to its start, where the two pass at an angle or side by side."""
    half, stride = len(lap) // 2, _stride(lap)
    if half < 2 * _MARGIN * stride:
        return lap
    trail = Trail(np.roll(lap.points, half), np.arange(len(lap)))  # open, with the seam in its middle
    coarse = trail.only(slice(half % stride, None, stride))
    kink = _kink(coarse, half // stride - 1, half // stride)
    turn_beside = np.abs(coarse.turns[[kink.first - 1, kink.last + 1]]).max()
    if kink.turn > _MAX_CORNER or kink.turn + kink.aside / kink.spacing < max(turn_beside / 4, _MIN_TURN / 5):
        return lap  # a corner that is meant, or a join as smooth as the road beside it
    reach = kink._replace(spacing=max(kink.spacing, lap.length / 500)).reach(max_cut)
    eased = _eased(trail, coarse, [(kink, min(max(reach, 8 * kink.spacing), lap.length / 8))])
    rows = (eased.sources - half) % len(lap)
    order = np.argsort(rows)
    return Trail(eased.points[order], lap.sources[rows[order]], closed=True)


def _turn_noise(trail: Trail) -> float:
    """By how much a point's turn typically differs from those of its neighbours."""
    return float(np.median(np.abs(np.diff(trail.turns))[:: len(trail) // 5000 | 1])) / 2


def _stride(trail: Trail) -> int:
    """The number of legs over which a direction can be told from noise, within about a metre."""
    return 1 + int(min(_turn_noise(trail) / _MAX_TURN_NOISE, 1.0 / trail.spacing, len(trail) / 20))


def _sharp_turns(trail: Trail) -> list[tuple[int, int]]:
    """The first and last point of each turn that stands out from the road's own. It falls on one, or between two."""
    excess = trail.turns - running_median(trail.turns, 5, mode="mirror")
    sizes = np.abs(excess)
    prominent = (sizes > max(_MIN_TURN, _PROMINENCE * _turn_noise(trail))) & (sizes > 0.15 * maximum_filter1d(sizes, 5))
    signs, others = np.sign(excess) * prominent, np.where(prominent, 0, sizes)
    firsts = np.flatnonzero(signs * np.diff(signs, prepend=0))
    lasts = np.flatnonzero(signs * np.diff(signs, append=0))
    usable = (lasts - firsts < 2) & (firsts > _MARGIN) & (lasts < len(trail) - 1 - _MARGIN)
    firsts, lasts = firsts[usable], lasts[usable]
    # The smaller part of a corner between two points need not stand out by itself.
    before, after = others[firsts - 1] * (firsts == lasts), others[lasts + 1] * (firsts == lasts)
    return list(zip((firsts - (before > after)).tolist(), (lasts + (after > before)).tolist(), strict=True))


def _kink(trail: Trail, first: int, last: int) -> _Kink:
    legs, steps = trail.legs[first - 1 : last + 1], trail.steps[first - 1 : last + 1]
    directions, sides = legs / steps, [first - 2, first - 1, last + 1, last + 2]
    net = float(np.angle(directions[-1] / directions[0]))
    spacing, length = float(min(steps[0], steps[-1])), trail.spans[first : last + 1].sum()
    # The road's own turn is what the curvature of either side explains. Little of a jump's length was driven.
    curvatures = (trail.turns[sides] / trail.spans[sides]).reshape(2, 2).mean(axis=1)
    bends = np.outer(curvatures, [length if length < 3 * spacing else 2 * spacing, length])
    own = float(np.clip(net, bends.min(), bends.max()))
    changes = directions[1:] - directions[:-1] * np.exp(1j * own / (last - first + 1))
    outside = np.abs(np.angle(directions / (directions[0] * np.exp(0.5j * net)))) - abs(net) / 2
    return _Kink(
        first=first,
        last=last,
        changes=changes,
        turn=abs(net - own),
        aside=float(steps @ np.sin(np.clip(outside, 0, math.pi / 2))),
        spacing=spacing,
        beside=float(np.abs(trail.turns[sides]).max() / (np.abs(trail.turns[first : last + 1]).max() + 1e-12)),
    )


def _is_jump(trail: Trail, kink: _Kink) -> bool:
    """Two sharp turns that undo each other within too short a way."""
    legs, steps = trail.legs[kink.first - 1 : kink.last + 1], trail.steps[kink.first - 1 : kink.last + 1]
    onward = legs[0] / steps[0] + legs[-1] / steps[-1]
    backward_legs = np.count_nonzero(np.abs(np.angle(legs * onward.conj())) > math.radians(120))
    leaps = steps[1:-1].max() > 1.2 * max(steps[0], steps[-1])
    return bool(
        max(0.3 * kink.spacing, _MIN_JUMP) < kink.aside < _MAX_JUMP
        and kink.beside < (_BESIDE_LEAP if leaps else _BESIDE_SIDESTEP)
        and max(steps[0], steps[-1]) <= min(2 * CONTROL_SPACING, 3 * kink.spacing)
        and steps[1:-1].sum() < 2 * kink._replace(turn=0).reach(math.inf)
        and backward_legs <= 1  # a localiser jumps back in one leg; a vehicle that reverses takes many
        and kink.turn < math.radians(120)
    )


def _is_soft_corner(trail: Trail, kink: _Kink) -> bool:
    longest = trail.steps[kink.first - 1 : kink.last + 1].max()
    return (
        kink.beside < _BESIDE_CORNER and kink.turn < _MAX_CORNER and longest <= min(3 * kink.spacing, CONTROL_SPACING)
    )


def _eased(trail: Trail, coarse: Trail, kinks: list[tuple[_Kink, float]]) -> Trail:
    """The trail with these kinks of its coarse copy spread, each over its reach, as triangles of curvature."""
    if not kinks:
        return trail
    rows, stations = np.searchsorted(trail.sources, coarse.sources), coarse.stations
    shifts, kept = np.zeros(len(coarse), complex), np.ones(len(trail), bool)
    for kink, wanted_reach in kinks:
        places = stations[kink.first : kink.last + 1]
        reach = min(wanted_reach, places[0], coarse.length - places[-1])
        near = slice(*np.searchsorted(stations, [places[0] - reach, places[-1] + reach]))
        for place, change in zip(places, kink.changes, strict=True):
            shifts[near] += change * np.maximum(reach - np.abs(stations[near] - place), 0) ** 3 / (6 * reach**2)
        kept[rows[kink.first] : rows[kink.last]] = False  # the points between the coarse ones still hold the kink
    kept[rows] = True
    points = trail.points + np.interp(trail.stations, trail.stations[rows], shifts)
    return Trail(points, trail.sources).only(kept)
