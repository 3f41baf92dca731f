"""Which pixels are data. Files and arrays are judged by these same tests."""

from __future__ import annotations

import numpy as np

from . import limits


def is_measured(values: np.ndarray) -> np.ndarray:
    """For values (bands, ...), the pixels (...) where no band is NaN or too large to be a measurement."""
    if values.dtype.kind != "f" or not values.size:
        return np.ones(values.shape[1:], bool)
    limit = min(limits.HUGE, float(np.finfo(values.dtype).max))
    if -limit < values.min() <= values.max() < limit:
        return np.ones(values.shape[1:], bool)
    return (np.abs(values) < limit).all(axis=0)


def may_have_fill(bands: int, declares_nodata: bool) -> bool:
    """Whether pixels that are 0 in every band are an undeclared border, and not measurements."""
    return bands > 1 and not declares_nodata


def is_fill(values: np.ndarray) -> np.ndarray:
    """For values (bands, ...), the pixels (...) that are 0 in every band."""
    return (values == 0).all(axis=0)
