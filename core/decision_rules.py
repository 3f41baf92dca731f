"""The five textbook decision rules. Each scores every signature; a class scores as its best subclass."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from .arrays import chunk_length, first_highest, look_up, spans
from .classifier import Classifier
from .covariance import usable_covariances, within_class
from .errors import CovermapError, listed
from .monitor import Monitor
from .quadrics import Quadrics
from .signatures import Signatures


class Rule(Enum):
    MAXIMUM_LIKELIHOOD = "Maximum likelihood"
    MAHALANOBIS = "Mahalanobis distance"
    MINIMUM_DISTANCE = "Minimum distance"
    PARALLELEPIPED = "Parallelepiped"
    SPECTRAL_ANGLE = "Spectral angle"


class Priors(Enum):
    EQUAL = "Equal"
    TRAINING_SHARE = "Share of the training pixels"
    TABLE = "From the table"


class Overlap(Enum):
    LIKELIEST = "The likeliest box"
    FIRST = "The first box"
    UNCLASSIFIED = "Unclassified"


@dataclass(frozen=True)
class RuleOptions:
    rule: Rule = Rule.MAXIMUM_LIKELIHOOD
    priors: Priors = Priors.EQUAL
    prior_table: Mapping[object, float] | None = None  # by class code or name
    pooled: bool = False
    shrink: bool = True
    reject_probability: float | None = None
    max_distance: float | None = None
    max_angle: float | None = None  # degrees
    box_deviations: float | None = None  # None: from minimum to maximum
    overlap: Overlap = Overlap.LIKELIEST
    fill_gaps: bool = False


def build_rule(signatures: Signatures, options: RuleOptions, monitor: Monitor) -> Classifier:
    rule = options.rule
    for value, name, users in (
        (options.reject_probability, "rejection probability", (Rule.MAXIMUM_LIKELIHOOD, Rule.MAHALANOBIS)),
        (options.max_distance, "greatest distance", (Rule.MAHALANOBIS, Rule.MINIMUM_DISTANCE)),
        (options.max_angle, "greatest angle", (Rule.SPECTRAL_ANGLE,)),
        (options.priors is not Priors.EQUAL, "choice of priors", (Rule.MAXIMUM_LIKELIHOOD, Rule.PARALLELEPIPED)),
    ):
        if value and rule not in users:
            monitor.warn(f"The {name} has no effect on the {rule.value.lower()} rule.")
    if rule is Rule.MINIMUM_DISTANCE:
        return MinimumDistance(signatures, options.max_distance)
    if rule is Rule.SPECTRAL_ANGLE:
        return SpectralAngle(signatures, options.max_angle)
    if rule is Rule.PARALLELEPIPED:
        return Parallelepiped(signatures, options, monitor)
    return Gaussian(signatures, options, monitor)


class SignatureRule(Classifier):
    def __init__(self, signatures: Signatures) -> None:
        self.legend = signatures.legend
        self._owners: np.ndarray = np.append(signatures.owners, len(self.legend)).astype(self.index_type)
        self._has_subclasses = len(signatures.members) > len(self.legend)

    @abstractmethod
    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        """(signatures, n)."""

    @abstractmethod
    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        """An index for each pixel; the number of signatures where it is unclassified."""

    def scores(self, pixels: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        scores = self.signature_scores(pixels, dtype)
        if not self._has_subclasses:
            return scores
        return np.array([scores[self._owners[:-1] == index].max(axis=0) for index in range(len(self.legend))])

    def labels(self, pixels: np.ndarray) -> np.ndarray:
        best = self.best_signature(pixels)
        return look_up(self._owners, best) if self._has_subclasses else best


class QuadricRule(SignatureRule):
    """A rule whose scores are -cost / (2 variance)."""

    def __init__(self, signatures: Signatures, quadrics: Quadrics, variance: float, bands: list[int] | None = None):
        super().__init__(signatures)
        self._quadrics, self._variance = quadrics, variance
        self._bands = slice(None) if bands is None or len(bands) == len(signatures.bands) else bands

    @property
    def rejects(self) -> bool:
        return self._quadrics.limit is not None

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        scores = self._quadrics.relative_costs(pixels[self._bands], dtype)
        scores *= -0.5 / self._variance
        return scores

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        return self._quadrics.cheapest(pixels[self._bands])


class Gaussian(QuadricRule):
    """Mahalanobis: cost = d². Maximum likelihood: cost = d² + ln|C| - 2 ln(prior)."""

    def __init__(self, signatures: Signatures, options: RuleOptions, monitor: Monitor) -> None:
        covariances = usable_covariances(signatures, monitor, options.shrink, options.pooled)
        whiteners, offsets, limits = covariances.whiteners, np.zeros(len(signatures.members)), []
        if options.rule is not Rule.MAHALANOBIS:
            offsets -= 2 * (np.log(np.einsum("kii->ki", whiteners)).sum(axis=1) + np.log(_priors(signatures, options)))
        elif options.max_distance:
            limits.append(options.max_distance**2)
        if options.reject_probability and options.rule is not Rule.PARALLELEPIPED:
            from scipy.special import chdtri

            limits.append(float(chdtri(len(covariances.bands), options.reject_probability)))
        means = signatures.means[:, covariances.bands]
        quadrics = Quadrics(means, whiteners, offsets - offsets.min(), min(limits, default=None))
        super().__init__(signatures, quadrics, 1.0, covariances.bands)


class MinimumDistance(QuadricRule):
    """Memberships are those of equal, round Gaussians with the mean within-class variance."""

    def __init__(self, signatures: Signatures, max_distance: float | None = None) -> None:
        quadrics = Quadrics.euclidean(signatures.means, max_distance**2 if max_distance else None)
        variance = np.diag(within_class(signatures).covariance).mean() or signatures.means.var(axis=0).mean() or 1.0
        super().__init__(signatures, quadrics, float(variance))


class SpectralAngle(SignatureRule):
    """Memberships are those of Gaussians in the angle, with the classes' own scatter about their directions."""

    def __init__(self, signatures: Signatures, max_angle: float | None) -> None:
        super().__init__(signatures)
        means, bands = signatures.means, len(signatures.bands)
        lengths = np.linalg.norm(means, axis=1)
        if bands < 2:
            raise CovermapError("The spectral angle needs two bands or more. Choose another rule.")
        if not lengths.all():
            zero = listed(map(signatures.describe, np.flatnonzero(lengths == 0)))
            raise CovermapError(f"The mean of {zero} is 0 in every band, so it has no angle. Choose another rule.")
        self._directions = means / lengths[:, None]
        # Among vectors of one length, the nearest to a pixel is the one at the smallest angle.
        self._quadrics = Quadrics.euclidean(self._directions * lengths.mean())
        self._least_cosine = np.cos(np.radians(max_angle)) if max_angle else None
        across = [
            (np.trace(moments.covariance) - direction @ moments.covariance @ direction) / length**2
            for moments, direction, length in zip(signatures.moments, self._directions, lengths)
        ]
        self._variance = max(float(np.average(across, weights=signatures.counts)) / (bands - 1), 1e-8)

    @property
    def rejects(self) -> bool:
        return self._least_cosine is not None

    def _cosines(self, pixels: np.ndarray) -> np.ndarray:
        values = pixels.astype(np.float64)
        lengths = np.sqrt(np.einsum("bn,bn->n", values, values))
        return np.einsum("kb,bn->kn", self._directions, values) / np.where(lengths > 0, lengths, 1)

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        return (np.arccos(self._cosines(pixels).clip(-1, 1)) ** 2 * (-0.5 / self._variance)).astype(dtype)

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        best, none = self._quadrics.cheapest(pixels), len(self._directions)
        if not pixels[0].all():
            best[~pixels.any(axis=0)] = none  # a pixel of zeros has no direction
        if self._least_cosine is not None:
            for span in spans(len(best), chunk_length(4 * none)):
                best[span][self._cosines(pixels[:, span]).max(axis=0) < self._least_cosine] = none
        return best


