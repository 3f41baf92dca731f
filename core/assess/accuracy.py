"""The accuracy of a map: from a probability sample, or as plain proportions of reference pixels.

Matrices have rows = map and columns = reference. Both end with unclassified, whose column is empty.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import listed
from ..legend import CoverClass, Legend
from ..monitor import SILENT, Monitor
from .estimators import ANY_ROW, Estimate, Strata, Tally, disagreement, kappa, kappa_of_counts, with_error
from .intervals import DEFAULT_LEVEL
from .options import Estimator
from .proportions import Limits, Proportion

NEGLIGIBLE = 0.01  # the share of a map that may lie in strata without points before whole-map figures are withheld
_NOT_A_SAMPLE = "the reference is not a probability sample"


class HiddenArea(NamedTuple):
    """The area of a class that one stratum could hold, although none of the stratum's points is of that class."""

    stratum: str
    points: int
    area: float


@dataclass(frozen=True)
class ClassAccuracy:
    """The figures of one class."""

    entry: CoverClass
    users: Estimate
    producers: Estimate
    f1: Estimate
    area: Estimate
    mapped_area: float
    hidden: HiddenArea | None = None  # the largest one


@dataclass(frozen=True, eq=False)
class Assessment:
    """The figures of a map, or of one zone of it."""

    legend: Legend
    estimator: Estimator
    unit: str  # of areas
    level: float  # of the intervals, such as 0.95
    counts: np.ndarray
    shares: np.ndarray | None  # the error matrix in shares of the area; None if they cannot be estimated
    overall: Estimate
    kappa: Estimate
    classes: Sequence[ClassAccuracy]
    notes: Sequence[str] = ()

    @property
    def is_sampled(self) -> bool:
        """Whether the reference is a probability sample, so that there are intervals and adjusted areas."""
        return self.estimator is not Estimator.PLAIN

    @property
    def kappa_of_counts(self) -> Estimate:
        """Kappa of the unweighted counts."""
        found = kappa_of_counts(self.counts)
        return found if self.is_sampled else Estimate(found.value, reason=_NOT_A_SAMPLE)

    @property
    def disagreement(self) -> tuple[float, float] | tuple[None, None]:
        """Quantity and allocation disagreement."""
        return (None, None) if self.shares is None else disagreement(self.shares)


@dataclass(frozen=True, eq=False)
class MappedAreas:
    """What a map shows. Arrays are by legend index, and end with unclassified."""

    legend: Legend
    areas: np.ndarray
    unit: str


def assess_counts(mapped: MappedAreas, counts: np.ndarray, monitor: Monitor = SILENT) -> Assessment:
    """Plain proportions of an error matrix, with no intervals and no adjusted areas."""
    row, column = np.nonzero(counts)
    strata = Strata(["all"], np.array([counts.sum()]), np.array([ANY_ROW]), np.zeros(1), finite=False)
    cells = counts[row, column]
    tally = Tally(strata, np.zeros_like(row), row, column, cells, cells.astype(float), cells.astype(float))
    return assess_sample(mapped, tally, Estimator.PLAIN, None, DEFAULT_LEVEL, monitor)


def assess_sample(
    mapped: MappedAreas,
    tally: Tally,
    estimator: Estimator,
    total: float | None,
    level: float = DEFAULT_LEVEL,
    monitor: Monitor = SILENT,
) -> Assessment:
    """The figures of a sample. `total` is the area of the map that it stands for; None if that is not known."""
    legend = mapped.legend
    counts = np.zeros((len(mapped.areas),) * 2, np.int64)
    areas = np.zeros(counts.shape)
    np.add.at(counts, (tally.row, tally.column), tally.count)
    np.add.at(areas, (tally.row, tally.column), tally.totals)
    estimation = _Estimation(mapped, tally, estimator, total, level)
    gaps = estimation.gaps
    return Assessment(
        legend,
        estimator,
        mapped.unit,
        level,
        counts,
        None if gaps.no_value else areas / areas.sum(),
        estimation.overall(),
        estimation.kappa(areas),
        [estimation.of_class(index) for index in monitor.each(range(len(legend)))],
        gaps.notes(),
    )


