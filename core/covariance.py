"""Covariances that are safe to invert. Every test and remedy here is independent of the bands' units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .errors import CovermapError, listed
from .moments import Moments, pooled
from .monitor import Monitor
from .signatures import Signatures

PIXELS_PER_BAND = 10  # the textbook minimum for estimating a covariance
_SINGULAR = 1e-9  # the share of a band's variance left unexplained by other bands, below which it adds nothing
_MIN_SHRINKAGE = 0.1  # for a singular class that has enough pixels
_VARIANCE_FLOOR = 1e-4  # of a band's total variance, for a band that varies between classes only


@dataclass(frozen=True, eq=False)
class Covariances:
    """Invertible covariance matrices, and the bands that they cover."""

    bands: list[int]  # the indices of the bands that carry information; the matrices cover these only
    matrices: np.ndarray  # (k, bands, bands): one for each signature, or a single pooled one

    @property
    def whiteners(self) -> np.ndarray:
        """The whitening matrix of each covariance, as (k, bands, bands)."""
        return whitening_matrices(self.matrices)


def whitening_matrices(covariances: np.ndarray) -> np.ndarray:
    """For each covariance C of a (k, bands, bands) array, the lower triangular W with W C Wᵀ = I."""
    deviations = np.sqrt(np.einsum("kii->ki", covariances))
    roots = np.linalg.cholesky(covariances / deviations[:, :, None] / deviations[:, None, :])
    return np.tril(np.linalg.inv(roots)) / deviations[:, None, :]


def shrinkage_weight(samples: int, dimensions: int, minimum: float = 0) -> float:
    """The share of ten samples per dimension that is missing, or `minimum` if that is larger."""
    return max(1 - samples / (PIXELS_PER_BAND * dimensions), minimum)


def shrunk_covariance(covariance: np.ndarray, target: np.ndarray, weight: float) -> np.ndarray:
    """Linear shrinkage of a covariance toward a target of the same shape. A weight of 1 gives the target."""
    return (1 - weight) * covariance + weight * target


def redundant_bands(moments: Moments) -> dict[int, str]:
    """The indices of the bands that are constant or depend linearly on earlier ones, each with the reason."""
    found = {int(band): "is constant" for band in np.flatnonzero(moments.std == 0)}
    varying = np.flatnonzero(moments.std > 0)
    correlation = _correlation(moments.covariance[np.ix_(varying, varying)])
    root = np.zeros_like(correlation)  # a Cholesky factor that skips the dependent columns
    rank = 0
    for place, band in enumerate(varying):
        column = correlation[place:, place] - root[place:, :rank] @ root[place, :rank]
        if column[0] > _SINGULAR:
            root[place:, rank] = column / np.sqrt(column[0])
            rank += 1
        elif moments.count > 2 and (1 - correlation[place, :place] ** 2 <= _SINGULAR).any():
            found[int(band)] = "duplicates another band"
        elif rank < moments.count // 2:  # with fewer pixels, bands look dependent by chance
            found[int(band)] = "is a combination of other bands"
    return dict(sorted(found.items()))


def usable_covariances(
    signatures: Signatures, monitor: Monitor, shrink: bool = True, pool: bool = False
) -> Covariances:
    """An invertible covariance for each signature, or with `pool` one pooled within-class covariance.

    Redundant bands are left out. With `shrink`, a covariance that is singular or has too few pixels is shrunk toward
    the pooled one. Without it, a singular covariance is an error. Every change is logged.
    """
    redundant = redundant_bands(pooled(signatures.moments))
    for reason in dict.fromkeys(redundant.values()):
        bands = listed(signatures.bands.describe(band) for band, why in redundant.items() if why == reason)
        monitor.warn(f"Left out of the covariances: {bands}, which {reason} over the training pixels.")
    kept = [band for band in range(len(signatures.bands)) if band not in redundant]
    if not kept:
        raise CovermapError("Every band is constant over the training pixels, so the classes cannot be told apart.")
    signatures = signatures.select(kept)
    if pool:
        return Covariances(kept, _pooled_covariance(signatures, monitor, shrink)[None])

    enough = PIXELS_PER_BAND * len(kept)
    target = None
    matrices = []
    for index, moments in enumerate(signatures.moments):
        monitor.check()
        singular = _why_singular(moments, signatures)
        shortage = f"has {moments.count:,} pixels, and {len(kept)} bands call for {enough:,}"
        few = shortage if moments.count < enough else ""
        trouble = f"{signatures.describe(index)} {'; it '.join(filter(None, [few, singular]))}"
        if singular and not shrink:
            raise CovermapError(
                f"The covariance cannot be inverted: {trouble}. Switch shrinkage on, add pixels or use fewer bands."
            )
        if not shrink or not (few or singular):
            if few:
                monitor.warn(f"Used as it is, since shrinkage is off: {trouble}.")
            matrices.append(moments.covariance)
            continue
        if target is None:
            target = _pooled_covariance(signatures, monitor, shrink)
        weight = shrinkage_weight(moments.count, len(kept), _MIN_SHRINKAGE if singular else 0)
        matrices.append(shrunk_covariance(moments.covariance, target, weight))
        monitor.warn(f"Covariance shrunk {weight:.0%} toward the pooled one: {trouble}.")
    return Covariances(kept, np.array(matrices))


def within_class(signatures: Signatures) -> Moments:
    """The moments of all pixels about their own class's mean. `count - 1` is the degrees of freedom."""
    freedom = int(signatures.counts.sum()) - len(signatures.members)
    total = pooled(signatures.moments)
    covariance = np.sum([moments.scatter for moments in signatures.moments], axis=0) / max(freedom, 1)
    return Moments(freedom + 1, total.mean, covariance, total.minimum, total.maximum)


