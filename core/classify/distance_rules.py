"""Maximum likelihood, Mahalanobis distance, minimum distance and the spectral angle."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np

from ..covariance import usable_covariances, within_class
from ..errors import CovermapError, listed
from ..monitor import Monitor
from ..numeric.arrays import chunk_length, chunks, look_up
from ..numeric.quadratic_forms import QuadraticForms
from ..signatures import Signatures
from .classifier import Classifier
from .options import Priors, Rule, RuleOptions


class SignatureRule(Classifier):
    """A decision rule that scores every signature. A class takes the score of its best subclass."""

    def __init__(self, signatures: Signatures) -> None:
        self.legend = signatures.legend
        class_indices = np.append(signatures.class_indices, self.legend.unclassified_index)
        self._class_of: np.ndarray = class_indices.astype(self.legend.index_type)  # by `best_signature`'s index
        self._has_subclasses = len(signatures.members) > len(self.legend)

    @abstractmethod
    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        """The score of each signature, (signatures, n), for pixels (bands, n)."""

    @abstractmethod
    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        """The index of each pixel's best signature, (n,); the number of signatures where it is unclassified."""

    def decision_function(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """The highest score among each class's signatures, (classes, n)."""
        scores = self.signature_scores(pixels, dtype)
        if not self._has_subclasses:
            return scores
        return np.array(
            [scores[np.flatnonzero(self._class_of == index)].max(axis=0) for index in range(len(self.legend))]
        )

    def predict(self, pixels: np.ndarray) -> np.ndarray:
        """The legend index of each pixel's best signature, (n,), or unclassified."""
        best = self.best_signature(pixels)
        return look_up(self._class_of, best) if self._has_subclasses else best


class QuadraticRule(SignatureRule):
    """A rule whose scores are -cost / (2 variance)."""

    def __init__(self, signatures: Signatures, forms: QuadraticForms, variance: float, bands: list[int] | None = None):
        super().__init__(signatures)
        self._forms = forms
        self._variance = variance
        self._bands = slice(None) if bands is None or len(bands) == len(signatures.bands) else bands

    @property
    def rejects(self) -> bool:
        """Whether there is a maximum distance."""
        return self._forms.limit is not None

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        """-cost / (2 variance), plus a constant for each pixel: (signatures, n)."""
        scores = self._forms.relative_costs(pixels[self._bands], dtype)
        scores *= -0.5 / self._variance
        return scores

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        """The signature with the lowest cost, (n,), unless it is beyond the maximum distance."""
        return self._forms.argmin(pixels[self._bands])


class Gaussian(QuadraticRule):
    """The Mahalanobis distance rule, cost = d², and maximum likelihood, cost = d² + ln|C| - 2 ln(prior).

    C is a signature's covariance, and d is the Mahalanobis distance to its mean.
    """

    def __init__(self, signatures: Signatures, options: RuleOptions, monitor: Monitor) -> None:
        covariances = usable_covariances(signatures, monitor, options.shrink, options.pooled)
        offsets = np.zeros(len(signatures.members))
        limits = []
        if options.rule is not Rule.MAHALANOBIS:
            log_determinants = -2 * np.log(np.einsum("kii->ki", covariances.whiteners)).sum(axis=1)
            offsets = log_determinants - 2 * np.log(_priors(signatures, options))
        elif options.max_distance:
            limits.append(options.max_distance**2)
        if options.reject_probability and options.rule is not Rule.PARALLELEPIPED:
            from scipy.special import chdtri

            limits.append(float(chdtri(len(covariances.bands), options.reject_probability)))
        means = signatures.means[:, covariances.bands]
        forms = QuadraticForms(means, covariances.whiteners, offsets - offsets.min(), min(limits, default=None))
        super().__init__(signatures, forms, 1.0, covariances.bands)


class MinimumDistance(QuadraticRule):
    """The nearest mean by Euclidean distance.

    Memberships are those of spherical Gaussians that all have the mean within-class variance.
    """

    def __init__(self, signatures: Signatures, max_distance: float | None = None) -> None:
        forms = QuadraticForms.euclidean(signatures.means, max_distance**2 if max_distance else None)
        variance = np.diag(within_class(signatures).covariance).mean() or signatures.means.var(axis=0).mean() or 1.0
        super().__init__(signatures, forms, float(variance))


class SpectralAngle(SignatureRule):
    """The spectral angle mapper (Kruse et al., 1993): the mean at the smallest angle to the pixel.

    Memberships are those of Gaussians in the angle, with the variance of the training pixels' angles.
    """

    def __init__(self, signatures: Signatures, max_angle: float | None) -> None:
        super().__init__(signatures)
        means = signatures.means
        bands = len(signatures.bands)
        lengths = np.linalg.norm(means, axis=1)
        if bands < 2:
            raise CovermapError("The spectral angle needs two bands or more. Choose another rule.")
        if not lengths.all():
            zero = listed(map(signatures.describe, np.flatnonzero(lengths == 0)))
            raise CovermapError(f"The mean of {zero} is 0 in every band, so it has no angle. Choose another rule.")
        self._directions = means / lengths[:, None]
        # Among vectors of one length, the nearest to a pixel is the one at the smallest angle.
        self._forms = QuadraticForms.euclidean(self._directions * lengths.mean())
        self._min_cosine = np.cos(np.radians(max_angle)) if max_angle else None
        angle_variances = [
            (np.trace(moments.covariance) - direction @ moments.covariance @ direction) / length**2
            for moments, direction, length in zip(signatures.moments, self._directions, lengths)
        ]
        self._variance = max(float(np.average(angle_variances, weights=signatures.counts)) / (bands - 1), 1e-8)

    @property
    def rejects(self) -> bool:
        """Whether there is a maximum angle."""
        return self._min_cosine is not None

    def _cosines(self, pixels: np.ndarray) -> np.ndarray:
        values = pixels.astype(np.float64)
        lengths = np.sqrt(np.einsum("bn,bn->n", values, values))
        return np.einsum("kb,bn->kn", self._directions, values) / np.where(lengths > 0, lengths, 1)

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        """-angle² / (2 variance), (signatures, n)."""
        return (np.arccos(self._cosines(pixels).clip(-1, 1)) ** 2 * (-0.5 / self._variance)).astype(dtype)

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        """The signature at the smallest angle, (n,), unless that is above the maximum or the pixel is all zeros."""
        best = self._forms.argmin(pixels)
        unclassified = len(self._directions)
        if not pixels[0].all():
            best[~pixels.any(axis=0)] = unclassified  # a pixel of zeros has no direction
        if self._min_cosine is not None:
            for span in chunks(len(best), chunk_length(4 * unclassified)):
                best[span][self._cosines(pixels[:, span]).max(axis=0) < self._min_cosine] = unclassified
        return best


def _priors(signatures: Signatures, options: RuleOptions) -> np.ndarray:
    """Each signature's prior: its class's, divided among the subclasses by their pixels."""
    legend = signatures.legend
    owners = signatures.class_indices
    totals = np.bincount(owners, signatures.counts)
    weights = totals if options.priors is Priors.TRAINING_SHARE else np.ones(len(legend))
    if options.priors is Priors.TABLE:
        weights = legend.per_class(options.prior_table or {}, "table of priors")
        if (weights <= 0).any():
            zero = listed(entry for entry, weight in zip(legend, weights) if weight <= 0)
            raise CovermapError(f"The prior of {zero} must be above 0. To leave a class out, delete its signature.")
    return (weights / weights.sum())[owners] * signatures.counts / totals[owners]
