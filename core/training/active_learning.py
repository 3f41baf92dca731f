"""Active learning: the pixels whose labels would help a classifier most."""

from __future__ import annotations

import math

import numpy as np

from ..numeric.arrays import matmul, splitmix64

# Chosen on six of the real sets; see benchmarks/training_aids.py.
_DOUBTFUL_SHARE = 0.2  # of the candidates, that go on to the second step
_MAX_DOUBTFUL = 2000  # whose similarities are all held
_DOUBT_POWER = 4
_SIMILAR_PERCENTILE = 10  # of the spectral distances between doubtful pixels: the width of "alike"
_SPACING = 0.25  # of the spacing that an even spread of the places would have


def margins(shares: np.ndarray) -> np.ndarray:
    """The highest membership less the second highest, (n,), from memberships (classes, n)."""
    second, first = np.sort(shares, axis=0)[-2:]
    return first - second


def most_informative(margin: np.ndarray, pixels: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """The indices of up to `count` candidates, the most useful first.

    This is margin sampling, weighted by density (Settles and Craven 2008): a pixel is useful if it is in doubt, and
    if many others that are in doubt look like it. Each choice then lowers the worth of the pixels that look like it
    or lie near it. `pixels` is (bands, n), and `places` is (2, n), rows and columns.
    """
    size = min(max(int(_DOUBTFUL_SHARE * len(margin)), 20 * count), _MAX_DOUBTFUL)
    order = splitmix64(np.arange(len(margin)), 0)  # so that ties do not favour the top of the image
    doubtful = np.lexsort((order, margin))[:size]
    doubt = (1.001 - margin[doubtful].astype(np.float64)) ** _DOUBT_POWER
    similarity = _similarity(pixels, doubtful)
    places = places[:, doubtful]
    spacing = _SPACING * math.sqrt(np.prod(np.ptp(places, axis=1) + 1.0) / count)

    unexplained = doubt.copy()  # the doubt that the choices so far do not settle
    apart = np.ones(len(doubtful))
    chosen: list[int] = []
    for _ in range(min(count, len(doubtful))):
        worth = (unexplained * np.sqrt(similarity @ unexplained) + 1e-30) * apart
        worth[chosen] = -1
        best = int(np.argmax(worth))
        chosen.append(best)
        unexplained *= 1 - similarity[best]
        distances = np.hypot(*(places - places[:, best, None]))
        apart = np.minimum(apart, 1 - np.exp(-((distances / spacing) ** 2)))
    return doubtful[chosen]


def _similarity(pixels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A Gaussian kernel, (chosen, chosen), on the standardised bands."""
    std = pixels.std(axis=1, dtype=np.float64, keepdims=True)
    values = (pixels[:, chosen] - pixels.mean(axis=1, dtype=np.float64, keepdims=True)) / np.where(std > 0, std, 1)
    squares = np.square(values).sum(axis=0)
    distances = np.maximum(squares[:, None] + squares - 2 * matmul(values.T, values), 0)
    return np.exp(-distances / max(np.percentile(distances[::4], _SIMILAR_PERCENTILE), 1e-9))
