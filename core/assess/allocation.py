"""How many points to draw, and from which strata."""

from __future__ import annotations

import math

import numpy as np

from .intervals import Outcome, StratifiedCounts, lower_limit

_BISECTIONS = 200
_OMISSIONS_IN_BUFFER = 0.5  # a cautious guess, as a buffer is meant to catch most of them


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
    floor = np.minimum(minimum, available)
    return allocate_above(size, weights, floor, available)


def allocate_above(size: int, weights: np.ndarray, floor: np.ndarray, available: np.ndarray) -> np.ndarray:
    """The same, with a floor for each stratum, which is kept even if that takes more than `size`."""
    ceiling = np.where(weights > 0, available, floor)
    if floor.sum() >= size:
        return floor
    if ceiling.sum() <= size:
        return ceiling
    low = 0.0
    high = float((ceiling[weights > 0] / weights[weights > 0]).max())
    for _ in range(_BISECTIONS):  # for the factor at which the clipped shares add up
        middle = (low + high) / 2
        if np.clip(middle * weights, floor, ceiling).sum() <= size:
            low = middle
        else:
            high = middle
    shares = np.clip(low * weights, floor, ceiling)
    counts = np.floor(shares + 1e-9).astype(np.int64)
    by_remainder = np.argsort(np.where(counts < ceiling, counts - shares, 1), kind="stable")
    counts[by_remainder[: size - counts.sum()]] += 1
    return counts


def anticipated_shares(pixels: np.ndarray, target: int, accuracy: float, is_buffer: np.ndarray) -> np.ndarray:
    """A guess at one class's share of each stratum, from its user's accuracy, before any point is labelled.

    The map is taken to omit as much of the class as it commits. The omissions are spread by area, except that buffer
    strata get half of them.
    """
    others = np.arange(len(pixels)) != target
    omitted = (1 - accuracy) * pixels[target]
    shares = np.full(len(pixels), omitted / max(pixels[others].sum(), 1))
    if is_buffer.any():
        shares *= 1 - _OMISSIONS_IN_BUFFER
        shares[is_buffer] += _OMISSIONS_IN_BUFFER * omitted / pixels[is_buffer].sum()
    shares[target] = accuracy
    return np.minimum(shares, np.where(others, 0.5, 1))


def relative_margin(pixels: np.ndarray, shares: np.ndarray, counts: np.ndarray, level: float) -> float:
    """Half the width of a class's area interval, over that area, if these points found these shares of the class."""
    anywhere = np.ones(len(pixels), bool)
    hits = Outcome(shares * counts, anywhere)
    misses = Outcome((1 - shares) * counts, anywhere)
    expected = StratifiedCounts(pixels.astype(float), counts, (counts < pixels).astype(float), hits, misses)
    width = 1 - lower_limit(expected.swapped(), level) - lower_limit(expected, level)
    return width / 2 / float(np.average(shares, weights=pixels))


def allocate_for_margin(
    pixels: np.ndarray, shares: np.ndarray, floor: np.ndarray, margin: float, level: float
) -> np.ndarray:
    """The smallest Neyman allocation above a floor that should give one class's area that `relative_margin`."""
    weights = pixels * np.sqrt(shares * (1 - shares))
    low = int(floor.sum())
    high = int(pixels.sum())
    while low < high:
        size = (low + high) // 2
        if relative_margin(pixels, shares, allocate_above(size, weights, floor, pixels), level) <= margin:
            high = size
        else:
            low = size + 1
    return allocate_above(low, weights, floor, pixels)
