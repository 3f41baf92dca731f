"""k-means and its initialisation. Distances are Euclidean after dividing each band by `scale`.

Pixels are (bands, n) and centres are (clusters, bands).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Callable, TypeVar

import numpy as np

from ..monitor import SILENT, Monitor
from ..numeric.arrays import chunk_length, chunks, matmul
from ..numeric.quadratic_forms import QuadraticForms

T = TypeVar("T")


@dataclass(frozen=True)
class Stopping:
    """A fit stops when enough pixels keep their cluster, or after the maximum number of iterations."""

    unchanged: float = 0.99  # the share of pixels that must keep their cluster
    iterations: int = 50


@dataclass(frozen=True)
class Step:
    """The record of one iteration: the number of clusters, the share of unchanged pixels, and what else happened."""

    clusters: int
    unchanged: float | None  # None in the first iteration, which has nothing to compare with
    events: str = ""


@dataclass(frozen=True, eq=False)
class Fit:
    """The fitted centres, (clusters, bands), and the history of the iterations."""

    centres: np.ndarray
    origins: np.ndarray  # the starting centre that each descends from
    steps: list[Step] = field(default_factory=list)
    converged: bool = False


@dataclass(frozen=True, eq=False)
class Assignment:
    """Statistics of the pixels nearest to each centre. `sums` and `squares` are of their offsets from it."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray  # by band
    unchanged: int

    @classmethod
    def from_labels(
        cls, pixels: np.ndarray, centres: np.ndarray, labels: np.ndarray, before: np.ndarray | None
    ) -> Assignment:
        """From each pixel's cluster, (n,). `before` holds its cluster in the previous iteration, if there was one."""
        labels = labels.astype(np.intp)
        size = len(centres)
        sums, squares = np.empty((2, *centres.shape))
        for band, values in enumerate(pixels):
            offsets = values - centres[:, band].take(labels, mode="clip")
            sums[:, band] = np.bincount(labels, offsets, size)
            squares[:, band] = np.bincount(labels, np.square(offsets, out=offsets), size)
        unchanged = 0 if before is None else int((labels == before).sum())
        return cls(np.bincount(labels, minlength=size), sums, squares, unchanged)

    def __add__(self, other: Assignment) -> Assignment:
        return Assignment(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values())))

    @property
    def shifts(self) -> np.ndarray:
        """The vector from each centre to the mean of its pixels: (clusters, bands)."""
        return self.sums / np.maximum(self.counts, 1)[:, None]

    @property
    def deviations(self) -> np.ndarray:
        """The standard deviation of each cluster in each band: (clusters, bands)."""
        return np.sqrt(np.maximum(self.squares / np.maximum(self.counts, 1)[:, None] - self.shifts**2, 0))


def squared_distances(centres: np.ndarray, scale: np.ndarray, limit: float | None = None) -> QuadraticForms:
    """The squared Euclidean distance to each centre, as quadratic forms. `limit` is that of `QuadraticForms`."""
    return QuadraticForms(centres, np.diag(1 / scale)[None], np.zeros(len(centres)), limit)


class Pixels(ABC):
    """What clusters are fitted to: a sample or a whole image. Initial centres always come from `sample`."""

    def __init__(self, sample: np.ndarray, scale: np.ndarray | None = None) -> None:
        self.sample = sample
        self.scale = np.ones(len(sample)) if scale is None else scale
        self._previous: QuadraticForms | None = None

    @abstractmethod
    def map(self, function: Callable[[np.ndarray], T]) -> Iterable[T]:
        """Apply `function` to each (bands, n) block of the pixels."""

    def assign(self, centres: np.ndarray, successors: np.ndarray | None) -> Assignment:
        """Assign each pixel to its nearest centre.

        `successors` gives the present index of each centre of the previous call, to count the unchanged pixels.
        """
        previous = self._previous
        now = self._previous = squared_distances(centres, self.scale)

        def work(pixels: np.ndarray) -> Assignment:  # finding the old labels again costs less than keeping them
            before = None if successors is None or previous is None else successors[previous.argmin(pixels)]
            return Assignment.from_labels(pixels, centres, now.argmin(pixels), before)

        first, *rest = self.map(work)
        return sum(rest, first)


class PixelSample(Pixels):
    """A sample that is held in memory. `labels` holds each pixel's cluster after an assignment."""

    def map(self, function: Callable[[np.ndarray], T]) -> Iterable[T]:
        """Apply `function` to the whole sample."""
        return [function(self.sample)]

    def assign(self, centres: np.ndarray, successors: np.ndarray | None) -> Assignment:
        """As `Pixels.assign`, keeping the labels for the next call."""
        labels = squared_distances(centres, self.scale).argmin(self.sample)
        before = None if successors is None else successors.take(self.labels)
        self.labels: np.ndarray = labels
        return Assignment.from_labels(self.sample, centres, labels, before)

    def inertia(self, centres: np.ndarray) -> float:
        """The sum of squared distances from the pixels to their nearest centres."""
        return float((self.assign(centres, None).squares / self.scale**2).sum())


