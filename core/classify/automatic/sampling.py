"""Choosing the training pixels to learn from, so that the time to fit does not grow with the training areas."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...training.runs import Runs

# More pixels than these add little on the design sets (docs/automatic.md), as those of one area are much alike.
_TOTAL = 8000
_MAX_PER_CLASS = 1500
_MIN_PER_CLASS = 200  # with very many classes, the total gives way
_BISECTIONS = 60


@dataclass(frozen=True, eq=False)
class AreaSample:
    """Pixels drawn from the training areas."""

    rows: np.ndarray  # (n,)
    columns: np.ndarray  # (n,)
    areas: np.ndarray  # (n,): the index of each pixel's area
    area_classes: np.ndarray  # (areas,): legend indices
    area_sizes: np.ndarray  # (areas,): all of each area's pixels, drawn or not

    @property
    def classes(self) -> np.ndarray:
        """Each pixel's legend index, (n,)."""
        return self.area_classes[self.areas]

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, chosen: np.ndarray) -> AreaSample:
        pixels = (self.rows[chosen], self.columns[chosen], self.areas[chosen])
        return AreaSample(*pixels, self.area_classes, self.area_sizes)

    def weights(self, power: float = 1) -> np.ndarray:
        """A weight for each pixel, summing to 1, such that an area weighs as its size to this power."""
        weights = self.area_sizes[self.areas] ** float(power) / np.bincount(self.areas)[self.areas]
        return weights / weights.sum()


def sample_areas(runs: Runs, area_classes: np.ndarray, seed: int) -> AreaSample:
    """A systematic sample from `runs` that are labelled by area. Small classes and small areas are taken whole.

    A class's quota is shared among its areas by the square root of their size, so that no large one drowns the others.
    """
    rng = np.random.default_rng(seed)
    sizes = runs.sizes()
    class_sizes = np.bincount(area_classes, sizes)
    class_quotas = _share_out(_TOTAL, np.ones(len(class_sizes)), np.minimum(class_sizes, _MAX_PER_CLASS))
    class_quotas = np.maximum(class_quotas.round(), np.minimum(class_sizes, _MIN_PER_CLASS))
    first_pixels = np.cumsum(sizes) - sizes  # with all the pixels in order of area, and then of reading
    drawn = []
    for index, quota in enumerate(class_quotas):
        own = np.flatnonzero(area_classes == index)
        quotas = _share_out(quota, np.sqrt(sizes[own]), sizes[own])
        ends = np.cumsum(quotas)
        marks = np.arange(quota) + 0.5
        place = np.searchsorted(ends, marks)
        spacing = sizes[own][place] / quotas[place]
        # The jitter keeps the sample from falling into one column, where the spacing equals an area's width.
        jitter = (rng.random(len(marks)) - 0.5) * (spacing - 1)
        ranks = (marks - (ends - quotas)[place]) * spacing + jitter
        drawn.append(first_pixels[own][place] + np.clip(ranks.astype(np.int64), 0, sizes[own][place] - 1))
    pixels = np.unique(np.concatenate(drawn))

    order = np.argsort(runs.labels, kind="stable")
    run_ends = np.cumsum(runs.lengths[order], dtype=np.int64)
    place = np.searchsorted(run_ends, pixels, "right")
    run = order[place]
    rows, columns = np.divmod(runs.starts[run] + runs.lengths[run] - (run_ends[place] - pixels), runs.stride)
    return AreaSample(rows, columns, runs.labels[run], area_classes, sizes)


def _share_out(total: float, weights: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Shares of `total` in proportion to `weights`, with none above its limit."""
    low = 0.0
    high = float((limits / weights).max()) + 1
    for _ in range(_BISECTIONS):
        level = (low + high) / 2
        if np.minimum(level * weights, limits).sum() <= total:
            low = level
        else:
            high = level
    return np.minimum(high * weights, limits)
