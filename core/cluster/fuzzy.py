"""Fuzzy c-means (Bezdek, 1981). Membership in a cluster is proportional to distance ** (-2 / (fuzziness - 1))."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks, small_matmul
from ..numeric.quadratic_forms import QuadraticForms
from .kmeans import Fit, Pixels, Step, Stopping, squared_distances

_TOLERANCE = 1e-4  # a pixel is unchanged when none of its memberships moved by more


def distances_to(centres: np.ndarray, scale: np.ndarray) -> QuadraticForms:
    """Quadratic forms whose relative costs are the squared distances themselves, which setting a limit ensures."""
    return squared_distances(centres, scale, np.inf)


def _closeness(distances: QuadraticForms, pixels: np.ndarray) -> np.ndarray:
    """The squared distance to the nearest centre over that to each: 0 to 1 in any units, so float32 can hold it."""
    squared = distances.relative_costs(pixels)
    np.maximum(squared, 1e-300, out=squared)
    return np.divide(squared.min(axis=0), squared, out=squared)


def fuzzy_scores(distances: QuadraticForms, pixels: np.ndarray, fuzziness: float) -> np.ndarray:
    """Log memberships, up to a constant for each pixel: (clusters, n) in float32, from (bands, n) pixels."""
    scores = _closeness(distances, pixels).astype(np.float32)
    scores += np.float32(1e-36)
    np.log(scores, out=scores)
    scores *= np.float32(1 / (fuzziness - 1))
    return scores


def fuzzy_c_means(pixels: Pixels, centres: np.ndarray, fuzziness: float, stopping: Stopping, monitor: Monitor) -> Fit:
    """Fit from the initial `centres`, (clusters, bands). `fuzziness` is the exponent m, above 1."""
    steps: list[Step] = []
    previous = None
    for iteration in range(stopping.iterations):
        monitor.progress(iteration / stopping.iterations)
        now = distances_to(centres, pixels.scale)
        blocks = pixels.map(partial(_weighted_sums, now, previous, fuzziness))
        sums, weights, unchanged, total = map(sum, zip(*blocks))
        steps.append(Step(len(centres), unchanged / total if previous else None))
        centres = np.asarray(sums) / np.asarray(weights)[:, None]
        previous = now
        if iteration and unchanged / total >= stopping.unchanged:
            return Fit(centres, np.arange(len(centres)), steps, True)
    return Fit(centres, np.arange(len(centres)), steps)


def _weighted_sums(
    now: QuadraticForms, previous: QuadraticForms | None, fuzziness: float, pixels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Each cluster's weighted sum of pixels and sum of weights, and the counts of unchanged pixels and of all."""
    sums = np.zeros_like(now.means)
    weights = np.zeros(len(sums))
    unchanged = 0
    for span in chunks(pixels.shape[1], chunk_length(8 * len(weights))):
        chunk = pixels[:, span].astype(np.float64)
        memberships = _memberships(now, chunk, fuzziness)
        if previous is not None:
            change = np.abs(memberships - _memberships(previous, chunk, fuzziness))
            unchanged += int((change.max(axis=0) <= _TOLERANCE).sum())
        memberships **= fuzziness
        sums += small_matmul(memberships, chunk.T)
        weights += memberships.sum(axis=1)
    return sums, weights, unchanged, pixels.shape[1]


def _memberships(distances: QuadraticForms, pixels: np.ndarray, fuzziness: float) -> np.ndarray:
    memberships = _closeness(distances, pixels)
    if fuzziness != 2:
        memberships **= 1 / (fuzziness - 1)
    memberships *= 1 / memberships.sum(axis=0)
    return memberships
