"""Fuzzy c-means (Bezdek): a pixel's membership in a cluster is in proportion to distance ** (-2 / (fuzziness - 1))."""

from __future__ import annotations

import numpy as np

from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks, small_matmul
from ..numeric.quadratic_forms import QuadraticForms
from .kmeans import Fit, Pixels, Step, Stopping, metric

SETTLED = 1e-4  # a pixel is unchanged when none of its memberships moved by more


def distances_to(centres: np.ndarray, scale: np.ndarray) -> QuadraticForms:
    return metric(centres, scale, np.inf)  # with a limit, relative costs are the squared distances themselves


def closeness(distances: QuadraticForms, pixels: np.ndarray) -> np.ndarray:
    """The squared distance to the nearest centre over that to each: 0 to 1 in any units, so float32 can hold it."""
    squared = distances.relative_costs(pixels)
    np.maximum(squared, 1e-300, out=squared)
    return np.divide(squared.min(axis=0), squared, out=squared)


def fuzzy_scores(distances: QuadraticForms, pixels: np.ndarray, fuzziness: float) -> np.ndarray:
    scores = closeness(distances, pixels).astype(np.float32)
    scores += np.float32(1e-36)
    np.log(scores, out=scores)
    scores *= np.float32(1 / (fuzziness - 1))
    return scores


def fuzzy_c_means(pixels: Pixels, centres: np.ndarray, fuzziness: float, stopping: Stopping, monitor: Monitor) -> Fit:
    steps: list[Step] = []
    previous = None
    for iteration in range(stopping.iterations):
        monitor.progress(iteration / stopping.iterations)
        now = distances_to(centres, pixels.scale)
        sums, weights, settled, total = map(sum, zip(*pixels.map(_Update(now, previous, fuzziness))))
        steps.append(Step(len(centres), settled / total if previous else None))
        centres, previous = np.asarray(sums) / np.asarray(weights)[:, None], now
        if iteration and settled / total >= stopping.unchanged:
            return Fit(centres, np.arange(len(centres)), steps, True)
    return Fit(centres, np.arange(len(centres)), steps)


class _Update:
    def __init__(self, now: QuadraticForms, previous: QuadraticForms | None, fuzziness: float) -> None:
        self._now, self._previous, self._fuzziness = now, previous, fuzziness

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, int, int]:
        sums, weights, settled = np.zeros_like(self._now.means), np.zeros(len(self._now.means)), 0
        for span in chunks(pixels.shape[1], chunk_length(8 * len(weights))):
            chunk = pixels[:, span].astype(np.float64)
            shares = self._shares(self._now, chunk)
            if self._previous is not None:
                before = self._shares(self._previous, chunk)
                settled += int((np.abs(shares - before).max(axis=0) <= SETTLED).sum())
            shares **= self._fuzziness
            sums += small_matmul(shares, chunk.T)
            weights += shares.sum(axis=1)
        return sums, weights, settled, pixels.shape[1]

    def _shares(self, distances: QuadraticForms, pixels: np.ndarray) -> np.ndarray:
        shares = closeness(distances, pixels)
        if self._fuzziness != 2:
            shares **= 1 / (self._fuzziness - 1)
        shares *= 1 / shares.sum(axis=0)
        return shares
