"""How much of a trail is measurement noise, and how much is shape."""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from .median import running_median
from .trail import CONTROL_SPACING, Trail

GENTLEST_BEND = 0.004  # 1/m; a car takes anything gentler at motorway speed
_MIN_POINTS = 16
_MAX_SPACING = 15.0  # m; between points farther apart, noise cannot be told from shape
_SLALOM_POINTS = 60  # fewer points that zigzag widely are a slalom
_MEDIAN_OF_NORMAL = 0.6745  # the median size of a normal variable, in standard deviations
_HARMLESS = 0.0015  # m of scatter; smoothing as if there were this much moves no point by a centimetre
_SLALOM_SCATTER, _SLALOM_ZIGZAG = 0.1, 0.25  # m, overall and in one place, beyond which a zigzag is wide
_MAX_SWAY = 0.015  # m of slow zigzag that an antenna's sway gives; a larger one is the road's own
_NEIGHBOURHOOD = 17  # points among which flips of the curvature count as one zigzag
_RIPPLE = 0.2  # of a sharp, real corner's curvature; a smaller flip beside it is the corner's own
_SMOOTHER = 0.8  # averaging helps while it leaves at most this share of the roughness
_GRID_SHARE, _GRID_TOLERANCE = 0.9, 0.01  # of a grid path's steps are whole cells, to within this share of a cell


def measure(trail: Trail, notes: list[str]) -> np.ndarray:
    """The sideways scatter of each point, in metres; 0 for clean geometry."""
    if len(trail) < _MIN_POINTS or trail.spacing > _MAX_SPACING:
        return np.zeros(len(trail))
    overall = _overall(trail)
    local = _zigzags(trail, min_flips=1 if overall > _HARMLESS else 4)
    if len(trail) < _SLALOM_POINTS and (overall > _SLALOM_SCATTER or local.max() > _SLALOM_ZIGZAG):
        return np.zeros(len(trail))
    if overall:
        local = np.maximum(local, _slow_zigzags(trail, min_flips=1 if overall > _HARMLESS else 2))
        notes.append(f"Smoothed away about {_millimetres(overall)} of noise.")
    elif local.any():
        worst = trail.stations[np.argmax(local)]
        notes.append(f"Smoothed away zigzags of up to {_millimetres(local.max())}, at station {worst:.1f} m.")
    # Steady noise has its own zigzags, which must not count twice.
    return np.maximum(overall, local - 2 * overall)


def _millimetres(metres: float) -> str:
    return f"{metres * 1000:{'.2g' if metres < 0.01 else '.0f'}} mm"


def _zigzags(trail: Trail, min_flips: int, max_size: float = math.inf) -> np.ndarray:
    """Scatter where the curvature flips to and fro from one point to the next, as that of no real bend does.

    A bend with two apexes can flip too, but seldom and by little. So a flip counts if it is one of at least `min_flips`
    close together, or too small to do harm, or as large as the curvature round it and within no size limit.
    """
    mode = "wrap" if trail.closed else "nearest"
    spans, shortest = trail.spans, np.minimum(*trail.steps_beside)
    curvature = trail.turns / spans
    trend = running_median(curvature, 5, mode=mode)
    excess = curvature - trend
    flips = np.minimum(np.abs(excess), np.abs(np.roll(excess, -1))) * (excess * np.roll(excess, -1) < 0)
    flips *= (flips > GENTLEST_BEND + 0.1 * np.abs(trend)) & (spans <= CONTROL_SPACING)
    flips *= minimum_filter1d(shortest / spans, 3, mode=mode) > 0.2  # beside a gap, curvature is not known that well
    if not flips.any():
        return flips
    flips *= flips > _RIPPLE * maximum_filter1d(np.abs(excess), 15, mode=mode)
    sizes = flips * spans * shortest / 2
    jumps = np.abs(np.roll(curvature, -1) - curvature) / (maximum_filter1d(np.abs(curvature), 9, mode=mode) + 1e-12)
    repeated = uniform_filter1d(np.sign(flips), _NEIGHBOURHOOD, mode=mode) > (min_flips - 0.5) / _NEIGHBOURHOOD
    sizes *= (sizes < _HARMLESS) | repeated | ((jumps > 0.8) & math.isinf(max_size))
    sizes = maximum_filter1d(sizes * (sizes < max_size), _NEIGHBOURHOOD, mode=mode)
    return np.where(sizes > 0, uniform_filter1d(sizes, 7, mode=mode), 0.0)


