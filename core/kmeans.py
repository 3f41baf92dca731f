"""k-means: its starts, and Lloyd's iteration."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .arrays import product
from .monitor import Monitor
from .quadrics import Quadrics


@dataclass(frozen=True, eq=False)
class Partition:
    centres: np.ndarray
    labels: np.ndarray
    unchanged: list[float] = field(default_factory=list)


def spread_centres(pixels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few pixels drawn in proportion to their squared distance."""
    centred = pixels - pixels.mean(axis=1, keepdims=True)
    lengths = np.einsum("bn,bn->n", centred, centred)
    chosen: list[int] = []
    nearest = np.full(len(lengths), np.inf)
    for _ in range(count):
        if chosen:
            steps = np.cumsum(nearest)
            drawn = np.searchsorted(steps, rng.random(2 + int(np.log(count))) * steps[-1]).clip(max=len(steps) - 1)
        else:
            drawn = rng.integers(len(lengths), size=1)
        distances = product(-2 * centred[:, drawn].T, centred) + lengths + lengths[drawn, None]
        distances = np.minimum(np.maximum(distances, 0), nearest)
        best = int(distances.sum(axis=1).argmin())
        chosen.append(int(drawn[best]))
        nearest = distances[best]
    return pixels[:, chosen].T.astype(np.float64)


def lloyd(pixels: np.ndarray, centres: np.ndarray, iterations: int, monitor: Monitor | None = None) -> Partition:
    for _ in range(iterations):
        labels = Quadrics.euclidean(centres).cheapest(pixels)
        counts = np.bincount(labels, minlength=len(centres))[:, None]
        sums = np.array([np.bincount(labels, band, len(centres)) for band in pixels]).T
        centres = np.where(counts > 0, sums / np.maximum(counts, 1), centres)
    return Partition(centres, labels)
