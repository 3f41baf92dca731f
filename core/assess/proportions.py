"""The figures of an error matrix as hits and misses, and their intervals when labels are missing.

A missing label may be missing because the point is hard, so nothing is assumed of it. Each limit is the outer one of
two: from the labelled points alone, and with every missing label set against the figure (Manski's worst-case bounds).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .estimators import ANY_ROW, Tally
from .intervals import Interval, Outcome, StratifiedCounts, lower_limit


@dataclass(frozen=True, eq=False)
class Proportion:
    """A figure of the form hits / (hits + misses)."""

    hits: np.ndarray  # (cells,) which of the tally's cells are hits
    misses: np.ndarray
    hit_rows: np.ndarray  # (rows,) the rows of the error matrix in which a hit could lie
    miss_rows: np.ndarray
    is_exhaustive: bool = False  # whether every pixel of the map is a hit or a miss
    outside_misses: bool = False  # whether pixels off the map are misses too


@dataclass(frozen=True, eq=False)
class Limits:
    """Works out the intervals of one sample's figures."""

    tally: Tally
    mapped: np.ndarray  # (rows,) the map's area in each row of the error matrix
    level: float

    def interval(self, figure: Proportion, se: float | None = None) -> Interval:
        """The interval of a figure. `se` is its standard error, if it has one."""
        limits = []
        for is_upper in (False, True):
            labelled, *completed = self.least_favourable(figure, is_upper)
            others = (lower_limit(counts, self.level) for counts in completed)
            limits.append(min([lower_limit(labelled, self.level, se), *others]))
        return limits[0], 1 - limits[1]

    def least_favourable(self, figure: Proportion, complement: bool) -> Iterator[StratifiedCounts]:
        """The counts of the labelled points; then, if anything is unknown, with all of that set against the figure.

        With `complement`, the figure is one minus the given one.
        """
        tally = self.tally
        strata = tally.strata
        hits = self._outcome(figure.hits, figure.hit_rows)
        misses = self._outcome(figure.misses, figure.miss_rows)
        yield self._counts(figure, tally.points, strata.outside, hits, misses, complement)

        is_empty = tally.points == 0
        missing = tally.missing
        if missing is None and not is_empty.any():
            return
        # A stratum with no point at all is as one missing label that stands for the whole of it.
        stratum = np.flatnonzero(is_empty)
        row = strata.rows[stratum]
        count = np.ones(len(stratum))
        outside = strata.outside
        if missing is not None:
            stratum = np.append(stratum, missing.stratum)
            row = np.append(row, np.where(missing.row == ANY_ROW, strata.rows[missing.stratum], missing.row))
            count = np.append(count, missing.count)
            outside = missing.outside
        is_against = self._possible(figure.hit_rows if complement else figure.miss_rows, row)
        is_for = ~is_against & figure.is_exhaustive

        def with_more(outcome: Outcome, chosen: np.ndarray) -> Outcome:
            return replace(outcome, counts=outcome.counts + np.bincount(stratum, count * chosen, len(is_empty)))

        points = tally.by_stratum(tally.count) + outside + np.bincount(stratum, count, len(is_empty))
        hits = with_more(hits, is_against if complement else is_for)
        misses = with_more(misses, is_for if complement else is_against)
        yield self._counts(figure, points, outside, hits, misses, complement)

    def unseen_areas(self, figure: Proportion) -> np.ndarray:
        """The area of hits that each stratum could hold although none of its points is one; 0 for the other strata."""
        counts = next(self.least_favourable(figure, complement=False))
        return np.where(counts.hits.counts > 0, 0, counts.margins(counts.hits, self.level, upper=True))

    def _counts(
        self, figure: Proportion, points: np.ndarray, outside: np.ndarray, hits: Outcome, misses: Outcome, swap: bool
    ) -> StratifiedCounts:
        if figure.outside_misses:
            misses = Outcome(misses.counts + outside, np.ones(len(points), bool))
        counts = self._stratified(points, hits, misses)
        return counts.swapped() if swap else counts

    def _stratified(self, points: np.ndarray, hits: Outcome, misses: Outcome) -> StratifiedCounts:
        tally = self.tally
        areas = np.where(points > 0, tally.strata.sizes * tally.pixel_areas, 0)
        correction = np.where(tally.points > 0, tally.correction(points), 0)
        return StratifiedCounts(areas, np.where(points > 0, points, 1), correction, hits, misses)

    def _outcome(self, cells: np.ndarray, rows: np.ndarray) -> Outcome:
        """The points in some cells, which lie within some rows of the error matrix."""
        tally = self.tally
        outcome = Outcome(self._count(cells), self._possible(rows, tally.strata.rows))
        in_rows = self._count(rows[tally.row])
        is_unseen = outcome.possible & (in_rows == 0)
        if not is_unseen.any():
            return outcome
        # The rows' area is known from the map. Strata that show none of it hold at most what the others leave over.
        seen = Outcome(in_rows, in_rows > 0)
        counts = self._stratified(tally.points, seen, seen)
        left_over = self.mapped[rows].sum() - counts.total(seen) + counts.margin(seen, self.level, upper=False)
        return replace(outcome, max_unseen=np.where(is_unseen, max(left_over, 0), np.inf))

    def _count(self, cells: np.ndarray) -> np.ndarray:
        """Each stratum's points in some cells, where a point with a larger pixel counts for more."""
        return (self.tally.by_stratum(self.tally.area * cells) / self.tally.pixel_areas).round(9)

    def _possible(self, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Whether each of the `known` rows, which may be `ANY_ROW`, could be one of `rows`."""
        on_map = rows & (self.mapped > 0)
        return np.where(known == ANY_ROW, on_map.any(), on_map[known])