def _pooled_covariance(signatures: Signatures, monitor: Monitor, shrink: bool) -> np.ndarray:
    within = within_class(signatures)
    singular = _why_singular(within, signatures)
    if singular and not shrink:
        remedy = "Switch shrinkage on, add pixels or use fewer bands."
        raise CovermapError(f"The pooled covariance cannot be inverted: it {singular}. {remedy}")
    if not shrink or (not singular and within.count >= PIXELS_PER_BAND * len(signatures.bands)):
        return within.covariance
    variances = np.diag(within.covariance)
    variances = np.where(variances > 0, variances, _VARIANCE_FLOOR * np.diag(pooled(signatures.moments).covariance))
    weight = max(_oas_weight(within.covariance / np.sqrt(np.outer(variances, variances)), within.count), 1e-3)
    monitor.warn(f"The pooled covariance {singular or 'has few pixels'}: shrunk {weight:.1%} toward its diagonal.")
    return shrunk_covariance(within.covariance, np.diag(variances), weight)


def _oas_weight(correlation: np.ndarray, count: int) -> float:
    """The oracle-approximating shrinkage of Chen, Wiesel, Eldar and Hero (2010)."""
    squares = (correlation**2).sum()
    trace = np.trace(correlation)
    excess = count * (squares - trace**2 / len(correlation))
    return min((squares + trace**2) / excess, 1.0) if excess > 0 else 1.0


def _why_singular(moments: Moments, signatures: Signatures) -> str:
    """Why the covariance is singular, or '' if it is sound."""
    if moments.count <= len(moments.mean):
        return "has no more pixels than bands"
    redundant = redundant_bands(moments)
    constant = [band for band in redundant if moments.std[band] == 0]
    if redundant:
        bands = listed(map(signatures.bands.describe, constant or redundant), 5)
        return f"is constant in {bands}" if constant else f"has {bands} depending on other bands"
    smallest_eigenvalue = np.linalg.eigvalsh(_correlation(moments.covariance))[0]
    return "has bands that depend on each other" if smallest_eigenvalue < 1e-11 else ""


def _correlation(covariance: np.ndarray) -> np.ndarray:
    deviation = np.sqrt(np.diag(covariance))
    return covariance / deviation / deviation[:, None]
