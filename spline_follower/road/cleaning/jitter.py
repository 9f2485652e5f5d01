"""Points that do not advance: repeats, outliers, standstill jitter and steps backwards."""

import math

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...wording import counted
from .trail import CONTROL_SPACING, Trail

REVERSAL = math.radians(100)  # a sharper turn at one point is no longer progress
CUSP = math.radians(150)  # and this is no corner either, even between sparse control points
_SAME_PLACE = 1e-6  # m
_WINDOW = 15  # points, among which three reversals are scatter
_SECOND_DIFFERENCE = 2.88  # the median length of those of white noise, in standard deviations of one axis
# Jitter reaches no farther than a share of the road's size, nor than a GPS fix wanders. Beyond that it is reversing.
_JITTER_SHARE, _MIN_JITTER_REACH, _MAX_JITTER_REACH = 0.04, 0.75, 15.0  # m for the last two
_STRAY_RATIO = 3.0  # a stray point is this many times farther from its neighbours than they are from each other
_REACH_GROWTH = 1.5  # from one round of merging to the next
_GROUP_REACHES = 4.1  # the longest group; or a log that jitters from end to end would become one point
_STEADY_SHARE = 0.2  # a trail with fewer merged points than this is steady between its standstills
_SHUNT_SHARE, _SHUNT_LENGTH = 0.02, 10.0  # of the trail, and m: shunting that is this near to an end is left out
_CROWDED_SHARE, _CROWDED = 0.3, 0.25  # of the usual step, and m: points that are closer than both are thinned


def drop_repeats(trail: Trail, notes: list[str]) -> Trail:
    moved = np.r_[True, trail.steps > _SAME_PLACE]
    if moved.all():
        return trail
    notes.append(f"Dropped {counted((~moved).sum(), 'repeated point')}.")
    return trail.only(moved)


def drop_outliers(trail: Trail, notes: list[str]) -> Trail:
    """Drop single points far from both neighbours, as a lost position fix leaves them."""
    if len(trail) < 10:
        return trail
    across = np.abs(trail.points[2:] - trail.points[:-2])
    stray = np.minimum(trail.steps[:-1], trail.steps[1:]) > _STRAY_RATIO * np.maximum(across, 2 * trail.spacing)
    stray &= across > _SAME_PLACE
    if stray.any():
        notes.append(f"Dropped {counted(stray.sum(), 'stray point')}, far from both neighbours.")
    return trail.without(np.r_[False, stray, False])


def average_scatter(trail: Trail, notes: list[str]) -> tuple[Trail, float]:
    """Where scatter is larger than the steps, average rows in pairs until they advance. Also gives what is left of it.

    The order of the rows is all that shows the way through such a cloud. A standstill alone is left to `merge_jitter`.
    """
    averaged, weights = trail, np.ones(len(trail))
    scattered = _is_scattered(trail)
    if not scattered.any():
        return trail, 0.0
    scatter = float(np.median(np.abs(np.diff(trail.points, 2))[scattered[1:-1]])) / _SECOND_DIFFERENCE
    while scattered.any():
        joins_next = scattered[:-1] & (np.arange(len(averaged) - 1) % 2 == 0)
        if not joins_next.any():
            break
        firsts = np.flatnonzero(np.r_[True, ~joins_next])
        averaged, weights = _pooled(averaged, weights, firsts)
        scattered = _is_scattered(averaged)
    if averaged.steps[weights[1:] > 1].sum() < 0.5 * averaged.length:
        return trail, 0.0
    notes.append(f"Averaged {counted(len(trail), 'point')} to {len(averaged):,}: they scatter by {scatter:.2g} m.")
    return averaged, scatter / math.sqrt(np.median(weights))


def _is_scattered(trail: Trail) -> np.ndarray:
    """The points among which reversals are frequent."""
    reversals = np.abs(trail.turns) > math.pi / 2
    if len(trail) < 2 * _WINDOW or np.count_nonzero(reversals) < 3:
        return np.zeros(len(trail), bool)
    return (uniform_filter1d(reversals * 1.0, _WINDOW) > 2.5 / _WINDOW) & (trail.spans < 4 * CONTROL_SPACING)


def _pooled(trail: Trail, weights: np.ndarray, firsts: np.ndarray) -> tuple[Trail, np.ndarray]:
    """The weighted mean of the points from each of these to the next, and its weight."""
    totals = np.add.reduceat(weights, firsts)
    return Trail(np.add.reduceat(trail.points * weights, firsts) / totals, trail.sources[firsts]), totals


