"""Maps an image with a classifier that was trained earlier: a saved model, a saved network, or signatures, which are
applied by maximum likelihood. It needs no training data and nothing installed. Run it as a batch process to map many
scenes or dates alike.

The model's bands are found in the image by what they are. An image that is unlike the training data, such as
one in other units or from another season, is refused.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import mapping_parameters
from ..shared.stored import mismatch_override

TITLE = "Apply a saved model"
TAGS = "predict,inference,model,random forest,network,signatures,batch,transfer,second date"
PAGE = "other-classifiers"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.json_file("MODEL_FILE", "Saved model", "A model, network or signature file that Covermap wrote.")
    yield from mismatch_override()
    yield from pixel_selection()
    yield from mapping_parameters()
