"""A running median."""

import numpy as np
from scipy.ndimage import median_filter


def running_median(values: np.ndarray, size: int, mode: str) -> np.ndarray:
    """Filtered as a column: for one dimension, SciPy 1.15.2 takes a path that writes outside its memory."""
    return median_filter(values[:, None], (size, 1), mode=mode)[:, 0]
