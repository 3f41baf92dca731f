"""Smoothed histograms of one band, and counting their peaks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MIN_VALUES = 30  # to say anything of a distribution
_BINS = 128
_VALLEY = 0.55  # a valley must be below this share of the lower peak
_MIN_MODE = 0.1  # the minimum share of the pixels in a mode
_CHANCE = 1.7  # times the square root of a Gaussian-weighted count, this gives two standard deviations


@dataclass(frozen=True, eq=False)
class Histogram:
    """A histogram of one band, with the bandwidth for a Gaussian kernel density estimate."""

    centres: np.ndarray
    counts: np.ndarray
    width: float  # of the smoothing, in bins

    @classmethod
    def from_values(cls, values: np.ndarray, areas: np.ndarray) -> Histogram:
        """Bin (n,) values, sorted by their training `areas` and then in reading order.

        The outer 1 % at each end are dropped as outliers.
        """
        ordered = np.sort(values).astype(np.float64)
        ordered = ordered[len(ordered) // 100 : len(ordered) - len(ordered) // 100]
        count = len(ordered)
        gaps = np.diff(ordered)
        if not gaps.any():
            return cls(ordered[:1], np.array([count]), 1)
        # Silverman's bandwidth, but no finer than the band's own levels, or than its noise from one pixel to the
        # next. Otherwise a coarsely quantised band would show a peak for each level.
        steps = np.abs(np.diff(values.clip(ordered[0], ordered[-1]).astype(np.float64)))[np.diff(areas) == 0]
        noise = steps.mean() if len(steps) >= MIN_VALUES else 0
        deviation = min(ordered.std(), (ordered[3 * count // 4] - ordered[count // 4]) / 1.34 or np.inf)
        levels = np.sort(gaps[gaps > 0])
        width = max(0.9 * deviation * count**-0.2, 0.75 * levels[(len(levels) - 1) // 2], 0.45 * noise)
        low = ordered[0] - 2.5 * width
        step = (ordered[-1] - ordered[0] + 5 * width) / _BINS
        counts = np.bincount(np.minimum((ordered - low) / step, _BINS - 1).astype(np.intp), minlength=_BINS)
        return cls(low + step * (np.arange(_BINS) + 0.5), counts, max(width / step, 1))

    def smoothed(self, widening: float = 1) -> np.ndarray:
        """The kernel-weighted count at each bin, with the bandwidth multiplied by `widening`."""
        weights = np.exp(-0.5 * (np.arange(1 - len(self.counts), len(self.counts)) / (self.width * widening)) ** 2)
        return np.convolve(weights, self.counts, "valid")


def count_modes(values: np.ndarray, areas: np.ndarray) -> int:
    """The number of histogram peaks that are separated by valleys too deep to be chance.

    The arguments are those of `Histogram.from_values`. A wider bandwidth is tried too, to find low, broad peaks.
    """
    if len(values) < MIN_VALUES:
        return 1
    histogram = Histogram.from_values(values, areas)
    return max(_count_peaks(histogram.smoothed(w), histogram.counts, _MIN_MODE * len(values)) for w in (1, 1.5))


def _count_peaks(heights: np.ndarray, counts: np.ndarray, min_count: float) -> int:
    """Cut at the deepest valley that has enough values on both sides, and look again in each part."""
    peaks = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    valleys = (heights < _VALLEY * peaks) & (peaks - heights > _CHANCE * np.sqrt(peaks + heights))
    valleys &= (counts.cumsum() >= min_count) & (counts.sum() - counts.cumsum() >= min_count)
    if not valleys.any():
        return 1
    cut = int(np.where(valleys, heights, np.inf).argmin()) + 1
    return _count_peaks(heights[:cut], counts[:cut], min_count) + _count_peaks(heights[cut:], counts[cut:], min_count)
