"""What describes an object to a decision rule, and the signatures of those features."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..covariance import PIXELS_PER_BAND
from ..moments import Moments, pooled
from ..signatures import Signatures
from .options import ObjectFeature
from .regions import Regions


def extra_features(regions: Regions, extras: Collection[ObjectFeature]) -> tuple[list[str], np.ndarray]:
    """Their names, and their values as (features, objects). Roots and logarithms bring them nearer to Gaussian."""
    names, rows = [], [np.empty((0, len(regions)))]
    if ObjectFeature.TEXTURE in extras:
        # One figure for all bands, each against its usual deviation. Band by band they repeat each other.
        usual = np.sqrt(regions.scatter.sum(axis=0) / regions.count.sum())
        names.append("deviation")
        rows.append(np.sqrt((regions.deviation / np.where(usual > 0, usual, 1)).mean(axis=1))[None])
    if ObjectFeature.SHAPE in extras:
        names += ["area", "compactness", "smoothness"]
        rows.append(np.log([regions.count, regions.compactness, regions.smoothness]))
    return names, np.concatenate(rows)


def regularise(signatures: Signatures, spectral: int, objects: np.ndarray) -> tuple[Signatures, np.ndarray]:
    """Signatures of pixels' bands followed by their objects' features, made fit for use, and the features' scales.

    `objects` is the number of training objects in each class. The extra features have only that many samples, however
    many pixels there are, so the objects that a class lacks are made up from the features' spread over all classes.
    They are also scaled to the bands' usual spread, which gives them a fair weight in a plain distance.
    """
    overall = pooled(signatures.moments).deviation
    scales = np.ones(len(overall))
    scales[spectral:] = (overall[:spectral].mean() or 1) / np.where(overall[spectral:] > 0, overall[spectral:], 1)
    members = []
    for member, count in zip(signatures.members, objects):
        own = member.moments
        target = np.diag(overall**2)
        target[:spectral, :spectral] = own.covariance[:spectral, :spectral]
        weight = max(1 - count / (PIXELS_PER_BAND * max(len(overall) - spectral, 1)), 0)
        covariance = ((1 - weight) * own.covariance + weight * target) * np.outer(scales, scales)
        moments = Moments(own.count, own.mean * scales, covariance, own.minimum * scales, own.maximum * scales)
        members.append(replace(member, moments=moments))
    return replace(signatures, members=tuple(members)), scales
