"""The report of a principal component analysis."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.bands import Bands
from ..core.features.components import Components
from .chart import Axis, Chart
from .page import Block, Cell, Figures, Heading, Headline, Table, amount, percent, render

_MAX_ROWS, _MAX_COLUMNS = 30, 15


def components_page(components: Components, bands: Bands, kept: int, image: str) -> str:
    subtitle = f"{image}: {components.count:,} pixels, {len(bands)} bands, {components.matrix.value.lower()} matrix"
    return render("Principal components", subtitle, [*_variance(components, kept), *_loadings(components, bands)])


def _variance(components: Components, kept: int) -> Iterator[Block]:
    shares, total = components.shares, components.shares.cumsum()
    yield Headline(
        [
            (percent(total[kept - 1]), "of the variance is kept", f"in {kept} of {len(shares)} components"),
            (percent(shares[0]), "is in the first component", ""),
            (str(components.enough_for(0.99)), "components hold 99 %", ""),
        ]
    )
    yield Heading("Explained variance")
    names = components.names[:_MAX_ROWS]
    chart, places = Chart(Axis.from_labels(names), Axis("Variance, %", -3, 103), 940, 260), np.arange(len(names))
    for values, colour, dashed in ((total, "#8a96a3", True), (shares, "#2b6fd0", False)):
        chart.line(places, 100 * values[places], colour, dashed=dashed)
        chart.dots(places, 100 * values[places], colour)
    yield Figures([chart], "Each component's share, and (dashed) the running total.")
    rows = [
        [name, amount(variance), percent(share, 2), percent(running, 2)]
        for name, variance, share, running in zip(names, components.variances, shares, total)
    ]
    yield Table(["Component", "Eigenvalue", "Share", "Running total"], rows)


def _loadings(components: Components, bands: Bands) -> Iterator[Block]:
    yield Heading("Loadings")
    rows: list[list[str | Cell]] = [
        [title, *(Cell(f"{weight:.3f}", abs(weight), "good" if weight > 0 else "fair") for weight in weights)]
        for title, weights in zip(bands.titles, components.loadings[:_MAX_COLUMNS].T.round(3) + 0.0)
    ]
    caption = "The weight of each band in each component: unit eigenvectors, with the largest weight made positive."
    more = " The JSON output has every component." * (len(bands) > _MAX_COLUMNS)
    yield Table(["Band", *components.names[:_MAX_COLUMNS]], rows, caption + more)
