"""Groups the points that stand on the ground, and puts a box round each group.

Points in touching cells of a grid form a cluster. A long one is tagged as a wall, and is cut into pieces short enough
for a box to fit its bends. Every point lies inside a box.
"""

import math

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
LARGEST_OBJECT = 2.4  # from end to end; anything longer is a wall
# A return this far away proves as much as any can, since a solid thing gives only a few there. Near by it gives dozens,
# and a lone return is rain or dust.
SPARSE_DISTANCE = 15.0

WALL_PIECE = 8  # cells; the side of the squares in which walls are cut
SUREST_RETURN = 0.6  # the probability that one distant return is a solid thing
_YAWS = np.linspace(0, math.pi / 2, 12, endpoint=False)  # that are tried for each box
_COS, _SIN = np.cos(_YAWS), np.sin(_YAWS)

Indices = NDArray[np.intp]


def boxes(x: Floats, y: Floats, heights: Floats, origin: complex, wheelbase: float) -> list[DetectedObject]:
    """`x` and `y` run along the road frame's axes, from the vehicle at `origin`."""
    if not len(x):
        return []
    # The grid is fixed to the ground, so that the pieces of a wall stand still.
    side = CELL * wheelbase
    square = WALL_PIECE * side
    columns, rows = _cells(x + origin.real % square, side), _cells(y + origin.imag % square, side)
    stride = int(rows.max()) + 2
    cells, cell_of_point, cell_at = _numbered(columns * stride + rows, (int(columns.max()) + 2) * stride + 1)
    counts = np.bincount(cell_of_point)
    centres = np.array([np.bincount(cell_of_point, values) / counts for values in (x, y)])

    cluster = _connected(cells, cell_at, stride)
    is_wall = (_fit(centres, cluster)[1] > LARGEST_OBJECT * wheelbase)[cluster]
    squares = 1 + cells // stride // WALL_PIECE * stride + cells % stride // WALL_PIECE
    _, first_cell, piece = np.unique(cluster * len(cell_at) + squares * is_wall, return_index=True, return_inverse=True)

    yaws, piece_of_point = _fit(centres, piece)[0], piece[cell_of_point]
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


def _numbered(places: Indices, size: int) -> tuple[Indices, Indices, NDArray[np.int32]]:
    """The occupied places of a grid, the number of each point's, and the grid of those numbers plus one."""
    occupied, numbers = np.zeros(size, bool), np.zeros(size, np.int32)
    occupied[places] = True
    cells = np.flatnonzero(occupied)
    numbers[cells] = np.arange(1, len(cells) + 1)
    return cells, numbers[places].astype(np.intp) - 1, numbers


def _connected(cells: Indices, cell_at: NDArray[np.int32], stride: int) -> Indices:
    """The cluster of each cell."""
    neighbours = cell_at[cells[:, None] + (1, stride - 1, stride, stride + 1)] - 1
    count = len(cells)
    links = np.where(neighbours < 0, np.arange(count, dtype=np.int32)[:, None], neighbours).ravel()
    graph = csr_matrix((np.ones(len(links)), links, 4 * np.arange(count + 1, dtype=np.int32)), (count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def _fit(places: Array, group: Indices) -> tuple[Array, Array]:
    """The yaw and the longer side of the box of least perimeter round each group, which lies along a corner's faces."""
    order = np.argsort(group, kind="stable")
    x, y = places[:, order, None]
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    along, across = (
        np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
        for values in (x * _COS + y * _SIN, y * _COS - x * _SIN)
    )
    best = (along + across).argmin(axis=1)
    return _YAWS[best], np.maximum(along, across)[np.arange(len(best)), best]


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
