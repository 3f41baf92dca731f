"""The accuracy of a map: from a probability sample, or as plain proportions of reference pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..errors import listed
from ..legend import CoverClass, Legend
from ..monitor import SILENT, Monitor
from .estimators import Estimate, Strata, Tally, disagreement, kappa, kappa_of_counts, with_error

NEGLIGIBLE = 0.01  # the share of a map that may lie in strata without points before whole-map figures are withheld
_NOT_A_SAMPLE = "the reference is not a probability sample"


class Estimator(Enum):
    STRATIFIED = "stratified"
    OTHER_STRATA = "stratified, with strata that differ from the map's classes"
    SIMPLE = "equal-probability"
    POST_STRATIFIED = "post-stratified"
    PLAIN = "plain proportions"


@dataclass(frozen=True)
class ClassAccuracy:
    entry: CoverClass
    users: Estimate
    producers: Estimate
    f1: Estimate
    area: Estimate
    mapped_area: float


@dataclass(frozen=True, eq=False)
class Assessment:
    """Matrices have rows = map and columns = reference. Both end with unclassified, whose column is empty."""

    legend: Legend
    estimator: Estimator
    unit: str
    counts: np.ndarray
    shares: np.ndarray | None  # of the area; None if they cannot be estimated
    overall: Estimate
    kappa: Estimate
    classes: Sequence[ClassAccuracy]
    notes: Sequence[str] = ()

    @property
    def kappa_of_counts(self) -> Estimate:
        found = kappa_of_counts(self.counts)
        return Estimate(found.value, reason=_NOT_A_SAMPLE) if self.estimator is Estimator.PLAIN else found

    @property
    def disagreement(self) -> tuple[float, float] | tuple[None, None]:
        return (None, None) if self.shares is None else disagreement(self.shares)


def assess_counts(
    legend: Legend, counts: np.ndarray, mapped: np.ndarray, unit: str, monitor: Monitor = SILENT
) -> Assessment:
    """Plain proportions, with no intervals and no adjusted areas."""
    row, column = np.nonzero(counts)
    strata = Strata(["all"], np.array([counts.sum()]), np.zeros(1), False)
    cells = counts[row, column]
    tally = Tally(strata, np.zeros_like(row), row, column, cells, cells.astype(float), cells.astype(float))
    return assess_sample(legend, tally, Estimator.PLAIN, mapped, unit, monitor=monitor)


def assess_sample(
    legend: Legend,
    tally: Tally,
    estimator: Estimator,
    mapped: np.ndarray,
    unit: str,
    total: float | None = None,
    monitor: Monitor = SILENT,
) -> Assessment:
    """`mapped` is the map's area by legend index, ending with unclassified; `total` what the sample represents of it.

    Where the strata are the map's classes, they are named as `stratum_names` names them.
    """
    size = len(legend) + 1
    counts, areas = np.zeros((size, size), np.int64), np.zeros((size, size))
    np.add.at(counts, (tally.row, tally.column), tally.count)
    np.add.at(areas, (tally.row, tally.column), tally.totals)
    gaps = _Gaps.from_tally(tally, estimator)
    total = float(mapped.sum() if total is None else total) * (1 - gaps.empty_share)
    correct, everything = (tally.row == tally.column).astype(float), np.ones(len(tally.row))
    by_class = estimator in (Estimator.STRATIFIED, Estimator.POST_STRATIFIED)

    def whole_map(top: np.ndarray, bottom: np.ndarray, no_error: str = "") -> Estimate:
        return Estimate(reason=gaps.no_value) if gaps.no_value else tally.ratio(top, bottom, no_error or gaps.no_error)

    classes = []
    for index, entry in enumerate(monitor.each(legend)):
        in_row, in_column = (tally.row == index).astype(float), (tally.column == index).astype(float)
        unseen = "" if in_column.any() else "the class is not in the reference"
        unmapped = (
            ""
            if in_row.any()
            else "no reference falls where it is mapped"
            if mapped[index]
            else "the class is not on the map"
        )
        if unmapped:
            users = Estimate(reason=unmapped)
        elif by_class:
            users = tally.ratio(in_row * correct, in_row, "its stratum has one point" * (str(entry) in gaps.single))
        else:
            users = whole_map(in_row * correct, in_row)
        producers = Estimate(reason=unseen) if unseen else whole_map(in_column * correct, in_column, unmapped)
        f1 = (
            Estimate(reason=unseen or unmapped)
            if unseen or unmapped
            else whole_map(2 * in_row * correct, in_row + in_column)
        )
        area = whole_map(in_column, everything, unseen).scaled(total)
        if by_class and unmapped and mapped[index]:  # most of the class is likely to lie in its own, empty, stratum
            producers = area = Estimate(reason=unmapped)
        if estimator is Estimator.PLAIN:
            area = Estimate(reason=_NOT_A_SAMPLE)
        classes.append(ClassAccuracy(entry, users, producers, f1, area, float(mapped[index])))

    overall, notes = whole_map(correct, everything), []
    if by_class and mapped[-1] and not counts[-1].any():  # unclassified pixels need no point to count as errors
        missed = mapped[-1] / mapped.sum()
        if gaps.empty_share - missed <= NEGLIGIBLE and missed < 1:
            overall = tally.ratio(correct, everything, gaps.no_error).scaled(1 - missed)
    if gaps.empty and not gaps.no_value:
        notes.append(
            f"No labelled point lies in {listed(gaps.empty)}: the estimates leave out that {gaps.empty_share:.2%} of "
            "the map."
        )
    shares = None if gaps.no_value else areas / areas.sum()
    found = Assessment(legend, estimator, unit, counts, shares, overall, _kappa(tally, areas, gaps), classes, notes)
    return replace(
        found,
        notes=[
            *notes,
            *(f"Not estimable: {gap}." for gap in (gaps.no_value, gaps.no_error) if gap and gap != _NOT_A_SAMPLE),
        ],
    )


def stratum_names(legend: Legend) -> list[str]:
    return [*map(str, legend), "the unclassified pixels"]


@dataclass(frozen=True)
class _Gaps:
    """The strata that have too few points, and what that rules out for figures that depend on every stratum."""

    empty: list[str]
    single: list[str]
    empty_share: float
    no_value: str
    no_error: str

    @classmethod
    def from_tally(cls, tally: Tally, estimator: Estimator) -> _Gaps:
        names, sizes, points = tally.strata.names, tally.strata.sizes, tally.points
        if estimator is Estimator.PLAIN:
            return cls([], [], 0, "", _NOT_A_SAMPLE)
        empty = [names[index] for index in np.flatnonzero(points == 0)]
        single = [names[index] for index in np.flatnonzero((points > 0) & (points < 2) & (sizes > 1))]
        share = float(sizes[points == 0].sum() / sizes.sum())
        no_value = (
            f"no labelled point lies in {listed(empty)}, which is {share:.1%} of the map" if share > NEGLIGIBLE else ""
        )
        no_error = f"a standard error needs two labelled points in {listed(single)}" if single else ""
        return cls(empty, single, share, no_value, no_error)


def _kappa(tally: Tally, areas: np.ndarray, gaps: _Gaps) -> Estimate:
    found = kappa(areas)
    if gaps.no_value or found is None:
        return Estimate(reason=gaps.no_value or "there is one class only")
    if gaps.no_error:
        return Estimate(found[0], reason=gaps.no_error)
    return with_error(found[0], tally.variance(found[1][tally.row, tally.column]))
