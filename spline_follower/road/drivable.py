"""What a vehicle of a given size cannot drive on a road."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..parameters import Vehicle
from ..wording import counted
from .spline import Road

_MAX_LISTED = 50  # of each kind


class Bend(NamedTuple):
    station: float  # of its tightest place
    radius: float


def full_lock(vehicle: Vehicle) -> float:
    """The curvature of its tightest turn."""
    return math.tan(vehicle.max_steering_angle) / vehicle.wheelbase


def _curvature(road: Road, wheelbase: float) -> np.ndarray:
    """Its size over half a wheelbase: a vehicle does not notice anything shorter."""
    rows = 2 * int(wheelbase / 4 / road.step) + 1
    return np.abs(uniform_filter1d(road.curvature, rows, mode="wrap" if road.closed else "nearest"))


def tight_bends(road: Road, vehicle: Vehicle) -> list[Bend]:
    """Each bend that is tighter than full lock, in the order of the road."""
    wheelbase = vehicle.wheelbase
    curvature = _curvature(road, wheelbase)
    rows = np.flatnonzero(curvature > full_lock(vehicle))
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > max(2 * wheelbase / road.step, 1)) + 1) if len(rows) else []
    tightest = [int(run[np.argmax(curvature[run])]) for run in runs]
    return [
        Bend(row * road.step, 1 / float(np.abs(road.curvature[run]).max()))
        for row, run in zip(tightest, runs, strict=True)
    ]


def problems(road: Road, vehicle: Vehicle) -> list[str]:
    """A sentence for the bends that are too tight and one for the gaps where the road is a guess, with stations."""
    sentences = []
    if bends := tight_bends(road, vehicle):
        places = _listed([f"{bend.radius:.2f} m at station {bend.station:.1f} m" for bend in bends])
        sentences.append(
            f"Road {road.name!r} has {counted(len(bends), 'bend')} tighter than this vehicle's turning radius of "
            f"{1 / full_lock(vehicle):.2f} m: {places}."
        )
    longest = 2 * vehicle.wheelbase
    if gaps := [f"{length:.1f} m from station {start:.1f} m" for start, length in road.gaps if length > longest]:
        sentences.append(
            f"Road {road.name!r} has {counted(len(gaps), 'gap')} with no points, "
            f"bridged in line with both sides: {_listed(gaps)}."
        )
    return sentences


def _listed(places: list[str]) -> str:
    more = len(places) - _MAX_LISTED
    return ", ".join(places[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")