def stratum_names(legend: Legend) -> list[str]:
    """How messages name the strata of a map, by legend index."""
    return [*map(str, legend), "the unclassified pixels"]


class _Estimation:
    """The figures of one tally, each withheld as far as the sample cannot give it."""

    def __init__(
        self, mapped: MappedAreas, tally: Tally, estimator: Estimator, total: float | None, level: float
    ) -> None:
        self._mapped = mapped
        self._tally = tally
        self._estimator = estimator
        self._total = total
        self._limits = Limits(tally, mapped.areas, level)
        self._rows = np.arange(len(mapped.areas))
        self._all_rows = np.ones(len(mapped.areas), bool)
        self._correct = tally.row == tally.column
        self.gaps = _Gaps.from_tally(tally, estimator)

    def overall(self) -> Estimate:
        unclassified = self._mapped.legend.unclassified_index
        figure = Proportion(self._correct, ~self._correct, self._rows != unclassified, self._all_rows, True)
        share = self._mapped.areas[unclassified] / self._mapped.areas.sum()
        is_unsampled = self._estimator.is_by_class and share > 0 and unclassified not in self._tally.row
        if is_unsampled and self.gaps.empty_share - share <= NEGLIGIBLE:  # they need no point to count as errors
            found = self._estimate(figure, self.gaps.no_error)
            return replace(found.scaled(1 - share), interval=found.interval)
        return self._of_whole_map(figure)

    def of_class(self, index: int) -> ClassAccuracy:
        tally = self._tally
        entry = self._mapped.legend[index]
        mapped_area = float(self._mapped.areas[index])
        in_row = tally.row == index
        in_column = tally.column == index
        hits = in_row & in_column
        own_row = self._rows == index
        unseen = "" if in_column.any() else "the class is not in the reference"
        unmapped = ""
        if not in_row.any():
            unmapped = "no reference falls where it is mapped" if mapped_area else "the class is not on the map"

        commission = Proportion(hits, in_row & ~hits, own_row, own_row)
        if unmapped:
            users = Estimate(reason=unmapped)
        elif self._estimator.is_by_class:
            users = self._estimate(commission, "its stratum has one point" if str(entry) in self.gaps.single else "")
        else:
            users = self._of_whole_map(commission)

        omission = Proportion(hits, in_column & ~hits, own_row, ~own_row)
        producers = Estimate(reason=unseen) if unseen else self._of_whole_map(omission, unmapped)
        if not mapped_area:
            producers = replace(producers, interval=None)  # it is 0 for certain

        f1 = Estimate(reason=unseen or unmapped)
        if not f1.reason:
            f1 = _f1_from_jaccard(self._of_whole_map(Proportion(hits, in_row ^ in_column, own_row, self._all_rows)))

        cover = Proportion(in_column, ~in_column, self._all_rows, self._all_rows, True, self._total is None)
        if self._estimator is Estimator.PLAIN:
            return ClassAccuracy(entry, users, producers, f1, Estimate(reason=_NOT_A_SAMPLE), mapped_area)
        if self._estimator.is_by_class and unmapped and mapped_area:  # most of it is likely in its own, empty, stratum
            return ClassAccuracy(entry, users, Estimate(reason=unmapped), f1, Estimate(reason=unmapped), mapped_area)
        area = self._area(cover, unseen)
        return ClassAccuracy(entry, users, producers, f1, area, mapped_area, area.interval and self._hidden(cover))

    def kappa(self, areas: np.ndarray) -> Estimate:
        found = kappa(areas)
        if self.gaps.no_value or found is None:
            return Estimate(reason=self.gaps.no_value or "there is one class only")
        value, gradient = found
        if self.gaps.no_error:
            return Estimate(value, reason=self.gaps.no_error)
        return with_error(value, self._tally.standard_error(gradient[self._tally.row, self._tally.column]))

    def _area(self, cover: Proportion, no_error: str) -> Estimate:
        share = self._of_whole_map(cover, no_error)
        if share.value is None:
            return share
        if self._total is not None:  # the value leaves out strata with no points, and the interval allows for them
            sampled = share.scaled(self._total * (1 - self.gaps.empty_share))
            return replace(sampled, interval=share.scaled(self._total).interval)
        tally = self._tally
        frame = float(tally.strata.sizes @ tally.pixel_areas)
        se = None if share.se is None else tally.standard_error(cover.hits.astype(float))
        return replace(share.scaled(frame), value=float(tally.totals @ cover.hits), se=se)

    def _hidden(self, cover: Proportion) -> HiddenArea | None:
        areas = self._limits.unseen_areas(cover)
        stratum = int(areas.argmax())
        points = round(float(self._tally.points[stratum]))
        return HiddenArea(self._tally.strata.names[stratum], points, float(areas[stratum])) if areas.any() else None

    def _of_whole_map(self, figure: Proportion, no_error: str = "") -> Estimate:
        """A figure that depends on every stratum."""
        if self.gaps.no_value:
            return Estimate(reason=self.gaps.no_value)
        return self._estimate(figure, no_error or self.gaps.no_error)

    def _estimate(self, figure: Proportion, no_error: str) -> Estimate:
        """`no_error` is why there is no standard error. The interval does not need one."""
        tally = self._tally
        value, se = tally.ratio(figure.hits.astype(float), (figure.hits | figure.misses).astype(float))
        if self._estimator is Estimator.PLAIN:
            return Estimate(value, reason=no_error)
        if (tally.points >= tally.strata.sizes).all():
            return Estimate(value, reason="every pixel was checked, so there is no sampling error")
        interval = self._limits.interval(figure, None if no_error or figure.outside_misses else se)
        return Estimate(value, None if no_error else se, interval, no_error)


