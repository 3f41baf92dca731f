"""Writing tiled GeoTIFFs a window at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..core.errors import CovermapError
from ..core.legend import Legend
from ..core.monitor import Monitor
from .gdal_calls import checked, gdal_type, read_array
from .grid import TILE, Grid, Window
from .maps.legend_files import attach_colours, legend_metadata, write_style

_OVERVIEWS_ABOVE = 1 << 27  # pixels; a smaller raster draws quickly without them


@dataclass(frozen=True)
class Target:
    """A raster to write. Class maps and other single integer bands are compressed; measurements hardly would be."""

    path: Path
    dtype: np.dtype | type
    nodata: float | None
    names: Sequence[str]
    legend: Legend | None = None
    show_unclassified: bool = False
    scales: Sequence[tuple[float, float]] = ()  # each band's scale and offset
    metadata: Mapping[str, str] = field(default_factory=dict)
    band_metadata: Sequence[Mapping[str, str]] = ()

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in (".tif", ".tiff"):
            raise CovermapError(f"{self.path.name} would be a GeoTIFF, so end its name with .tif.")

    @classmethod
    def class_map(cls, path: Path, legend: Legend, show_unclassified: bool = False) -> Target:
        """A map of the legend's codes, with its names and colours."""
        return cls(
            path, legend.values.dtype, legend.nodata, ["Class"], legend, show_unclassified, (), legend_metadata(legend)
        )

    @classmethod
    def measurements(cls, path: Path, names: Sequence[str], dtype: np.dtype | type = np.float32) -> Target:
        """Bands of real numbers, with NaN for nodata."""
        return cls(path, dtype, float("nan"), names)

    @classmethod
    def memberships(cls, path: Path, legend: Legend) -> Target:
        """A band a class. The legend is recorded, so that memberships can later be matched by class."""
        return cls(path, np.float32, float("nan"), legend.names, metadata=legend_metadata(legend))


class Writer:
    """Writes one target. Call `finish` at the end, and `abandon` in any case.

    A `sparse` file does not store the tiles that are all nodata or were never written. GDAL reads them as nodata.
    """

    def __init__(self, target: Target, grid: Grid, sparse: bool = False) -> None:
        self._target = target
        self._grid = grid
        self._written: list[Window] = []
        self._trouble = f"Cannot write {target.path.name}: is the disk full?"
        self._has_unclassified = target.show_unclassified
        self._is_large = grid.window.size > _OVERVIEWS_ABOVE
        options = ["TILED=YES", f"BLOCKXSIZE={TILE}", f"BLOCKYSIZE={TILE}", "INTERLEAVE=BAND"]
        options += ["BIGTIFF=YES" if self._is_large else "BIGTIFF=IF_SAFER"]
        if sparse:
            options += ["SPARSE_OK=YES"]
        if len(target.names) == 1 and np.dtype(target.dtype).kind != "f":
            options += ["COMPRESS=DEFLATE", "ZLEVEL=1"]
        if target.legend is None:
            options += ["PHOTOMETRIC=MINISBLACK"]  # or the fourth of four Byte bands would be marked as alpha
        is_long_integer = np.dtype(target.dtype) in (np.int64, np.uint64)  # GDAL takes their nodata as an int only
        with checked(self._trouble):
            shape = (grid.columns, grid.rows, len(target.names))
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                str(target.path), *shape, gdal_type(target.dtype), options
            )
            grid.georeference(self._dataset)
            self._dataset.SetMetadata({"COVERMAP": "1", **target.metadata})  # so that a rerun knows its own
            for band, name in zip(self._bands, target.names):
                band.SetDescription(name)
                if target.nodata is not None:
                    band.SetNoDataValue(int(target.nodata) if is_long_integer else float(target.nodata))
            for band, (scale, offset) in zip(self._bands, target.scales):
                band.SetScale(scale)
                band.SetOffset(offset)
            for band, items in zip(self._bands, target.band_metadata):
                band.SetMetadata(dict(items))
            if target.legend is not None:
                attach_colours(self._dataset, target.legend)

    @property
    def _bands(self) -> list[gdal.Band]:
        return [self._dataset.GetRasterBand(number + 1) for number in range(self._dataset.RasterCount)]

    def write(self, window: Window, values: np.ndarray, band: int | None = None) -> None:
        """Windows come in reading order. `values` is (rows, columns) or (bands, rows, columns).

        With `band`, from 1, the values are that band's alone, and the bands may come one after another.
        """
        legend = self._target.legend
        if legend is not None and not self._has_unclassified:
            self._has_unclassified = bool((values == legend.unclassified).any())
        data = np.ascontiguousarray(values, self._target.dtype).data.cast("B")
        with checked(self._trouble):
            # Finished tiles leave the block cache at once; unfinished ones would have to be written twice.
            if self._written and window.top // TILE > (self._written[-1].bottom - 1) // TILE:
                self._flush()
            self._dataset.WriteRaster(*window.box, data, band_list=[band] if band else None)
            if band or window == window.snapped(TILE, TILE) & self._grid.window:
                self._flush()
        self._written.append(window)

    def _flush(self) -> None:
        for band in self._bands:
            band.FlushCache()

    def finish(self, monitor: Monitor) -> None:
        """Add the overviews and the style, and close the file."""
        with checked(self._trouble):
            if self._is_large:
                self._write_overviews(monitor)
            if self._target.legend is not None:
                write_style(self._dataset, self._target.path, self._target.legend, self._has_unclassified)
            self._dataset.FlushCache()
            self._dataset = None

    def abandon(self) -> None:
        """Close the file if it is still open, without reporting errors."""
        gdal.PushErrorHandler("CPLQuietErrorHandler")
        self._dataset = None
        gdal.PopErrorHandler()

    def _write_overviews(self, monitor: Monitor) -> None:
        """Every fourth pixel of the level before. GDAL's own builder would fill the block cache."""
        longest = max(self._grid.window.shape)
        dtype = self._target.dtype
        self._dataset.BuildOverviews("NONE", [4**level for level in range(1, 12) if longest >= TILE * 4**level])
        for band in self._bands:
            levels = [band, *map(band.GetOverview, range(band.GetOverviewCount()))]
            changed = self._written
            for fine, coarse in zip(levels, levels[1:]):
                changed = _coarse_windows(changed, Window(0, 0, coarse.YSize, coarse.XSize))
                for window in monitor.each(changed):
                    source = Window(*(4 * n for n in (window.top, window.left, *window.shape)))
                    values = read_array(fine, (source & Window(0, 0, fine.YSize, fine.XSize)).box, dtype)
                    coarse.WriteRaster(*window.box, values[0, ::4, ::4].tobytes())
                    fine.FlushCache()
                    coarse.FlushCache()


def _coarse_windows(fine: Sequence[Window], whole: Window) -> list[Window]:
    """The tiles of the next overview, whose extent is `whole`, that lie over some windows of the level before."""
    side = 4 * TILE
    corners = {(part.top, part.left) for window in fine for part in window.snapped(side, side).split(side, side)}
    return [Window(top // 4, left // 4, TILE, TILE) & whole for top, left in sorted(corners)]
