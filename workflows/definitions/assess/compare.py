"""Sets two class maps against each other: the area going from each class to each other, and a map of the changes.

Classes are matched by name where both maps have names, else by code. The second map is read on the first one's
grid. With reference points, it tests whether one map is the more accurate, weighting them by their design.

To estimate an area of change, list the transitions that matter, keep the stable classes apart and save the strata.
Then give the change map and the strata to 'Draw accuracy sample'.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import report_output, results_output
from ..shared.reference import confidence_level, label_parameters, match_parameter, reference_field

TITLE = "Compare two maps"
TAGS = "change detection,transition,from-to,cross tabulation,mcnemar"
PAGE = "change"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.raster("INPUT", "First or earlier map", "A class map. Its grid is the change map's.")
    yield p.raster("OTHER", "Second or later map", "A class map of the same place, on any grid.")
    yield p.features("REFERENCE", "Reference points", "Labelled points at which to test the two maps.", [p.POINTS])
    yield reference_field()
    yield p.table(
        "TRANSITIONS",
        "Transitions that matter",
        "Codes or names, with * for any class. Rows with one name are one class of the change map, and all else is "
        "'Other change'. Unset, each change is a class.",
        ["From", "To", "Name"],
    )
    yield p.flag(
        "STABLE_APART",
        "Keep stable classes apart",
        "A class for each unchanged cover, not one for them all.",
        optional=True,
    )
    yield from p.advanced(
        p.integer(
            "BUFFER",
            "Buffer, in pixels",
            "How far from mapped change the buffer strata reach.",
            2,
            0,
            100,
            optional=True,
        ),
        match_parameter(),
        confidence_level(),
        *label_parameters(),
    )
    yield p.features_output("OUTPUT", "From-to table", "A row for each pair of classes that occurs.", p.TABLE)
    yield p.raster_output(
        "CHANGE",
        "Change map",
        "No change comes first. Losses have warm colours, and gains cool ones.",
        True,
        create=True,
    )
    yield p.raster_output(
        "STRATA", "Strata for sampling", "The change map, with buffer strata where missed change is likeliest.", True
    )
    yield report_output()
    yield results_output()
    yield p.result("P_VALUE", "P-value of the difference in accuracy")
