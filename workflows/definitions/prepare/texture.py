"""Measures how the image varies in a window round each pixel, and adds the measures to it as named bands that any
classifier can use. Texture tells towns from bare soil, and forest from crops, where their colours are alike.

Mean, variance and range are in the image's units. The others are Haralick's measures of the grey-level
co-occurrence matrix (GLCM). With no band chosen, they describe the brightness: the mean of all bands.

To use one classifier on two images, give the second the first one's grey levels with 'Make as in'.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.features.options import MAX_LEVELS, MAX_WINDOW, Direction, TextureMeasure
from .. import parameters as p
from ..shared.images import image_input, pixel_selection

TITLE = "Texture"
TAGS = "glcm,haralick,co-occurrence,variance,entropy,homogeneity,focal"
PAGE = "spatial"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.band("BANDS", "Bands to measure", "Each gets its own measures. With none, their mean does.", many=True)
    yield p.choices("MEASURES", "Measures", "Each becomes a band.", TextureMeasure, default=TextureMeasure)
    yield p.integer("WINDOW", "Window, in pixels", "The odd width of the square.", 5, 3, MAX_WINDOW)
    ends = "of the grey levels. Unset, it is the {} percentile."
    yield from p.advanced(
        p.integer("LEVELS", "Grey levels", "How many steps the values are cut into.", 32, 2, MAX_LEVELS),
        p.number("MINIMUM", "Lowest value", "The bottom " + ends.format("1st"), None, -1e30, 1e30),
        p.number("MAXIMUM", "Highest value", "The top " + ends.format("99th"), None, -1e30, 1e30),
        p.raster("LIKE", "Make as in", "An earlier output of this algorithm, whose grey levels are used again.", True),
        p.integer("DISTANCE", "Distance", "Rows or columns between the pixels of a pair.", 1, 1),
        p.choice("DIRECTION", "Direction", "Of the pairs of pixels.", Direction),
        p.flag("APPEND", "Keep the image's bands", "Off, the output holds the measures alone.", True),
        *pixel_selection(bands=False),
    )
    yield p.raster_output("OUTPUT", "Image with texture", "A floating-point GeoTIFF, with NaN for nodata.")
