"""What a vehicle of a given size cannot drive on a road."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..wording import counted
from .spline import Road

_MOST_LISTED = 50  # of each kind


class Bend(NamedTuple):
    station: float  # of its tightest place
    radius: float


def _curvature(road: Road, wheelbase: float) -> np.ndarray:
    """Its size over half a wheelbase: a vehicle does not notice anything shorter."""
    rows = 2 * int(wheelbase / 4 / road.step) + 1
    return np.abs(uniform_filter1d(road.curvature, rows, mode="wrap" if road.closed else "nearest"))


def tight_bends(road: Road, wheelbase: float, max_steering_angle: float) -> list[Bend]:
    """Each bend that is tighter than full lock, in the order of the road."""
    curvature = _curvature(road, wheelbase)
    rows = np.flatnonzero(curvature > math.tan(max_steering_angle) / wheelbase)
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > max(2 * wheelbase / road.step, 1)) + 1) if len(rows) else []
    tightest = [int(run[np.argmax(curvature[run])]) for run in runs]
    return [
        Bend(row * road.step, 1 / float(np.abs(road.curvature[run]).max()))
        for row, run in zip(tightest, runs, strict=True)
    ]


def problems(road: Road, wheelbase: float, max_steering_angle: float) -> list[str]:
    """A sentence for the bends that are too tight and one for the gaps where the road is a guess, with stations."""
    sentences = []
    if bends := tight_bends(road, wheelbase, max_steering_angle):
        places = _listed([f"{bend.radius:.2f} m at station {bend.station:.1f} m" for bend in bends])
        sentences.append(
            f"Road {road.name!r} has {counted(len(bends), 'bend')} tighter than this vehicle's turning radius of "
            f"{wheelbase / math.tan(max_steering_angle):.2f} m: {places}."
        )
    if gaps := [f"{length:.1f} m from station {start:.1f} m" for start, length in road.gaps if length > 2 * wheelbase]:
        sentences.append(
            f"Road {road.name!r} has {counted(len(gaps), 'gap')} with no points, "
            f"bridged in line with both sides: {_listed(gaps)}."
        )
    return sentences


def _listed(places: list[str]) -> str:
    more = len(places) - _MOST_LISTED
    return ", ".join(places[:_MOST_LISTED]) + (f" and {more:,} more" if more > 0 else "")
