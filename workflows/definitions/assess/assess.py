"""Compares a class map with reference data, and reports the error matrix, overall, user's and producer's accuracy
and error-adjusted areas, each with its standard error and a confidence interval that also holds for rare classes.

Points from 'Draw accuracy sample' are weighted by their design, also on a part of the map or on another map. Skipped,
deleted or moved points widen the intervals; stopping early in their order does not. Other points are taken to be
random within each map class. Polygons and rasters are not a probability sample, so they give plain proportions
without intervals, and so does the map's own training data.

Unclassified pixels count as errors.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from .. import parameters as p
from ..shared.maps import map_input, report_output, results_output
from ..shared.reference import confidence_level, label_parameters, match_parameter, reference_field
from ..shared.zones import zone_parameters

TITLE = "Assess accuracy"
TAGS = "validation,confusion matrix,error matrix,kappa,area estimate,olofsson,stehman"
PAGE = "accuracy"


class PointEstimator(Enum):
    """How reference points are weighted."""

    DESIGN = "From the points' design, else post-stratified"
    POST_STRATIFIED = "Post-stratified by map class"
    PLAIN = "Plain proportions"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield map_input()
    yield p.features(
        "REFERENCE",
        "Reference points or polygons",
        "The true classes, in any CRS. A sample that was saved as CSV will do too.",
        [p.POINTS, p.POLYGONS, p.TABLE],
    )
    yield reference_field()
    yield p.raster(
        "REFERENCE_RASTER",
        "Reference raster, instead of features",
        "True classes on any grid. It is read at the map's pixel centres.",
        True,
    )
    yield from zone_parameters()
    yield p.rasters("OTHER_MAPS", "Further maps", "Maps to assess with the same reference, in one table.", True)
    yield from p.advanced(
        confidence_level(),
        *label_parameters(),
        p.choice(
            "ESTIMATOR",
            "Estimator for points",
            "Choose plain proportions for points that were placed by judgement.",
            PointEstimator,
        ),
        p.raster(
            "STRATA",
            "Strata of points from elsewhere",
            "For another program's sample that was stratified by something other than this map.",
            True,
        ),
        match_parameter(),
    )
    yield report_output()
    yield results_output()
    yield p.result("OVERALL_ACCURACY", "Overall accuracy")
    yield p.result("OVERALL_SE", "Standard error of overall accuracy")
    yield p.result("KAPPA", "Kappa")
