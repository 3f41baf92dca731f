"""Which values of a mask or a quality layer mark the pixels to leave out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class MaskRule:
    """A pixel is left out if any of the tests that are set holds. With none set, if it is not 0."""

    values: tuple[float, ...] = ()
    bits: tuple[int, ...] = ()  # from 0, the lowest
    threshold: float | None = None  # values at or above it

    def marks(self, mask: np.ndarray) -> np.ndarray:
        """Which pixels of `mask`, of any shape, are to be left out."""
        if self == NOT_ZERO:
            return mask != 0
        marked = np.zeros(mask.shape, bool) if self.threshold is None else mask >= self.threshold
        for value in self.values:
            marked |= mask == value
        if self.bits:
            flags = sum(1 << bit for bit in set(self.bits))
            with np.errstate(invalid="ignore"):  # a stack may hold the flags as floats, with NaN for nodata
                whole = mask.astype(np.int64) if mask.dtype.kind == "f" else mask
            marked |= (whole & np.array(flags, np.uint64).astype(whole.dtype)) != 0
        return marked

    def __str__(self) -> str:
        tests = [f"is {' or '.join(f'{value:g}' for value in self.values)}"] if self.values else []
        if self.bits:
            tests.append(f"has bit {' or '.join(map(str, self.bits))} set")
        if self.threshold is not None:
            tests.append(f"is {self.threshold:g} or more")
        return ", or ".join(tests) or "is not 0"


NOT_ZERO = MaskRule()
SCL_FILL = MaskRule(values=(0, 1))  # Sentinel-2's scene classification: no data, defective
SCL_UNUSABLE = MaskRule(values=(0, 1, 3, 8, 9, 10))  # also cloud shadow, cloud and cirrus
QA_PIXEL_FILL = MaskRule(bits=(0,))  # Landsat Collection 2
QA_PIXEL_UNUSABLE = MaskRule(bits=(0, 1, 2, 3, 4))  # also dilated cloud, cirrus, cloud and shadow
STANDARD_RULES = {  # by the band's name
    "SCL": SCL_UNUSABLE,
    "QA_PIXEL": QA_PIXEL_UNUSABLE,
    "QA60": MaskRule(bits=(10, 11)),  # Sentinel-2 in Earth Engine: opaque cloud, cirrus
}
