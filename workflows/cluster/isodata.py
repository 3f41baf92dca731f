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
    most = fitting.job.integer("CLUSTERS")
    count = len(start.members) if start else job.integer("START_CLUSTERS") if job.has("START_CLUSTERS") else most
    if count > most:
        raise CovermapError(
            f"There are {count} starting centres, more than the {most} of {job.label('CLUSTERS')}. Raise it."
        )
    given = job.optional_number("SPLIT_DEVIATION"), job.optional_number("MERGE_DISTANCE")
    rules = IsodataLimits.for_pixels(fitting.pixels, most, job.number("MIN_SIZE") / 100, *given)
    centres = fitting.start(count)
    fit = fit_isodata(
        fitting.pixels, centres, rules, fitting.stopping, fitting.monitor, start.owners if start else None
    )
    return (
        fit,
        f"Clusters split above a deviation of {rules.split_deviation:.4g} and merged within "
        f"{rules.merge_distance:.4g}.",
    )
