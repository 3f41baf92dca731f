"""How far apart signatures are, pair by pair, taking each as a Gaussian."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..covariance import usable_covariances
from ..moments import pooled
from ..monitor import Monitor
from ..numeric.arrays import chunks
from ..signatures import Signatures

GOOD = 1.9  # the customary limits on the scale of 0 to 2
POOR = 1.7
_BATCH_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class Separability:
    """Symmetric (k, k) arrays over the signatures, with 0 on the diagonal."""

    euclidean: np.ndarray  # between the means, in the image's units
    bhattacharyya: np.ndarray
    jeffries_matusita: np.ndarray  # 0 to 2
    divergence: np.ndarray
    transformed_divergence: np.ndarray  # 0 to 2


def separability(signatures: Signatures, monitor: Monitor) -> Separability:
    """The separability of every pair of signatures. docs/training.md gives the formulas.

    The covariances are those that maximum likelihood would use, so singular ones are shrunk and logged.
    """
    euclidean = np.array([np.linalg.norm(signatures.means - mean, axis=1) for mean in signatures.means])
    distance, divergence = np.zeros((2, *euclidean.shape))
    if pooled(signatures.moments).std.any():  # or else all pixels are alike
        usable = usable_covariances(signatures, monitor)
        means, covariances = standardised(signatures.means[:, usable.bands], usable.matrices)
        inverses = np.linalg.inv(covariances)
        log_determinants = np.linalg.slogdet(covariances)[1]
        pairs = np.array(np.triu_indices(len(means), 1))
        for span in chunks(pairs.shape[1], max(_BATCH_VALUES // covariances[0].size, 1)):
            monitor.check()
            a, b = pairs[:, span]
            step = means[a] - means[b]
            average = (covariances[a] + covariances[b]) / 2
            distance[a, b] = bhattacharyya(step, average, (log_determinants[a] + log_determinants[b]) / 2)
            # D = tr[(C₁ - C₂)(C₂⁻¹ - C₁⁻¹)] / 2 + dᵀ(C₁⁻¹ + C₂⁻¹)d / 2
            covariance_term = np.einsum("pij,pij->p", covariances[a] - covariances[b], inverses[b] - inverses[a])
            mean_term = np.einsum("pi,pij,pj->p", step, inverses[a] + inverses[b], step)
            divergence[a, b] = np.maximum(covariance_term + mean_term, 0) / 2
    distance = distance + distance.T
    divergence = divergence + divergence.T
    return Separability(euclidean, distance, saturated(distance), divergence, saturated(divergence / 8))


def bhattacharyya(step: np.ndarray, average: np.ndarray, log_determinant: np.ndarray) -> np.ndarray:
    """B = dᵀC⁻¹d / 8 + ln(|C| / sqrt(|C₁||C₂|)) / 2, over any leading axes.

    `step` is d, `average` is C = (C₁ + C₂) / 2, and `log_determinant` is the mean of ln|C₁| and ln|C₂|.
    """
    mean_term = (step * np.linalg.solve(average, step[..., None])[..., 0]).sum(axis=-1)
    return np.maximum(mean_term / 8 + (np.linalg.slogdet(average)[1] - log_determinant) / 2, 0)


def saturated(distance: np.ndarray) -> np.ndarray:
    """2(1 - exp(-distance)): Jeffries-Matusita from Bhattacharyya, or transformed divergence from divergence / 8."""
    return -2 * np.expm1(-distance)


def standardised(means: np.ndarray, covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rescale (k, bands) means and (k, bands, bands) covariances so that each band's mean variance is 1.

    This changes no separability measure, and keeps bands in mixed units well conditioned.
    """
    unit = np.sqrt(np.einsum("kii->i", covariances) / len(covariances))
    return means / unit, covariances / unit / unit[:, None]
