"""Interpolation in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..cancellation import checkpoint


def interpolate(values: np.ndarray, times: Sequence[float]) -> np.ndarray:
    """A copy of `values`, (dates, pixels), with each NaN filled as `numpy.interp` would fill it.

    That is on the straight line between the nearest known values before and after it, and at either end the nearest
    known value. A pixel with no known value stays NaN. `times` must not decrease.
    """
    missing = np.isnan(values)
    filled = values.copy()
    previous_times = np.empty(values.shape)
    time_before = np.full(values.shape[1], np.nan)
    for date, time in enumerate(times):  # carry the last known value forward
        checkpoint()
        if date:
            np.copyto(filled[date], filled[date - 1], where=missing[date])
        time_before = np.where(missing[date], time_before, time)
        previous_times[date] = time_before

    value_after = np.full(values.shape[1], np.nan)
    time_after = np.full(values.shape[1], np.nan)
    for date in reversed(range(len(values))):
        gaps = np.flatnonzero(missing[date])
        before = filled[date, gaps]
        after = value_after[gaps]
        start = previous_times[date, gaps]
        span = time_after[gaps] - start
        weight = np.divide(times[date] - start, span, out=np.full(len(gaps), 0.5), where=span > 0)
        between = before + weight * (after - before)
        filled[date, gaps] = np.where(np.isnan(between), np.fmax(before, after), between)
        np.copyto(value_after, values[date], where=~missing[date])
        np.copyto(time_after, times[date], where=~missing[date])
    return filled