def _slow_zigzags(trail: Trail, min_flips: int) -> np.ndarray:
    """Scatter that zigzags over several points, as an antenna on a rolling body gives. It is told by being small."""
    scatters, coarse = np.zeros(len(trail)), trail
    while len(coarse) >= 2 * _MIN_POINTS and coarse.spacing <= CONTROL_SPACING / 2:
        coarse = Trail(_paired(coarse.points), _paired(coarse.sources), trail.closed)
        sizes = _zigzags(coarse, min_flips, max_size=_MAX_SWAY) * math.sqrt(len(trail) / len(coarse))
        scatters = np.maximum(scatters, np.interp(trail.sources, coarse.sources, sizes))
    return scatters


def _paired(values: np.ndarray) -> np.ndarray:
    return (values[:-1:2] + values[1::2]) / 2


def _overall(trail: Trail) -> float:
    """The scatter all along the trail, as white noise of the same effect.

    Averaging neighbours in pairs makes noise look smoother and real shape look rougher. So the points are averaged
    again and again while that helps, and the scatter is read just before it stops helping.
    """
    points, scatters, roughness = trail.points, list[float](), math.inf
    while len(points) >= (24 if len(scatters) > 1 else _MIN_POINTS // 2):
        scatter, spacing = _scatter(points)
        if scatter / spacing >= _SMOOTHER * roughness:
            break
        scatters.append(scatter * math.sqrt(spacing / trail.spacing))
        roughness = scatter / spacing
        points = _paired(points)
    noise = max(scatters[:-1], default=0.0)
    # Noise that bends next to nothing is left alone, the more so as sparse points leave little to average.
    return noise if noise > 0.02 * GENTLEST_BEND * trail.spacing**3 else 0.0


def _scatter(points: np.ndarray) -> tuple[float, float]:
    """The typical residual of a cubic through five points in a row, and their typical spacing."""
    firsts = np.arange(0, len(points) - 4, max(1, len(points) // 2000) | 1)
    windows = points[firsts[:, None] + np.arange(5)]
    steps = np.abs(np.diff(windows)) + 1e-12
    stations = np.c_[np.zeros(len(firsts)), np.cumsum(steps, axis=1)]
    weights = 1 / (stations[:, :, None] - stations[:, None, :] + np.eye(5)).prod(axis=2)
    residuals = np.abs((weights * (windows - windows[:, 2:3])).sum(axis=1)) / np.linalg.norm(weights, axis=1)
    # Rounded coordinates are exact on a straight along an axis, which says nothing about the bends.
    inexact = residuals[residuals > 1e-8]
    scatter = float(np.median(inexact)) / _MEDIAN_OF_NORMAL if len(inexact) > 0.15 * len(residuals) else 0.0
    return scatter, float(np.median(steps))


def grid_cell(trail: Trail) -> float:
    """The size of a cell, if the points are those of a planner that steps from cell to cell; otherwise 0."""
    if len(trail) < _MIN_POINTS or trail.spacing > 2:
        return 0.0
    legs = trail.legs[:: len(trail) // 5000 | 1]
    sides = np.abs(np.c_[legs.real, legs.imag])
    cell = float(np.median(sides.max(axis=1)))
    whole = np.abs(sides - cell) < _GRID_TOLERANCE * cell
    on_grid = (whole | (sides < _GRID_TOLERANCE * cell)).all(axis=1)
    corners = np.count_nonzero(np.abs(trail.turns) > 0.7)
    return cell if on_grid.mean() > _GRID_SHARE and corners > (0 if whole.all(axis=1).any() else 8) else 0.0
