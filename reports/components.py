"""The report of a principal component analysis."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.bands import Bands
from ..core.features.components import Components
from .chart import Axis, Chart
from .page import Block, Cell, Figures, Heading, Headline, Page, Table, amount, percent, render

_MAX_ROWS = 30
_MAX_COLUMNS = 15


def components_page(components: Components, bands: Bands, kept: int, image: str) -> Page:
    """The explained variance and the loadings as HTML. `image` is the name to show."""
    subtitle = f"{image}: {components.count:,} pixels, {len(bands)} bands, {components.matrix.value.lower()} matrix"
    return render("Principal components", subtitle, [*_variance(components, kept), *_loadings(components, bands)])


def _variance(components: Components, kept: int) -> Iterator[Block]:
    shares = components.shares
    total = shares.cumsum()
    yield Headline(
        [
            (percent(total[kept - 1]), "of the variance is kept", f"in {kept} of {len(shares)} components"),
            (percent(shares[0]), "is in the first component", ""),
            (str(components.enough_for(0.99)), "components hold 99 %", ""),
        ]
    )
    yield Heading("Explained variance")
    names = components.names[:_MAX_ROWS]
    chart = Chart(Axis.from_labels(names), Axis("Variance, %", -3, 103), 940, 260)
    places = np.arange(len(names))
    for values, colour, dashed in ((total, "#8a96a3", True), (shares, "#2b6fd0", False)):
        chart.line(places, 100 * values[places], colour, dashed=dashed)
        chart.dots(places, 100 * values[places], colour)
    yield Figures([chart], "Each component's share, and (dashed) the cumulative share.")
    rows = [
        [name, amount(variance), percent(share, 2), percent(running, 2)]
        for name, variance, share, running in zip(names, components.variances, shares, total)
    ]
    yield Table(["Component", "Eigenvalue", "Share", "Cumulative share"], rows)


def _loadings(components: Components, bands: Bands) -> Iterator[Block]:
    yield Heading("Loadings")
    rows: list[list[str | Cell]] = [
        [title, *(Cell(f"{weight:.3f}", abs(weight), "good" if weight > 0 else "fair") for weight in weights)]
        for title, weights in zip(bands.titles, components.loadings[:_MAX_COLUMNS].T.round(3) + 0.0)
    ]
    caption = "The weight of each band in each component: unit eigenvectors, with the largest weight made positive."
    if len(bands) > _MAX_COLUMNS:
        caption += " The JSON output has every component."
    yield Table(["Band", *components.names[:_MAX_COLUMNS]], rows, caption)
