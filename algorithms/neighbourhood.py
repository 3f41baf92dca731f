"""The algorithms that work in a moving window: texture, and tidying a class map."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..core.errors import CovermapError
from ..core.features import texture
from ..core.features.options import MAX_LEVELS, MAX_WINDOW, TextureMeasure
from ..core.refine import cleanup
from ..core.refine.options import MAX_MAJORITY_WINDOW
from ..rasters.pixel_area import PixelArea
from ..workflows.prepare.texture import write_texture
from ..workflows.refine.cleanup import clean_map
from . import parameters as p
from .base import Algorithm, Group
from .job import Job


def neighbours_parameter(whole: str) -> p.Parameter:
    text = f"With 8, pixels that meet only at a corner can also be part of {whole}, as along a diagonal road."
    return p.choice("NEIGHBOURS", "Neighbours", text, ["4: along edges", "8: along edges and at corners"])


def read_diagonal(job: Job) -> bool:
    return job.choice("NEIGHBOURS", (False, True))


class Texture(Algorithm):
    """Measures how the image varies in a window round each pixel, and adds the measures to it as named bands that any
    classifier can use. Texture tells towns from bare soil, and forest from crops, where their colours are alike.

    Mean, variance and range are in the image's units. The others are Haralick's measures of the grey-level
    co-occurrence matrix (GLCM). With no band chosen, they describe the brightness: the mean of all bands.
    """

    ID, TITLE, GROUP = "texture", "Texture", Group.PREPARE
    TAGS = "glcm,haralick,co-occurrence,variance,entropy,homogeneity,focal"

    def define(self) -> Iterator[p.Parameter]:
        yield p.image_input()
        yield p.band("BANDS", "Bands to measure", "Each gets its own measures. With none, their mean does.", many=True)
        every = range(len(TextureMeasure))
        yield p.choices("MEASURES", "Measures", "Each becomes a band.", TextureMeasure, every)
        yield p.integer("WINDOW", "Window, in pixels", "The odd width of the square.", 5, 3, MAX_WINDOW)
        ends = "of the grey levels. Unset, it is the {} percentile. Set it to compare textures between images."
        yield from p.advanced(
            p.integer("LEVELS", "Grey levels", "How many steps the values are cut into.", 32, 2, MAX_LEVELS),
            p.number("MINIMUM", "Lowest value", "The bottom " + ends.format("1st"), None, -1e30, 1e30),
            p.number("MAXIMUM", "Highest value", "The top " + ends.format("99th"), None, -1e30, 1e30),
            p.integer("DISTANCE", "Distance", "Rows or columns between the pixels of a pair.", 1, 1),
            p.choice("DIRECTION", "Direction", "Of the pairs of pixels.", texture.DIRECTIONS),
            p.flag("APPEND", "Keep the image's bands", "Off, the output holds the measures alone.", True),
            *(parameter for parameter in p.pixel_selection() if parameter.name() != "BANDS"),
        )
        yield p.raster_output("OUTPUT", "Image with texture", "A floating-point GeoTIFF, with NaN for nodata.")

    def execute(self, job: Job) -> None:
        output, measures = job.raster_output(), tuple(dict.fromkeys(job.choices("MEASURES", TextureMeasure)))
        sizes = job.integer("WINDOW"), job.integer("LEVELS"), job.integer("DISTANCE")
        wanted = texture.Texture(measures, *sizes, job.choice("DIRECTION", texture.DIRECTIONS.values()))
        low, high = job.optional_number("MINIMUM"), job.optional_number("MAXIMUM")
        write_texture(job.image(), output, wanted, job.engine, job.has("BANDS"), job.flag("APPEND"), low, high)


class Cleanup(Algorithm):
    """Clears speckle from a class map. The majority filter gives each pixel the commonest class in a window. Then
    each patch below the minimum mapping unit joins the class that it shares most border with.

    Names, colours, nodata and unclassified pixels are kept. A majority filter wears away features narrower than half
    its window; to keep them, set the window to 1, or classify with spatial context instead.
    """

    ID, TITLE, GROUP = "cleanup", "Clean up a map", Group.REFINE
    TAGS = "majority filter,mode,sieve,minimum mapping unit,mmu,speckle,smooth,generalise"

    def define(self) -> Iterator[p.Parameter]:
        yield p.map_input()
        yield p.integer(
            "WINDOW", "Majority window, in pixels", "An odd width; 1 for no majority filter.", 3, 1, MAX_MAJORITY_WINDOW
        )
        yield p.number("MIN_SIZE", "Minimum mapping unit", "Smaller patches go. At 0, all stay.", 0, most=1e12)
        yield p.choice("UNIT", "Measured in", "Hectares are rounded up to whole pixels.", ["Pixels", "Hectares"])
        yield from p.advanced(
            neighbours_parameter("a patch"),
            p.flag("FILL", "Fill unclassified pixels", "They too take the commonest class in the majority window."),
        )
        yield p.map_output()

    def execute(self, job: Job) -> None:
        output, class_map, least = job.raster_output(), job.class_map(), job.number("MIN_SIZE")
        if least and job.choice("UNIT", (False, True)):
            pixel_area = PixelArea.from_grid(class_map.grid)
            if pixel_area.unit != "ha":
                raise CovermapError(f"{class_map.image.name} has no CRS, and so no hectares. Give the unit in pixels.")
            least = cleanup.whole_pixels(least / pixel_area.nominal)
            job.monitor.info(f"The minimum mapping unit is {least:,} pixels.")
        size, diagonal = job.integer("WINDOW"), read_diagonal(job)
        clean_map(class_map, output, job.engine, size, math.ceil(least), diagonal, job.flag("FILL"))
