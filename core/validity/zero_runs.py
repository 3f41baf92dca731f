"""Telling a missing date from a dark surface, in an image whose bands do not say which of them belong together.

Both are 0 in several bands in a row. But a band that is dark enough to be cut off at 0 also has values just above 0,
and a surface differs from its surroundings in the other bands too, which a gap does not.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from .values import MIN_DIFFERENT_VALUES

_MIN_RUN = 3  # bands. One or two dark bands are ordinary
_MAX_BANDS_A_DATE = 13  # Sentinel-2's
_MIN_PIXELS = 8  # that show a run
_MAX_RUNS = 32  # the commonest are examined
_MAX_PIXELS = 4096  # that are searched for runs
_NEAR_ZERO = 0.03  # of a band's median. Deep shadow in the visible bands is above it, and clear water's infrared below
_SEPARATE = 3  # times further from other pixels than from each other


def gap_runs(pixels: np.ndarray) -> list[range]:
    """The runs of bands that are a gap wherever they are all 0, judged from a sample of pixels, (bands, n)."""
    count = len(pixels)
    is_clear = np.array([stays_clear_of_zero(band) for band in pixels])
    gaps: list[range] = []
    dark: list[range] = []
    for run in _observed_runs(pixels):
        is_gap = is_clear[run].any() and not (run.stop == count and _is_surface(pixels, run))
        (gaps if is_gap else dark).append(run)
    # The sample may miss a small gap, so every way to cut the bands into equal dates is watched as well.
    for size in range(_MIN_RUN, min(_MAX_BANDS_A_DATE, count // 2) + 1):
        for start in range(0, count, size) if count % size == 0 else ():
            run = range(start, start + size)
            may_be_water = size == _MIN_RUN and run.stop == count  # near infrared and two short-wave bands
            is_dark = any(set(run) <= set(other) for other in dark)
            if is_clear[run].any() and not may_be_water and not is_dark:
                gaps.append(run)
    return list(dict.fromkeys(gaps))


def stays_clear_of_zero(band: np.ndarray) -> bool:
    """Whether a band holds measurements that, but for exact zeros, never come near 0."""
    sizes = np.abs(band[band != 0][:: band.size // _MAX_PIXELS + 1].astype(np.float64))
    if len(np.unique(sizes)) < MIN_DIFFERENT_VALUES:
        return False
    return bool(sizes.min() > _NEAR_ZERO * np.median(sizes))


def _observed_runs(pixels: np.ndarray) -> list[range]:
    """The runs of zeros, short of all the bands, that several pixels have."""
    zeros = pixels == 0
    zeros = zeros[:, (zeros.sum(axis=0) >= _MIN_RUN) & ~zeros.all(axis=0)]
    zeros = zeros[:, :: zeros.shape[1] // _MAX_PIXELS + 1]
    steps = np.diff(zeros.T.astype(np.int8), axis=1, prepend=0, append=0)
    starts = np.nonzero(steps > 0)[1]
    stops = np.nonzero(steps < 0)[1]
    long = stops - starts >= _MIN_RUN
    counts = Counter(map(range, starts[long].tolist(), stops[long].tolist()))
    return [run for run, count in counts.most_common(_MAX_RUNS) if count >= _MIN_PIXELS]


def _is_surface(pixels: np.ndarray, run: range) -> bool:
    """Whether the pixels that are 0 in the last bands are a cover of their own in the bands before those."""
    pixels = pixels[:, pixels[: run.start].any(axis=0)]
    is_zero = ~pixels[run].any(axis=0)
    inside = _thinned(pixels[: run.start, is_zero], 64)
    outside = _thinned(pixels[: run.start, ~is_zero], 1024)
    if inside.shape[1] < 2 or not outside.size:
        return False
    could_be_a_date = len(run) > _MIN_RUN and len(pixels) % len(run) == 0
    if could_be_a_date and (inside.mean(axis=1) > np.median(outside, axis=1)).any():  # not even dark
        return False
    to_outside = _distances(inside, outside).min(axis=1)
    to_inside = np.sort(_distances(inside, inside), axis=1)[:, 1]  # the nearest is the pixel itself
    return bool(np.median(to_outside) > _SEPARATE * np.median(to_inside))


def _thinned(pixels: np.ndarray, count: int) -> np.ndarray:
    return pixels[:, :: pixels.shape[1] // count + 1].astype(np.float64)


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(m, n), between the pixels (bands, m) and (bands, n)."""
    return np.array([np.linalg.norm(second - pixel[:, None], axis=0) for pixel in first.T])
