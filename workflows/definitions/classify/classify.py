"""Gives each pixel the class whose signature it fits best, by maximum likelihood, Mahalanobis distance, minimum
distance, parallelepiped or spectral angle.

The signatures' bands are found in the image by what they are. Choose fewer under 'Bands' to classify with
a subset. The log says what was done about any class with too few pixels or a singular covariance.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.decision_rules import rule_parameters
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import mapping_parameters
from ..shared.stored import mismatch_override

TITLE = "Classify with signatures"
TAGS = "supervised,maximum likelihood,mahalanobis,minimum distance,parallelepiped,spectral angle,sam,soft,fuzzy"
PAGE = "supervised"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.json_file("SIGNATURES", "Signatures", "A file from 'Extract signatures' or from a clustering.")
    yield from rule_parameters()
    yield from mismatch_override()
    yield from pixel_selection()
    yield from mapping_parameters()
