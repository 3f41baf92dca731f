"""Clustering by k-means."""

from __future__ import annotations

from ...core.cluster.kmeans import Fit
from ...core.cluster.kmeans import kmeans as fit_kmeans
from ..running.job import Job
from .clustering import Fitting, cluster_image


def kmeans(job: Job) -> None:
    """Map the clusters that k-means finds."""
    cluster_image(job, _fit)


def _fit(fitting: Fitting) -> tuple[Fit, str]:
    centres = fitting.start(fitting.job.integer("CLUSTERS"))
    return fit_kmeans(fitting.pixels, centres, fitting.stopping, fitting.monitor, refill=fitting.signatures is None), ""
