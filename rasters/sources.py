"""A raster as a user hands it over: a file, with whatever was set on its layer in QGIS."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.credentials import without_credentials
from ..core.errors import CovermapError, listed
from .image import Image, Ranges
from .maps.class_map import ClassMap
from .maps.style_files import Palette, PaletteEntry
from .uris import decode_uri


@dataclass(frozen=True)
class RasterSource:
    """Plain values only, so that any thread can open it."""

    path: str
    title: str = ""  # the layer's name
    crs: str | None = None  # WKT that replaces the file's
    nodata: Mapping[int, Ranges] | None = None  # by band number; it replaces the file's
    palette: tuple[PaletteEntry, ...] = ()  # of the layer's style
    palette_band: int = 1
    open_options: tuple[str, ...] = ()  # GDAL's, each 'KEY=VALUE'
    band: int = 0  # the one that holds the classes, if the user chose it

    @classmethod
    def from_uri(cls, source: str) -> RasterSource:
        """From a path, or a layer's source as QGIS writes it, such as 'scene.tif|option:NUM_THREADS=1'."""
        uri = decode_uri(source)
        if uri.settings:
            raise CovermapError(f"Cannot follow '{listed(uri.settings)}' in the source of the raster {uri.path}.")
        return cls(uri.path, open_options=uri.open_options)

    @property
    def name(self) -> str:
        """The layer's name, or the one that QGIS would give the file."""
        return without_credentials(self.title) or self._stem

    @property
    def _stem(self) -> str:
        return Path(without_credentials(self.path)).stem

    def open_image(self, fill: bool = True) -> Image:
        """The raster as an image. With `fill`, an undeclared border of zeros is left out."""
        image = Image.open(self.path, self.crs, self.nodata, fill, self.open_options)
        is_untitled = self.name in (without_credentials(self.path), self._stem)
        return image if is_untitled else replace(image, title=self.name)

    def open_class_map(self) -> ClassMap:
        """The raster as a class map. Names and colours in the layer's style come before those in the file."""
        palette = Palette(self.palette_band, self.palette) if self.palette else None
        return ClassMap.open(self.open_image(fill=False), self.band, palette)
