"""Clustering by ISODATA."""

from __future__ import annotations

from ...core.cluster.isodata import IsodataLimits
from ...core.cluster.isodata import isodata as fit_isodata
from ...core.cluster.kmeans import Fit
from ...core.errors import CovermapError
from ..running.job import Job
from .clustering import Fitting, cluster_image


def isodata(job: Job) -> None:
    """Map the clusters that ISODATA finds."""
    cluster_image(job, _fit)


def _fit(fitting: Fitting) -> tuple[Fit, str]:
    job = fitting.job
    start = fitting.signatures
    max_clusters = job.integer("CLUSTERS")
    if start:
        count = len(start.members)
    elif job.has("START_CLUSTERS"):
        count = job.integer("START_CLUSTERS")
    else:
        count = max_clusters
    if count > max_clusters:
        raise CovermapError(
            f"There are {count} starting centres, more than the {max_clusters} of {job.label('CLUSTERS')}. Raise it."
        )
    limits = IsodataLimits.for_pixels(
        fitting.pixels,
        max_clusters,
        min_share=job.number("MIN_SIZE") / 100,
        split=job.optional_number("SPLIT_DEVIATION"),
        merge=job.optional_number("MERGE_DISTANCE"),
    )
    classes = start.class_indices if start else None
    fit = fit_isodata(fitting.pixels, fitting.start(count), limits, fitting.stopping, fitting.monitor, classes)
    settings = (
        f"Clusters split above a deviation of {limits.split_deviation:.4g} and merged within "
        f"{limits.merge_distance:.4g}."
    )
    return fit, settings
