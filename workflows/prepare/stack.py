"""Joining bands into one image."""

from __future__ import annotations

from pathlib import Path

from ...core.features.options import Resampling
from ...rasters.stack import stack_images
from ..running.job import Job

_GDAL_NAMES = {
    Resampling.NEAREST: "near",
    Resampling.BILINEAR: "bilinear",
    Resampling.CUBIC: "cubic",
    Resampling.AVERAGE: "average",
}


def stack(job: Job) -> None:
    """Write all the bands of the inputs as one image."""
    output = job.raster_output()
    resampling = _GDAL_NAMES[job.choice("RESAMPLING", Resampling)]
    images = [job.open_image(layer) for layer in job.rasters("INPUTS")]
    stack_images(images, output, job.engine, resampling, Path(job.results["OUTPUT"]).resolve().parent)
