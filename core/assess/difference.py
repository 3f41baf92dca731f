"""Whether one map is more accurate than another, from one sample that lies on both."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..numeric.beta import binomial_cdf
from .estimators import ANY_ROW, Estimate
from .intervals import DEFAULT_LEVEL, Interval, lower_limit_of_difference
from .proportions import Limits, Proportion
from .sample_design import SampleDesign

_AGREE, _DIFFER = range(2)  # the rows of the tally: whether the maps give a point the same class
_NEITHER, _FIRST_ONLY, _SECOND_ONLY, _BOTH = range(4)  # its columns: which maps are right
_MIN_P_VALUE = 1e-12
_BISECTIONS = 20  # which settle the p-value to four digits


@dataclass(frozen=True)
class AccuracyDifference:
    """The paired comparison of two maps."""

    both: int  # points that both maps have right
    first_only: int
    second_only: int
    neither: int
    chi_square: float | None  # McNemar's, of the unweighted counts and without a continuity correction
    p_value: float  # two-sided, of the weighted difference
    is_exact: bool  # whether all points weigh the same, so that the p-value is McNemar's exact one
    difference: Estimate  # the second map's overall accuracy less the first's, weighted by the design


def accuracy_difference(
    design: SampleDesign,
    right: tuple[np.ndarray, np.ndarray],
    differ: np.ndarray,
    on_both: np.ndarray,
    labelled: np.ndarray,
    differing_area: float = math.inf,
    level: float = DEFAULT_LEVEL,
) -> AccuracyDifference:
    """Test the difference in overall accuracy.

    The arrays are (points,): whether each map is right, whether the maps differ, whether the point is on both, and
    whether it has a label. `differing_area` is the area on which the maps differ, if that is known.

    The p-value is the one at which the difference's interval just reaches zero.
    """
    first, second = right
    rows = np.where(on_both, np.where(differ | (first != second), _DIFFER, _AGREE), -1)
    columns = np.where(labelled, first * _FIRST_ONLY + second * _SECOND_ONLY, -1)
    tally = replace(design, rows=np.full(len(design.sizes), ANY_ROW)).tally(rows, columns)
    neither, first_only, second_only, both = (int(count) for count in np.bincount(tally.column, tally.count, 4))
    gains = tally.column == _SECOND_ONLY
    losses = tally.column == _FIRST_ONLY
    value, se = tally.ratio(gains.astype(float) - losses, np.ones(len(gains)))
    differing = np.arange(2) == _DIFFER
    figure = Proportion(gains, losses, differing, differing)

    def interval_at(confidence: float) -> Interval:
        limits = Limits(tally, np.array([math.inf, differing_area]), confidence)
        low, high = (
            min(lower_limit_of_difference(counts, confidence) for counts in limits.least_favourable(figure, negated))
            for negated in (False, True)
        )
        total = float(tally.totals.sum())
        return max(low / total, -1), min(-high / total, 1)

    low, high = interval_at(level)
    has_error = se > 0 and not ((tally.points < 2) & (tally.points < design.sizes)).any()
    reason = "" if high > low else "there is no sampling error"
    difference = Estimate(value, se if has_error else None, None if reason else (low, high), reason)

    discordant = first_only + second_only
    weights = tally.totals / tally.count
    is_exact = tally.missing is None and bool(np.ptp(weights) < 1e-6 * weights.max())
    if is_exact:
        p_value = min(2 * binomial_cdf(min(first_only, second_only), discordant, 0.5), 1.0)
    else:
        significant = 0.0  # as logarithms, p-values at which the interval does and does not leave out zero
        insignificant = math.log(_MIN_P_VALUE)
        for _ in range(_BISECTIONS):
            middle = (significant + insignificant) / 2
            low, high = interval_at(1 - math.exp(middle))
            if low <= 0 <= high:
                insignificant = middle
            else:
                significant = middle
        p_value = math.exp(significant)
    chi_square = (first_only - second_only) ** 2 / discordant if discordant else None
    return AccuracyDifference(both, first_only, second_only, neither, chi_square, p_value, is_exact, difference)
