"""Divides the image into connected objects that are each nearly uniform, such as fields, stands and lakes, by
multiresolution region merging. Neighbours that fit each other best merge, from single pixels up, for as long as
that adds less heterogeneity than the square of the scale.

Run it once without a scale, read the one that it picked in the log, and go up or down from there. For nested
levels, give the result as the finer segmentation of a run at a larger scale.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.regions import neighbours_parameter, polygons_output

TITLE = "Segment into objects"
TAGS = "segmentation,multiresolution,region merging,obia,geobia,baatz,superpixels"
PAGE = "spatial"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.number(
        "SCALE", "Scale", "Larger gives larger objects. Unset, it is picked from the image.", None, 1e-9, 1e15
    )
    yield p.number("SHAPE", "Shape", "The weight of shape against colour, from 0 to 1.", 0.1, maximum=1)
    yield p.number(
        "COMPACTNESS", "Compactness", "Within shape: 1 favours round objects, and 0 smooth outlines.", 0.5, maximum=1
    )
    yield from p.advanced(
        p.string(
            "WEIGHTS",
            "Band weights",
            "One for each band in use, such as 1, 1, 1, 2. Unset, each is 1, or a power of ten for reflectances "
            "from 0 to 1.",
        ),
        neighbours_parameter("an object"),
        p.raster("FINER", "Finer segmentation", "Its objects are merged whole, which gives nested levels.", True),
    )
    yield from pixel_selection()
    yield p.raster_output("OUTPUT", "Objects", "A GeoTIFF of object ids from 1, with 0 for nodata.")
    yield polygons_output("id")
