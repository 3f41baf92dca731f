"""Finds the places where one more training example would help the map most: pixels whose class is in doubt, that stand
for many others, and that differ from each other and lie apart.

Visit them in order of rank, add a training area at each that you can name, and run this again.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import seed
from ..shared.training import training_parameters

TITLE = "Suggest where to train"
TAGS = "active learning,where next,uncertainty,margin,training"
PAGE = "training-aids"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield from training_parameters()
    yield p.integer(
        "COUNT", "Number of places", "A few at a time work best, as each label changes the next.", 10, 1, 1000
    )
    yield from pixel_selection()
    yield from p.advanced(seed())
    yield p.features_output(
        "OUTPUT",
        "Suggested places",
        "Points with their rank from 1, the two most likely classes, and the margin between those.",
        p.POINTS,
    )
