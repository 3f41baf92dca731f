"""Clustering by fuzzy c-means."""

from __future__ import annotations

from ...core.cluster.fuzzy import fuzzy_c_means
from ...core.cluster.kmeans import Fit
from ..running.job import Job
from .clustering import Fitting, cluster_image


def fuzzycmeans(job: Job) -> None:
    """Map the clusters that fuzzy c-means finds."""
    cluster_image(job, _fit, job.number("FUZZINESS"))


def _fit(fitting: Fitting) -> tuple[Fit, str]:
    job = fitting.job
    centres = fitting.start(job.integer("CLUSTERS"))
    return fuzzy_c_means(fitting.pixels, centres, job.number("FUZZINESS"), fitting.stopping, fitting.monitor), ""
