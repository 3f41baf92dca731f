"""Training data."""

from __future__ import annotations

from .. import parameters as p
from .maps import seed


def training_parameters() -> tuple[p.Parameter, ...]:
    """The parameters that `read_training` follows."""
    return (
        p.expected(
            p.features(
                "TRAINING",
                "Training polygons or points",
                "Examples of each class, in any CRS. A pixel counts if a polygon has its centre, or it holds a point.",
                [p.POLYGONS, p.POINTS],
            )
        ),
        p.expected(
            p.field(
                "CLASS_FIELD",
                "Class field",
                "Whole numbers from 0 to 65533 are kept as class codes. Other labels are numbered from 1 and become "
                "names. Unset: the only field that could hold classes.",
                "TRAINING",
            )
        ),
        p.field("NAME_FIELD", "Name field", "Names for the legend, where the class field holds codes.", "TRAINING"),
        *p.advanced(
            p.raster(
                "TRAINING_RASTER",
                "Training raster, instead of features",
                "Class codes on any grid. Unlabelled cells are nodata, or 0 where the labels lie among zeros.",
                optional=True,
            ),
            p.integer(
                "TRIM",
                "Edge pixels to trim",
                "Drops this many pixels from each polygon's edge, where covers mix.",
                0,
                maximum=50,
            ),
        ),
    )


def subclass_parameters() -> tuple[p.Parameter, ...]:
    """Spectral subclasses, from a field or found automatically."""
    return p.advanced(
        p.field(
            "SUBCLASS_FIELD",
            "Subclass field",
            "Splits a class into spectral subclasses, such as deep and shallow water: scored apart, mapped as one.",
            "TRAINING",
        ),
        p.integer(
            "SUBCLASSES",
            "Maximum subclasses to find in a class",
            "Above 1, subclasses are found automatically: Gaussian mixtures, with their number chosen by BIC.",
            1,
            minimum=1,
            maximum=20,
        ),
    )


def sample_parameters() -> tuple[p.Parameter, ...]:
    """For the methods that learn from the training pixels themselves."""
    return p.advanced(
        p.integer(
            "MAX_PIXELS",
            "Maximum training pixels per class",
            "A class with more gives a random choice of this many, which keeps training quick and the classes even.",
            5000,
            minimum=1,
            maximum=1_000_000,
        ),
        seed(),
    )
