"""NumPy's .npy files."""

from tokenize import TokenError

import numpy as np

from ...road.errors import MAX_POINTS, RoadError
from .source import Source
from .tables import ArrayTable, waypoints_of
from .waypoints import Contents


def read_npy(source: Source) -> Contents:
    """An array with a row or a column for each point, a pose matrix for each, or named fields."""
    try:
        array = np.load(source.path, mmap_mode="r").squeeze()  # mapped, so that its size is known before it is read
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise RoadError(f"this NumPy array is damaged, or holds Python objects ({error})") from None
    titles = [name for name in array.dtype.names or () if array.dtype[name].kind in "fiu"]
    if titles:
        array = np.column_stack([array[name] for name in titles])
    elif array.shape[1:] in ((3, 4), (4, 4)) and array.ndim == 3:
        array = array.reshape(len(array), -1)
    elif array.ndim == 2 and array.shape[1] > max(2 * len(array), 17):  # wider than any layout of one point
        array = array.T
    if array.ndim != 2 or array.dtype.kind not in "fiu":
        raise RoadError(f"a NumPy array needs a row of numbers for each point, not {array.shape} of {array.dtype}")
    if len(array) > MAX_POINTS:
        raise RoadError(f"the array has {len(array):,} rows; the limit is {MAX_POINTS:,}")
    return Contents([waypoints_of(ArrayTable(titles, np.array(array, dtype=float)), source)])
