"""The two sums over a window's co-occurrence matrix that energy and entropy need, without building the matrix.

Pairs of pixels come as one flat array of codes, a code for each cell of the matrix's upper triangle, laid out as in
`numeric.windows`. A pair's `weight` is 2 on the matrix's diagonal, 0 if it is not valid, and otherwise 1. Its cell then
holds its weight times the number of equal pairs in the window.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..cancellation import checkpoint
from ..numeric.windows import over_windows, slide

_MAX_COMPARED_WIDTH = 10  # measured: in wider windows, sliding histograms are quicker
_FIXED_POINT = 2**16  # c log c, in these units, fits an int32 for any window


def cell_sums(
    codes: np.ndarray, weights: np.ndarray, columns: int, rows: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Over the pairs of each window of `rows` by `width` pairs: the sum of their cells, and of the cells' logarithms.

    `columns` is the width of the block. All pairs that are not valid must share a code of their own.
    """
    method = _by_comparison if width <= _MAX_COMPARED_WIDTH else _by_sliding_histograms
    return method(codes, weights, columns, rows, width)


def _by_comparison(
    codes: np.ndarray, weights: np.ndarray, columns: int, rows: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair is compared with all the others in reach. The cost follows the window's area.

    `matches` holds, for each shift across, how many equal pairs there are over the window's rows. It moves down with
    the pair's place in them.
    """
    length = len(codes)
    margin = (rows - 1) * columns + width - 1
    shifted = sliding_window_view(np.pad(codes, margin), length)

    def equal(down: int) -> np.ndarray:
        start = (rows - 1 + down) * columns
        return (shifted[start : start + 2 * width - 1] == codes).view(np.uint8)

    product_type = np.float32 if width * np.log2(2 * rows * width) < 126 else np.float64  # for a row's cells
    sums, logs = np.zeros((2, length - margin), np.float32)
    matches = np.zeros((2 * width - 1, length), np.min_scalar_type(2 * rows * width))
    absent = (weights == 0).view(np.uint8)
    for down in range(rows):
        matches += equal(down)
    for row in range(rows):
        if row:
            matches += equal(-row)
            matches -= equal(rows - row)
        cells = slide(np.add, matches, width) * weights  # for the pairs of this row of the window, from the right
        placed = sliding_window_view(cells.reshape(-1)[row * columns + width - 1 :], len(sums))
        placed = placed[:: max(length - 1, 1)][:width]
        sums += np.add.reduce(placed, dtype=np.min_scalar_type(2 * rows * width * width))
        cells += absent
        logs += np.log(np.multiply.reduce(placed, dtype=product_type))
    return sums, logs


def _by_sliding_histograms(
    codes: np.ndarray, weights: np.ndarray, columns: int, rows: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The window moves down a row at a time. The cost follows its width.

    A pair that enters or leaves changes the sums by an amount that depends only on how many equal pairs are there.
    The changes are whole numbers, so they add up exactly, wherever the block starts.
    """
    padding = -len(codes) % columns
    plane = np.pad(codes, (0, padding)).reshape(-1, columns)
    flat_weights = np.pad(weights, (0, padding))
    counts = np.arange(rows * width + 1)
    c_log_c = np.rint(counts * np.log(np.maximum(counts, 1)) * _FIXED_POINT).astype(np.int32)

    entering, leaving = _equal_pairs_by_column(plane, rows, width)
    changes = _changes(entering, flat_weights, np.diff(c_log_c))
    changes[:, rows * columns :] -= _changes(leaving, flat_weights[: len(leaving[0])], np.diff(c_log_c))
    totals = changes.reshape(2, -1, columns).cumsum(axis=1, dtype=np.int32)[:, rows - 1 :].reshape(2, -1)

    absent = over_windows(np.add, (weights == 0).astype(np.uint16), columns, rows, width)
    diagonal = over_windows(np.add, (weights == 2).astype(np.uint16), columns, rows, width)
    sums, logs = totals[:, : len(absent)]
    logs = (logs - c_log_c.take(absent)) / _FIXED_POINT + diagonal * np.log(2)
    return sums.astype(np.float32), logs.astype(np.float32)


def _equal_pairs_by_column(plane: np.ndarray, rows: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """As each pair enters and as it leaves: the other pairs of its code in each column within reach.

    Both are (2 * width - 1, pairs). Each column keeps a histogram of its last `rows` codes (Perreault and Hébert 2007).
    A row changes from left to right, so a pair sees the columns on its left changed, and those on its right not yet.
    """
    height, columns = plane.shape
    reach = width - 1
    stride = columns + 2 * reach
    places = plane.astype(np.intp) * stride + np.arange(reach, reach + columns)
    histograms = np.zeros((int(plane.max()) + 1) * stride, np.uint8)
    spans = sliding_window_view(histograms, width)
    entering = np.empty((2 * width - 1, height, columns), np.uint8)
    leaving = np.empty((2 * width - 1, height - rows, columns), np.uint8)
    for row in range(height):
        if row >= rows:
            old = places[row - rows]
            leaving[reach:, row - rows] = spans[old].T
            histograms[old] -= 1
            leaving[:width, row - rows] = spans[old - reach].T
        new = places[row]
        entering[reach:, row] = spans[new].T
        histograms[new] += 1
        entering[:reach, row] = spans[new - reach].T[:reach]
    return entering.reshape(len(entering), -1), leaving.reshape(len(leaving), -1)


def _changes(by_column: np.ndarray, weights: np.ndarray, log_steps: np.ndarray) -> np.ndarray:
    """(2, pairs): what a row of pairs adds to the two sums of each window, placed at the window's left edge."""
    width = (len(by_column) + 1) // 2
    size = len(weights)
    changes = np.zeros((2, size), np.int32)
    equal = by_column[:width].sum(axis=0, dtype=np.uint16)
    for step in range(width):
        checkpoint()
        place = width - 1 - step  # of the pair in the window
        changes[0, : max(size - place, 0)] += ((2 * equal + 1) * weights)[place:]  # (c + 1)² - c²
        changes[1, : max(size - place, 0)] += log_steps.take(equal[place:], mode="clip")
        if place:
            equal += by_column[width + step]
            equal -= by_column[step]
    return changes
