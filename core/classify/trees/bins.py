"""Each band's values as at most 255 bins. A forest splits only between bins, so it can work on bytes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...numeric.arrays import chunks

MAX_EDGES = 254
_UNSURE = 255  # in the look-up table: a cell that an edge runs through
_CELLS = 1 << 14  # so that few values fall in such a cell
_VALUES_AT_ONCE = 1 << 17


def choose_edges(pixels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Bin edges for training pixels, (bands, n): (bands, MAX_EDGES) of float32, in order and with repeats.

    The edges are a compromise between quantiles, which resolve crowded values, and even steps, which put edges into
    the gaps between classes. Each class weighs the same in the quantiles, so a rare one gets bins of its own.
    """
    counts = np.bincount(classes)
    weights = 1 / (counts[classes] * np.count_nonzero(counts))
    steps = np.linspace(0, 1, MAX_EDGES + 2)[1:-1]
    edges = np.empty((len(pixels), MAX_EDGES), np.float32)
    for band, own in zip(pixels, edges):
        order = np.argsort(band, kind="stable")  # a radix sort, for integers of up to 16 bits
        values = band[order].astype(np.float32).astype(np.float64)
        if values[0] == values[-1]:
            own[:] = values[0]
            continue
        # Ranks count distinct values only, or a value that most pixels share would use up the edges.
        is_new = np.concatenate([[False], values[1:] > values[:-1]])
        ranks = np.cumsum(weights[order] * is_new)
        position = 0.75 * ranks / ranks[-1] + 0.25 * (values - values[0]) / (values[-1] - values[0])
        own[:] = np.interp(steps, position, values)
        np.minimum(own, np.nextafter(np.float32(values[-1]), np.float32(-np.inf)), out=own)
    return edges


class Bins:
    """Finds a value's bin: the number of its band's edges that are below it.

    A binary search for every value would take longer than the forest. So a table over even cells gives the bin, and
    only values in a cell with an edge are searched for.
    """

    def __init__(self, edges: Sequence[np.ndarray]) -> None:
        """`edges` has, for each band, up to MAX_EDGES float32 values in order."""
        self.edges = edges
        sizes = [len(own) for own in edges]
        self._starts = np.cumsum(sizes) - sizes
        self._keys = _sort_keys(np.repeat(np.arange(len(edges)), sizes), np.concatenate(list(edges)))
        ends = np.array([own[[0, -1]] if len(own) else [0, 0] for own in edges], np.float64)
        span = np.maximum(ends[:, 1] - ends[:, 0], 1e-30)
        self._low = ends[:, 0].astype(np.float32)
        self._gain = ((_CELLS - 5) / span).astype(np.float32)
        self._table = np.empty((len(edges), _CELLS), np.uint8)
        for band, own in enumerate(edges):
            cells = self._cells(own, band)
            widths = np.diff(np.concatenate([[0], cells, [_CELLS]]))
            self._table[band] = np.repeat(np.arange(len(own) + 1, dtype=np.uint8), widths)
            self._table[band, cells] = _UNSURE

    def digitize(self, pixels: np.ndarray) -> np.ndarray:
        """The bins of `pixels`, (bands, n), as uint8 of the same shape."""
        bins = np.empty(pixels.shape, np.uint8)
        for band, edges in enumerate(self.edges):
            for span in chunks(pixels.shape[1], _VALUES_AT_ONCE):
                values = pixels[band, span].astype(np.float32, copy=False)
                own = self._table[band].take(self._cells(values, band), mode="clip", out=bins[band, span])
                unsure = np.flatnonzero(own == _UNSURE)
                own[unsure] = np.searchsorted(edges, values[unsure])
        return bins

    def edge_indices(self, bands: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """The place of each threshold among the edges of its band."""
        return np.searchsorted(self._keys, _sort_keys(bands, thresholds)) - self._starts[bands]

    def _cells(self, values: np.ndarray, band: int) -> np.ndarray:
        """The table's cell for float32 values. Despite rounding, a higher value never has a lower cell."""
        with np.errstate(over="ignore", invalid="ignore"):
            cells = values - self._low[band]
            cells *= self._gain[band]
            cells += np.float32(2)
            return np.clip(cells, 0, _CELLS - 1, out=cells).astype(np.intp)


def _sort_keys(bands: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Keys that sort by band and then by value, as NumPy sorts complex numbers."""
    return bands + 1j * values.astype(np.float64)


def distinct_edges(bands: np.ndarray, thresholds: np.ndarray, count: int) -> list[np.ndarray]:
    """For each of `count` bands, its distinct thresholds in order."""
    order = np.argsort(bands.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(bands, minlength=count))
    return [np.unique(own) for own in np.split(thresholds[order], ends[:-1])]