def diagonal_centres(pixels: np.ndarray, count: int) -> np.ndarray:
    """`count` centres, evenly spaced from one standard deviation below the mean to one above it."""
    steps = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
    return pixels.mean(axis=1, dtype=np.float64) + steps[:, None] * pixels.std(axis=1, dtype=np.float64)


def kmeans_plusplus(pixels: Pixels, count: int, rng: np.random.Generator, monitor: Monitor = SILENT) -> np.ndarray:
    """Initial centres by greedy k-means++ (Arthur and Vassilvitskii, 2007).

    Each centre is the best of a few pixels, drawn in proportion to their squared distance from the earlier centres.
    """
    sample = pixels.sample
    centred = (sample - sample.mean(axis=1, keepdims=True, dtype=np.float64)) / pixels.scale[:, None]
    norms = np.einsum("bn,bn->n", centred, centred)
    chosen: list[int] = []
    nearest = np.full(len(norms), np.inf)
    for _ in monitor.each(range(count)):
        if chosen:
            cumulative = np.cumsum(nearest)
            draws = rng.random(2 + int(np.log(count))) * cumulative[-1]
            drawn = np.searchsorted(cumulative, draws).clip(max=len(cumulative) - 1)
        else:
            drawn = rng.integers(len(norms), size=1)
        distances = matmul(-2 * centred[:, drawn].T, centred) + norms + norms[drawn, None]
        distances = distances.clip(0, nearest)
        best = int(distances.sum(axis=1).argmin())
        chosen.append(int(drawn[best]))
        nearest = distances[best]
    return sample[:, chosen].T.astype(np.float64)


def initial_centres(
    pixels: Pixels, count: int, restarts: int, rng: np.random.Generator, monitor: Monitor
) -> np.ndarray:
    """The centres with the lowest inertia among `restarts` short k-means++ runs on a subsample."""
    size = pixels.sample.shape[1]
    chosen = np.sort(rng.choice(size, min(size, max(6000, 100 * count)), replace=False))
    part = PixelSample(pixels.sample.take(chosen, axis=1), pixels.scale)
    starts = (kmeans_plusplus(part, count, rng, monitor) for _ in range(restarts))
    runs = (kmeans(part, start, Stopping(0.98, 15), monitor.part(0, 0)) for start in starts)
    return min((run.centres for run in runs), key=part.inertia)


def kmeans(pixels: Pixels, centres: np.ndarray, stopping: Stopping, monitor: Monitor, refill: bool = True) -> Fit:
    """Lloyd's (1982) algorithm. With `refill`, an empty cluster restarts at the pixel furthest from all centres."""
    steps: list[Step] = []
    same = np.arange(len(centres))
    for iteration in range(stopping.iterations):
        monitor.progress(iteration / stopping.iterations)
        assignment = pixels.assign(centres, same if steps else None)
        centres = centres + assignment.shifts
        empty = assignment.counts == 0
        moved = _restart_empty(centres, empty, pixels, monitor) if refill and empty.any() else 0
        unchanged = assignment.unchanged / int(assignment.counts.sum()) if steps else None
        steps.append(Step(len(centres), unchanged, f"{moved} empty restarted" if moved else ""))
        if unchanged is not None and unchanged >= stopping.unchanged and not moved:
            return Fit(centres, same, steps, True)
    return Fit(centres, same, steps)


def _restart_empty(centres: np.ndarray, empty: np.ndarray, pixels: Pixels, monitor: Monitor) -> int:
    distances = np.empty(pixels.sample.shape[1])
    filled = squared_distances(centres[~empty], pixels.scale)
    for span in monitor.each(chunks(len(distances), chunk_length(len(centres)))):
        distances[span] = filled.costs(pixels.sample[:, span]).min(axis=0)
    rounding = 1e-20 * float(((centres / pixels.scale) ** 2).sum(axis=1).max())  # a distance below this is 0
    for moved, index in enumerate(monitor.each(np.flatnonzero(empty))):
        if distances.max() <= rounding:  # there are fewer different pixels than clusters
            return moved
        centres[index] = pixels.sample[:, distances.argmax()]
        restarted = squared_distances(centres[index, None], pixels.scale)
        distances = np.minimum(distances, restarted.costs(pixels.sample)[0])
    return int(empty.sum())
