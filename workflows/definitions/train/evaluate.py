"""Says what is wrong with the training data before a map is made from it: which features look mislabelled, which
classes overlap, and which have too few pixels or training areas. The report opens with a ranked list of what to fix.

It also gives the separability of every pair of classes, the best bands, the accuracy of each decision rule on
held-out polygons, and plots of the classes. The scored features show the suspects on the map, in strong colours.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import report_output, results_output, seed
from ..shared.training import training_parameters

TITLE = "Evaluate training data"
TAGS = "separability,jeffries-matusita,divergence,cross-validation,band selection,scatter plot,histogram,roi,quality"
PAGE = "training"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield from training_parameters()
    yield from pixel_selection(area=False)
    yield from p.advanced(seed())
    yield report_output()
    yield p.features_output(
        "FIELDS",
        "Scored training features",
        "The features with their pixels, their fit to their own class and the most likely other. For a training "
        "raster, a point in each patch.",
        p.GEOMETRIES,
        optional=True,
    )
    yield results_output()
