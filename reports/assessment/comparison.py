"""The report on two maps' differences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.assess.change import ChangeClasses
from ...core.assess.difference import AccuracyDifference
from ...core.legend import WITH_DATA, CoverClass, Legend
from ..matrix import matrix_table
from ..page import Block, Heading, Headline, Page, Paragraph, Table, amounts_up_to, percent, render
from .wording import interval_title, range_text

_MAX_CHANGES = 30


@dataclass(frozen=True, eq=False)
class Comparison:
    """What comparing two maps found."""

    names: Sequence[str]
    legend: Legend  # of both maps
    areas: np.ndarray  # from (rows) by to (columns), ending with unclassified
    changes: ChangeClasses
    unit: str
    area_method: str
    test: AccuracyDifference | None
    level: float
    notes: Sequence[str]


def comparison_page(comparison: Comparison) -> Page:
    """The areas that changed and, if there was a reference, which map is the more accurate."""
    first, second = comparison.names
    return render("Map comparison", f"From {first} to {second}", _blocks(comparison))


def points_text(difference: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{100 * difference:+.2f}"


def _blocks(comparison: Comparison) -> Iterator[Block]:
    legend = comparison.legend
    areas = comparison.areas
    unit = comparison.unit
    show = amounts_up_to(areas.sum())
    classified = areas[: len(legend), : len(legend)]
    changed = classified.sum() - np.trace(classified)
    yield Headline(
        [
            (percent(changed / classified.sum() if classified.any() else None), "changed", f"{show(changed)} {unit}"),
            (show(classified.sum()), f"{unit} classified in both maps", comparison.area_method),
        ]
    )
    yield from (Paragraph(note, "warning") for note in comparison.notes)

    changes = comparison.changes.legend
    by_class = np.bincount(comparison.changes.table[WITH_DATA, WITH_DATA].ravel(), areas.ravel(), len(changes))
    more = f" Only the first {_MAX_CHANGES} classes are listed." if len(changes) > _MAX_CHANGES else ""
    yield Heading("Classes of the change map")
    rows: list[list[str | CoverClass]] = [
        [entry, show(area), percent(area / areas.sum())] for entry, area in zip(changes, by_class[:_MAX_CHANGES])
    ]
    yield Table(
        ["Class", f"Mapped, {unit}", "Share"],
        rows,
        f"Errors in either map appear as change. To estimate true change, sample and assess the change map.{more}",
    )

    rows = []
    for entry, before, after, stable in zip(legend, areas.sum(axis=1), areas.sum(axis=0), np.diag(areas)):
        rows.append([entry, *map(show, (before, after, before - stable, after - stable, after - before))])
    yield Heading("Gains and losses")
    yield Table(["Class", f"First map, {unit}", f"Second map, {unit}", "Lost", "Gained", "Net"], rows)
    first, second = comparison.names
    yield Heading(f"From-to matrix, in {unit}")
    yield matrix_table(legend, areas, show, "From \\ to", f"Rows are {first} and columns {second}.")
    if comparison.test is not None:
        yield from _test_blocks(comparison.names, comparison.test, comparison.level)


def _test_blocks(names: Sequence[str], test: AccuracyDifference, level: float) -> Iterator[Block]:
    difference = test.difference
    value = difference.value or 0
    verdict = "The sample shows no significant difference"
    if test.p_value < 1 - level:
        verdict = f"Of the two, {names[value > 0]} is significantly more accurate"
    method = "McNemar's exact test" if test.is_exact else "weighted by the sample's design"
    spread = (
        f"{interval_title(level)} {range_text(difference, points_text)}" if difference.interval else difference.reason
    )
    yield Heading("Is one map more accurate?")
    yield Paragraph(
        f"{verdict} (two-sided p = {test.p_value:.3g}, {method}). The second map's overall accuracy less the first's "
        f"is {points_text(value)} percentage points ({spread})."
    )
    rows = [
        ["First right", f"{test.both:,}", f"{test.first_only:,}"],
        ["First wrong", f"{test.second_only:,}", f"{test.neither:,}"],
    ]
    caption = "" if test.is_exact else "The points stand for unequal areas, so these counts alone can mislead."
    yield Table(["Reference points", "Second right", "Second wrong"], rows, caption)
