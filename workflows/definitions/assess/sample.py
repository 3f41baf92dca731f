"""Draws a probability sample of pixels from a class map, as points ready to label.

Open each point's form, look at the best imagery you have, and pick the true class under 'reference'. The form
hides the map's answer, and the points are shuffled, so you can label them in order and stop early without bias. Then
run 'Assess accuracy'. Keep every point and its hidden attributes: they record the design.

Unclassified pixels are a stratum; nodata is never drawn. The two systematic designs give about the size asked for.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core import limits
from ....core.assess.options import Allocation, Design
from .. import parameters as p
from ..shared.maps import map_input, seed
from ..shared.reference import confidence_level

TITLE = "Draw accuracy sample"
TAGS = "validation,stratified,random,systematic,points,reference,olofsson"
PAGE = "accuracy"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.choice(
        "DESIGN",
        "Design",
        "Stratifying makes sure that rare classes get points. The others spread points evenly by area.",
        Design,
    )
    yield p.integer(
        "SIZE",
        "Number of points",
        "Unset, it follows from the target standard error.",
        minimum=1,
        maximum=limits.FEATURES,
    )
    yield p.choice(
        "ALLOCATION", "Allocation to strata", "How the stratified random design shares out the points.", Allocation
    )
    yield p.features(
        "TRAINING",
        "Training areas to leave out",
        "The figures then describe the map outside them. Unset, they describe all of it.",
        [p.POLYGONS, p.POINTS],
    )
    yield p.string(
        "TARGET_CLASS",
        "Class whose area matters",
        "A code or name. The size and allocation then follow from its margin.",
    )
    yield p.number(
        "TARGET_MARGIN",
        "Target margin of that area",
        "As a fraction of the area: 0.25 is ± 25 %.",
        0.25,
        0.001,
        1,
        optional=True,
    )
    yield p.features(
        "EXISTING",
        "Sample to enlarge",
        "Its points and labels are kept, and the size is the new total. Give the same map, strata and training areas.",
        [p.POINTS, p.TABLE],
    )
    yield from p.advanced(
        p.integer(
            "MINIMUM",
            "Minimum points per class",
            "For the default allocation; lowered if the size cannot pay for it.",
            50,
        ),
        p.number(
            "TARGET_SE",
            "Target standard error",
            "Of overall accuracy, as a fraction. 0.02 gives about ± 4 %.",
            0.02,
            1e-4,
            0.5,
        ),
        p.number(
            "EXPECTED_ACCURACY",
            "Expected user's accuracy",
            "A fraction, for the size and for Neyman allocation.",
            0.8,
            0.01,
            0.999,
        ),
        p.table(
            "ACCURACY_TABLE",
            "Expected user's accuracy by stratum",
            "Codes or names, and fractions, where they differ from the value above.",
            ["Stratum", "Accuracy"],
        ),
        p.table(
            "ALLOCATION_TABLE",
            "Points by stratum",
            "A code or name and a number for every stratum. They are scaled to the size, if one is set.",
            ["Stratum", "Points"],
        ),
        p.raster(
            "STRATA",
            "Strata",
            "A class raster to stratify by instead of the map, such as regions or a change map.",
            True,
        ),
        confidence_level(),
        seed(),
    )
    yield p.features_output(
        "OUTPUT",
        "Sample points",
        "Points at pixel centres. A GeoPackage also keeps the labelling form, and a CSV file the design.",
        p.POINTS,
    )
    yield p.features_output(
        "SHEET",
        "Labelling sheet",
        "A table of the points' numbers and coordinates without the map's answer, to label in another program.",
        p.TABLE,
        optional=True,
        create=False,
    )
