"""Tests on single values."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .. import limits

# The near infrared of the aerial photograph in the tests is at its maximum in under 1 % of the pixels. An alpha band
# is opaque in nearly all that it shows, unless its edges are feathered.
_MAX_OPAQUE_SHARE = 0.3
MIN_DIFFERENT_VALUES = 8  # a band with fewer holds flags or classes


def is_measured(values: np.ndarray) -> np.ndarray:
    """For values (bands, ...), the pixels (...) where no band is NaN or too large to be a measurement."""
    if values.dtype.kind != "f" or not values.size:
        return np.ones(values.shape[1:], bool)
    limit = min(limits.HUGE, float(np.finfo(values.dtype).max))
    if -limit < values.min() <= values.max() < limit:
        return np.ones(values.shape[1:], bool)
    return (np.abs(values) < limit).all(axis=0)


def is_declared(plane: np.ndarray, nodata: Iterable[tuple[float, float]]) -> np.ndarray:
    """Which values of one band lie in any of its ranges of nodata, ends included."""
    found = np.zeros(plane.shape, bool)
    for low, high in nodata:
        found |= plane == low if low == high else (plane >= low) & (plane <= high)
    return found


def holds_measurements(sample: np.ndarray) -> bool:
    """Whether values from a band that is tagged alpha are plainly measurements, such as near infrared."""
    values, counts = np.unique(sample[sample > 0], return_counts=True)
    return len(values) >= MIN_DIFFERENT_VALUES and counts.max() < _MAX_OPAQUE_SHARE * counts.sum()
