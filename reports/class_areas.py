"""The report on a map's class areas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.legend import CoverClass
from .chart import Axis, Chart
from .page import Block, Figures, Heading, Headline, Page, Paragraph, Table, amounts_up_to, percent, render

_BIAS = "These are counts of pixels, biased by map errors. 'Assess accuracy' gives adjusted areas with intervals."
_MAX_ZONES = 2_000  # a longer table is of no use on a page


class AreaTable(NamedTuple):
    """The classes of a map or of one zone, with the pixel count and the area of each."""

    classes: Sequence[CoverClass]
    pixels: np.ndarray
    areas: np.ndarray
    unit: str


def areas_page(name: str, whole: AreaTable, zones: Sequence[tuple[str, AreaTable]], method: str) -> Page:
    """The areas of the whole map, and of each named zone. `method` says how areas were measured."""
    classes, pixels, areas, unit = whole
    amount = amounts_up_to(areas.sum())
    names = Axis.from_labels([entry.name for entry in classes], downward=True)
    chart = Chart(Axis(f"Area, {unit}", 0, 1.03 * areas.max()), names, 700, 56 + 22 * len(classes))
    for place, (entry, area) in enumerate(zip(classes, areas)):
        chart.area([0, area, area, 0], np.array([-0.36, -0.36, 0.36, 0.36]) + place, entry.colour, 1)
    rows: list[list[str | CoverClass]] = [
        [entry, str(entry.code), f"{count:,}", amount(area), percent(area / areas.sum(), 2)]
        for entry, count, area in zip(classes, pixels, areas)
    ]
    blocks: list[Block] = [
        Headline(
            [(amount(areas.sum()), f"{unit} mapped", method), (f"{pixels.sum():,}", "pixels", "Nodata is left out.")]
        ),
        Table(["Class", "Code", "Pixels", f"Area, {unit}", "Share"], rows),
        Figures([chart], _BIAS),
    ]
    if len(zones) > _MAX_ZONES:
        blocks.append(Paragraph(f"The {len(zones):,} zones are too many to show. They are in the table of areas."))
    elif zones:
        amount = amounts_up_to(max(table.areas.sum() for _, table in zones))
        by_zone = [[title, *map(amount, table.areas), amount(table.areas.sum())] for title, table in zones]
        blocks += [Heading(f"Areas by zone, in {unit}"), Table(["Zone", *classes, "Total"], by_zone)]
    return render("Class areas", name, blocks)
