"""Reading class maps: ours or another program's, integer or float."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core import limits
from ...core.errors import CovermapError
from ...core.legend import MAX_CODE, Legend
from ...core.numeric.arrays import histogram, look_up
from ..blocks.engine import Engine, require_pixels
from ..gdal_calls import open_raster
from ..grid import Grid, Window
from ..image import Image
from .legend_files import StoredLegend, read_legend


@dataclass(frozen=True, eq=False)
class ClassMap:
    """A one-band raster of class codes, with the legend that its file stores.

    In another program's map, 0 is a class like any other unless its legend calls it unclassified.
    """

    image: Image
    stored: StoredLegend

    @classmethod
    def open(cls, source: Image | str | Path) -> ClassMap:
        """Open a class map and read its stored legend. A raster with several bands is refused."""
        image = source if isinstance(source, Image) else Image.open(source)
        if len(image.used) > 1:
            raise CovermapError(f"{image.name} has {len(image.used)} bands, and a class map has one. Choose the map.")
        stored = read_legend(open_raster(image.path))
        band = image.used[0]
        if stored.nodata is not None and (stored.nodata, stored.nodata) not in band.nodata:
            # Another tool has declared a different nodata value or none, and left ours in the pixels.
            bands = (replace(band, nodata=(*band.nodata, (stored.nodata, stored.nodata))),)
            image = replace(image, all_bands=bands, used=bands)
        return cls(image, stored)

    @property
    def grid(self) -> Grid:
        """The grid on which the map is read."""
        return self.image.grid

    def on(self, grid: Grid) -> ClassMap:
        """The same map, to be read on another grid."""
        return replace(self, image=self.image.on(grid))

    def named_like(self, like: ClassMap) -> ClassMap:
        """The same map with the class names of `like`, so that the two match by code."""
        names = {code: like.stored.names.get(code, str(code)) for code in self.stored.names}
        return replace(self, stored=replace(self.stored, names=names))

    @cached_property
    def nodata(self) -> int:
        """The value that `read` gives for nodata: the file's own if the map can be read as bytes, else 65535."""
        ranges = self.image.used[0].nodata
        is_byte = self.image.dtype == np.uint8 and len(ranges) == 1 and ranges[0][0] in range(256)
        return int(ranges[0][0]) if is_byte else 65535

    @property
    def span(self) -> int:
        """How many different values `read` could give."""
        return 256 if self.nodata < 256 else 65536

    def read(self, window: Window) -> np.ndarray:
        """The (rows, columns) class codes in a window, as uint8 or uint16. A value that is no code is an error."""
        block = self.image.read(window)
        values = block.values[0]
        all_valid = block.valid.all()
        if values.dtype == np.uint8:
            codes = values if self.span == 256 else values.astype(np.uint16)
        else:
            values = values if all_valid else np.where(block.valid, values, 0)
            codes = values.astype(np.uint16)
            highest = MAX_CODE + 1 if self.stored.unclassified == MAX_CODE + 1 else MAX_CODE
            wrong = (codes != values) | (codes > highest)
            if wrong.any():
                raise CovermapError(
                    f"{self.image.name} holds the value {values[wrong][0]:g}, and class codes are whole numbers from 0 "
                    f"to {MAX_CODE}. Check that it is a class map; if that value means nodata, set it as the layer's."
                )
        if not all_valid:
            codes[~block.valid] = self.nodata
        return codes

    def count_classes(self, engine: Engine) -> ClassCounts:
        """Read the whole map to find its classes and count their pixels."""
        counts = sum(engine.map(lambda window: histogram(self.read(window)), engine.windows(self.image, 6)))
        return self.tally(np.asarray(counts))

    def refuse_too_many(self, counts: np.ndarray) -> None:
        """Raise an error if `counts`, the pixels of each value, shows more classes than a legend may have."""
        found = int(np.count_nonzero(counts))
        if found > limits.CLASSES + 2:  # unclassified and nodata are not classes
            limits.require_at_most(
                found, limits.CLASSES, f"different values in {self.image.name}", "Is it a class map?"
            )

    def tally(self, counts: np.ndarray) -> ClassCounts:
        """The legend and class counts, from the (span,) counts of the values that `read` gave."""
        stored = self.stored
        require_pixels(self.image, counts.sum() - counts[self.nodata])
        codes = {int(code) for code in np.flatnonzero(counts)} | set(stored.names if stored.is_ours else ())
        codes -= {self.nodata, stored.unclassified}
        self.refuse_too_many(counts)
        names = {code: stored.names.get(code, str(code)) for code in codes}
        legend = Legend.from_names(names, stored.colours)
        table: np.ndarray = np.full(self.span, legend.unclassified_index, legend.index_type)
        held = [code for code in legend.codes if code < self.span]
        table[held] = range(len(held))
        table[self.nodata] = legend.nodata_index
        return ClassCounts(self, legend, table, np.bincount(table, counts, legend.index_count).astype(np.int64))


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """A class map whose classes are known, so that it can be read as legend indices."""

    map: ClassMap
    legend: Legend
    table: np.ndarray  # (span,) from each value to its legend index
    counts: np.ndarray  # (index_count,) pixels of each legend index

    def read(self, window: Window) -> np.ndarray:
        """The (rows, columns) legend indices in a window."""
        return look_up(self.table, self.map.read(window))
