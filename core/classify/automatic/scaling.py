"""Putting bands of any unit and distribution on one scale."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import documents

_PERCENTILES = (2, 50, 98)  # the outer two are about four standard deviations apart in a normal distribution
_SKEWED = 3.0  # upper tail over lower tail. Speckle has 3.4 with two looks, and a normal distribution has 1.
_TAIL = 4.0  # standard deviations, beyond which values are drawn in


@dataclass(frozen=True, eq=False)
class BandScaling:
    """Robust standard scores. The order of a band's values is kept, and each array is (bands,).

    A positive band with a long upper tail, such as radar power, is replaced by its logarithm first.
    """

    log_offset: np.ndarray  # added before the logarithm; 0 for a band that stays linear
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def from_pixels(cls, pixels: np.ndarray) -> BandScaling:
        """The scaling that suits a sample of an image's pixels, (bands, n)."""
        log_offset, centre, scale = np.zeros((3, len(pixels)))
        for band, stored in enumerate(pixels):
            values = stored.astype(np.float64)
            low, middle, high = np.percentile(values, _PERCENTILES)
            if values.min() >= 0 and 0 < low < middle and high - middle > _SKEWED * (middle - low):
                log_offset[band] = low / 2
                low, middle, high = np.log(np.array([low, middle, high]) + log_offset[band])
            centre[band] = middle
            scale[band] = (high - low) / 4 or np.ptp(values) / 4 or 1
        return cls(log_offset, centre, scale)

    def transform(self, values: np.ndarray, out: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The scores of `values` (bands, n), in the float32 array `out`. They are 0 where `valid` (n,) is false."""
        invalid = np.empty(0, np.intp) if valid is None else np.flatnonzero(~valid)
        working = np.result_type(values.dtype, np.float32)
        largest = np.finfo(working).max
        with np.errstate(over="ignore", invalid="ignore"):  # pixels that are not valid may hold anything
            for band, scores in enumerate(out):
                plane = values[band].astype(working)
                if self.log_offset[band]:
                    np.log(np.clip(plane, 0, largest / 2) + working.type(self.log_offset[band]), out=plane)
                plane -= working.type(self.centre[band])
                plane /= working.type(self.scale[band])
                plane[invalid] = 0
                far = np.flatnonzero(np.abs(plane) > _TAIL)
                excess = np.minimum(np.abs(plane[far]) - _TAIL, largest)
                plane[far] = np.copysign(_TAIL + np.log(1 + excess), plane[far])
                scores[:] = plane
        return out

    def to_json(self) -> dict[str, Any]:
        """The scaling as arrays by name."""
        return {"log_offset": self.log_offset, "centre": self.centre, "scale": self.scale}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], bands: int) -> BandScaling:
        """Read and check what `to_json` gave."""
        log_offset, centre, scale = (documents.numbers(stored, key, bands) for key in ("log_offset", "centre", "scale"))
        if (scale <= 0).any() or (log_offset < 0).any():
            raise ValueError("every 'scale' should be above 0, and no 'log_offset' below 0")
        return cls(log_offset, centre, scale)