class Parallelepiped(SignatureRule):
    """A pixel belongs only to the boxes that hold it, edges included: by likelihood if that is in use, else equally."""

    def __init__(self, signatures: Signatures, options: RuleOptions, monitor: Monitor) -> None:
        super().__init__(signatures)
        self._options = options
        if options.box_deviations:
            reach = options.box_deviations * np.array([moments.deviation for moments in signatures.moments])
            self._low, self._high = signatures.means - reach, signatures.means + reach
        else:
            self._low = np.array([moments.minimum for moments in signatures.moments])
            self._high = np.array([moments.maximum for moments in signatures.moments])
        needed = options.overlap is Overlap.LIKELIEST or options.fill_gaps
        self._likelihood = Gaussian(signatures, options, monitor) if needed else None

    @property
    def rejects(self) -> bool:
        return not self._options.fill_gaps or self._options.overlap is Overlap.UNCLASSIFIED

    def _inside(self, pixels: np.ndarray) -> np.ndarray:
        """(signatures, n). The comparisons are made in the pixels' own type, which is much the quickest."""
        low, high = _edges_as(self._low, self._high, pixels.dtype)
        inside = np.empty((len(low), pixels.shape[1]), bool)
        for span in spans(pixels.shape[1], chunk_length(len(pixels))):
            chunk = pixels[:, span]
            for index in range(len(low)):
                within = chunk >= low[index]
                within &= chunk <= high[index]
                np.bitwise_and.reduce(within.view(np.uint8), axis=0, out=inside[index, span].view(np.uint8))
        return inside

    def signature_scores(self, pixels: np.ndarray, dtype: type) -> np.ndarray:
        inside = self._inside(pixels)
        gaps = ~inside.any(axis=0)
        scores = self._likelihood.signature_scores(pixels, dtype) if self._likelihood else np.zeros(inside.shape, dtype)
        if self._options.overlap is not Overlap.LIKELIEST:
            scores *= gaps
        scores[~(inside | gaps)] = -np.inf
        return scores

    def best_signature(self, pixels: np.ndarray) -> np.ndarray:
        best = np.empty(pixels.shape[1], np.uint8 if len(self._low) < 254 else np.uint16)
        for span in spans(len(best), (1 << 23) // len(self._low)):
            chunk = pixels[:, span]
            by_likelihood = self._likelihood if self._options.overlap is Overlap.LIKELIEST else None
            if by_likelihood and (self._inside(chunk[:, ::257]).sum(axis=0) > 1).mean() > 0.4:
                best[span] = self._likeliest_first(chunk, by_likelihood)
            else:
                best[span] = self._boxes_first(chunk)
        return best

    def _boxes_first(self, pixels: np.ndarray) -> np.ndarray:
        """Quick where boxes seldom overlap: only the pixels that they leave open are scored."""
        inside, overlap = self._inside(pixels), self._options.overlap
        none = len(inside)
        rank = np.arange(none, 0, -1, dtype=np.uint8 if none < 254 else np.uint16)[:, None]
        best = none - (inside * rank).max(axis=0)
        last = (inside * rank[::-1]).max(axis=0)  # one more than the last box's index, and 0 in a gap
        gaps, shared = last == 0, last > best + 1
        if overlap is Overlap.UNCLASSIFIED:
            best[shared & (look_up(self._owners, best) != look_up(self._owners, last - 1))] = none
        if self._likelihood is not None:
            unsettled = np.flatnonzero((shared & (overlap is Overlap.LIKELIEST)) | (gaps & self._options.fill_gaps))
            best[unsettled] = self._likeliest_first(pixels.take(unsettled, axis=1), self._likelihood)
        return best

    def _likeliest_first(self, pixels: np.ndarray, likelihood: Gaussian) -> np.ndarray:
        """The likeliest class of all nearly always holds the pixel. Only the exceptions need every box and score."""
        best, held = likelihood.best_signature(pixels), np.ones(pixels.shape[1], bool)
        edges = np.concatenate(_edges_as(self._low, self._high, pixels.dtype), axis=2).transpose(1, 0, 2).copy()
        for span in spans(len(best), chunk_length(8)):
            own = best[span].astype(np.intp)
            for values, pairs in zip(pixels[:, span], edges):
                low, high = (edge.take(own, mode="clip") for edge in pairs.T)
                held[span] &= (values >= low) & (values <= high)
        outside = np.flatnonzero(~held)
        inside = self._inside(pixels.take(outside, axis=1))
        scores = likelihood.signature_scores(pixels.take(outside, axis=1), np.float64)
        in_a_gap = best[outside] if self._options.fill_gaps else len(inside)
        best[outside] = np.where(inside.any(axis=0), first_highest(np.where(inside, scores, -np.inf)), in_a_gap)
        return best


def _edges_as(low: np.ndarray, high: np.ndarray, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the boxes in another type, moved inward so that they hold exactly the same values of that type."""
    if dtype.kind == "f":
        near_low, near_high = low.astype(dtype), high.astype(dtype)
        low = np.where(near_low < low, np.nextafter(near_low, dtype.type(np.inf)), near_low)
        high = np.where(near_high > high, np.nextafter(near_high, dtype.type(-np.inf)), near_high)
    else:
        least, most = max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
        empty = (low > most) | (high < least)
        low = np.where(empty, 1, np.ceil(low).clip(least, most)).astype(dtype)
        high = np.where(empty, 0, np.floor(high).clip(least, most)).astype(dtype)
    return low[:, :, None], high[:, :, None]


def _priors(signatures: Signatures, options: RuleOptions) -> np.ndarray:
    """Each signature's prior: its class's, divided among the subclasses by their pixels."""
    legend, counts, owners = signatures.legend, signatures.counts, signatures.owners
    totals = np.bincount(owners, counts)
    weights = totals if options.priors is Priors.TRAINING_SHARE else np.ones(len(legend))
    if options.priors is Priors.TABLE:
        weights = legend.per_class(options.prior_table or {}, "table of priors")
        if (weights <= 0).any():
            zero = listed(entry for entry, weight in zip(legend, weights) if weight <= 0)
            raise CovermapError(f"The prior of {zero} must be above 0. To leave a class out, delete its signature.")
    return (weights / weights.sum())[owners] * counts / totals[owners]
