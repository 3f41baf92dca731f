"""What describes an object to a decision rule, and the signatures of those features."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..covariance import shrinkage_weight, shrunk_covariance
from ..moments import Moments, pooled
from ..signatures import Signatures
from .options import ObjectFeature
from .regions import Regions


def extra_features(regions: Regions, extras: Collection[ObjectFeature]) -> tuple[list[str], np.ndarray]:
    """The names of the chosen texture and shape features, and their values as (features, objects).

    Square roots and logarithms bring the values nearer to a Gaussian distribution.
    """
    names = []
    rows = [np.empty((0, len(regions)))]
    if ObjectFeature.TEXTURE in extras:
        # The bands' standard deviations are strongly correlated, so they are scaled and averaged into one feature.
        usual = np.sqrt(regions.scatter.sum(axis=0) / regions.count.sum())
        names.append("deviation")
        rows.append(np.sqrt((regions.std / np.where(usual > 0, usual, 1)).mean(axis=1))[None])
    if ObjectFeature.SHAPE in extras:
        names += ["area", "compactness", "smoothness"]
        rows.append(np.log([regions.count, regions.compactness, regions.smoothness]))
    return names, np.concatenate(rows)


def regularise(signatures: Signatures, spectral: int, objects: np.ndarray) -> tuple[Signatures, np.ndarray]:
    """Shrink and rescale signatures that have `spectral` bands followed by object features.

    `objects` is the number of training objects in each class. An object feature has only that many samples, so its
    covariance is shrunk toward its variance over all classes. It is also scaled to the bands' mean standard deviation,
    which gives it a fair weight in a Euclidean distance.

    Returns the new signatures and the factor by which each band or feature was multiplied.
    """
    overall = pooled(signatures.moments).std
    scales = np.ones(len(overall))
    scales[spectral:] = (overall[:spectral].mean() or 1) / np.where(overall[spectral:] > 0, overall[spectral:], 1)
    members = []
    for member, count in zip(signatures.members, objects):
        own = member.moments
        target = np.diag(overall**2)
        target[:spectral, :spectral] = own.covariance[:spectral, :spectral]
        weight = shrinkage_weight(count, max(len(overall) - spectral, 1))
        covariance = shrunk_covariance(own.covariance, target, weight) * np.outer(scales, scales)
        moments = Moments(own.count, own.mean * scales, covariance, own.minimum * scales, own.maximum * scales)
        members.append(replace(member, moments=moments))
    return replace(signatures, members=tuple(members)), scales
