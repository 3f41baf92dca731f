"""The reports on one map's areas and on two maps' differences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.assess.change import McNemar
from ..core.legend import CoverClass, Legend
from .chart import Axis, Chart
from .matrix import matrix_table
from .page import Block, Figures, Heading, Headline, Items, Paragraph, Table, amounts_up_to, percent, render

_BIAS = "These are counts of pixels, biased by map errors. 'Assess accuracy' gives adjusted areas with intervals."


def areas_page(
    name: str, entries: Sequence[CoverClass], pixels: np.ndarray, areas: np.ndarray, unit: str, method: str
) -> str:
    amount = amounts_up_to(areas.sum())
    chart = Chart(
        Axis(f"Area, {unit}", 0, 1.03 * areas.max()),
        Axis.from_labels([e.name for e in entries], downward=True),
        700,
        56 + 22 * len(entries),
    )
    for place, (entry, area) in enumerate(zip(entries, areas)):
        chart.area([0, area, area, 0], np.array([-0.36, -0.36, 0.36, 0.36]) + place, entry.colour, 1)
    rows: list[list[str | CoverClass]] = [
        [entry, str(entry.code), f"{count:,}", amount(area), percent(area / areas.sum(), 2)]
        for entry, count, area in zip(entries, pixels, areas)
    ]
    blocks: list[Block] = [
        Headline(
            [(amount(areas.sum()), f"{unit} mapped", method), (f"{pixels.sum():,}", "pixels", "Nodata is left out.")]
        ),
        Table(["Class", "Code", "Pixels", f"Area, {unit}", "Share"], rows),
        Figures([chart], _BIAS),
    ]
    return render("Class areas", name, blocks)


def comparison_page(
    names: Sequence[str], legend: Legend, areas: np.ndarray, unit: str, method: str, test: McNemar | None
) -> str:
    """`areas` is from (rows) by to (columns), ending with unclassified."""
    return render(
        "Map comparison", f"From {names[0]} to {names[1]}", _comparison(names, legend, areas, unit, method, test)
    )


def _comparison(
    names: Sequence[str], legend: Legend, areas: np.ndarray, unit: str, method: str, test: McNemar | None
) -> Iterator[Block]:
    known, amount = areas[:-1, :-1], amounts_up_to(areas.sum())
    moved = known * ~np.eye(len(known), dtype=bool)
    yield Headline(
        [
            (percent(moved.sum() / known.sum() if known.any() else None), "changed", f"{amount(moved.sum())} {unit}"),
            (amount(known.sum()), f"{unit} classified in both maps", method),
        ]
    )
    largest = zip(*np.unravel_index(np.argsort(-moved, axis=None, kind="stable")[:5], moved.shape))
    if texts := [
        f"{legend[i].name} to {legend[j].name}: {amount(moved[i, j])} {unit}" for i, j in largest if moved[i, j]
    ]:
        yield from (Heading("The largest changes"), Items(texts, numbered=True))
    yield Heading("Gains and losses")
    before, after = areas.sum(axis=1), areas.sum(axis=0)
    yield Table(
        ["Class", f"First map, {unit}", f"Second map, {unit}", "Lost", "Gained", "Net"],
        [
            [
                entry,
                *map(
                    amount, (before[i], after[i], before[i] - areas[i, i], after[i] - areas[i, i], after[i] - before[i])
                ),
            ]
            for i, entry in enumerate(legend)
        ],
        "Errors in either map appear as change. To estimate true change, sample and assess the change map.",
    )
    yield Heading(f"From-to matrix, in {unit}")
    yield matrix_table(legend, areas, amount, "From \\ to", f"Rows are {names[0]} and columns {names[1]}.")
    if test is not None:
        yield from _mcnemar(names, test)


def _mcnemar(names: Sequence[str], test: McNemar) -> Iterator[Block]:
    yield Heading("Is one map more accurate? McNemar's test")
    rows = [
        ["First right", f"{test.both:,}", f"{test.first_only:,}"],
        ["First wrong", f"{test.second_only:,}", f"{test.neither:,}"],
    ]
    yield Table(["Reference points", "Second right", "Second wrong"], rows)
    better = names[test.second_only > test.first_only]
    verdict = (
        f"Of the two, {better} is right at significantly more of the points"
        if test.p_value < 0.05
        else "The points show no significant difference"
    )
    statistic = "" if test.chi_square is None else f"; chi-square {test.chi_square:.2f}"
    yield Paragraph(f"{verdict} (exact two-sided p = {test.p_value:.3g}{statistic}).")
    interval = test.difference.interval
    spread = (
        f"95 % interval {100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}" if interval else test.difference.reason
    )
    yield Paragraph(
        "The test counts every point alike. Weighted by the sample's design, the second map's overall accuracy less "
        f"the first's is {100 * (test.difference.value or 0):+.1f} percentage points ({spread})."
    )
