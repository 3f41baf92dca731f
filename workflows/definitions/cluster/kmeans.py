"""Groups the pixels into a set number of spectral clusters, with no training data.

The same input always gives the same map. Turn the clusters into classes with 'Label clusters' or 'Recode classes'.
Started from signatures, it has a cluster for each of them.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ._shared import clustering_parameters

TITLE = "k-means clustering"
TAGS = "unsupervised,kmeans,hybrid"
PAGE = "clustering"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    return clustering_parameters()
