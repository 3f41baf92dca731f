"""A raster as a user hands it over: a file, with whatever was set on its layer in QGIS."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..core.legend import as_code, as_number, name_key
from .image import Image, Ranges
from .maps.class_map import ClassMap


class PaletteEntry(NamedTuple):
    """One row of a layer's paletted style."""

    value: float
    label: str
    colour: str


@dataclass(frozen=True)
class RasterSource:
    """Plain values only, so that any thread can open it."""

    path: str
    title: str = ""  # the layer's name
    crs: str | None = None  # WKT that replaces the file's
    nodata: Mapping[int, Ranges] | None = None  # by band number; it replaces the file's
    palette: tuple[PaletteEntry, ...] = ()

    @property
    def name(self) -> str:
        """The layer's name, or the one that QGIS would give the file."""
        return self.title or Path(self.path).stem

    def open_image(self, fill: bool = True) -> Image:
        """The raster as an image. With `fill`, an undeclared border of zeros is left out."""
        image = Image.open(self.path, self.crs, self.nodata, fill)
        return image if self.name in (self.path, Path(self.path).stem) else replace(image, title=self.name)

    def open_class_map(self) -> ClassMap:
        """The raster as a class map. Names and colours in the layer's style come before those in the file."""
        class_map = ClassMap.open(self.open_image())
        stored = class_map.stored
        names = dict(stored.names)
        colours = dict(stored.colours)
        unclassified = stored.unclassified
        for entry in self.palette:
            code = as_code(entry.value)
            label = entry.label.strip()
            if code is None or code == stored.unclassified:
                continue
            colours[code] = entry.colour
            if name_key(label) == "unclassified" and unclassified is None and not stored.is_ours:
                unclassified = code
            elif label and not _spells(label, code) and (code in names or not stored.is_ours):
                names[code] = label
        return replace(class_map, stored=replace(stored, names=names, colours=colours, unclassified=unclassified))


def _spells(label: str, code: int) -> bool:
    """Whether a label is only the code, perhaps as QGIS writes it for a locale: 1,200 or 1 200 or 12,000 for 12.000."""
    digits = re.sub(r"[\s,.'\N{RIGHT SINGLE QUOTATION MARK}]", "", label)
    return as_number(label) == code or (digits != label and re.fullmatch(f"{code}0*", digits) is not None)
