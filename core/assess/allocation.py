"""How many points to draw, and from which strata."""

from __future__ import annotations

import math

import numpy as np


def sample_size(pixels: np.ndarray, accuracies: np.ndarray, standard_error: float, stratified: bool = True) -> int:
    """The size that should give overall accuracy that standard error (Cochran; Olofsson et al. 2014, equation 13)."""
    shares = pixels / pixels.sum()
    overall = shares @ accuracies
    deviation = shares @ np.sqrt(accuracies * (1 - accuracies)) if stratified else math.sqrt(overall * (1 - overall))
    return max(math.ceil((deviation / standard_error) ** 2 - 1e-9), 1)


def allocate(size: int, weights: np.ndarray, available: np.ndarray, minimum: int = 0) -> np.ndarray:
    """Whole numbers in proportion to `weights`, each from `minimum` to what is available, that add up to `size`.

    The minimum is lowered if `size` cannot pay for it. The sum is less only if the weighted strata run out.
    """
    while np.minimum(minimum, available).sum() > size:
        minimum = min(minimum - 1, size)
    least = np.minimum(minimum, available)
    most = np.where(weights > 0, available, least)
    if most.sum() <= size:
        return most
    low, high = 0.0, float((most[weights > 0] / weights[weights > 0]).max())
    for _ in range(200):  # bisect for the factor at which the clipped shares add up
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(middle * weights, least, most).sum() <= size else (low, middle)
    shares = np.clip(low * weights, least, most)
    counts = np.floor(shares + 1e-9).astype(np.int64)
    counts[np.argsort(np.where(counts < most, counts - shares, 1), kind="stable")[: size - counts.sum()]] += 1
    return counts
