"""Empty bands, and gaps: pixels that have data in some bands only, and so cannot be classified."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..bands import Bands
from ..errors import CovermapError, listed
from ..monitor import Monitor
from .probes import CLOSE_LOOK, FIRST_LOOK, Box, Read, pieces, sample

_MIN_KEPT = 0.5  # of the pixels that a typical band covers


def empty_bands(
    read: Read, declare_nodata: Sequence[bool], extent: Box, monitor: Monitor, first_look: int = FIRST_LOOK
) -> list[int]:
    """The indices of the bands that hold nothing but nodata or, where they declare none, 0.

    Only those that look empty in a few patches are read in full.
    """

    def still_empty(bands: list[int], values: np.ndarray, valid: np.ndarray) -> list[int]:
        return [
            band
            for band, plane, is_valid in zip(bands, values, valid)
            if not (is_valid.any() if declare_nodata[band] else plane[is_valid].any())
        ]

    empty = list(range(len(declare_nodata)))
    for patches in (first_look, CLOSE_LOOK):
        empty = still_empty(empty, *sample(read, empty, extent, patches)) if empty else []
    for box in monitor.each(pieces(extent, len(empty) or 1)):
        if not empty:
            break
        empty = still_empty(empty, *read(empty, box))
    return empty


def kept_share(valid: np.ndarray) -> float:
    """For `valid` (bands, n), the pixels that are complete, as a share of those that the median band has.

    The median leaves aside a band that reaches further than the rest, such as elevation.
    """
    counts = np.sort(np.count_nonzero(valid, axis=1))
    typical = counts[len(counts) // 2 if len(counts) > 2 else 0]
    return np.count_nonzero(valid.all(axis=0)) / typical if typical else 1.0


def costs_most(valid: np.ndarray) -> bool:
    """Whether the gaps in `valid` (bands, n) would leave less than half of a map."""
    return kept_share(valid) < _MIN_KEPT


def require_coverage(valid: np.ndarray, bands: Bands, name: str, other_remedies: str) -> None:
    """Refuse the image `name` if its gaps, `valid` (bands, n), would cost most of the map."""
    if not costs_most(valid):
        return
    shares = np.count_nonzero(valid, axis=1) / np.count_nonzero(valid.any(axis=0))
    worst = [f"{bands.describe(i)} {1 - shares[i]:.0%}" for i in np.argsort(shares, kind="stable") if shares[i] < 1]
    raise CovermapError(
        f"{name} has gaps in some of its bands, which would leave only about {kept_share(valid):.0%} of the map. The "
        f"shares missing are: {listed(worst, 5)}. For a stack of dates, run 'Fill gaps' (fillgaps) first. "
        f"{other_remedies}"
    )
