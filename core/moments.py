"""Count, mean, covariance and range of a set of pixels, accumulated stably."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .numeric.arrays import chunk_length, chunks, small_matmul


@dataclass(frozen=True, eq=False)
class Moments:
    count: int
    mean: np.ndarray
    covariance: np.ndarray  # divisor count - 1; zeros for a single pixel
    minimum: np.ndarray
    maximum: np.ndarray

    @classmethod
    def from_pixels(cls, pixels: np.ndarray) -> Moments:
        """From (bands, n) with n of 1 or more."""
        count = pixels.shape[1]
        minimum, maximum = pixels.min(axis=1).astype(np.float64), pixels.max(axis=1).astype(np.float64)
        mean = np.clip(pixels.mean(axis=1, dtype=np.float64), minimum, maximum)  # exact for a constant band
        scatter = np.zeros((len(pixels), len(pixels)))
        for span in chunks(count, chunk_length(8 * len(pixels))):
            centred = pixels[:, span] - mean[:, None]
            scatter += small_matmul(centred, centred.T)
        return cls(count, mean, (scatter + scatter.T) / (2 * max(count - 1, 1)), minimum, maximum)

    def __add__(self, other: Moments) -> Moments:
        """The moments of both sets of pixels together (Chan's update, which never squares a raw value)."""
        count, step = self.count + other.count, other.mean - self.mean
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
        return self.covariance * (self.count - 1)

    @property
    def deviation(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))

    def select(self, bands: Sequence[int]) -> Moments:
        chosen = list(bands)
        covariance = self.covariance[np.ix_(chosen, chosen)]
        return Moments(self.count, self.mean[chosen], covariance, self.minimum[chosen], self.maximum[chosen])


def pooled(parts: Iterable[Moments]) -> Moments:
    return reduce(Moments.__add__, parts)


def accumulate(totals: dict[int, Moments], more: Mapping[int, Moments]) -> None:
    totals.update({group: totals[group] + part if group in totals else part for group, part in more.items()})


def by_group(pixels: np.ndarray, groups: np.ndarray) -> dict[int, Moments]:
    """The moments of the pixels of each group that has any."""
    order = np.argsort(groups, kind="stable")
    found, starts = np.unique(groups[order], return_index=True)
    return {
        int(group): Moments.from_pixels(pixels.take(rows, axis=1))
        for group, rows in zip(found, np.split(order, starts[1:]))
    }
