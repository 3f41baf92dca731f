"""Finding the spectral subclasses of a class: Gaussian mixtures, with their number chosen by BIC."""

from __future__ import annotations

import numpy as np

from ..classify.classifier import memberships
from ..cluster.kmeans import PixelSample, Stopping, kmeans, kmeans_plusplus
from ..covariance import PIXELS_PER_BAND, redundant_bands, whitening_matrices
from ..moments import Moments
from ..monitor import SILENT, Monitor
from ..numeric.quadratic_forms import QuadraticForms

_STARTS = 3
_ITERATIONS = 60
_TOLERANCE = 1e-3  # the fall in deviance per pixel at which the fit has converged


class Mixture:
    """A Gaussian mixture fitted to (bands, n) pixels by expectation-maximisation (Dempster, Laird and Rubin, 1977).

    Its `size` is the number of components, up to `max_size`, with the lowest Bayesian information criterion (Schwarz,
    1978). Each component holds at least ten pixels per band.
    """

    def __init__(self, pixels: np.ndarray, max_size: int, seed: int, monitor: Monitor) -> None:
        moments = Moments.from_pixels(pixels)
        self._bands = sorted(set(range(len(pixels))) - set(redundant_bands(moments)))
        self._mean = moments.mean[self._bands, None]
        self._deviation = moments.std[self._bands, None]
        self._forms: QuadraticForms | None = None
        self.size = 1
        values = self._standardise(pixels)
        min_pixels = PIXELS_PER_BAND * max(len(self._bands), 1)
        max_size = min(max_size, moments.count // min_pixels) if self._bands else 1
        if max_size < 2:
            return
        # The floor stops a component from collapsing on to one level of a band that has few.
        floor = np.diag([max(np.diff(np.unique(band)).min() ** 2 / 4, 1e-6) for band in values])
        parameters = 1 + len(values) + len(values) * (len(values) + 1) / 2
        random = np.random.default_rng(seed)
        best_bic = np.inf
        for size in range(1, max_size + 1):
            for _ in range(_STARTS if size > 1 else 1):
                fit = _fit(values, _kmeans_start(values, size, random), floor, min_pixels, monitor)
                if fit is None:
                    continue
                forms, deviance = fit
                bic = deviance + size * parameters * np.log(moments.count)
                if bic < best_bic:
                    best_bic = bic
                    self._forms = forms
                    self.size = size
            if self.size < size - 1:  # two sizes in a row were no better
                break

    def components(self, pixels: np.ndarray) -> np.ndarray:
        """The most likely component of each of the (bands, n) pixels."""
        if self._forms is None:
            return np.zeros(pixels.shape[1], np.uint8)
        return self._forms.argmin(self._standardise(pixels))

    def _standardise(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels[self._bands] - self._mean) / self._deviation


def _kmeans_start(values: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Initial (components, n) responsibilities, from a few iterations of k-means."""
    pixels = PixelSample(values)
    kmeans(pixels, kmeans_plusplus(pixels, size, random), Stopping(1, 5), SILENT)
    return (pixels.labels == np.arange(size)[:, None]).astype(np.float64)


def _fit(
    values: np.ndarray, responsibilities: np.ndarray, floor: np.ndarray, min_pixels: int, monitor: Monitor
) -> tuple[QuadraticForms, float] | None:
    """Expectation-maximisation. Gives the components and -2 ln(likelihood), or None if one ends up too small."""
    count = values.shape[1]
    previous = np.inf
    for _ in range(_ITERATIONS):
        monitor.check()
        weights = responsibilities.sum(axis=1)
        if weights.min() <= len(values):
            return None
        means = responsibilities @ values.T / weights[:, None]
        centred = (values - mean[:, None] for mean in means)
        scatters = [(steps * share) @ steps.T for steps, share in zip(centred, responsibilities)]
        whiteners = whitening_matrices(np.array(scatters) / weights[:, None, None] + floor)
        offsets = -2 * (np.log(np.einsum("kii->ki", whiteners)).sum(axis=1) + np.log(weights / count))
        forms = QuadraticForms(means, whiteners, offsets - offsets.min())
        scores = -0.5 * (forms.costs(values) + offsets.min())
        responsibilities = memberships(scores)
        deviance = -2 * float((scores.max(axis=0) - np.log(responsibilities.max(axis=0))).sum())
        if previous - deviance < _TOLERANCE * count:
            break
        previous = deviance
    sizes = np.bincount(responsibilities.argmax(axis=0), minlength=len(responsibilities))
    return (forms, deviance) if sizes.min() >= min_pixels else None
