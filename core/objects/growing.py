"""Seeded region growing: the uniform area round one pixel."""

from __future__ import annotations

import heapq

import numpy as np

from ..moments import Moments
from ..numeric.arrays import matmul

# These two were chosen on Indian Pines, Slovenia, Uzbekistan and the Amazon Sentinel-2 set, as giving the largest
# regions that were still 97 % pure. See benchmarks/training_aids.py.
_TOLERANCE = 1.7  # in median distances between neighbouring pixels
_COMPONENTS = 6


def similar_pixels(values: np.ndarray, valid: np.ndarray, seed: tuple[int, int], tolerance: float | None) -> np.ndarray:
    """Which pixels (rows, columns) of `values` (bands, rows, columns) are like the one at `seed`.

    `tolerance` is the largest root-mean-square difference over the bands. If it is None, pixels are compared by their
    first principal components, and the tolerance follows how much neighbouring pixels differ.
    """
    values = np.where(valid, values - values[:, seed[0], seed[1], None, None].astype(np.float64), 0).astype(np.float32)
    if tolerance is None:
        values = _signal_components(values, valid)
        steps = _rms(_neighbour_differences(values, valid))
        tolerance = _TOLERANCE * float(np.median(steps)) if len(steps) else 0.0
    # One pixel is noisy, so the reference is the mean of the seed and those of its neighbours that are like it.
    around = np.s_[max(seed[0] - 1, 0) : seed[0] + 2, max(seed[1] - 1, 0) : seed[1] + 2]
    neighbours = values[(slice(None), *around)][:, valid[around]]
    reference = neighbours[:, _rms(neighbours) <= tolerance].mean(axis=1)
    return valid & (_rms(values - reference[:, None, None]) <= tolerance)


def nearest_connected(allowed: np.ndarray, seed: tuple[int, int], max_pixels: int) -> np.ndarray:
    """A mask of the seed and the `allowed` pixels that are 4-connected to it, nearest first, up to `max_pixels`."""
    rows, columns = allowed.shape
    region = np.zeros(allowed.shape, bool)
    unseen = allowed.copy()
    unseen[seed] = False
    frontier = [(0, *seed)]
    for _ in range(max_pixels):
        if not frontier:
            break
        _, row, column = heapq.heappop(frontier)
        region[row, column] = True
        for near in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if 0 <= near[0] < rows and 0 <= near[1] < columns and unseen[near]:
                unseen[near] = False
                heapq.heappush(frontier, ((near[0] - seed[0]) ** 2 + (near[1] - seed[1]) ** 2, *near))
    return region


def _signal_components(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The first principal components, with each band in units of its mean difference between neighbours."""
    differences = _neighbour_differences(values, valid)
    noise = np.abs(differences).sum(axis=1) / max(differences.shape[1], 1)
    varies = noise > 0
    if not varies.any():
        return values
    pixels = values[varies].reshape(-1, valid.size) / noise[varies, None]
    axes = np.linalg.eigh(Moments.from_pixels(pixels[:, valid.ravel()]).covariance)[1][:, -_COMPONENTS:]
    return matmul(axes.T.astype(np.float32), pixels).reshape(-1, *valid.shape)


def _neighbour_differences(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """(bands, pairs): between the valid pixels that share an edge."""
    down = (values[:, 1:] - values[:, :-1])[:, valid[1:] & valid[:-1]]
    across = (values[:, :, 1:] - values[:, :, :-1])[:, valid[:, 1:] & valid[:, :-1]]
    return np.concatenate([down, across], axis=1)


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(values).mean(axis=0))
