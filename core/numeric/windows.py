"""Sums and extremes over moving windows.

A block is taken as one long row, in which the pixel below is `columns` further on. Every step is then one pass over
contiguous memory. A window that wraps round the block's edge gives a meaningless value, which falls in the halo.
"""

from __future__ import annotations

import numpy as np


def slide(operation: np.ufunc, values: np.ndarray, count: int, step: int = 1) -> np.ndarray:
    """Reduce every `count` items that are `step` apart along the first axis, in about log2(count) passes.

    The result is shorter than `values` by (count - 1) * step.
    """
    length = len(values) - (count - 1) * step
    result = None
    done = 0
    span = 1  # how many items each of `values` combines
    while True:
        if count & span:
            part = values[done * step : done * step + length]
            result = part if result is None else operation(result, part)
            done += span
            if done == count:
                return result
        values = operation(values[: -span * step], values[span * step :])
        span *= 2


def over_windows(operation: np.ufunc, flat: np.ndarray, columns: int, height: int, width: int) -> np.ndarray:
    """Reduce each window of a flattened block that is `columns` wide. Results lie at the windows' top left pixels.

    They have the type of `flat`, which must be large enough for them.
    """
    return slide(operation, slide(operation, flat, height, columns), width)


def centres(plane: np.ndarray, size: int) -> np.ndarray:
    """A flat view of a contiguous (rows, columns) plane that aligns `over_windows` results with the window centres."""
    offset = size // 2 * (plane.shape[1] + 1)
    return plane.reshape(-1)[offset : plane.size - offset]
