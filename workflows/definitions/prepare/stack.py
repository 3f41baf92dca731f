"""Joins band files or multiband layers of one place into one image with named bands, in the order listed.

The image has the finest input's pixel size and the first one's CRS. Where the inputs' nodata values or extents
differ, it is floating point with NaN for nodata, so that no real value is lost. Each input keeps its own mask and
fill, and each band its role, wavelength and date.

Save as .vrt for a small file that refers to the inputs, or as .tif for a copy.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.features.options import Resampling
from .. import parameters as p

TITLE = "Stack bands"
TAGS = "merge,band set,composite,layer stack,sentinel,landsat"
PAGE = "conventions"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.rasters("INPUTS", "Bands or images", "Rasters of one place, of any type, resolution and CRS.")
    yield from p.advanced(
        p.choice("RESAMPLING", "Resampling", "For coarser inputs. Nearest neighbour keeps their values.", Resampling)
    )
    yield p.raster_output("OUTPUT", "Stacked image", "A GeoTIFF (.tif) or a virtual raster (.vrt).")
