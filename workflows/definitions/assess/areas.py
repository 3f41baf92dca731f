"""Counts the pixels of each class, with their area in hectares and their share of the map, or of each zone.

Hectares are true ground areas, also in degrees, Web Mercator or feet; a map with no CRS has pixels only. The
counts include the map's errors: for areas to publish, use 'Assess accuracy'.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import map_input, report_output, results_output
from ..shared.zones import zone_parameters

TITLE = "Class areas"
TAGS = "hectares,statistics,count,report,histogram"
PAGE = "accuracy"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield from zone_parameters()
    yield p.features_output(
        "OUTPUT",
        "Areas",
        "A table of code, name, pixels, hectares and share (a fraction). With zones, a row for each zone and class.",
        p.TABLE,
    )
    yield report_output()
    yield results_output()
