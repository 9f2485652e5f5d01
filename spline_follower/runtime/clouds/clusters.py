"""Groups the points that stand on the ground, and puts a box round each group.

Points in touching cells of a grid form a cluster. Beams strike a car's boot, window and roof well apart, so clusters
that lie close behind each other are joined too, if together they are no larger than a vehicle. A long cluster is tagged
as a wall, and is cut into pieces short enough for a box to fit its bends. Every point lies inside a box.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ...geometry import Array
from ...values import DetectedObject
from ...values.frames import WALL_TAG
from .layout import Floats

# In wheelbases:
CELL = 0.15  # the side of a cell; things that are less than one or two cells apart are one cluster
DEPTH = 0.6  # the same along a line of sight
LARGEST_OBJECT = 2.4  # from end to end; anything longer is a wall
WIDEST_OBJECT = 1.2  # of clusters that are joined
# A return this far away proves as much as any can, since a solid thing gives only a few there. Near by it gives dozens,
# and a lone return is rain or dust.
SPARSE_DISTANCE = 15.0

BEARING = math.radians(0.7)  # the width of a line of sight
WALL_PIECE = 8  # cells; the side of the squares in which walls are cut
SUREST_RETURN = 0.6  # the probability that one distant return is a solid thing
_YAWS = np.linspace(0, math.pi / 2, 12, endpoint=False)  # that are tried for each box
_COS, _SIN = np.cos(_YAWS), np.sin(_YAWS)

Indices = NDArray[np.intp]


class _Fit(NamedTuple):
    yaws: Array
    lengths: Array  # the longer sides
    widths: Array


def boxes(x: Floats, y: Floats, heights: Floats, origin: complex, wheelbase: float) -> list[DetectedObject]:
    """`x` and `y` run along the road frame's axes, from the vehicle at `origin`."""
    if not len(x):
        return []
    # The grid is fixed to the ground, so that the pieces of a wall stand still.
    side = CELL * wheelbase
    square = WALL_PIECE * side
    columns, rows = _cells(x + origin.real % square, side), _cells(y + origin.imag % square, side)
    cells, cell_of_point = _occupied(columns, rows)
    counts = np.bincount(cell_of_point)
    centres = np.array([np.bincount(cell_of_point, values) / counts for values in (x, y)])

    cluster, is_wall = _clusters(cells, centres, wheelbase)
    squares = 1 + np.ravel_multi_index(cells // WALL_PIECE, cells.max(axis=1) + 1)
    pieces = cluster * (squares.max() + 1) + squares * is_wall
    _, first_cell, piece = np.unique(pieces, return_index=True, return_inverse=True)

    yaws, piece_of_point = _fit(centres, piece).yaws, piece[cell_of_point]
    middles, lengths, widths = _enclose(x, y, piece_of_point, yaws)
    tops = _extremes(heights, piece_of_point, len(yaws))[1]
    returns = np.bincount(cluster, counts)[cluster[first_cell]]
    worth = SUREST_RETURN * np.clip(np.abs(middles) / (SPARSE_DISTANCE * wheelbase), 0.2, 1.0)
    scores, middles = 1 - (1 - worth) ** returns, middles + origin
    table = np.column_stack([is_wall[first_cell], middles.real, middles.imag, yaws, lengths, widths, tops, scores])
    return [
        DetectedObject(
            id=0, tag=WALL_TAG if wall else "", x=x, y=y, yaw=yaw, length=length, width=width, height=top, score=score
        )
        for wall, x, y, yaw, length, width, top, score in table.tolist()
    ]


def _cells(values: Floats, side: float) -> Indices:
    """Counted from the start of a square of the wall's grid."""
    cells = np.floor(values / side).astype(np.intp)
    return cells - cells.min() // WALL_PIECE * WALL_PIECE


def _occupied(columns: Indices, rows: Indices) -> tuple[Indices, Indices]:
    """The column and the row of each cell that holds a point, and the number of each point's cell."""
    stride = int(rows.max()) + 1
    places = columns * stride + rows
    is_occupied = np.zeros(int(places.max()) + 1, bool)
    is_occupied[places] = True
    cells, numbers = np.flatnonzero(is_occupied), np.empty(len(is_occupied), np.int32)
    numbers[cells] = np.arange(len(cells))
    return np.array(np.divmod(cells, stride)), numbers[places].astype(np.intp)


def _clusters(cells: Indices, centres: Array, wheelbase: float) -> tuple[Indices, NDArray[np.bool_]]:
    """For each cell: its cluster, and whether that is a wall."""
    bearings, depths = (np.arctan2(*centres[::-1]) + math.pi) / BEARING, np.hypot(*centres) / (DEPTH * wheelbase)
    touching, in_line = _neighbours(*cells), _neighbours(bearings.astype(np.intp), depths.astype(np.intp))
    apart, joined = _connected(touching), _connected(np.hstack([touching, in_line]))
    whole = _fit(centres, joined)
    is_one_thing = ((whole.lengths <= LARGEST_OBJECT * wheelbase) & (whole.widths <= WIDEST_OBJECT * wheelbase))[joined]
    is_wall = ~is_one_thing & (_fit(centres, apart).lengths > LARGEST_OBJECT * wheelbase)[apart]
    return np.where(is_one_thing, joined, len(whole.yaws) + apart), is_wall


def _neighbours(columns: Indices, rows: Indices) -> Indices:
    """For each item on a grid, one item of its own cell and of each cell that follows, or else itself."""
    stride, items = int(rows.max()) + 2, np.arange(len(rows))
    places = columns * stride + rows
    order = np.argsort(places, kind="stable")
    wanted = places[:, None] + (0, 1, stride - 1, stride, stride + 1)
    found = order[np.minimum(np.searchsorted(places[order], wanted), len(order) - 1)]
    return np.where(places[found] == wanted, found, items[:, None])


def _connected(links: Indices) -> Indices:
    """The group of each item, given a row of the items that it is linked to."""
    count, width = links.shape
    starts = width * np.arange(count + 1, dtype=np.int32)
    graph = csr_matrix((np.ones(links.size), links.ravel().astype(np.int32), starts), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _fit(places: Array, group: Indices) -> _Fit:
    """The box of least perimeter round each group, which lies along both faces of a corner."""
    order = np.argsort(group, kind="stable")
    x, y = places[:, order, None]
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    along, across = (
        np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
        for values in (x * _COS + y * _SIN, y * _COS - x * _SIN)
    )
    best = (along + across).argmin(axis=1)
    sides = np.sort([values[np.arange(len(best)), best] for values in (along, across)], axis=0)
    return _Fit(yaws=_YAWS[best], lengths=sides[1], widths=sides[0])


def _enclose(x: Floats, y: Floats, group: Indices, yaws: Array) -> tuple[NDArray[np.complex128], Floats, Floats]:
    """The middle, length and width of the box at each group's yaw."""
    cos, sin = np.cos(yaws).astype(np.float32)[group], np.sin(yaws).astype(np.float32)[group]
    back, front = _extremes(x * cos + y * sin, group, len(yaws))
    right, left = _extremes(y * cos - x * sin, group, len(yaws))
    return (back + front + 1j * (right + left)) / 2 * np.exp(1j * yaws), front - back, left - right


def _extremes(values: Floats, group: Indices, count: int) -> tuple[Floats, Floats]:
    low, high = np.full(count, np.inf, values.dtype), np.full(count, -np.inf, values.dtype)
    np.minimum.at(low, group, values)
    np.maximum.at(high, group, values)
    return low, high
