"""Groups the pixels into at most N spectral clusters, dropping small ones, merging close ones and splitting wide
ones as it goes. It stops when T percent of the pixels keep their cluster, or after M iterations.

The limits for splitting and merging follow the image's own spread, so they suit 8-bit values and reflectance
alike. For more clusters, raise N and lower the standard deviation to split above.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....core import limits
from .. import parameters as p
from ._shared import Start, clustering_parameters

TITLE = "ISODATA clustering"
TAGS = "unsupervised,iso cluster,hybrid"
PAGE = "clustering"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    own = p.advanced(
        p.integer(
            "START_CLUSTERS", "Clusters to start with", "Unset, it starts with N.", minimum=1, maximum=limits.CLASSES
        ),
        p.number("MIN_SIZE", "Drop clusters below this percentage", "Of the fitted pixels.", 0.1, maximum=50),
        p.number(
            "SPLIT_DEVIATION",
            "Split above this standard deviation",
            "In any band, in the image's units. Unset, 0.35 of the image's typical standard deviation.",
        ),
        p.number(
            "MERGE_DISTANCE",
            "Merge centres closer than",
            "In the image's units. Unset, 0.5 of the image's typical standard deviation, or less if the split limit "
            "is lowered.",
        ),
    )
    return clustering_parameters(
        own, starts=(Start.DIAGONAL, Start.KMEANS_PLUS_PLUS), count_label="Maximum clusters (N)"
    )
