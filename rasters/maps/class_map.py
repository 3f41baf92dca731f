"""Reading class maps: ours or another program's, integer or float."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core import limits
from ...core.errors import CovermapError
from ...core.legend import MAX_CODE, Legend
from ...core.numeric.arrays import histogram, look_up
from ..blocks.engine import Engine, require_pixels
from ..gdal_calls import open_raster
from ..grid import Grid, Window
from ..image import Image
from .legend_files import RASTER_ENDINGS, StoredLegend, has_namesake, legend_text, read_legend
from .style_files import Palette, read_palette, style_beside

_CLASS_BAND = re.compile(r"(?i)labels?|class(es|ification)?|map|land[ _]?(cover|use)|lulc")  # as products name it


@dataclass(frozen=True, eq=False)
class ClassMap:
    """One band of class codes, with the legend that its file stores.

    In another program's map, 0 is a class like any other unless its legend calls it unclassified.
    """

    image: Image
    stored: StoredLegend

    @classmethod
    def open(cls, source: Image | str | Path, number: int = 0, palette: Palette | None = None) -> ClassMap:
        """Open a class map and read its legend, from the file and then from the style beside it.

        `number` is the band, if there are several; unset, it is the one that is plainly a class map. `palette` is the
        style of a loaded layer, which has the last word.
        """
        image = source if isinstance(source, Image) else Image.open(source, fill=False)
        dataset = open_raster(image.path, image.open_options)
        is_shared = legend_text(dataset) and has_namesake(Path(image.path), RASTER_ENDINGS)
        palettes = [None if is_shared else read_palette(style_beside(image.path), image.name), palette]
        styles = [style for style in palettes if style and style.entries]
        if number or len(image.used) > 1:
            image = image.select([number or (styles[-1].band if styles else _class_band(image, dataset))])
        band = image.used[0]
        stored = read_legend(dataset, band.number)
        for style in styles:
            if style.band == band.number:
                stored = stored.restyled(style)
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
    def value_count(self) -> int:
        """How many different values `read` could give."""
        return 256 if self.nodata < 256 else 65536

    def read(self, window: Window) -> np.ndarray:
        """The (rows, columns) class codes in a window, as uint8 or uint16. A value that is no code is an error."""
        block = self.image.read(window)
        values = block.values[0]
        all_valid = block.valid.all()
        if values.dtype == np.uint8:
            codes = values if self.value_count == 256 else values.astype(np.uint16)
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
        return self.counts_from_histogram(np.asarray(counts))

    def check_class_count(self, counts: np.ndarray) -> None:
        """Raise an error if `counts`, the pixels of each value, shows more classes than a legend may have."""
        found = int(np.count_nonzero(counts))
        if found > limits.CLASSES + 2:  # unclassified and nodata are not classes
            limits.require_at_most(
                found, limits.CLASSES, f"different values in {self.image.name}", "Is it a class map?"
            )

    def counts_from_histogram(self, counts: np.ndarray) -> ClassCounts:
        """The legend and class counts, from the (value_count,) counts of the values that `read` gave."""
        stored = self.stored
        require_pixels(self.image, counts.sum() - counts[self.nodata])
        codes = {int(code) for code in np.flatnonzero(counts)} | set(stored.names if stored.is_ours else ())
        codes -= {self.nodata, stored.unclassified}
        self.check_class_count(counts)
        names = {code: stored.names.get(code, str(code)) for code in codes}
        legend = Legend.from_names(names, stored.colours, stored.labels)
        table: np.ndarray = np.full(self.value_count, legend.unclassified_index, legend.index_type)
        held = [code for code in legend.codes if code < self.value_count]
        table[held] = range(len(held))
        table[self.nodata] = legend.nodata_index
        return ClassCounts(self, legend, table, np.bincount(table, counts, legend.index_count).astype(np.int64))


def _class_band(image: Image, dataset: gdal.Dataset) -> int:
    """The number of the only band that has class names or colours, or else the only one that is named as classes."""
    is_ours = bool(legend_text(dataset))  # then it holds memberships
    legends = {} if is_ours else {band.number: read_legend(dataset, band.number) for band in image.used}
    found = [number for number, stored in legends.items() if stored.names or stored.colours]
    found = found or [band.number for band in image.used if _CLASS_BAND.fullmatch(band.name) and not is_ours]
    if len(found) != 1:
        raise CovermapError(
            f"{image.name} has {len(image.used)} bands, and a class map has one. Choose the map. If one of these bands "
            "holds the classes, give the layer a paletted style on that band, or choose it as 'Band that holds the "
            "classes' (MAP_BAND) where the algorithm has that."
        )
    return found[0]


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """A class map whose classes are known, so that it can be read as legend indices."""

    map: ClassMap
    legend: Legend
    table: np.ndarray  # (value_count,) from each value to its legend index
    counts: np.ndarray  # (index_count,) pixels of each legend index

    def read(self, window: Window) -> np.ndarray:
        """The (rows, columns) legend indices in a window."""
        return look_up(self.table, self.map.read(window))
