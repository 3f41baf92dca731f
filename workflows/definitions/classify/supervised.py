"""Makes a land-cover map from an image and examples of each class: 'Extract signatures' and 'Classify with
signatures' in one step.

Draw five to ten polygons a class, spread over the image, with at least ten pixels a band in all. If the map
disappoints, 'Evaluate training data' says why.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.decision_rules import rule_parameters
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import mapping_parameters
from ..shared.maps import seed
from ..shared.training import subclass_parameters, training_parameters

TITLE = "Supervised classification"
TAGS = "supervised,maximum likelihood,mahalanobis,minimum distance,parallelepiped,spectral angle,sam,soft,fuzzy"
PAGE = "supervised"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield from training_parameters()
    yield from rule_parameters()
    yield from subclass_parameters()
    yield from pixel_selection()
    yield from p.advanced(seed())
    yield from mapping_parameters()
    yield p.json_output("OUTPUT_SIGNATURES", "Signatures", "To classify other images with.", True, create=False)
