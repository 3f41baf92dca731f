"""Corrects a class map inside polygons that you draw, and leaves the rest of it alone.

Each polygon gives its pixels the class in its class field: a code or a name of the map's, a new class, 'unclassified'
or 'nodata'. With a second field you can change one class only, so a rough outline is enough. Where polygons overlap,
the later one wins.

Nodata stays nodata, unless the second field says 'nodata'.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import map_input, map_output

TITLE = "Correct a map"
TAGS = "edit,manual,correction,paint,polygon,post-classification"
PAGE = "deliverables"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.features(
        "CORRECTIONS",
        "Corrections",
        "Polygons, or points for single pixels, in any CRS.",
        [p.POLYGONS, p.POINTS],
        optional=False,
    )
    yield p.expected(p.field("CLASS_FIELD", "Class field", "The right class, as a code or a name.", "CORRECTIONS"))
    yield p.field(
        "FROM_FIELD",
        "Change only this class",
        "The class that the map has now. Where it is empty, every class is changed.",
        "CORRECTIONS",
    )
    yield map_output()
