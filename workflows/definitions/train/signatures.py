"""Measures each class in the training data: pixel count, mean, standard deviation, minimum, maximum and covariance.

The signature file classifies this image, or another with the same bands and units, in 'Classify with signatures'.
Pixels that two classes claim are left out.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import seed
from ..shared.training import subclass_parameters, training_parameters

TITLE = "Extract signatures"
TAGS = "training,spectral,statistics,covariance"
PAGE = "supervised"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield from training_parameters()
    yield from subclass_parameters()
    yield from pixel_selection(area=False)
    yield from p.advanced(seed())
    yield p.json_output("OUTPUT", "Signatures", "The statistics, names and colours of the classes, as JSON.")
