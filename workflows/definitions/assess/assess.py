"""Compares a class map with reference data, and reports the error matrix, overall, user's and producer's accuracy
and error-adjusted areas, each with its standard error and 95 % interval.

Points from 'Draw accuracy sample' are weighted by their design, also on a map other than the one they were drawn
on. Other points are taken to be random within each map class. Polygons and rasters are not a probability sample,
so they give plain proportions without intervals.

Unclassified pixels count as errors. Never assess a map with the data that trained it.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from .. import parameters as p
from ..shared.maps import map_input, report_output, results_output
from ..shared.reference import match_parameter, reference_field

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
        "REFERENCE", "Reference points or polygons", "The true classes, in any CRS.", [p.POINTS, p.POLYGONS]
    )
    yield reference_field()
    yield p.raster(
        "REFERENCE_RASTER",
        "Reference raster, instead of features",
        "True classes on any grid. It is read at the map's pixel centres.",
        True,
    )
    yield from p.advanced(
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
