"""A small matrix of which the same few cells are written at every step."""

from functools import cache, partial
from struct import Struct

import numpy as np

Cells = tuple[tuple[int, tuple[int, ...]], ...]  # rows, each with its columns; all ascending


class Sparse:
    """`write(*values)` fills those cells of `matrix` in a quarter of the time that NumPy takes to read a tuple.

    Other cells are 0 up to the last that is written, and those of the identity after it.
    """

    __slots__ = ("_cells", "matrix", "write")

    def __init__(self, rows: int, columns: int, cells: Cells) -> None:
        self.matrix, self._cells = np.eye(rows, columns), cells
        self.write = partial(_layout(columns, cells).pack_into, self.matrix.data, 0)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """It is scratch space, so a copy starts empty."""
        return Sparse, (*self.matrix.shape, self._cells)


@cache
def _layout(width: int, cells: Cells) -> Struct:
    places = [row * width + column for row, columns in cells for column in columns]
    return Struct("".join(f"{8 * skipped}xd" for skipped in np.diff(places, prepend=-1) - 1))
