"""Grows each point into a training area: the pixels round it that look the same. One click a field is then enough.

The polygons keep the points' attributes, so give the points a class field and use the result as training data. Put
each point well inside its cover.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection

TITLE = "Grow training areas"
TAGS = "region growing,seed,magic wand,roi,flood fill,training"
PAGE = "training-aids"
MAX_PIXELS = 100  # by default: many small areas train better than a few large ones


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.features("SEEDS", "Points", "One in each place to grow from, in any CRS.", [p.POINTS], optional=False)
    yield p.number(
        "TOLERANCE",
        "Tolerance",
        "How far a pixel may differ from the point's, in the image's units, as a root mean square over the bands. "
        "Unset, it follows how much the image varies near each point.",
        maximum=1e30,
    )
    yield p.integer("MAX_PIXELS", "Maximum pixels in an area", "The nearest are kept.", MAX_PIXELS, 1, 100_000)
    yield from pixel_selection(area=False)
    yield p.features_output("OUTPUT", "Training areas", "A polygon for each point, with its attributes.", p.POLYGONS)
