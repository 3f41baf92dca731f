"""Trains a multilayer perceptron on the training pixels and maps the image with it. It assumes no distribution,
so it suits classes that mix several covers, and stacks that mix reflectance with elevation or texture.

The bands are standardised. Some pixels are held out, and training stops when the loss on them no longer falls.
The report shows the learning curve.

Save the network to map another image with the same bands and units: give it to 'Apply a saved model'.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.classify.options import NetworkOptions
from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import mapping_parameters
from ..shared.maps import report_output, results_output
from ..shared.stored import mismatch_override
from ..shared.training import sample_parameters, training_parameters

TITLE = "Neural network"
TAGS = "supervised,mlp,multilayer perceptron,ann,back-propagation,soft"
PAGE = "other-classifiers"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    usual = NetworkOptions()
    yield image_input()
    yield from training_parameters()
    yield p.json_file("NETWORK", "Saved network, instead of training", "A file that this algorithm wrote.", True)
    yield from p.advanced(
        p.string("LAYERS", "Hidden layers", "The number of units in each layer.", ", ".join(map(str, usual.hidden))),
        p.integer("EPOCHS", "Maximum epochs", "Passes through the training pixels.", usual.epochs, 1, 10_000),
        p.integer(
            "PATIENCE", "Patience", "Stop after this many epochs without a lower loss.", usual.patience, 1, 10_000
        ),
        p.number(
            "HELD_OUT",
            "Pixels to hold out, percent",
            "Of each class, to tell when to stop. At 0, training stops when its own loss no longer falls.",
            100 * usual.held_out,
            maximum=50,
        ),
        p.number("LEARNING_RATE", "Learning rate", "The size of Adam's steps.", usual.learning_rate, 1e-6, 0.5),
        p.number("PENALTY", "Weight penalty", "Higher gives smoother class boundaries.", usual.penalty, maximum=1),
    )
    yield from sample_parameters()
    yield from mismatch_override()
    yield from pixel_selection()
    yield from mapping_parameters()
    yield p.json_output("OUTPUT_NETWORK", "Trained network", "To map other images with.", True, create=False)
    yield report_output()
    yield results_output()
