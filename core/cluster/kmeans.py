"""k-means: its starts, and Lloyd's iteration. Distances are Euclidean after dividing each band by `scale`."""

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
    unchanged: float = 0.99  # the share of pixels that must keep their cluster
    iterations: int = 50


@dataclass(frozen=True)
class Step:
    clusters: int
    unchanged: float | None  # None in the first iteration, which has nothing to compare with
    events: str = ""


@dataclass(frozen=True, eq=False)
class Fit:
    centres: np.ndarray
    origins: np.ndarray  # the starting centre that each descends from
    steps: list[Step] = field(default_factory=list)
    converged: bool = False


@dataclass(frozen=True, eq=False)
class Assignment:
    """What giving each pixel to its nearest centre yields. Sums are of the pixels less their centre."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray  # by band
    unchanged: int

    @classmethod
    def from_labels(
        cls, pixels: np.ndarray, centres: np.ndarray, labels: np.ndarray, before: np.ndarray | None
    ) -> Assignment:
        labels, size = labels.astype(np.intp), len(centres)
        sums, squares = np.empty((2, *centres.shape))
        for band, values in enumerate(pixels):
            offsets = values - centres[:, band].take(labels, mode="clip")
            sums[:, band] = np.bincount(labels, offsets, size)
            squares[:, band] = np.bincount(labels, np.square(offsets, out=offsets), size)
        return cls(
            np.bincount(labels, minlength=size), sums, squares, 0 if before is None else int((labels == before).sum())
        )

    def __add__(self, other: Assignment) -> Assignment:
        return Assignment(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values())))

    @property
    def shifts(self) -> np.ndarray:
        """From each centre to the mean of its pixels."""
        return self.sums / np.maximum(self.counts, 1)[:, None]

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.squares / np.maximum(self.counts, 1)[:, None] - self.shifts**2, 0))


def metric(centres: np.ndarray, scale: np.ndarray, limit: float | None = None) -> QuadraticForms:
    return QuadraticForms(centres, np.diag(1 / scale)[None], np.zeros(len(centres)), limit)


class Pixels(ABC):
    """What clusters are fitted to: a sample, or a whole image. There is always a sample, for the starts."""

    def __init__(self, sample: np.ndarray, scale: np.ndarray | None = None) -> None:
        self.sample, self.scale = sample, np.ones(len(sample)) if scale is None else scale
        self._previous: QuadraticForms | None = None

    @abstractmethod
    def map(self, function: Callable[[np.ndarray], T]) -> Iterable[T]:
        """The function's result for each piece of the pixels."""

    def assign(self, centres: np.ndarray, successors: np.ndarray | None) -> Assignment:
        """`successors` is the present index of each centre of the last call, to count the pixels that stayed."""
        now, previous = metric(centres, self.scale), self._previous
        self._previous = now

        def work(pixels: np.ndarray) -> Assignment:  # finding the old labels again costs less than keeping them
            before = None if successors is None or previous is None else successors[previous.argmin(pixels)]
            return Assignment.from_labels(pixels, centres, now.argmin(pixels), before)

        first, *rest = self.map(work)
        return sum(rest, first)


class Sampled(Pixels):
    def map(self, function: Callable[[np.ndarray], T]) -> Iterable[T]:
        return [function(self.sample)]

    def assign(self, centres: np.ndarray, successors: np.ndarray | None) -> Assignment:
        labels = metric(centres, self.scale).argmin(self.sample)
        before = None if successors is None else successors.take(self.labels)
        self.labels: np.ndarray = labels
        return Assignment.from_labels(self.sample, centres, labels, before)

    def inertia(self, centres: np.ndarray) -> float:
        return float((self.assign(centres, None).squares / self.scale**2).sum())


def diagonal_centres(pixels: np.ndarray, count: int) -> np.ndarray:
    """Evenly spaced from the mean less one standard deviation to the mean plus one."""
    steps = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
    return pixels.mean(axis=1, dtype=np.float64) + steps[:, None] * pixels.std(axis=1, dtype=np.float64)


def kmeans_plusplus(pixels: Pixels, count: int, rng: np.random.Generator, monitor: Monitor = SILENT) -> np.ndarray:
    """Greedy k-means++: each centre is the best of a few pixels drawn in proportion to their squared distance."""
    sample = pixels.sample
    centred = (sample - sample.mean(axis=1, keepdims=True, dtype=np.float64)) / pixels.scale[:, None]
    lengths = np.einsum("bn,bn->n", centred, centred)
    chosen: list[int] = []
    nearest = np.full(len(lengths), np.inf)
    for _ in monitor.each(range(count)):
        if chosen:
            steps = np.cumsum(nearest)
            drawn = np.searchsorted(steps, rng.random(2 + int(np.log(count))) * steps[-1]).clip(max=len(steps) - 1)
        else:
            drawn = rng.integers(len(lengths), size=1)
        distances = matmul(-2 * centred[:, drawn].T, centred) + lengths + lengths[drawn, None]
        distances = distances.clip(0, nearest)
        best = int(distances.sum(axis=1).argmin())
        chosen.append(int(drawn[best]))
        nearest = distances[best]
    return sample[:, chosen].T.astype(np.float64)


def best_start(pixels: Pixels, count: int, restarts: int, rng: np.random.Generator, monitor: Monitor) -> np.ndarray:
    """The best of several k-means++ runs on a part of the sample, which is enough to rank them."""
    size = pixels.sample.shape[1]
    chosen = np.sort(rng.choice(size, min(size, max(6000, 100 * count)), replace=False))
    part = Sampled(pixels.sample.take(chosen, axis=1), pixels.scale)
    runs = (
        kmeans(part, kmeans_plusplus(part, count, rng, monitor), Stopping(0.98, 15), monitor.part(0, 0))
        for _ in range(restarts)
    )
    return min((run.centres for run in runs), key=part.inertia)


def kmeans(pixels: Pixels, centres: np.ndarray, stopping: Stopping, monitor: Monitor, refill: bool = True) -> Fit:
    """With `refill`, a centre that loses all its pixels moves to the pixel furthest from any other."""
    steps: list[Step] = []
    same = np.arange(len(centres))
    for iteration in range(stopping.iterations):
        monitor.progress(iteration / stopping.iterations)
        found = pixels.assign(centres, same if steps else None)
        centres = centres + found.shifts
        moved = _refill(centres, found.counts == 0, pixels, monitor) if refill and not found.counts.all() else 0
        share = found.unchanged / int(found.counts.sum()) if steps else None
        steps.append(Step(len(centres), share, f"{moved} empty restarted" if moved else ""))
        if share is not None and share >= stopping.unchanged and not moved:
            return Fit(centres, same, steps, True)
    return Fit(centres, same, steps)


def _refill(centres: np.ndarray, empty: np.ndarray, pixels: Pixels, monitor: Monitor) -> int:
    distances, filled = np.empty(pixels.sample.shape[1]), metric(centres[~empty], pixels.scale)
    for span in monitor.each(chunks(len(distances), chunk_length(len(centres)))):
        distances[span] = filled.costs(pixels.sample[:, span]).min(axis=0)
    least = 1e-20 * float(((centres / pixels.scale) ** 2).sum(axis=1).max())  # below this, rounding made the distance
    for moved, index in enumerate(monitor.each(np.flatnonzero(empty))):
        if distances.max() <= least:  # there are fewer different pixels than clusters
            return moved
        centres[index] = pixels.sample[:, distances.argmax()]
        distances = np.minimum(distances, metric(centres[index, None], pixels.scale).costs(pixels.sample)[0])
    return int(empty.sum())
