"""Gives one class to each object of a segmentation, so that the map follows the objects' outlines and has no
speckle.

Each pixel is classified by the decision rule, and the commonest class in the object wins. Or the rule is applied
to the object's band means, and if you wish its texture and shape. To pool a map that you already have, from any
classifier, give it as the pixel classification and leave the training empty.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from ....core.objects.options import ObjectFeature
from .. import parameters as p
from ..shared.decision_rules import rule_parameters
from ..shared.images import image_input, pixel_selection
from ..shared.maps import map_output
from ..shared.regions import polygons_output
from ..shared.training import training_parameters

TITLE = "Classify objects"
TAGS = "obia,geobia,object based,segments,per field,majority,zonal"
PAGE = "spatial"


class ObjectMethod(Enum):
    """How an object gets its class."""

    VOTE = "By the vote of its pixels"
    FEATURES = "By the object's features"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.raster("SEGMENTS", "Objects", "A raster of object ids, as from 'Segment into objects'.")
    yield from training_parameters()
    yield from rule_parameters()
    yield p.choice(
        "METHOD",
        "Method",
        "The rule is applied to an object's pixels, which then vote, or once to its features.",
        ObjectMethod,
    )
    yield from p.advanced(
        p.choices(
            "FEATURES",
            "Further features",
            "Used besides the band means, so choosing any sets the method to the object's features. They need "
            "training in many objects: ten a class for each feature.",
            ObjectFeature,
        ),
        p.raster("CLASS_MAP", "Pixel classification, instead of training", "Its pixels vote in each object.", True),
    )
    yield from p.advanced(*pixel_selection())
    yield map_output()
    yield polygons_output("id, class, name, confidence")
