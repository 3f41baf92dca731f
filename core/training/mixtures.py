"""Finding the spectral subclasses of a class: Gaussian mixtures, with their number chosen by BIC."""

from __future__ import annotations

import numpy as np

from ..classify.classifier import memberships
from ..cluster.kmeans import Sampled, Stopping, kmeans, kmeans_plusplus
from ..covariance import PIXELS_PER_BAND, Covariances, redundant_bands
from ..moments import Moments
from ..monitor import SILENT, Monitor
from ..numeric.quadratic_forms import QuadraticForms

_STARTS, _ITERATIONS, _TOLERANCE = 3, 60, 1e-3


class Mixture:
    """The mixture of at most `most` Gaussians with the lowest BIC, each holding at least ten pixels a band."""

    def __init__(self, pixels: np.ndarray, most: int, seed: int, monitor: Monitor) -> None:
        moments = Moments.from_pixels(pixels)
        self._bands = sorted(set(range(len(pixels))) - set(redundant_bands(moments)))
        self._mean, self._deviation = moments.mean[self._bands, None], moments.deviation[self._bands, None]
        self._quadrics: QuadraticForms | None = None
        self.size = 1
        values, least = self._standardise(pixels), PIXELS_PER_BAND * max(len(self._bands), 1)
        most = min(most, moments.count // least) if self._bands else 1
        if most < 2:
            return
        # The floor stops a component from collapsing on to one level of a band that has few.
        floor = np.diag([max(np.diff(np.unique(band)).min() ** 2 / 4, 1e-6) for band in values])
        parameters = 1 + len(values) + len(values) * (len(values) + 1) / 2
        random, best = np.random.default_rng(seed), np.inf
        for size in range(1, most + 1):
            for _ in range(_STARTS if size > 1 else 1):
                fit = _fit(values, _start(values, size, random), floor, least, monitor)
                if fit is not None and (bic := fit[1] + size * parameters * np.log(moments.count)) < best:
                    best, self._quadrics, self.size = bic, fit[0], size
            if self.size < size - 1:  # two sizes in a row were no better
                break

    def components(self, pixels: np.ndarray) -> np.ndarray:
        """The likeliest component of each pixel."""
        if self._quadrics is None:
            return np.zeros(pixels.shape[1], np.uint8)
        return self._quadrics.argmin(self._standardise(pixels))

    def _standardise(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels[self._bands] - self._mean) / self._deviation


def _start(values: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Each pixel's share in each component, from a few rounds of k-means."""
    pixels = Sampled(values)
    kmeans(pixels, kmeans_plusplus(pixels, size, random), Stopping(1, 5), SILENT)
    return (pixels.labels == np.arange(size)[:, None]).astype(np.float64)


def _fit(
    values: np.ndarray, shares: np.ndarray, floor: np.ndarray, least: int, monitor: Monitor
) -> tuple[QuadraticForms, float] | None:
    """Expectation-maximisation. Gives the components and -2 ln(likelihood), or None if one ends up too small."""
    count, previous = values.shape[1], np.inf
    for _ in range(_ITERATIONS):
        monitor.check()
        weights = shares.sum(axis=1)
        if weights.min() <= len(values):
            return None
        means = shares @ values.T / weights[:, None]
        scatters = [
            ((values - mean[:, None]) * share) @ (values - mean[:, None]).T for mean, share in zip(means, shares)
        ]
        whiteners = Covariances([], np.array(scatters) / weights[:, None, None] + floor).whiteners
        offsets = -2 * (np.log(np.einsum("kii->ki", whiteners)).sum(axis=1) + np.log(weights / count))
        quadrics = QuadraticForms(means, whiteners, offsets - offsets.min())
        scores = -0.5 * (quadrics.costs(values) + offsets.min())
        shares = memberships(scores)
        deviance = -2 * float((scores.max(axis=0) - np.log(shares.max(axis=0))).sum())
        if previous - deviance < _TOLERANCE * count:
            break
        previous = deviance
    return (quadrics, deviance) if np.bincount(shares.argmax(axis=0), minlength=len(shares)).min() >= least else None
