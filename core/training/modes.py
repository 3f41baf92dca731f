"""Smoothed histograms of one band, and counting their peaks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MIN_VALUES = 30  # to say anything of a distribution
_BINS = 128
_VALLEY, _MIN_MODE = 0.55, 0.1  # the highest valley as a share of the lower peak, and a mode's least share of pixels
_CHANCE = 1.7  # times the root of a Gaussian-weighted count, which is two of its deviations


@dataclass(frozen=True, eq=False)
class Histogram:
    centres: np.ndarray
    counts: np.ndarray
    width: float  # of the smoothing, in bins

    @classmethod
    def from_values(cls, values: np.ndarray, fields: np.ndarray) -> Histogram:
        """From pixels in reading order, field by field. The outer 1 % at each end are dropped as strays."""
        ordered = np.sort(values).astype(np.float64)
        ordered = ordered[len(ordered) // 100 : len(ordered) - len(ordered) // 100]
        count, gaps = len(ordered), np.diff(ordered)
        if not gaps.any():
            return cls(ordered[:1], np.array([count]), 1)
        # Silverman's bandwidth, but no finer than the band's own levels, or than its noise from one pixel to the
        # next. Otherwise a coarsely quantised band would show a peak for each level.
        steps = np.abs(np.diff(values.clip(ordered[0], ordered[-1]).astype(np.float64)))[np.diff(fields) == 0]
        noise = steps.mean() if len(steps) >= MIN_VALUES else 0
        deviation = min(ordered.std(), (ordered[3 * count // 4] - ordered[count // 4]) / 1.34 or np.inf)
        levels = np.sort(gaps[gaps > 0])
        width = max(0.9 * deviation * count**-0.2, 0.75 * levels[(len(levels) - 1) // 2], 0.45 * noise)
        low, step = ordered[0] - 2.5 * width, (ordered[-1] - ordered[0] + 5 * width) / _BINS
        counts = np.bincount(np.minimum((ordered - low) / step, _BINS - 1).astype(np.intp), minlength=_BINS)
        return cls(low + step * (np.arange(_BINS) + 0.5), counts, max(width / step, 1))

    def smoothed(self, widening: float = 1) -> np.ndarray:
        """About how many values lie near each bin."""
        weights = np.exp(-0.5 * (np.arange(1 - len(self.counts), len(self.counts)) / (self.width * widening)) ** 2)
        return np.convolve(weights, self.counts, "valid")


def count_modes(values: np.ndarray, fields: np.ndarray) -> int:
    """The peaks that are parted by a valley too deep to be chance. A low, broad one shows only when smoothed more."""
    if len(values) < MIN_VALUES:
        return 1
    histogram = Histogram.from_values(values, fields)
    return max(_modes(histogram.smoothed(w), histogram.counts, _MIN_MODE * len(values)) for w in (1, 1.5))


def _modes(heights: np.ndarray, counts: np.ndarray, least: float) -> int:
    """Cut at the deepest valley that has enough values on both sides, and look again in each part."""
    peaks = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    valleys = (heights < _VALLEY * peaks) & (peaks - heights > _CHANCE * np.sqrt(peaks + heights))
    valleys &= (counts.cumsum() >= least) & (counts.sum() - counts.cumsum() >= least)
    if not valleys.any():
        return 1
    cut = int(np.where(valleys, heights, np.inf).argmin()) + 1
    return _modes(heights[:cut], counts[:cut], least) + _modes(heights[cut:], counts[cut:], least)
