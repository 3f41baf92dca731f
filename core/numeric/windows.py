"""Sums and extremes over moving windows.

A block is taken as one long row, in which the pixel below is `columns` further on. Every step is then one pass over
contiguous memory. A window that wraps round the block's edge gives rubbish, which falls in the halo.
"""

from __future__ import annotations

import numpy as np


def slide(operation: np.ufunc, values: np.ndarray, count: int, step: int = 1) -> np.ndarray:
    """Each item combined with the next `count - 1` that are `step` apart along the first axis, in log(count) passes."""
    length = len(values) - (count - 1) * step
    result, done, span = None, 0, 1  # `values` holds runs of `span` items, which doubles
    while True:
        if count & span:
            part = values[done * step : done * step + length]
            result, done = part if result is None else operation(result, part), done + span
        if result is not None and done == count:
            return result
        values, span = operation(values[: -span * step], values[span * step :]), 2 * span


def over_windows(operation: np.ufunc, flat: np.ndarray, columns: int, high: int, wide: int) -> np.ndarray:
    """A result for each window, at the place of its top left pixel. It is in the type of `flat`, which must hold it."""
    return slide(operation, slide(operation, flat, high, columns), wide)


def centres(plane: np.ndarray, size: int) -> np.ndarray:
    """The view of a contiguous plane that puts the results for square windows at their middles."""
    offset = size // 2 * (plane.shape[1] + 1)
    return plane.reshape(-1)[offset : plane.size - offset]
