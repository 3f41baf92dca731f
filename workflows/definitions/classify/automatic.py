"""Makes the best land-cover map that Covermap can from an image and examples of each class, with nothing to set.

It blends forests and neural networks that look at each pixel and at its surroundings, and tunes the blend on training
areas that it holds out. The report says what it chose, how accurate that was, which bands mattered and which training
areas look wrong.

Draw five to ten polygons a class, or twenty points, spread over the image. Many small areas teach more than a few
large ones.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import map_outputs
from ..shared.maps import report_output, results_output, seed
from ..shared.stored import model_output
from ..shared.training import training_parameters

TITLE = "Automatic classification"
TAGS = "supervised,automatic,best,ensemble,machine learning,random forest,neural network,context,calibrated"
PAGE = "automatic"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield from training_parameters()
    yield from pixel_selection()
    yield from p.advanced(seed())
    yield from map_outputs()
    yield model_output()
    yield report_output()
    yield results_output()
