"""The clustering report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..core.cluster.clusters import Clusters, CurvePoint
from ..core.cluster.kmeans import Fit, Stopping
from ..core.training.separability import GOOD, POOR
from .chart import Axis, Chart
from .page import Block, Cell, Figures, Heading, Headline, Page, Paragraph, Table, amount, percent, render
from .profiles import profile_chart

_LINE = "#2b6fd0"


@dataclass(frozen=True, eq=False)
class ClusterRun:
    """Everything that the report shows about one clustering."""

    title: str
    image: str
    fit: Fit
    stopping: Stopping
    clusters: Clusters
    pixels: np.ndarray  # of the map, by legend index
    separation: np.ndarray  # Jeffries-Matusita distances between the legend's classes
    curve: Sequence[CurvePoint]
    settings: str


def why_stopped(fit: Fit, stopping: Stopping) -> str:
    """A sentence that says whether the fit converged or reached the iteration limit."""
    last = fit.steps[-1]
    count = len(fit.steps)
    reached = "" if last.unchanged is None else f"{percent(last.unchanged, 2)} of the pixels were unchanged"
    if fit.converged:
        return f"Converged in iteration {count}: {reached}, and the target was {100 * stopping.unchanged:g} %."
    return f"Stopped at the limit of {count} iterations" + (f": {reached}." if reached else ".")


def cluster_figures(run: ClusterRun) -> dict[str, Any]:
    """The contents of the JSON output."""
    signatures = run.clusters.signatures
    centres = [run.clusters.centres[signatures.class_indices == index] for index in range(len(signatures.legend))]
    return {
        "converged": run.fit.converged,
        "iterations": [asdict(step) for step in run.fit.steps],
        "clusters": [
            entry.to_json() | {"pixels": count, "centres": own}
            for entry, count, own in zip(signatures.legend, run.pixels, centres)
        ],
        "jeffries_matusita": run.separation,
        "curve": [asdict(point) for point in run.curve],
    }


def cluster_page(run: ClusterRun) -> Page:
    """The report as HTML."""
    return render(run.title, run.image, _blocks(run))


def _blocks(run: ClusterRun) -> Iterator[Block]:
    signatures = run.clusters.signatures.whole_classes()
    steps = run.fit.steps
    legend = signatures.legend
    yield Headline(
        [
            (str(len(legend)), "clusters", f"Fitted to {signatures.counts.sum():,} of {run.pixels.sum():,} pixels"),
            (str(len(steps)), "iterations", "Converged" if run.fit.converged else "Stopped at the limit"),
            (percent(steps[-1].unchanged), "unchanged in the last iteration", ""),
        ]
    )
    yield Paragraph(f"{why_stopped(run.fit, run.stopping)} {run.settings}", "" if run.fit.converged else "warning")
    yield Heading("Sizes and separability")
    apart = run.separation + np.diag(np.full(len(legend), np.inf))
    rows: list[list[Any]] = []
    for entry, count, distances in zip(legend, run.pixels, apart):
        minimum = float(distances.min())
        tone = "fair" if minimum >= POOR else "bad"
        if minimum > GOOD:
            tone = "good"
        nearest = [legend[int(distances.argmin())], Cell(f"{minimum:.2f}", 0.5, tone)] if len(legend) > 1 else ["", ""]
        rows.append([entry, f"{count:,}", percent(count / run.pixels.sum()), *nearest])
    caption = f"Jeffries-Matusita distance runs from 0 to 2. Above {GOOD} is well separated, and below {POOR} poorly."
    yield Table(["Cluster", "Pixels", "Share", "Most similar", "Jeffries-Matusita"], rows, caption)
    yield Heading("Mean spectra")
    yield Figures([profile_chart(signatures, spread=False)], key=list(legend))
    if len(signatures.bands) <= 20:
        yield Table(
            ["Cluster", *signatures.bands.titles],
            [[entry, *map(amount, mean)] for entry, mean in zip(legend, signatures.means)],
        )
    yield Heading("Iterations")
    if len(steps) > 2:
        shares = [100 * (step.unchanged or 0) for step in steps[1:]]
        yield Figures([_line_chart("Iteration", range(2, len(steps) + 1), "Pixels unchanged, %", shares)])
    table = [
        [str(n), str(step.clusters), percent(step.unchanged, 2), Cell(step.events, left=True)]
        for n, step in enumerate(steps, 1)
    ]
    yield Table(["Iteration", "Clusters", "Unchanged", "Changes"], table)  # type: ignore[arg-type]
    if run.curve:
        counts = [point.clusters for point in run.curve]
        explained = [100 * point.explained for point in run.curve]
        scores = [point.calinski_harabasz for point in run.curve]
        best = counts[scores.index(max(scores))]
        charts = [
            _line_chart("Clusters", counts, "Variance explained, %", explained),
            _line_chart("Clusters", counts, "Calinski-Harabasz index", scores),
        ]
        yield Heading("How many clusters?")
        yield Figures(
            charts,
            f"k-means with each number. Look for where the left curve flattens; the index peaks at {best}. "
            "For labelling, take two or three clusters for each land-cover class.",
        )


def _line_chart(x_title: str, x: Sequence[int], y_title: str, y: Sequence[float]) -> Chart:
    chart = Chart(Axis(x_title, 0, max(max(x) + 0.5, 5)), Axis.around(y_title, y), height=230)
    chart.line(x, y, _LINE)
    chart.dots(x, y, _LINE, 5)
    return chart