def _f1_from_jaccard(jaccard: Estimate) -> Estimate:
    """F1 is 2 J / (1 + J), where J is the class's hits over its hits and its errors of both kinds."""

    def f1(share: float) -> float:
        return 2 * share / (1 + share)

    if jaccard.value is None:
        return jaccard
    se = None if jaccard.se is None else 2 * jaccard.se / (1 + jaccard.value) ** 2
    interval = jaccard.interval and (f1(jaccard.interval[0]), f1(jaccard.interval[1]))
    return Estimate(f1(jaccard.value), se, interval, jaccard.reason)


@dataclass(frozen=True)
class _Gaps:
    """The strata that have too few points, and what that rules out for figures that depend on every stratum."""

    empty: list[str]
    single: list[str]
    empty_share: float
    no_value: str  # why there is no estimate; '' if there is one
    no_error: str  # why there is no standard error

    @classmethod
    def from_tally(cls, tally: Tally, estimator: Estimator) -> _Gaps:
        if estimator is Estimator.PLAIN:
            return cls([], [], 0, "", _NOT_A_SAMPLE)
        strata = tally.strata
        points = tally.points
        empty = [strata.names[index] for index in np.flatnonzero(points == 0)]
        single = [strata.names[index] for index in np.flatnonzero((points > 0) & (points < 2) & (strata.sizes > 1))]
        share = float(strata.sizes[points == 0].sum() / strata.sizes.sum())
        no_value = f"no labelled point lies in {listed(empty)}, which is {share:.1%} of the map"
        no_error = f"a standard error needs two labelled points in {listed(single)}"
        return cls(empty, single, share, no_value if share > NEGLIGIBLE else "", no_error if single else "")

    def notes(self) -> list[str]:
        notes = [f"Not estimable: {gap}." for gap in (self.no_value, self.no_error) if gap and gap != _NOT_A_SAMPLE]
        if self.empty and not self.no_value:
            notes.append(
                f"No labelled point lies in {listed(self.empty)}. The estimates leave out that {self.empty_share:.2%} "
                "of the map, and the intervals allow for anything there."
            )
        return notes
