"""OpenDRIVE's reference line, and the records that hold from one s to the next."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.legendre import leggauss
from numpy.polynomial.polynomial import polyval

from ....geometry import Array
from ....road.errors import RoadError
from ....road.lane_map import stations_of
from .elements import number

_NODES, _WEIGHTS = leggauss(3)
_ARC_SAMPLES = 400  # along a cubic curve, to measure its length
_ROUNDING = 1e-3  # m by which the s of a record may differ from that of the lane section that it begins with
_MIN_CORNER = 0.01  # rad between two pieces of a reference line; less is rounding
_CORNER_LENGTH = 10.0  # m over which a corner is spread, at most


class ReferenceLine(NamedTuple):
    places: np.ndarray  # x + iy
    headings: Array
    has_corners: bool


def records_at(records: Sequence[Element], start: str, s: Array) -> np.ndarray:
    """For each s of one lane section, the index of the record that holds there; -1 before the first.

    A record that begins at the section's end belongs to the next section.
    """
    margin = min(_ROUNDING, (s[-1] - s[0]) / 2)
    starts = [number(record, start, 0.0) for record in records]
    return np.searchsorted(starts, np.clip(s, s[0] + margin, s[-1] - margin), "right") - 1


def cubics(records: Sequence[Element], start: str, s: Array) -> Array:
    """a + b·ds + c·ds² + d·ds³ of the record that holds at each s of one lane section, and 0 before the first."""
    values = np.zeros(len(s))
    indices = records_at(records, start, s)
    for index in range(max(indices[0], 0), indices[-1] + 1):
        record, here = records[index], indices == index
        values[here] = polyval(s[here] - number(record, start, 0.0), [number(record, name, 0.0) for name in "abcd"])
    return values


def reference_line(road: Element, s: Array) -> ReferenceLine:
    """At each s. These must rise from the road's start in small steps."""
    pieces = sorted(road.findall("planView/geometry"), key=lambda piece: number(piece, "s"))
    pieces = [piece for piece in pieces if number(piece, "length") > 0] or pieces[:1]
    if not pieces:
        raise RoadError("there is no <geometry>")
    starts, lengths, directions = (np.array([number(each, name) for each in pieces]) for name in ("s", "length", "hdg"))
    places, headings, turns = np.empty(len(s), complex), np.empty(len(s)), np.empty(len(pieces))
    for index, (first, last) in enumerate(pairwise([0, *np.searchsorted(s, starts[1:]), len(s)])):
        piece = pieces[index]
        local, turned = _shape(piece, np.r_[s[first:last] - starts[index], lengths[index]])
        places[first:last] = complex(number(piece, "x"), number(piece, "y")) + local[:-1] * np.exp(
            1j * directions[index]
        )
        headings[first:last], turns[index] = directions[index] + turned[:-1], turned[-1]
    # The standard forbids corners, but some writers give polygons. Lanes beside one would jump unless it is spread.
    angles = np.angle(np.exp(1j * (np.diff(directions) - turns[:-1])))
    corners = np.flatnonzero(np.abs(angles) > _MIN_CORNER).tolist()
    for index in corners:
        past = (s - starts[index + 1]) / min(lengths[index], lengths[index + 1], _CORNER_LENGTH)
        headings += angles[index] * (np.clip(past + 0.5, 0, 1) - (past >= 0))
    return ReferenceLine(places, headings, has_corners=len(corners) > 0)


def _shape(piece: Element, s: Array) -> tuple[np.ndarray, Array]:
    """Places and headings in the piece's own frame."""
    length = number(piece, "length")
    for shape in piece:
        if shape.tag == "line" or length <= 0:
            return s + 0j, np.zeros(len(s))
        if shape.tag == "arc":
            return _clothoid(number(shape, "curvature"), 0.0, s)
        if shape.tag == "spiral":
            curvature = number(shape, "curvStart")
            return _clothoid(curvature, (number(shape, "curvEnd") - curvature) / length, s)
        if shape.tag == "poly3":
            curve = Polynomial([0, 1]) + 1j * Polynomial([number(shape, name, 0.0) for name in "abcd"])
            return _cubic_curve(curve, length, s)
        if shape.tag == "paramPoly3":
            curve = Polynomial([complex(number(shape, f"{n}U", 0.0), number(shape, f"{n}V", 0.0)) for n in "abcd"])
            return _cubic_curve(curve, length if shape.get("pRange") == "arcLength" else 1.0, s, length)
    raise RoadError(f"the <geometry> at s = {number(piece, 's'):g} is no line, arc, spiral, poly3 or paramPoly3")


def _clothoid(curvature: float, rate: float, s: Array) -> tuple[np.ndarray, Array]:
    """By quadrature of the heading. Closed forms divide by the curvature or its rate, and real files have 0s there."""
    steps = np.diff(s, prepend=0.0)
    nodes = s[:, None] + steps[:, None] * (_NODES - 1) / 2
    legs = np.exp(1j * nodes * (curvature + rate * nodes / 2)) @ _WEIGHTS * steps / 2
    return np.cumsum(legs), s * (curvature + rate * s / 2)


def _cubic_curve(curve: Polynomial, end: float, s: Array, length: float | None = None) -> tuple[np.ndarray, Array]:
    """At these distances along u + iv, whose parameter runs from 0 to `end`. A length is reached at `end`."""
    parameters = np.linspace(0, end, _ARC_SAMPLES)
    arc = stations_of(curve(parameters))
    found = np.interp(s if length is None else s * arc[-1] / length, arc, parameters)
    return curve(found), np.angle(curve.deriv()(found))
