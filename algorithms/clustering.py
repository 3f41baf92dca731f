"""k-means, ISODATA and fuzzy c-means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..core import limits
from ..core.cluster.clusters import Clusters, elbow_curve
from ..core.cluster.fuzzy import fuzzy_c_means
from ..core.cluster.isodata import IsodataLimits, isodata
from ..core.cluster.kmeans import Fit, Pixels, Sampled, Stopping, best_start, diagonal_centres, kmeans
from ..core.errors import CovermapError
from ..core.monitor import SILENT, Monitor
from ..core.signatures import Signatures
from ..core.training.separability import separability
from ..rasters.maps.class_map import ClassMap
from ..reports.clusters import ClusterRun, cluster_figures, cluster_page, why_stopped
from ..workflows.classify.mapping import MapOutputs, classify_image
from ..workflows.cluster.pixel_sample import WholeImage, sample_pixels
from ..workflows.train.extraction import match_signatures
from . import parameters as p
from .base import Algorithm, Group
from .job import Job

_SPREAD, _DIAGONAL = "k-means++", "Along the diagonal, from mean - deviation to mean + deviation"
_SAMPLE_VALUES = 200_000_000


@dataclass(frozen=True, eq=False)
class _Fitting:
    job: Job
    pixels: Pixels
    signatures: Signatures | None  # to start from
    stopping: Stopping
    monitor: Monitor

    def start(self, starts: tuple[str, ...], count: int) -> np.ndarray:
        if self.signatures is not None:
            return self.signatures.means
        if self.job.choice("START", starts) == _DIAGONAL:
            return diagonal_centres(self.pixels.sample, count)
        rng = np.random.default_rng(self.job.integer("SEED"))
        return best_start(self.pixels, count, self.job.integer("RESTARTS"), rng, self.monitor)


class _Clustering(Algorithm):
    STARTS: ClassVar[tuple[str, ...]] = (_SPREAD, _DIAGONAL)
    COUNT: ClassVar[str] = "Number of clusters"
    MAX_ITERATIONS: ClassVar[int] = 50

    def own_parameters(self) -> Iterator[p.Parameter]:
        yield from ()

    def fit(self, fitting: _Fitting) -> tuple[Fit, str]:
        """The fit, and a sentence on any settings that were worked out."""
        raise NotImplementedError

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.integer(
            "CLUSTERS", self.COUNT, "Two or three for each cover that you want to map.", 10, 2, limits.CLASSES
        )
        yield p.number(
            "CONVERGENCE",
            "Stop when this percentage is unchanged",
            "The share of pixels that an iteration leaves as they were.",
            99,
            most=100,
        )
        yield p.integer(
            "ITERATIONS",
            "Most iterations",
            "It stops here even if it has not converged.",
            self.MAX_ITERATIONS,
            1,
            10_000,
        )
        yield from self.own_parameters()
        yield from p.advanced(
            p.json_file(
                "SIGNATURES",
                "Start from signatures",
                "The hybrid method: the trained means are refined on the image and keep their classes.",
                True,
            ),
            p.choice("START", "Starting centres", "Used when there are no signatures to start from.", self.STARTS),
            p.integer("RESTARTS", "Restarts of k-means++", "The best of this many starts is refined.", 8, 1, 1000),
            p.flag(
                "STANDARDISE",
                "Standardise the bands",
                "Divides each band by its deviation. Use it when the bands' units differ.",
            ),
            p.integer(
                "SAMPLE_SIZE",
                "Pixels to fit to",
                "A seeded sample spread over the image. Every pixel is then labelled.",
                100_000,
                100,
                10_000_000,
            ),
            p.flag(
                "ALL_PIXELS", "Fit to all pixels", "Reads the image in every iteration: slower, and seldom different."
            ),
            p.flag(
                "CURVE",
                "Plot fit against the number of clusters",
                "Adds a curve to the report that helps to choose the number.",
            ),
        )
        yield from (*p.pixel_selection(), *p.advanced(p.seed()))
        yield p.raster_output(
            "OUTPUT", "Cluster map", "Clusters numbered from dark to bright, or the signatures' classes."
        )
        yield p.json_output(
            "OUTPUT_SIGNATURES",
            "Signatures",
            "The clusters' statistics, for 'Classify with signatures'.",
            True,
            create=False,
        )
        yield from (p.report_output(), p.results_output())

    def execute(self, job: Job) -> None:
        outputs = MapOutputs(job.raster_output(), membership=job.optional_raster_output("MEMBERSHIP"))
        saved, write, image, start = job.optional_file_output("OUTPUT_SIGNATURES"), job.reporter(), job.image(), None
        if job.has("SIGNATURES"):
            image, start = match_signatures(image, Signatures.load(job.file("SIGNATURES")), job.monitor)
        size, seed = job.integer("SAMPLE_SIZE"), job.integer("SEED")
        limits.require_at_most(
            min(size, image.grid.window.size) * len(image.used),
            _SAMPLE_VALUES,
            "values in the sample",
            "Fit to fewer pixels, or to all.",
        )
        sample = sample_pixels(image, size, seed, job.engine.part(0, 0.15))
        scale = sample.std(axis=1, dtype=np.float64) if job.flag("STANDARDISE") else np.ones(len(sample))
        scale[np.ptp(sample, axis=1) == 0] = 1
        pixels = (
            WholeImage(image, job.engine.part(0.15, 0.15), sample, scale)
            if job.flag("ALL_PIXELS")
            else Sampled(sample, scale)
        )
        stopping = Stopping(job.number("CONVERGENCE") / 100, job.integer("ITERATIONS"))
        fit, settings = self.fit(_Fitting(job, pixels, start, stopping, job.monitor.part(0.15, 0.4)))
        clusters = Clusters.from_fit(fit, pixels, image.bands, start, job.monitor)
        job.monitor.info(f"{len(clusters.centres)} clusters. {why_stopped(fit, stopping)} {settings}")
        if start is None and len(clusters.centres) < len(fit.centres):
            job.monitor.warn(
                f"Only {len(clusters.centres)} of the {len(fit.centres)} clusters have pixels; the rest are left out."
            )
        if saved:
            clusters.signatures.save(saved)
        classify_image(
            image, clusters.classifier(job.optional_number("FUZZINESS")), outputs, job.engine.part(0.4, 0.95)
        )
        if job.has("REPORT") or job.has("RESULTS"):
            sizes = ClassMap.open(outputs.classes).count_classes(job.engine.part(0.95, 1)).counts[:-2]
            counts = np.unique(np.linspace(2, max(2 * job.integer("CLUSTERS"), 12), 24).astype(int)).tolist()
            curve = elbow_curve(pixels, counts, np.random.default_rng(seed), job.monitor) if job.flag("CURVE") else []
            whole = clusters.signatures.whole_classes()
            apart = separability(whole, SILENT).jeffries_matusita if len(whole.members) > 1 else np.zeros((1, 1))
            run = ClusterRun(self.TITLE, image.name, fit, stopping, clusters, sizes, apart, curve, settings)
            write(lambda: cluster_page(run), cluster_figures(run))


class KMeans(_Clustering):
    """Groups the pixels into a set number of spectral clusters, with no training data.

    The same input always gives the same map. Turn the clusters into classes with 'Label clusters' or 'Recode classes'.
    Started from signatures, it has a cluster for each of them.
    """

    ID, TITLE, GROUP = "kmeans", "k-means clustering", Group.CLUSTER
    TAGS = "unsupervised,kmeans,hybrid"

    def fit(self, fitting: _Fitting) -> tuple[Fit, str]:
        centres = fitting.start(self.STARTS, fitting.job.integer("CLUSTERS"))
        return kmeans(fitting.pixels, centres, fitting.stopping, fitting.monitor, refill=fitting.signatures is None), ""


class Isodata(_Clustering):
    """Groups the pixels into at most N spectral clusters, dropping small ones, merging close ones and splitting wide
    ones as it goes. It stops when T percent of the pixels keep their cluster, or after M iterations.

    The limits for splitting and merging follow the image's own spread, so they suit 8-bit values and reflectance
    alike. For more clusters, raise N and lower the deviation to split above.
    """

    ID, TITLE, GROUP = "isodata", "ISODATA clustering", Group.CLUSTER
    TAGS = "unsupervised,iso cluster,hybrid"
    STARTS, COUNT = (_DIAGONAL, _SPREAD), "Most clusters (N)"

    def own_parameters(self) -> Iterator[p.Parameter]:
        yield from p.advanced(
            p.integer(
                "START_CLUSTERS", "Clusters to start with", "Unset, it starts with N.", least=1, most=limits.CLASSES
            ),
            p.number("MIN_SIZE", "Drop clusters below this percentage", "Of the fitted pixels.", 0.1, most=50),
            p.number(
                "SPLIT_DEVIATION",
                "Split above this deviation",
                "In any band, in the image's units. Unset, 0.35 of the image's typical band deviation.",
            ),
            p.number(
                "MERGE_DISTANCE",
                "Merge centres closer than",
                "In the image's units. Unset, 0.5 of the image's typical band deviation, or less if the split limit "
                "is lowered.",
            ),
        )

    def fit(self, fitting: _Fitting) -> tuple[Fit, str]:
        job, start, most = fitting.job, fitting.signatures, fitting.job.integer("CLUSTERS")
        count = len(start.members) if start else job.integer("START_CLUSTERS") if job.has("START_CLUSTERS") else most
        if count > most:
            raise CovermapError(
                f"There are {count} starting centres, more than the {most} of {job.label('CLUSTERS')}. Raise it."
            )
        given = job.optional_number("SPLIT_DEVIATION"), job.optional_number("MERGE_DISTANCE")
        rules = IsodataLimits.for_pixels(fitting.pixels, most, job.number("MIN_SIZE") / 100, *given)
        centres = fitting.start(self.STARTS, count)
        fit = isodata(
            fitting.pixels, centres, rules, fitting.stopping, fitting.monitor, start.owners if start else None
        )
        return (
            fit,
            f"Clusters split above a deviation of {rules.split_deviation:.4g} and merged within "
            f"{rules.merge_distance:.4g}.",
        )


class FuzzyCMeans(_Clustering):
    """Gives each pixel a membership in every cluster, which suits mixed pixels and gradual changes of cover.

    The map shows each pixel's strongest cluster. A pixel counts as unchanged when no membership moves by 0.0001.
    """

    ID, TITLE, GROUP = "fuzzycmeans", "Fuzzy c-means clustering", Group.CLUSTER
    TAGS = "unsupervised,soft,fcm,membership"
    MAX_ITERATIONS = 200

    def own_parameters(self) -> Iterator[p.Parameter]:
        yield p.number(
            "FUZZINESS", "Fuzziness exponent", "Near 1 it is k-means; higher values share pixels more.", 2, 1.01, 10
        )

    def define(self) -> Iterator[p.Parameter]:
        for parameter in super().define():
            yield parameter
            if parameter.name() == "OUTPUT":
                yield p.raster_output("MEMBERSHIP", "Memberships", "A band a cluster, summing to 1.", True, create=True)

    def fit(self, fitting: _Fitting) -> tuple[Fit, str]:
        job = fitting.job
        centres = fitting.start(self.STARTS, job.integer("CLUSTERS"))
        return fuzzy_c_means(fitting.pixels, centres, job.number("FUZZINESS"), fitting.stopping, fitting.monitor), ""
