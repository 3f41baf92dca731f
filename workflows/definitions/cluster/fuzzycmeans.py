"""Gives each pixel a membership in every cluster, which suits mixed pixels and gradual changes of cover.

The map shows each pixel's strongest cluster. A pixel counts as unchanged when no membership moves by 0.0001.
"""

from __future__ import annotations

from collections.abc import Iterator

from .. import parameters as p
from ._shared import clustering_parameters

TITLE = "Fuzzy c-means clustering"
TAGS = "unsupervised,soft,fcm,membership"
PAGE = "clustering"


def parameters() -> Iterator[p.Parameter]:
    """The inputs and outputs, in the order of the dialog."""
    fuzziness = p.number(
        "FUZZINESS", "Fuzziness exponent", "Near 1 it is k-means; higher values share pixels more.", 2, 1.01, 10
    )
    membership = p.raster_output("MEMBERSHIP", "Memberships", "A band a cluster, summing to 1.", True, create=True)
    return clustering_parameters([fuzziness], [membership], iterations=200)
