"""Which bands and pixels of the input image a run uses."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import CovermapError
from ...rasters.image import Image

if TYPE_CHECKING:
    from .job import Job


def select_pixels(job: Job) -> Image:
    """INPUT, narrowed by whichever of BANDS, AREA and EXCLUDE the algorithm has and the user set."""
    image = job.open_image(job.raster("INPUT"))
    if image.alpha:
        job.monitor.info(f"Band {image.alpha} of {image.name} is marked as alpha, so it serves as a mask only.")
    if job.defines("BANDS") and job.has("BANDS"):
        image = image.select(job.integers("BANDS"))
    if job.has("EXCLUDE"):
        mask = job.open_image(job.raster("EXCLUDE"))
        if len(mask.used) > 1:
            raise CovermapError(f"{job.label('EXCLUDE')} needs one band, and {mask.name} has {len(mask.used)}.")
        job.require_overlap("EXCLUDE", mask, image)
        image = replace(image, exclude=mask.on(image.grid))
    if job.defines("AREA") and job.has("AREA"):
        image = replace(image, area=job.area("AREA", image.grid))
    return image
