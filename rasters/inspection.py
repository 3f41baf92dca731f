"""A first look at a file's pixels, to find what it does not declare: its fill, and whether its alpha band is one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.validity import BandFacts, Fill, find_fill, holds_measurements, is_declared, is_measured, recorded_fill
from ..core.validity.probes import CLOSE_LOOK, FIRST_LOOK, Box, sample
from .band_metadata import Band
from .grid import Window
from .reader import Reader, Request

FILL_KEY = "FILL_GROUPS"  # the band metadata in which a stack records its sources' fill


@dataclass(frozen=True)
class Inspection:
    """Looks at some bands of a file. Bands are referred to by their indices in `bands`."""

    reader: Reader
    bands: Sequence[Band]

    @property
    def extent(self) -> Box:
        """The whole file."""
        return Box(0, 0, self.reader.grid.rows, self.reader.grid.columns)

    def read(self, indices: Sequence[int], box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The stored values (bands, rows, columns), and which are neither nodata nor NaN."""
        bands = [self.bands[index] for index in indices]
        request = Request([band.number for band in bands], np.result_type(*{band.dtype for band in bands}))
        values = self.reader.read(self.reader.grid, Window(*box), request, np.ones((box.rows, box.columns), bool))
        return values, holds_data(values, bands)

    def is_true_alpha(self, index: int) -> bool:
        """Whether a band that is tagged alpha is a mask, and not plainly measurements."""
        for count in (FIRST_LOOK, CLOSE_LOOK):
            values, valid = sample(self.read, [index], self.extent, count)
            shown = values[valid & (values > 0)]
            is_opaque = shown.size > values.size // 2 and shown.min() == shown.max() and shown[0] in (255, 65535)
            if is_opaque or (shown.size == values.size and holds_measurements(shown)):
                break
        return not holds_measurements(shown)

    def fill(self, alphas: Sequence[int]) -> tuple[Fill, ...]:
        """The file's fill. `alphas` are the numbers of its true alpha bands, which declare where it has pixels."""
        facts = [
            BandFacts(
                band.identity,
                bool(band.nodata or alphas),
                band.is_bad or band.number in alphas,
                band.items.get(FILL_KEY, ""),
            )
            for band in self.bands
        ]
        if all(band.record for band in facts):
            return recorded_fill(facts, self.read, self.extent)
        # Covermap's own outputs have no collar, and a look at an imported scene's corners would decode whole tiles.
        is_ours = any(band.nodata and "ROLE" in band.items for band in self.bands)
        fills = find_fill(facts, self.read, self.extent, has_edges=not alphas and not is_ours)
        is_unsigned = all(band.dtype.kind == "u" for band in self.bands)
        return tuple(fill for fill in fills if fill.kind != "sentinel" or not is_unsigned)


def holds_data(values: np.ndarray, bands: Sequence[Band]) -> np.ndarray:
    """Which stored values, (bands, rows, columns), are neither their band's nodata nor NaN."""
    return np.array([is_measured(plane[None]) & ~is_declared(plane, band.nodata) for plane, band in zip(values, bands)])
