"""Rotates the bands into uncorrelated components, PC1, PC2 and so on, in order of variance. The first few hold
most of what many bands do, so classes need fewer training pixels.

The components are measured on every valid pixel. They belong to this image, so a classifier trained on them refuses
another image's own. Use 'Make as in' to give a second image the same components. The report gives the explained
variance and the loadings.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core.features.options import Matrix
from .. import parameters as p
from ..shared.images import image_input, pixel_selection
from ..shared.maps import report_output, results_output

TITLE = "Principal components"
TAGS = "pca,eigenvector,dimension reduction,hyperspectral,transform,karhunen"
PAGE = "training"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield image_input()
    yield p.choice(
        "MATRIX",
        "Matrix",
        "Covariance suits bands in one unit. Correlation weighs every band alike: use it where units differ, as "
        "with indices, texture or temperature.",
        Matrix,
    )
    yield p.integer("COMPONENTS", "Components to keep", "Unset, there are as many as bands.", minimum=1)
    yield from p.advanced(
        p.number(
            "VARIANCE",
            "Variance to keep, in percent",
            "Keeps the fewest components that explain this much, up to the number above if that is set.",
            minimum=1,
            maximum=100,
        ),
        p.raster(
            "LIKE", "Make as in", "An earlier output of this algorithm, whose components are used again.", optional=True
        ),
    )
    yield from pixel_selection()
    yield p.raster_output("OUTPUT", "Components", "A floating-point GeoTIFF with a band a component.")
    yield report_output()
    yield results_output()
