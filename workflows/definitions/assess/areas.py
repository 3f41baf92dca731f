"""Counts the pixels of each class, with their area in hectares and their share of the map.

Hectares are true ground areas, also in degrees, Web Mercator or feet; a map with no CRS has pixels only. The
counts include the map's errors: for areas to publish, use 'Assess accuracy'.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import map_input, report_output, results_output

TITLE = "Class areas"
TAGS = "hectares,statistics,count,report,histogram"
PAGE = "accuracy"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.features_output(
        "OUTPUT", "Areas", "A table of code, name, pixels, hectares and share (a fraction).", p.TABLE
    )
    yield report_output()
    yield results_output()
