"""One value from the clear dates of each pixel.

Here `values` is (dates, bands, pixels), of a floating-point type, and `clear` is (dates, pixels). Values that are not
clear may be anything. Results are (bands, pixels), with NaN where no date is clear.
"""

from __future__ import annotations

import functools
import itertools

import numpy as np

from ..cancellation import checkpoint
from ..numeric.arrays import chunks

_CHUNK = 1 << 15  # pixels; a dozen dates of one band then stay in the processor's cache
_MAX_NETWORK_DATES = 64  # a sorting network's work grows faster than that of NumPy's sort


def median(values: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Each band's median over the clear dates. It equals `numpy.nanmedian`."""
    result = np.empty(values.shape[1:], values.dtype)
    for part in chunks(values.shape[2], _CHUNK):
        result[:, part] = _median_of_chunk(values[:, :, part], clear[:, part])
    return result


def medoid(values: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """The clear date whose Euclidean distances to the other clear dates have the smallest sum (Flood 2013)."""
    sums = np.zeros(clear.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        for part in chunks(values.shape[2], _CHUNK // 4):
            for first, second in itertools.combinations(range(len(values)), 2):
                checkpoint()
                difference = values[first, :, part] - values[second, :, part]
                distance = np.sqrt(np.einsum("bp,bp->p", difference, difference))
                distance = np.where(clear[first, part] & clear[second, part], distance, 0)
                sums[first, part] += distance
                sums[second, part] += distance
    return _best_date(values, clear, -sums)


def greenest(values: np.ndarray, clear: np.ndarray, red: int, nir: int) -> np.ndarray:
    """The clear date with the highest NDVI. `red` and `nir` are positions among the bands."""
    # Dark water and shadow can have a slightly negative reflectance, which would give an NDVI far above 1.
    reds = np.maximum(values[:, red], 0)
    nirs = np.maximum(values[:, nir], 0)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        ndvi = (nirs - reds) / (nirs + reds)
    return _best_date(values, clear, np.nan_to_num(ndvi, nan=-1))


def latest(values: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """The last clear date. The dates must be in order."""
    return _best_date(values, clear, np.arange(len(values))[:, None])


def _best_date(values: np.ndarray, clear: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """All the bands of the clear date with the highest score, or of the first of those that tie."""
    best = np.where(clear, scores, -np.inf).argmax(axis=0)
    result = np.take_along_axis(values, best[None, None], axis=0)[0]
    result[:, ~clear.any(axis=0)] = np.nan
    return result


def _median_of_chunk(values: np.ndarray, clear: np.ndarray) -> np.ndarray:
    """Dates that are not clear become infinite, so that sorting leaves the clear ones first."""
    dates, bands, pixels = values.shape
    counts = clear.sum(axis=0)
    lower = np.maximum(counts - 1, 0) // 2 * pixels + np.arange(pixels)
    upper = counts // 2 * pixels + np.arange(pixels)
    floor = np.where(clear, values.dtype.type(-np.inf), values.dtype.type(np.inf))
    result = np.empty((bands, pixels), values.dtype)
    work = np.empty((dates, pixels), values.dtype)
    for band in range(bands):
        np.fmax(values[:, band], floor, out=work)
        ordered = _sorted_lower_half(work)
        result[band] = (ordered.take(lower) + ordered.take(upper)) / 2
    result[:, counts == 0] = np.nan
    return result


def _sorted_lower_half(work: np.ndarray) -> np.ndarray:
    """The smallest dates // 2 + 1 values of each pixel, in order. `work`, (dates, pixels), is overwritten.

    A sorting network compares whole rows at a time, which is far quicker than sorting each pixel's few values.
    """
    needed = len(work) // 2 + 1
    if len(work) > _MAX_NETWORK_DATES:
        return np.sort(work, axis=0)[:needed]
    rows = list(work)
    spare = np.empty_like(rows[0])
    for low, high in sorting_network(len(work)):
        np.minimum(rows[low], rows[high], out=spare)
        np.maximum(rows[low], rows[high], out=rows[high])
        rows[low], spare = spare, rows[low]
    return np.stack(rows[:needed])


@functools.cache
def sorting_network(size: int) -> tuple[tuple[int, int], ...]:
    """The pairs of positions to put in order, one after another, that sort any list (Batcher's odd-even merge sort)."""
    pairs = []
    run = 1  # the length of the sorted runs that are being merged in twos
    while run < size:
        gap = run
        while gap:
            for start in range(gap % run, size - gap, 2 * gap):
                lows = range(start, min(start + gap, size - gap))
                pairs += [(low, low + gap) for low in lows if low // (2 * run) == (low + gap) // (2 * run)]
            gap //= 2
        run *= 2
    return tuple(pairs)
