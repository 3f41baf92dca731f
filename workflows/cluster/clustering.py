"""The steps that all clustering methods share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np

from ...core import limits
from ...core.cluster.clusters import Clusters, CurvePoint, elbow_curve
from ...core.cluster.kmeans import Fit, Pixels, PixelSample, Stopping, diagonal_centres, initial_centres
from ...core.monitor import SILENT, Monitor
from ...core.signatures import Signatures
from ...core.training.separability import separability
from ...rasters.image import Image
from ...rasters.maps.class_map import ClassMap
from ...reports.clusters import ClusterRun, cluster_figures, cluster_page, why_stopped
from ..classify.mapping import MapOutputs, classify_image
from ..classify.stored import match_signatures
from ..definitions.cluster._shared import Start
from ..running.job import Job
from .pixel_sample import WholeImage, sample_pixels

_MAX_SAMPLE_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class Fitting:
    """What a clustering method works from."""

    job: Job
    pixels: Pixels
    signatures: Signatures | None  # to start from
    stopping: Stopping
    monitor: Monitor

    def start(self, count: int) -> np.ndarray:
        """The starting centres, (centres, bands)."""
        if self.signatures is not None:
            return self.signatures.means
        if self.job.choice("START", Start) is Start.DIAGONAL:
            return diagonal_centres(self.pixels.sample, count)
        rng = np.random.default_rng(self.job.integer("SEED"))
        return initial_centres(self.pixels, count, self.job.integer("RESTARTS"), rng, self.monitor)


def cluster_image(job: Job, method: Callable[[Fitting], tuple[Fit, str]], fuzziness: float | None = None) -> None:
    """Fit clusters to a sample, map every pixel, and report.

    `method` gives the fit, and a sentence on any settings that it worked out. `fuzziness` is that of fuzzy c-means.
    """
    class_map = job.raster_output()
    membership = job.optional_raster_output("MEMBERSHIP") if fuzziness else None
    outputs = MapOutputs(class_map, membership=membership)
    saved = job.optional_file_output("OUTPUT_SIGNATURES")
    report = job.reporter()
    image = job.image()
    start = None
    if job.has("SIGNATURES"):
        image, start = match_signatures(job, image, job.signatures("SIGNATURES"))
    pixels = _pixels_to_fit(job, image)
    stopping = Stopping(job.number("CONVERGENCE") / 100, job.integer("ITERATIONS"))
    fit, settings = method(Fitting(job, pixels, start, stopping, job.monitor.part(0.15, 0.4)))
    clusters = Clusters.from_fit(fit, pixels, image.bands, start, job.monitor)
    job.monitor.info(f"{len(clusters.centres)} clusters. {why_stopped(fit, stopping)} {settings}")
    if start is None and len(clusters.centres) < len(fit.centres):
        job.monitor.warn(
            f"Only {len(clusters.centres)} of the {len(fit.centres)} clusters have pixels; the rest are left out."
        )
    if saved:
        clusters.signatures.save(saved)
    classify_image(image, clusters.classifier(fuzziness), outputs, job.engine.part(0.4, 0.95))
    if job.has("REPORT") or job.has("RESULTS"):
        class_counts = ClassMap.open(outputs.classes).count_classes(job.engine.part(0.95, 1))
        sizes = class_counts.counts[: len(class_counts.legend)]
        curve = _elbow_curve(job, pixels) if job.flag("CURVE") else []
        distances = _jeffries_matusita(clusters)
        run = ClusterRun(job.definition.title, image.name, fit, stopping, clusters, sizes, distances, curve, settings)
        report(lambda: cluster_page(run), cluster_figures(run))


def _pixels_to_fit(job: Job, image: Image) -> Pixels:
    """A sample of the image or all of it, with the scale of each band."""
    size = job.integer("SAMPLE_SIZE")
    value_count = min(size, image.grid.window.size) * len(image.used)
    limits.require_at_most(value_count, _MAX_SAMPLE_VALUES, "values in the sample", "Fit to fewer pixels, or to all.")
    sample = sample_pixels(image, size, job.integer("SEED"), job.engine.part(0, 0.15))
    scale = sample.std(axis=1, dtype=np.float64) if job.flag("STANDARDISE") else np.ones(len(sample))
    scale[np.ptp(sample, axis=1) == 0] = 1
    if job.flag("ALL_PIXELS"):
        return WholeImage(image, job.engine.part(0.15, 0.15), sample, scale)
    return PixelSample(sample, scale)


def _elbow_curve(job: Job, pixels: Pixels) -> list[CurvePoint]:
    """The elbow curve, from 2 clusters to twice as many as were asked for."""
    max_clusters = max(2 * job.integer("CLUSTERS"), 12)
    counts = np.unique(np.linspace(2, max_clusters, 24).astype(int)).tolist()
    return elbow_curve(pixels, counts, np.random.default_rng(job.integer("SEED")), job.monitor)


def _jeffries_matusita(clusters: Clusters) -> np.ndarray:
    """The separability of each pair of clusters, (clusters, clusters)."""
    signatures = clusters.signatures.whole_classes()
    if len(signatures.members) < 2:
        return np.zeros((1, 1))
    return separability(signatures, SILENT).jeffries_matusita
