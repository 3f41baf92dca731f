"""The clustering report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..core.cluster.clusters import Clusters, CurvePoint
from ..core.cluster.kmeans import Fit, Stopping
from .chart import Axis, Chart
from .page import Block, Cell, Figures, Heading, Headline, Paragraph, Table, amount, percent, render
from .profiles import profile_chart

_LINE = "#2b6fd0"


@dataclass(frozen=True, eq=False)
class ClusterRun:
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
    last, count = fit.steps[-1], len(fit.steps)
    reached = "" if last.unchanged is None else f"{percent(last.unchanged, 2)} of the pixels were unchanged"
    if fit.converged:
        return f"Converged in iteration {count}: {reached}, and the target was {100 * stopping.unchanged:g} %."
    return f"Stopped at the limit of {count} iterations" + (f": {reached}." if reached else ".")


def cluster_figures(run: ClusterRun) -> dict[str, Any]:
    signatures = run.clusters.signatures
    centres = [run.clusters.centres[signatures.owners == index] for index in range(len(signatures.legend))]
    return {
        "converged": run.fit.converged,
        "iterations": [asdict(step) for step in run.fit.steps],
        "clusters": [
            asdict(entry) | {"pixels": count, "centres": own}
            for entry, count, own in zip(signatures.legend, run.pixels, centres)
        ],
        "jeffries_matusita": run.separation,
        "curve": [asdict(point) for point in run.curve],
    }


def cluster_page(run: ClusterRun) -> str:
    return render(run.title, run.image, _blocks(run))


def _blocks(run: ClusterRun) -> Iterator[Block]:
    signatures, steps = run.clusters.signatures.whole_classes(), run.fit.steps
    legend = signatures.legend
    yield Headline(
        [
            (str(len(legend)), "clusters", f"Fitted to {signatures.counts.sum():,} of {run.pixels.sum():,} pixels"),
            (str(len(steps)), "iterations", "Converged" if run.fit.converged else "Stopped at the limit"),
            (percent(steps[-1].unchanged), "unchanged in the last", ""),
        ]
    )
    yield Paragraph(f"{why_stopped(run.fit, run.stopping)} {run.settings}", "" if run.fit.converged else "warning")
    yield Heading("Sizes and distinctness")
    apart = run.separation + np.diag(np.full(len(legend), np.inf))
    rows: list[list[Any]] = []
    for entry, count, distances in zip(legend, run.pixels, apart):
        least = float(distances.min())
        tone = "good" if least > 1.9 else "fair" if least >= 1.7 else "bad"
        nearest = [legend[int(distances.argmin())], Cell(f"{least:.2f}", 0.5, tone)] if len(legend) > 1 else ["", ""]
        rows.append([entry, f"{count:,}", percent(count / run.pixels.sum()), *nearest])
    caption = "Jeffries-Matusita distance runs from 0 to 2. Above 1.9 is distinct; below 1.7 the two may be one cover."
    yield Table(["Cluster", "Pixels", "Share", "Most like", "Jeffries-Matusita"], rows, caption)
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
    yield Table(["Iteration", "Clusters", "Unchanged", "Then"], table)  # type: ignore[arg-type]
    if run.curve:
        counts, best = (
            [point.clusters for point in run.curve],
            max(run.curve, key=lambda point: point.calinski_harabasz),
        )
        charts = [
            _line_chart("Clusters", counts, "Variance explained, %", [100 * point.explained for point in run.curve]),
            _line_chart(
                "Clusters", counts, "Calinski-Harabasz index", [point.calinski_harabasz for point in run.curve]
            ),
        ]
        yield Heading("How many clusters?")
        yield Figures(
            charts,
            f"k-means with each number. Look for where the left curve flattens; the index peaks at {best.clusters}. "
            "For labelling, take two or three clusters for each cover.",
        )


def _line_chart(across: str, x: Sequence[int], up: str, y: Sequence[float]) -> Chart:
    chart = Chart(Axis(across, 0, max(max(x) + 0.5, 5)), Axis.around(up, y), height=230)
    chart.line(x, y, _LINE)
    chart.dots(x, y, _LINE, 5)
    return chart
