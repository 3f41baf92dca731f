"""Design-based estimates from a stratified sample (Stehman 2014).

Each figure is a function of the error matrix's estimated totals, and its variance is that of its linear
approximation. With the map's classes as strata, this gives exactly the formulas of Olofsson et al. (2014).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .intervals import Interval, z_score

ANY_ROW = -1  # in place of a row of the error matrix that is not known
_NO_ERROR = 1e-12  # a standard error below this is rounding


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error and its confidence interval, as far as each can be had."""

    value: float | None = None
    se: float | None = None
    interval: Interval | None = None  # the one that covers; see `intervals`
    reason: str = ""  # why something is missing

    def scaled(self, factor: float) -> Estimate:
        """The figure in another unit."""
        return replace(
            self,
            value=None if self.value is None else self.value * factor,
            se=None if self.se is None else self.se * factor,
            interval=self.interval and (self.interval[0] * factor, self.interval[1] * factor),
        )

    def normal_margin(self, level: float) -> float | None:
        """1.96 standard errors, or their like at another level; None where that would be zero."""
        return z_score(level) * self.se if self.se else None

    @property
    def relative_margin(self) -> float | None:
        """Half the interval's width, as a share of the value."""
        return (self.interval[1] - self.interval[0]) / (2 * self.value) if self.interval and self.value else None


@dataclass(frozen=True, eq=False)
class Strata:
    """The strata of a sample, as they bear on one map. Each array is (strata,)."""

    names: list[str]
    sizes: np.ndarray  # pixels
    rows: np.ndarray  # the one row of the error matrix that all the stratum's pixels are in, or `ANY_ROW`
    outside: np.ndarray  # the points that fell off the assessed map; they count, with a value of zero
    finite: bool  # whether the finite-population correction applies; a stratum taken whole has no error either way


@dataclass(frozen=True, eq=False)
class MissingLabels:
    """Points that belong to the sample but whose true class is unknown, gathered by stratum and row."""

    stratum: np.ndarray
    row: np.ndarray  # `ANY_ROW` for points that were deleted
    count: np.ndarray
    outside: np.ndarray  # (strata,) what `Strata.outside` would be if they had labels


@dataclass(frozen=True, eq=False)
class Tally:
    """Labelled points, gathered by stratum, row and column of the error matrix. Each array is (cells,)."""

    strata: Strata
    stratum: np.ndarray
    row: np.ndarray
    column: np.ndarray
    count: np.ndarray
    area: np.ndarray  # the sum of the points' pixel areas
    squares: np.ndarray  # the sum of their squares
    missing: MissingLabels | None = None

    @classmethod
    def from_points(
        cls, strata: Strata, stratum: np.ndarray, row: np.ndarray, column: np.ndarray, area: np.ndarray
    ) -> Tally:
        """From each point's stratum, row, column and pixel area."""
        indices = np.array([stratum, row, column], np.int64)
        shape = tuple(indices.max(axis=1, initial=0) + 1)
        cells, cell_of_point = np.unique(np.ravel_multi_index(tuple(indices), shape), return_inverse=True)
        sums = (np.bincount(cell_of_point, weights) for weights in (None, area, area**2))
        return cls(strata, *np.array(np.unravel_index(cells, shape)), *sums)

    @cached_property
    def points(self) -> np.ndarray:
        """The sample size of each stratum."""
        return self.by_stratum(self.count) + self.strata.outside

    @cached_property
    def totals(self) -> np.ndarray:
        """The area that each cell stands for."""
        return self.area * self.strata.sizes[self.stratum] / self.points[self.stratum]

    @cached_property
    def pixel_areas(self) -> np.ndarray:
        """The mean area of a pixel of each stratum; that of all the points for a stratum that has none."""
        counts = self.by_stratum(self.count)
        overall = self.area.sum() / self.count.sum()
        return np.where(counts > 0, self.by_stratum(self.area) / np.maximum(counts, 1), overall)

    def correction(self, points: np.ndarray) -> np.ndarray:
        """The finite-population factor of each stratum's variance, at these sample sizes."""
        if self.strata.finite:
            return np.maximum(1 - points / self.strata.sizes, 0)
        return (points < self.strata.sizes).astype(float)

    def standard_error(self, gradient: np.ndarray) -> float:
        """The standard error of a figure that has this derivative by each cell's total."""
        points = np.maximum(self.points, 2)
        second_moments = self.by_stratum(self.squares * gradient**2)
        scatter = second_moments - self.by_stratum(self.area * gradient) ** 2 / points
        scatter[(scatter < _NO_ERROR * second_moments) | (self.points < 2)] = 0
        weights = self.strata.sizes.astype(float) ** 2 * self.correction(self.points) / (points * (points - 1))
        se = math.sqrt(weights @ scatter)
        return se if se > _NO_ERROR else 0.0

    def ratio(self, top: np.ndarray, bottom: np.ndarray) -> tuple[float, float]:
        """The ratio of two weighted sums of the cells' totals, and its standard error."""
        denominator = float(self.totals @ bottom)
        value = float(self.totals @ top) / denominator
        return value, self.standard_error((top - value * bottom) / denominator)

    def by_stratum(self, values: np.ndarray) -> np.ndarray:
        """The sum of the cells' values in each stratum."""
        return np.bincount(self.stratum, values, len(self.strata.sizes))


def kappa(matrix: np.ndarray) -> tuple[float, np.ndarray] | None:
    """Cohen's kappa of a square matrix and its derivative by each cell; None if chance alone would agree fully."""
    total = matrix.sum()
    rows = matrix.sum(axis=1) / total
    columns = matrix.sum(axis=0) / total
    observed = np.trace(matrix) / total
    chance = rows @ columns
    if chance > 1 - _NO_ERROR:
        return None
    by_share = (np.eye(len(matrix)) * (1 - chance) - (1 - observed) * (columns[:, None] + rows)) / (1 - chance) ** 2
    return float((observed - chance) / (1 - chance)), (by_share - (by_share * matrix).sum() / total) / total


def kappa_of_counts(counts: np.ndarray) -> Estimate:
    """Kappa with the large-sample variance of a simple random sample, as Congalton (1991) gives it."""
    found = kappa(counts)
    if found is None:
        return Estimate(reason="there is one class only")
    value, gradient = found
    return with_error(value, math.sqrt((counts * gradient**2).sum()))


def with_error(value: float, se: float) -> Estimate:
    """A figure with its standard error, unless that is zero."""
    return Estimate(value, se) if se > _NO_ERROR else Estimate(value, reason="the sample shows no variation")


def disagreement(shares: np.ndarray) -> tuple[float, float]:
    """Quantity and allocation disagreement (Pontius and Millones 2011) of a square matrix that sums to 1."""
    quantity = float(np.abs(shares.sum(axis=0) - shares.sum(axis=1)).sum() / 2)
    return quantity, max(float(1 - np.trace(shares)) - quantity, 0.0)
