"""Sets two class maps against each other: the area going from each class to each other, and a map of the changes.

Classes are matched by name where both maps have names, else by code. The second map is read on the first one's
grid. With reference points, McNemar's test says whether one map is the more accurate.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import report_output, results_output
from ..shared.reference import match_parameter, reference_field

TITLE = "Compare two maps"
TAGS = "change detection,transition,from-to,cross tabulation,mcnemar"
PAGE = "accuracy"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.raster("INPUT", "First or earlier map", "A class map. Its grid is the change map's.")
    yield p.raster("OTHER", "Second or later map", "A class map of the same place, on any grid.")
    yield p.features("REFERENCE", "Reference points", "Labelled points at which to test the two maps.", [p.POINTS])
    yield reference_field()
    yield from p.advanced(match_parameter())
    yield p.features_output("OUTPUT", "From-to table", "A row for each pair of classes that occurs.", p.TABLE)
    yield p.raster_output(
        "CHANGE", "Change map", "1 is no change; the changes follow, largest first.", True, create=True
    )
    yield report_output()
    yield results_output()
    yield p.result("P_VALUE", "McNemar's p-value")
