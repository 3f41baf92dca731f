"""Turns a class map into polygons: one for each patch of pixels of one class, with its code, name, colour and hectares.

The outlines follow the pixels' edges, and pixels that meet only at a corner are separate polygons. Nodata gives no
polygon. A speckled map gives very many: run 'Clean up a map' first.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import map_input

TITLE = "Map to polygons"
TAGS = "polygonize,vectorise,vectorize,shapefile,patches,hectares"
PAGE = "deliverables"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.features_output(
        "OUTPUT", "Class polygons", "Polygons with code, name, colour and hectares, in the map's colours.", p.POLYGONS
    )
