"""Confidence intervals that also cover for rare classes.

Every figure is written as hits / (hits + misses), both being totals over the strata. An estimate ± 1.96 standard
errors fails when a large stratum shows no hit by chance, as it then adds no variance. The interval here takes the
outer limits of two that do not fail together:

- Korn and Graubard (1998): the Clopper-Pearson interval at the design's effective sample size.
- MOVER (Zou and Donner 2008), on each stratum's Jeffreys limits. It allows for hits where none was seen.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ..numeric.beta import beta_quantile

DEFAULT_LEVEL = 0.95
_MAX_EFFECTIVE_SIZE = 1e7  # beyond it the beta distribution loses digits, and MOVER's limits are the outer ones anyway

Interval = tuple[float, float]


def z_score(level: float) -> float:
    """The number of standard errors either side in a normal interval, rounded as guidelines print it: 1.96."""
    return round(NormalDist().inv_cdf((1 + level) / 2), 3)


@dataclass(frozen=True, eq=False)
class Outcome:
    """The points that are of one kind, such as hits. Each array is (strata,)."""

    counts: np.ndarray  # may be fractional, where pixels differ in area
    possible: np.ndarray  # whether the stratum could hold such a point
    max_unseen: np.ndarray | float = math.inf  # a known limit to the area of this kind where none was seen


@dataclass(frozen=True, eq=False)
class StratifiedCounts:
    """The hits and misses of one figure. A point may also be neither. Each array is (strata,)."""

    areas: np.ndarray
    points: np.ndarray  # all above 0
    correction: np.ndarray  # the finite-population factor of the variance; 0 for a stratum taken whole
    hits: Outcome
    misses: Outcome

    def swapped(self) -> StratifiedCounts:
        """The counts of one minus the figure."""
        return replace(self, hits=self.misses, misses=self.hits)

    def total(self, outcome: Outcome) -> float:
        """The estimated area of an outcome."""
        return float(self.areas @ (outcome.counts / self.points))

    def margins(self, outcome: Outcome, level: float, upper: bool) -> np.ndarray:
        """How far each stratum's area of an outcome may lie above or below its estimate."""
        margins = np.zeros(len(self.areas))
        chosen = np.flatnonzero(outcome.possible | (outcome.counts > 0))
        counts = outcome.counts[chosen]
        points = self.points[chosen]
        others = np.maximum(points - counts, 0)
        pairs = zip(others.tolist(), counts.tolist()) if upper else zip(counts.tolist(), others.tolist())
        margins[chosen] = [_jeffreys_margin(*pair, level) for pair in pairs]
        margins *= self.areas * np.sqrt(self.correction)
        return np.where(outcome.counts > 0, margins, np.minimum(margins, outcome.max_unseen))

    def margin(self, outcome: Outcome, level: float, upper: bool) -> float:
        """The same for the total over all strata."""
        return float(np.linalg.norm(self.margins(outcome, level, upper)))

    def covariance(self) -> np.ndarray:
        """The estimated 2 x 2 covariance of the totals of hits and of misses."""
        shares = np.array([self.hits.counts, self.misses.counts]) / self.points
        weights = self.areas**2 * self.correction / np.maximum(self.points - 1, 1)
        covariance = -(shares * weights) @ shares.T
        np.fill_diagonal(covariance, np.maximum(shares * (1 - shares), 0) @ weights)
        return covariance

    def correlation(self) -> float:
        """The correlation of the two totals; the least favourable one, -1, where the sample cannot tell."""
        covariance = self.covariance()
        spread = math.sqrt(covariance[0, 0] * covariance[1, 1])
        return max(float(covariance[0, 1]) / spread, -1) if spread > 0 else -1.0


def lower_limit(counts: StratifiedCounts, level: float, se: float | None = None) -> float:
    """The lower limit of hits / (hits + misses). The upper one is 1 minus that of `counts.swapped()`.

    `se` is the figure's standard error, where a better one is known than the counts alone give.
    """
    hits = counts.total(counts.hits)
    misses = counts.total(counts.misses)
    if hits <= 0:
        return 0.0
    value = hits / (hits + misses)
    if se is None:
        gradient = np.array([1 - value, -value]) / (hits + misses)
        se = math.sqrt(max(gradient @ counts.covariance() @ gradient, 0))
    observed = float((counts.hits.counts + counts.misses.counts).sum())
    size = min(value * (1 - value) / se**2, _MAX_EFFECTIVE_SIZE) if se > 1e-9 and misses > 0 else observed
    korn_graubard = beta_quantile((1 - level) / 2, value * size, (1 - value) * size + 1)
    return min(korn_graubard, _mover_ratio(counts, hits, misses, level), value)


def lower_limit_of_difference(counts: StratifiedCounts, level: float) -> float:
    """The lower limit of the area of hits less that of misses: the outer one of MOVER's and the normal limit."""
    down = counts.margin(counts.hits, level, upper=False)
    up = counts.margin(counts.misses, level, upper=True)
    mover = math.sqrt(max(down**2 + up**2 - 2 * counts.correlation() * down * up, 0))
    gradient = np.array([1, -1])
    normal = -NormalDist().inv_cdf((1 - level) / 2) * math.sqrt(max(gradient @ counts.covariance() @ gradient, 0))
    return counts.total(counts.hits) - counts.total(counts.misses) - max(mover, normal)


def _mover_ratio(counts: StratifiedCounts, hits: float, misses: float, level: float) -> float:
    """t / (1 + t), where t is the smaller root of (hits - t misses)² = down² + t² up² - 2 r t down up."""
    down = counts.margin(counts.hits, level, upper=False)
    up = counts.margin(counts.misses, level, upper=True)
    quadratic = misses**2 - up**2
    linear = hits * misses - counts.correlation() * down * up
    constant = hits**2 - down**2
    if constant <= 0:
        return 0.0
    return constant / (constant + linear + math.sqrt(max(linear**2 - quadratic * constant, 0)))


def _jeffreys_margin(count: float, others: float, level: float) -> float:
    """How far the lower Jeffreys limit lies below the share count / (count + others)."""
    if count < 1e-9:
        return 0.0
    return max(count / (count + others) - beta_quantile((1 - level) / 2, count + 0.5, others + 0.5), 0)