def merge_jitter(trail: Trail, notes: list[str]) -> tuple[Trail, np.ndarray]:
    """Average the points round each reversal, over a reach that grows until the trail advances or is no jitter.

    Also gives the sources of the points at which the trail still doubles back.
    """
    reversals = _reversals(trail)
    cusps = np.abs(trail.turns) > CUSP
    if not reversals.any():
        return trail, trail.sources[cusps]
    # Noise turns back in single legs, however long; a vehicle that reverses takes many.
    shorter_legs = np.minimum(trail.steps[:-1], trail.steps[1:])[reversals[1:-1]]
    size, leg = math.hypot(np.ptp(trail.points.real), np.ptp(trail.points.imag)), max(trail.spacing, shorter_legs.max())
    max_reach = min(_JITTER_SHARE * size, max(_MIN_JITTER_REACH, _REACH_GROWTH * leg), _MAX_JITTER_REACH)
    reach = min(max_reach, float(np.median(shorter_legs)))
    weights, sizes, given = np.ones(len(trail)), np.zeros(len(trail)), len(trail)
    while reversals.any():
        firsts = _groups(trail, reversals, reach)
        if len(firsts) < 2 or (len(firsts) == len(trail) and reach >= max_reach):
            break
        trail, totals = _pooled(trail, weights, firsts)
        sizes = np.where(totals > weights[firsts], reach, sizes[firsts])
        weights, cusps = totals, np.logical_or.reduceat(cusps, firsts)
        reversals = _reversals(trail)
        reach = min(_REACH_GROWTH * reach, max_reach)

    merged = weights > 1
    doubled_back = trail.sources[reversals & cusps]
    if merged.any():
        notes.append(f"Merged {counted(given - len(trail), 'point')} of jitter or of small steps backwards.")
    if merged.mean() < _STEADY_SHARE:
        # Where the rest is steady, it says better where the road runs than the mean of a standstill does.
        middles = trail.stations[merged & ~reversals]
        around = 1.2 * trail.spacing + np.minimum(3 * sizes[merged & ~reversals], 1.0)
        near = trail.within(middles - around, middles + around)
        shunts = trail.sources[(sizes > CONTROL_SPACING) | reversals]
        trail = trail.without(near & ~reversals)
    else:
        shunts = trail.sources[reversals]
    return _trimmed(trail, shunts, notes), doubled_back


def _groups(trail: Trail, reversals: np.ndarray, reach: float) -> np.ndarray:
    """The first point of each group. Close points within the reach of a reversal are grouped; any other is alone."""
    middles, near_enough = trail.stations[reversals], 1.01 * reach  # the reach is often exactly one step
    near = trail.within(middles - near_enough, middles + near_enough)
    joined = near[:-1] & near[1:] & (trail.steps <= near_enough)
    cuts = np.diff(np.cumsum(np.r_[0, trail.steps * joined]) // (_GROUP_REACHES * reach)) > 0
    return np.flatnonzero(np.r_[True, ~joined | cuts])


def _reversals(trail: Trail) -> np.ndarray:
    """Where the trail turns back, other than at a sharp corner between two long legs."""
    sharp = np.abs(trail.turns) > REVERSAL
    long_legs = np.r_[True, trail.steps > 4 * CONTROL_SPACING] & np.r_[trail.steps > 4 * CONTROL_SPACING, True]
    return sharp & (~long_legs | (np.abs(trail.turns) > CUSP))


def _trimmed(trail: Trail, shunts: np.ndarray, notes: list[str]) -> Trail:
    """Cut off the to and fro with which a long log leaves or enters its parking place. `shunts` are sources."""
    if not len(shunts) or len(trail) < 30:
        return trail
    margin = min(_SHUNT_SHARE * trail.length, 5 * trail.spacing + _SHUNT_LENGTH)
    after = np.minimum(np.searchsorted(trail.sources, shunts), len(trail) - 1)
    before = np.searchsorted(trail.sources, shunts, "right") - 1
    first = after[trail.stations[after] < margin].max(initial=0)
    last = before[trail.stations[before] > trail.length - margin].min(initial=len(trail) - 1)
    for end, cut in (("start", trail.stations[first]), ("end", trail.length - trail.stations[last])):
        if cut:
            notes.append(f"Left out {cut:.1f} m of shunting at the {end}.")
    return trail.only(slice(first, last + 1))


def thin(trail: Trail) -> Trail:
    """Drop points much closer together than the rest, between which a tiny error would be a sharp bend."""
    least = min(_CROWDED_SHARE * trail.spacing, _CROWDED)
    crowded = np.flatnonzero(trail.steps[: len(trail) - 1] < least) + 1
    if not len(crowded):
        return trail
    kept, stations, last, before = np.ones(len(trail), bool), trail.stations.data, 0, -1
    for index in crowded.tolist():
        if index != before + 1:
            last = index - 1
        if stations[index] - stations[last] < least:
            kept[index] = False
        else:
            last = index
        before = index
    if not kept[-1] and last:
        kept[last], kept[-1] = False, True
    return trail.only(kept)
