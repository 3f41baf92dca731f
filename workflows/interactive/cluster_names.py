"""The clusters that have been named so far, each by a point that lies in it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...rasters.image import Image
from ...rasters.training import LabelledFeature
from .classes import ListedClass, index_of
from .clicks import inspect
from .preview import Colouring


def are_clusters(classes: Sequence[ListedClass]) -> bool:
    """Whether a map's classes are named as a clustering leaves them: 'Cluster 1' and so on."""
    return bool(classes) and all(entry.name.casefold().startswith("cluster") for entry in classes)


def clusters_under(clusters: Image, points: Sequence[LabelledFeature]) -> dict[int, float]:
    """The cluster that each point lies in, by the feature's id. Points on nodata or off the map are left out."""
    spots = {point.id: inspect(clusters, point.wkb) for point in points}
    return {point: float(spot.spectrum[0]) for point, spot in spots.items() if spot is not None}


def cluster_colouring(clusters: Image, points: Sequence[LabelledFeature], classes: Sequence[ListedClass]) -> Colouring:
    """Shows each named cluster in the colour of its class, and leaves the others clear."""
    under = clusters_under(clusters, points)
    named = {under[point.id]: index_of(classes, point.label) for point in points if point.id in under}

    def predict(pixels: np.ndarray) -> np.ndarray:
        positions = np.full(pixels.shape[1], len(classes))
        for cluster, index in named.items():
            if index is not None:
                positions[pixels[0] == cluster] = index
        return positions

    return Colouring(predict, [entry.colour for entry in classes])
