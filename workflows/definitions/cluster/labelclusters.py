"""Gives each cluster the class that most of the labelled pixels in it have.

The table shows each cluster's purity. A mixed cluster holds several covers: cluster again with more. An unmatched
one has no labelled pixel and stays unclassified. To correct the labels, edit the table and give it, with the
cluster map, to 'Recode classes'.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ..shared.maps import map_output
from ..shared.training import training_parameters

TITLE = "Label clusters"
TAGS = "unsupervised,majority,purity,assign"
PAGE = "clustering"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    yield p.raster("INPUT", "Cluster map", "From any clustering, here or in another program.")
    yield from training_parameters()
    yield from p.advanced(
        p.number(
            "MIN_PURITY",
            "Flag clusters below this purity, %",
            "Such clusters are labelled too, and marked as mixed.",
            70,
            maximum=100,
        )
    )
    yield map_output()
    yield p.features_output(
        "TABLE", "Cluster labels", "A row a cluster, ready to edit and use in 'Recode classes'.", p.TABLE, True
    )
