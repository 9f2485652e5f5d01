"""A road with its noise smoothed away."""

import math

import numpy as np
from scipy.linalg import solveh_banded

from .bridges import bridge_gaps
from .noise import GENTLEST_BEND
from .trail import Trail

_FITS = 5
_CURVATURE_ERROR = 0.022  # the share of a bend's curvature that noise may still make up
_MIN_WIDTH = 0.5  # rows; at this the fit passes through the points
# How fast the width may change from row to row: in rows towards a bend and away from noise, and as a share of itself.
_BEND_TAPER, _NOISE_TAPER, _RELATIVE_TAPER = 0.06, 0.2, 0.07
_NOISE_GAIN = 0.24  # noise leaves a curvature error of this × scatter × √spacing / width^2.5
_OUTLIER = 3.0  # scatters from the fit, beyond which a point pulls no harder
_ROWS_PER_WIDTH = 40  # at most, where the fit is widest
_THIRD_DIFFERENCE = (-1.0, 3.0, -3.0, 1.0)


def smooth(trail: Trail, scatters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced knots for the spline, and the fractional index among them of each point of the trail's path.

    This is a penalised least-squares fit that keeps curvature steady. Its width is set along the road from the fit
    before it: narrow in tight bends and wide on straights, so that noise is everywhere a small share of curvature.
    """
    # The widths for a radius of 1 m.
    unit_widths = (_NOISE_GAIN * scatters * math.sqrt(trail.spacing) / _CURVATURE_ERROR) ** 0.4
    widest = min(unit_widths.max() * GENTLEST_BEND**-0.4, trail.length / (20 if trail.closed else 6))
    finest = min(max(unit_widths.min(), trail.spacing / 2), trail.length / 24)
    count = round(min(trail.length / max(finest, widest / _ROWS_PER_WIDTH), 4e6))
    knots, anchors = bridge_gaps(trail, scatters)
    bridged = Trail(knots, np.arange(len(knots)))
    step, index = bridged.length / count, np.arange(count + 1.0)

    # A loop is laid out with some of the laps before and after it, so that its seam is like any other place.
    margin = min(count, math.ceil(25 * widest / step) + 10) if trail.closed else 0
    rows = np.arange(-margin, count + margin + 1) % (count if trail.closed else count + 1)
    curve = bridged.at(index * step)
    places = bridged.stations[anchors[: len(trail)]] / step
    robust_weights, curvature = np.ones(len(trail)), np.ones(len(rows))
    for fit in range(_FITS):
        nearest, curve = np.rint(places).astype(int), curve[rows]
        residuals = _residuals(trail.points, curve, nearest + margin, places - nearest)
        weights, along_x, along_y = (
            np.bincount(rows[nearest + margin], robust_weights * values, count + 1)[rows] * trail.spacing / step
            for values in (1.0, residuals.real, residuals.imag)
        )
        widths = _widths(np.interp(rows, places, unit_widths) / step, curvature, widest / step)
        if fit >= 2:
            widths *= _sharpening(curvature, _CURVATURE_ERROR * (unit_widths.max() / step / widths) ** 2.5 / widths)
        curve += _correction(curve, weights, along_x + 1j * along_y, widths)
        places, distances = _project(trail, curve, places, margin, count)
        if fit == _FITS - 1:
            break
        if fit:
            robust_weights = 1 / np.maximum(1, distances / (_OUTLIER * scatters + 1e-9) * (scatters > 0))

        # Lay the knots out at equal steps again, and size the next fit by the bends of this one.
        arc = np.r_[0, np.cumsum(np.abs(np.diff(curve[margin : margin + count + 1])))]
        step = arc[-1] / count
        even = np.interp(index * step, arc, index)
        nearest = np.rint(even).astype(int)
        curve = -_residuals(np.zeros(count + 1), curve, nearest + margin, even - nearest)
        if trail.closed:
            curve[-1] = curve[0]
        places = np.maximum.accumulate(np.interp(places, index, arc)) / step
        legs = np.diff(curve[rows])
        curvature = np.pad(np.angle(legs[1:] * legs[:-1].conj()) / step, 1, "edge")
    curve, places = curve[margin : margin + count + 1], np.maximum.accumulate(places)
    if trail.closed:
        return np.r_[curve[:-1], curve[0]], np.r_[places, count]
    first, last = round(places[0]), round(places[-1])  # the fit may run on beyond the points
    return curve[first : last + 1], np.clip(places, first, last) - first


def _widths(unit_widths: np.ndarray, curvature: np.ndarray, widest: float) -> np.ndarray:
    """The width of the fit at each row, in rows. It changes slowly, as a sudden narrowing would act as a hinge."""
    factors = np.clip(np.abs(curvature), GENTLEST_BEND, 1.0) ** -0.4
    for_bends = -_tapered(-np.minimum(unit_widths.max() * factors, widest), _BEND_TAPER)
    widths = np.maximum(
        np.minimum(for_bends, _tapered(unit_widths * for_bends / unit_widths.max(), _NOISE_TAPER)), _MIN_WIDTH
    )
    return np.exp(-_tapered(-np.log(widths), _RELATIVE_TAPER))


def _sharpening(curvature: np.ndarray, from_noise: np.ndarray) -> np.ndarray:
    """Factors that narrow the fit where curvature changes faster than noise explains, as on entering an arc."""
    # No narrower than this, or the fit would follow each jump of a localiser.
    return np.maximum(1.3 * (1 + (np.gradient(curvature) / from_noise) ** 2) ** -0.09, 0.85)


def _tapered(values: np.ndarray, slope: float) -> np.ndarray:
    """The least values that are no lower than these and change by at most this much a row."""
    ramp = slope * np.arange(len(values))
    forward = np.maximum.accumulate(values + ramp) - ramp
    return np.maximum(forward, np.maximum.accumulate((values - ramp)[::-1])[::-1] + ramp)


def _derivatives(curve: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.gradient(curve, edge_order=2)[rows], np.pad(np.diff(curve, 2), 1, "edge")[rows]


def _residuals(points: np.ndarray, curve: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """From the curve, a share of a step on from these rows, to the points."""
    first, second = _derivatives(curve, rows)
    return points - curve[rows] - shares * (first + shares / 2 * second)


def _project(trail: Trail, curve: np.ndarray, places: np.ndarray, margin: int, count: int) -> tuple[np.ndarray, ...]:
    """Each point's place beside the curve, and its distance from it."""
    nearest = np.rint(places).astype(int)
    tangents, _ = _derivatives(curve, nearest + margin)
    residuals = _residuals(trail.points, curve, nearest + margin, places - nearest) / tangents
    return np.clip(places + np.clip(residuals.real, -2, 2), 0, count), np.abs(residuals.imag * tangents)


def _correction(curve: np.ndarray, weights: np.ndarray, pulls: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """What to add to the curve to balance the points' pull against changes of its curvature. Widths are in rows."""
    stiffness = widths[1:-2] ** 6
    bands, size = np.zeros((4, len(curve))), len(stiffness)
    bands[0] = weights + 1e-5  # holds the curve near where it was across a long gap
    for row, left in enumerate(_THIRD_DIFFERENCE):
        for band, right in enumerate(_THIRD_DIFFERENCE[row:]):
            bands[band, row : row + size] += left * right * stiffness
    forces = pulls + np.diff(np.pad(stiffness * np.diff(curve, 3), 3), 3)
    solution = solveh_banded(bands, np.c_[forces.real, forces.imag], lower=True, check_finite=False)
    return solution[:, 0] + 1j * solution[:, 1]
