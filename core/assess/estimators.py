"""Design-based estimates from a stratified sample (Stehman 2014).

Each figure is a function of the error matrix's estimated totals, and its variance is that of its linear
approximation. With the map's classes as strata, this gives exactly the formulas of Olofsson et al. (2014).
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Z = 1.96


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    se: float | None = None
    interval: tuple[float, float] | None = None  # 95 %
    reason: str = ""  # why something is missing

    def scaled(self, factor: float) -> Estimate:
        value, se = (None if part is None else part * factor for part in (self.value, self.se))
        return Estimate(
            value, se, self.interval and (self.interval[0] * factor, self.interval[1] * factor), self.reason
        )


@dataclass(frozen=True, eq=False)
class Strata:
    names: list[str]
    sizes: np.ndarray  # pixels
    outside: np.ndarray  # the points of each that fell off the assessed map; they count, with a value of zero
    finite: bool  # whether the finite-population correction applies; a stratum taken whole has no error either way


@dataclass(frozen=True, eq=False)
class Tally:
    """Labelled points, gathered by stratum, row and column of the error matrix."""

    strata: Strata
    stratum: np.ndarray
    row: np.ndarray
    column: np.ndarray
    count: np.ndarray
    area: np.ndarray  # the sum of the points' pixel areas
    squares: np.ndarray  # the sum of their squares

    @classmethod
    def from_points(
        cls, strata: Strata, stratum: np.ndarray, row: np.ndarray, column: np.ndarray, area: np.ndarray
    ) -> Tally:
        indices = np.array([stratum, row, column], np.int64)
        shape = tuple(indices.max(axis=1, initial=0) + 1)
        cells, place = np.unique(np.ravel_multi_index(tuple(indices), shape), return_inverse=True)
        sums = (np.bincount(place, weights) for weights in (None, area, area**2))
        return cls(strata, *np.array(np.unravel_index(cells, shape)), *sums)

    @cached_property
    def points(self) -> np.ndarray:
        """By stratum."""
        return self._by_stratum(self.count) + self.strata.outside

    @cached_property
    def totals(self) -> np.ndarray:
        """The area that each cell stands for."""
        return self.area * self.strata.sizes[self.stratum] / self.points[self.stratum]

    def variance(self, gradient: np.ndarray) -> float:
        """Of a figure with this derivative by each cell's total."""
        sizes, n = self.strata.sizes.astype(float), np.maximum(self.points, 2)
        second = self._by_stratum(self.squares * gradient**2)
        scatter = second - self._by_stratum(self.area * gradient) ** 2 / n
        scatter[(scatter < 1e-12 * second) | (self.points < 2)] = 0
        unsampled = np.maximum(1 - self.points / sizes, 0) if self.strata.finite else self.points < sizes
        return float((sizes**2 * unsampled * scatter / (n * (n - 1))).sum())

    def ratio(self, top: np.ndarray, bottom: np.ndarray, no_error: str = "") -> Estimate:
        """The ratio of two weighted sums of the cells. `no_error` is why its standard error cannot be had."""
        denominator = float(self.totals @ bottom)
        value = float(self.totals @ top) / denominator
        if no_error:
            return Estimate(value, reason=no_error)
        se = math.sqrt(self.variance((top - value * bottom) / denominator))
        if se > 1e-12:
            return Estimate(value, se, (max(value - Z * se, 0), min(value + Z * se, 1)))
        if (self.points >= self.strata.sizes).all():
            return Estimate(value, reason="every pixel was checked, so there is no sampling error")
        # The sample shows no variation, which does not prove that there is none: use the exact binomial bounds.
        hits, misses = int(self.count[top > 0].sum()), int(self.count[(bottom > 0) & (top == 0)].sum())
        low = value * 0.025 ** (1 / hits) if hits else 0.0
        return Estimate(value, 0.0, (low, 1 - (1 - value) * 0.025 ** (1 / misses) if misses else 1.0))

    def _by_stratum(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.stratum, values, len(self.strata.sizes))


def kappa(matrix: np.ndarray) -> tuple[float, np.ndarray] | None:
    """Cohen's kappa of a square matrix and its derivative by each cell; None if chance alone would agree fully."""
    total = matrix.sum()
    rows, columns = matrix.sum(axis=1) / total, matrix.sum(axis=0) / total
    observed, chance = np.trace(matrix) / total, rows @ columns
    if chance > 1 - 1e-12:
        return None
    by_share = (np.eye(len(matrix)) * (1 - chance) - (1 - observed) * (columns[:, None] + rows)) / (1 - chance) ** 2
    return float((observed - chance) / (1 - chance)), (by_share - (by_share * matrix).sum() / total) / total


def kappa_of_counts(counts: np.ndarray) -> Estimate:
    """With the large-sample variance of a simple random sample, as Congalton (1991) gives it."""
    found = kappa(counts)
    return (
        Estimate(reason="there is one class only")
        if found is None
        else with_error(found[0], (counts * found[1] ** 2).sum())
    )


def with_error(value: float, variance: float) -> Estimate:
    """For a figure on -1 to 1."""
    se = math.sqrt(variance)
    if se < 1e-12:
        return Estimate(value, reason="the sample shows no variation")
    return Estimate(value, se, (max(value - Z * se, -1), min(value + Z * se, 1)))


def disagreement(shares: np.ndarray) -> tuple[float, float]:
    """Quantity and allocation disagreement (Pontius and Millones 2011) of a square matrix that sums to 1."""
    quantity = float(np.abs(shares.sum(axis=0) - shares.sum(axis=1)).sum() / 2)
    return quantity, max(float(1 - np.trace(shares)) - quantity, 0.0)
