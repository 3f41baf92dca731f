"""The mask of a scene, from its quality layer and the area that is wanted."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...core import quality
from ..blocks.engine import Engine
from ..gdal_calls import checked
from ..grid import TILE, Grid, Window
from ..vectors.shapes import Area, Shape
from ..writer import Target
from .band_files import BandFile
from .files import read_text
from .scene import QualityLayer, Scene

_OPAQUE_AND_CIRRUS = (1, 2)  # the bands of MSK_CLASSI; the third is snow
_RULES = {
    QualityLayer.QA_PIXEL: (quality.QA_PIXEL_FILL, quality.QA_PIXEL_UNUSABLE),
    QualityLayer.SCL: (quality.SCL_FILL, quality.SCL_UNUSABLE),
}


class Coverage(NamedTuple):
    """Counts of the pixels in the wanted area."""

    observed: int  # not fill, by the quality layer
    clear: int


@dataclass(frozen=True)
class _Masker:
    grid: Grid
    layer: QualityLayer
    raster: BandFile | None
    polygons: Area | None  # of cloud
    area: Area | None
    mask_clouds: bool

    def __call__(self, window: Window) -> tuple[list[np.ndarray], np.ndarray]:
        left_out = np.zeros(window.shape, bool) if self.area is None else ~self.area.mask(self.grid, window)
        cloudy = left_out
        if not left_out.all():
            fill, unusable = self._flags(window)
            left_out = left_out | fill
            cloudy = left_out | unusable
        counts = window.size - np.array([np.count_nonzero(left_out), np.count_nonzero(cloudy)])
        return [(cloudy if self.mask_clouds else left_out).view(np.uint8)], counts

    def _flags(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Where there is no measurement, and where there is none or cloud or shadow."""
        nowhere = np.zeros(window.shape, bool)
        if self.raster is None:
            return nowhere, nowhere if self.polygons is None else self.polygons.mask(self.grid, window)
        if self.layer is QualityLayer.CLASSI:
            return nowhere, self.raster.read(self.grid, window, _OPAQUE_AND_CIRRUS).any(axis=0)
        (values,) = self.raster.read(self.grid, window)
        fill, unusable = _RULES[self.layer]
        return fill.marks(values), unusable.marks(values)


def write_mask(
    scene: Scene, grid: Grid, area: Area | None, mask_clouds: bool, path: Path, scratch: Path, engine: Engine
) -> Coverage:
    """Write a raster that is 1 where the image is to have no data, and 0 elsewhere."""
    raster = None
    polygons = None
    windows = grid.window.split(4 * TILE, 4 * TILE)
    if scene.quality_path and scene.quality is QualityLayer.CLOUD_POLYGONS:
        polygons = _cloud_polygons(scene.quality_path, grid, scratch)
    elif scene.quality_path:
        raster = BandFile.open(scene.quality_path, scene.extent).unpacked(scratch)
        raster.require_cover(grid)
        windows = raster.windows(grid)
    masker = _Masker(grid, scene.quality, raster, polygons, area, mask_clouds)
    observed, clear = engine.write(masker, windows, grid, [Target(path, np.uint8, None, ["Masked"])])
    return Coverage(int(observed), int(clear))


def _cloud_polygons(path: str, grid: Grid, scratch: Path) -> Area:
    copy = scratch / "clouds.gml"  # GDAL writes a schema beside a GML file that it opens
    copy.write_text(read_text(path), encoding="utf-8")
    with checked(f"Cannot read {posixpath.basename(path)}: it is damaged. Download the product again."):
        source = gdal.OpenEx(str(copy), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR, allowed_drivers=["GML"])
        layers = map(source.GetLayer, range(source.GetLayerCount()))  # none if the sky was clear
        outlines = [bytes(feature.GetGeometryRef().ExportToWkb()) for layer in layers for feature in layer]
    return Area(Shape.from_wkb(outline, grid) for outline in outlines)
