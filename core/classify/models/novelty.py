"""Novelty detection: how far pixels are from all the training data, whatever the classifier.

Each signature stands for an ellipsoid. A pixel's distance is its Mahalanobis distance to the signature's mean, under a
covariance that is widened a little, since a few training areas never show all of a class's variety.

The constants were chosen on the benchmark's real sets, with and without added haze, and on three pairs of dates.
"""

from __future__ import annotations

import numpy as np

from ...covariance import shrinkage_weight, shrunk_covariance, whitening_matrices, within_class
from ...moments import pooled
from ...numeric.arrays import matmul, small_matmul
from ...numeric.quadratic_forms import QuadraticForms
from ...signatures import Signatures

BRIGHTNESS = 0.03  # the standard deviation of a change of brightness that is ordinary
_HAZE = 0.015  # the same for an offset to all bands, as a share of their typical value
_VARIANCE_FLOOR = 1e-3  # of a band's variance over all classes; added to each class's
_GUESSED_VARIANCE = 1 / 16  # of the same: a class's variance where there are too few pixels to tell
_NORMAL_QUANTILE = 3.09  # 99.9 % of a normal distribution is below
_NOVEL = 2  # times the squared distance within which a class has 99.9 % of its pixels
_UNAMBIGUOUS = 0.25  # of the distance from a signature to the nearest other class


class TrainingEllipsoids:
    """The places in feature space that the training data cover."""

    def __init__(self, training: Signatures, brightness: float = BRIGHTNESS) -> None:
        self._owners = training.class_indices
        varying = np.flatnonzero(pooled(training.moments).std > 0).tolist()
        self._bands = varying or list(range(len(training.bands)))  # a classifier ignores a constant band
        training = training.select(self._bands)
        self._means = training.means
        self._whiteners = whitening_matrices(_widened_covariances(training, brightness))
        self._limit = _chi_square_limit(len(self._bands))
        self._novel = QuadraticForms(self._means, self._whiteners, np.zeros(len(self._means)), _NOVEL * self._limit)

    def is_novel(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each of `pixels`, (bands, n), is far outside every ellipsoid: (n,)."""
        return self._novel.argmin(pixels[self._bands]) == len(self._means)

    def fits(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each signature fits each of `pixels`, (bands, n): (signatures, n).

        It does if the pixel is in its ellipsoid, or so much nearer to it than any other class is that a shift of that
        size, as by haze, cannot matter.
        """
        values = pixels[self._bands].astype(np.float64)
        fits = np.empty((len(self._means), pixels.shape[1]), bool)
        for index, (mean, whitener) in enumerate(zip(self._means, self._whiteners)):
            others = self._means[self._owners != self._owners[index]]
            gaps = (small_matmul(whitener, (others - mean).T) ** 2).sum(axis=0) if len(others) else np.zeros(1)
            distances = (matmul(whitener, values - mean[:, None]) ** 2).sum(axis=0)
            fits[index] = distances <= max(self._limit, _UNAMBIGUOUS**2 * gaps.min())
        return fits


def _widened_covariances(training: Signatures, brightness: float) -> np.ndarray:
    """An invertible covariance for each signature, (signatures, bands, bands), however few its pixels."""
    bands = len(training.bands)
    total = np.diag(pooled(training.moments).covariance)
    total = np.where(total > 0, total, 1)
    within = within_class(training)
    freedom = within.count - 1
    variances = shrunk_covariance(np.diag(within.covariance), _GUESSED_VARIANCE * total, 2 / (freedom + 2))
    common = shrunk_covariance(within.covariance, np.diag(variances), bands / (bands + freedom))
    haze = _HAZE * np.median(np.abs(training.means))
    covariances = []
    for moments in training.moments:
        own = shrunk_covariance(moments.covariance, common, shrinkage_weight(moments.count - 1, bands))
        # The last term keeps the matrix invertible where a band's values dwarf its spread.
        floor = _VARIANCE_FLOOR * total + 1e-6 * np.diag(own) + 1e-12 * (moments.mean**2 + haze**2)
        covariances.append(own + brightness**2 * np.outer(moments.mean, moments.mean) + haze**2 + np.diag(floor))
    return np.array(covariances)


def _chi_square_limit(freedom: int) -> float:
    """The 99.9 % point of the chi-square distribution, by the approximation of Wilson and Hilferty (1931)."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + _NORMAL_QUANTILE * variance**0.5) ** 3
