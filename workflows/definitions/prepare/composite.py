"""Joins several dates or neighbouring scenes into one image without their clouds.

Each pixel takes its value from the dates on which it is clear. The images may be on any grids: the result covers them
all, in the first one's CRS. Bands are matched by what they measure, so Landsat 5 and 8 can be joined.

Downloaded Landsat and Sentinel-2 products can be given as they are. Each is first imported as by 'Import scene'.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.dates.options import CompositeMethod
from .. import parameters as p

TITLE = "Cloud-free composite"
TAGS = "mosaic,median,medoid,greenest,cloud,dates,time series,merge,landsat,sentinel"
PAGE = "products"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.rasters("INPUTS", "Images", "Imported scenes, or other images with nodata for their clouds.", True)
    yield p.files("PRODUCTS", "Downloaded products", "The archive or the metadata file of each.")
    yield p.choice(
        "METHOD",
        "Method",
        "The median is taken band by band. The others take all the bands of a pixel from one date.",
        CompositeMethod,
    )
    yield p.features("AREA", "Area to cover", "The composite is clipped to these polygons.", [p.POLYGONS])
    yield p.raster_output("OUTPUT", "Composite", "Floating point, with nodata where no date is clear.")
    yield p.raster_output("COUNT", "Clear dates", "How many of the images are clear at each pixel.", optional=True)
