"""Combines class maps of one place, so that each method covers the others' mistakes. Classes are matched by name
where the maps have names, so their codes may differ.

'Majority' gives every map one vote a pixel. 'Votes weighted by accuracy' trusts each map most for the classes that
it gets right on reference data. 'Mean of memberships' takes the classifiers' membership rasters instead of their
maps. 'Majority within each cluster' joins a supervised and an unsupervised result: each cluster takes the class
that the maps give to most of its pixels.

A map does not vote where it is unclassified or nodata. The agreement raster shows where to check the result.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum

from ....core.classify.options import Ties
from .. import parameters as p
from ..shared.maps import map_output
from ..shared.reference import match_parameter, reference_field

TITLE = "Fuse classifications"
TAGS = "fusion,ensemble,combine,majority vote,multiple classifiers,hybrid,agreement"
PAGE = "other-classifiers"


class FusionMethod(Enum):
    """How several classifications become one."""

    MAJORITY = "Majority"
    WEIGHTED = "Votes weighted by accuracy"
    MEMBERSHIPS = "Mean of memberships"
    CLUSTERS = "Majority within each cluster"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.rasters(
        "INPUTS",
        "Class maps or membership rasters",
        "On any grids. List the best first: it gives the grid, and decides ties.",
    )
    yield p.choice("METHOD", "Method", "A majority needs three maps or more to improve on the first.", FusionMethod)
    yield p.features(
        "REFERENCE",
        "Reference polygons or points, for weights",
        "True classes, to measure each map by. Use neither the training data nor the final accuracy sample.",
        [p.POLYGONS, p.POINTS],
    )
    yield reference_field()
    yield p.raster("CLUSTERS", "Cluster map", "For 'Majority within each cluster'. It gives the grid.", True)
    yield from p.advanced(
        p.raster(
            "REFERENCE_RASTER",
            "Reference raster, instead of features",
            "True classes on any grid. Unlabelled cells are nodata, or 0 if the raster has no nodata cells.",
            True,
        ),
        p.choice("TIES", "Ties", "What a pixel gets where two classes have equal support.", Ties),
        match_parameter(),
    )
    yield map_output()
    text = "The share of the maps with data at a pixel that give it the fused class, 0 to 1."
    yield p.raster_output("AGREEMENT", "Agreement", text, optional=True, create=True)
    yield p.raster_output("MEMBERSHIP", "Mean memberships", "From 'Mean of memberships': a band a class.", True)
