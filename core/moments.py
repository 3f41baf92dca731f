"""Count, mean, covariance and range of a set of pixels, accumulated stably."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .numeric.arrays import chunk_length, chunks, small_matmul


@dataclass(frozen=True, eq=False)
class Moments:
    """Summary statistics of a set of pixels. The covariance is (bands, bands) and the other arrays are (bands,)."""

    count: int
    mean: np.ndarray
    covariance: np.ndarray  # divisor count - 1; zeros for a single pixel
    minimum: np.ndarray
    maximum: np.ndarray

    @classmethod
    def from_pixels(cls, pixels: np.ndarray) -> Moments:
        """The moments of a (bands, n) array, with n of 1 or more."""
        count = pixels.shape[1]
        minimum = pixels.min(axis=1).astype(np.float64)
        maximum = pixels.max(axis=1).astype(np.float64)
        mean = np.clip(pixels.mean(axis=1, dtype=np.float64), minimum, maximum)  # exact for a constant band
        scatter = np.zeros((len(pixels), len(pixels)))
        for span in chunks(count, chunk_length(8 * len(pixels))):
            centred = pixels[:, span] - mean[:, None]
            scatter += small_matmul(centred, centred.T)
        return cls(count, mean, (scatter + scatter.T) / (2 * max(count - 1, 1)), minimum, maximum)

    def __add__(self, other: Moments) -> Moments:
        """The moments of both sets together, by the stable update of Chan, Golub and LeVeque (1979)."""
        count = self.count + other.count
        step = other.mean - self.mean
        scatter = self.scatter + other.scatter + np.outer(step, step) * (self.count * other.count / count)
        return Moments(
            count,
            self.mean + step * (other.count / count),
            scatter / (count - 1),
            np.minimum(self.minimum, other.minimum),
            np.maximum(self.maximum, other.maximum),
        )

    @property
    def scatter(self) -> np.ndarray:
        """The scatter matrix: sums of products of differences from the mean, as (bands, bands)."""
        return self.covariance * (self.count - 1)

    @property
    def std(self) -> np.ndarray:
        """The sample standard deviation of each band."""
        return np.sqrt(np.diag(self.covariance))

    def select(self, bands: Sequence[int]) -> Moments:
        """The moments of the bands with these indices."""
        chosen = list(bands)
        covariance = self.covariance[np.ix_(chosen, chosen)]
        return Moments(self.count, self.mean[chosen], covariance, self.minimum[chosen], self.maximum[chosen])


def pooled(parts: Iterable[Moments]) -> Moments:
    """The moments of the union of several sets of pixels. The covariance includes the spread between the sets."""
    return reduce(Moments.__add__, parts)


def accumulate(totals: dict[int, Moments], more: Mapping[int, Moments]) -> None:
    """Add each group's moments in `more` to that group's entry in `totals`, in place."""
    totals.update({group: totals[group] + part if group in totals else part for group, part in more.items()})


def by_group(pixels: np.ndarray, groups: np.ndarray) -> dict[int, Moments]:
    """The moments of each group, from (bands, n) pixels and their (n,) group numbers."""
    order = np.argsort(groups, kind="stable")
    found, starts = np.unique(groups[order], return_index=True)
    return {
        int(group): Moments.from_pixels(pixels.take(rows, axis=1))
        for group, rows in zip(found, np.split(order, starts[1:]))
    }
