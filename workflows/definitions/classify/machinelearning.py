"""Trains a random forest, extra trees, gradient-boosted trees or a support vector machine on the training pixels, and
maps the image with it. The forest needs no tuning. The support vector machine often does best with many bands and few
pixels. The report gives the forest's out-of-bag accuracy, and the importance of each band to the trees.

Save the model to map other images with 'Apply a saved model'.

The forest and extra trees need nothing installed. Training the other two needs scikit-learn in QGIS's Python, and
says how to install it if it is missing.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.classify.options import ModelOptions, ModelType
from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.mapping import mapping_parameters
from ..shared.maps import report_output, results_output
from ..shared.stored import model_output
from ..shared.training import sample_parameters, training_parameters

TITLE = "Random forest, boosting or SVM"
TAGS = "supervised,machine learning,random forest,extra trees,gradient boosting,support vector machine,svm,scikit-learn"
PAGE = "other-classifiers"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    usual = ModelOptions()
    yield image_input()
    yield from training_parameters()
    yield p.choice("MODEL", "Model", "The random forest suits most work.", ModelType)
    yield from p.advanced(
        p.integer("TREES", "Trees", "In the forest, or for each class in boosting.", usual.trees, 1, 2000),
        p.integer(
            "MAX_DEPTH", "Maximum depth of a tree", "Unset: no limit in a forest, and 3 in boosting.", None, 1, 100
        ),
        p.number("LEARNING_RATE", "Boosting: learning rate", "The weight of each tree.", usual.learning_rate, 1e-4, 1),
        p.number("COST", "SVM: cost", "C. Higher follows the training pixels more closely.", usual.cost, 1e-4, 1e5),
        p.number(
            "GAMMA",
            "SVM: gamma",
            "Of the Gaussian kernel, on standardised bands. Unset: one over the number of bands.",
            None,
            1e-9,
            1e3,
        ),
    )
    yield from sample_parameters()
    yield from pixel_selection()
    yield from mapping_parameters()
    yield model_output()
    yield report_output()
    yield results_output()
