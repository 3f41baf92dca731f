"""Joining bands into one image."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ..rasters.stack import RESAMPLINGS, stack_images
from . import parameters as p
from .base import Algorithm, Group
from .job import Job


class Stack(Algorithm):
    """Joins band files or multiband layers of one place into one image with named bands, in the order listed.

    The image has the finest input's pixel size and the first one's CRS. Where the inputs' nodata values or extents
    differ, it is floating point with NaN for nodata, so that no real value is lost.

    Save as .vrt for a small file that refers to the inputs, or as .tif for a copy.
    """

    ID, TITLE, GROUP = "stack", "Stack bands", Group.PREPARE
    TAGS = "merge,band set,composite,layer stack,sentinel,landsat"

    def define(self) -> Iterator[p.Parameter]:
        yield p.rasters("INPUTS", "Bands or images", "Rasters of one place, of any type, resolution and CRS.")
        yield from p.advanced(
            p.choice(
                "RESAMPLING", "Resampling", "For coarser inputs. Nearest neighbour keeps their values.", RESAMPLINGS
            )
        )
        yield p.raster_output("OUTPUT", "Stacked image", "A GeoTIFF (.tif) or a virtual raster (.vrt).")

    def execute(self, job: Job) -> None:
        output, resampling = job.raster_output(), job.choice("RESAMPLING", RESAMPLINGS.values())
        images = [job.open_image(layer) for layer in job.raster_layers("INPUTS")]
        stack_images(images, output, job.engine, resampling, Path(job.results["OUTPUT"]).resolve().parent)
