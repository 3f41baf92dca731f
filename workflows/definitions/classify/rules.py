"""Classifies by what you know, without training: an ordered table of classes and conditions, in which the first
match wins. For example, Lowland forest where (nir - red) / (nir + red) > 0.5 and dem < 1200.

Refer to a band by its name, or by number as b1, b2 and so on. Refer to another raster by its layer's name, or as
r1, r2 in the order listed, and to one of its bands as r1.b2. Put a name with spaces in quotes. The existing map is
'existing', as in existing == "Forest" or existing in (1, 2).

Conditions may use + - * / ** %, comparisons, and, or, not, and functions such as abs, sqrt, log, min and max. The
condition 'else' matches every remaining pixel. The log gives the pixels that each rule took.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import map_output

TITLE = "Classify by rules"
TAGS = "knowledge,expert system,decision tree,threshold,ancillary,elevation,post-classification sorting"
PAGE = "other-classifiers"


class Otherwise(Enum):
    """What a pixel gets where no condition holds."""

    KEEP = "Keep the existing class"
    UNCLASSIFIED = "Unclassified"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.table(
        "RULES",
        "Rules",
        "A class is a code, a name, both as '3: Forest', or 'Unclassified'. Several rules may give one class.",
        ["Class", "Condition"],
        optional=False,
        has_formulas=True,
    )
    yield p.rasters("RASTERS", "Other rasters", "Such as elevation, on any grid. Read by nearest neighbour.", True)
    yield p.raster("EXISTING", "Existing class map", "A map for the rules to test and correct, on any grid.", True)
    yield from p.advanced(
        p.choice(
            "OTHERWISE",
            "Where no rule matches",
            "Without an existing map, such pixels are always unclassified.",
            Otherwise,
        ),
        p.table(
            "DEFINITIONS",
            "Definitions",
            "Names for the rules to use, such as nir for b4, then ndvi for (nir - red) / (nir + red).",
            ["Name", "Formula or condition"],
            has_formulas=True,
        ),
    )
    yield from pixel_selection(bands=False, gaps=False)
    yield map_output()
