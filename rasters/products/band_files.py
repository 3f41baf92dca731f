"""Reading a product's rasters on the grid of the output, so that each of their tiles is decoded once."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked, numpy_type, read_array
from ..grid import Grid, Window
from .files import unpacked

# A file of another format, such as a VRT named B04.tif, could make GDAL read anything on the disk or the network.
_DRIVERS = ["GTiff", "JP2OpenJPEG", "JP2KAK", "JP2ECW", "JP2MrSID"]
_WINDOW_SIDE = 1024  # that of Sentinel-2's tiles; a window of it is 4 MB of reflectance
_MAX_WINDOW_ROWS = 2048  # for a file that is stored as one strip


@dataclass(frozen=True)
class BandFile:
    """One raster of a product. Any thread can read it."""

    path: str
    grid: Grid
    block: tuple[int, int]  # rows and columns of the pieces that it is stored in
    dtype: np.dtype

    @classmethod
    def open(cls, path: str, extent: Grid | None = None) -> BandFile:
        """A file without georeferencing is taken to cover `extent`."""
        dataset = _open(path)
        name = posixpath.basename(path)
        grid = Grid.from_dataset(dataset)
        if dataset.GetGeoTransform(can_return_null=True) is None:
            if extent is None:
                raise CovermapError(f"{name} has lost its georeferencing. Download the product again.")
            west, south, east, north = extent.bounds
            transform = (west, (east - west) / grid.columns, 0, north, 0, (south - north) / grid.rows)
            grid = replace(grid, transform=transform, crs=extent.crs)
        band = dataset.GetRasterBand(1)
        dtype = numpy_type(band)
        if dtype.kind == "f" or not grid.is_north_up:
            raise CovermapError(
                f"{name} has been converted since it was delivered, so the product's scale may be applied already. "
                "Import the product as it was downloaded, or join the files with 'Stack bands'."
            )
        columns, rows = band.GetBlockSize()
        return cls(path, grid, (rows, columns), dtype)

    @property
    def name(self) -> str:
        """The file's name."""
        return posixpath.basename(self.path)

    def unpacked(self, folder: Path) -> BandFile:
        """The same raster, copied to `folder` if it is in a zip."""
        return replace(self, path=unpacked(self.path, folder))

    def edges_on(self, grid: Grid) -> tuple[float, float, float, float]:
        """The file's top, left, bottom and right, in the pixels of another grid."""
        west, south, east, north = self.grid.bounds
        (top, bottom), (left, right) = np.round(grid.to_pixel(np.array([west, east]), np.array([north, south])), 6)
        return float(top), float(left), float(bottom), float(right)

    def require_cover(self, grid: Grid) -> None:
        """Refuse a file that does not reach the centre of every pixel of the grid."""
        top, left, bottom, right = self.edges_on(grid)
        if not self.grid.same_crs(grid) or max(top, left, grid.rows - bottom, grid.columns - right) >= 0.5:
            raise CovermapError(
                f"{self.name} does not cover the same ground as the product's other bands. Import the product as it "
                "was downloaded, and clip it with 'Area to import'."
            )

    def windows(self, grid: Grid) -> list[Window]:
        """Windows that cover the grid, each over whole tiles or strips of the file."""
        top, left, bottom, right = self.edges_on(grid)
        tile_rows = max(round(self.block[0] * (bottom - top) / self.grid.rows), 1)
        tile_columns = max(round(self.block[1] * (right - left) / self.grid.columns), 1)
        columns = max(_WINDOW_SIDE // tile_columns, 1) * tile_columns
        rows = min(max(_WINDOW_SIDE**2 // (columns * tile_rows), 1) * tile_rows, _MAX_WINDOW_ROWS)
        # They start at the last corner of a tile before the grid's own corner.
        start = Window.between(-(round(-top) % rows), -(round(-left) % columns), grid.rows, grid.columns)
        return [window & grid.window for window in start.split(rows, columns)]

    def read(self, grid: Grid, window: Window, bands: tuple[int, ...] = (1,)) -> np.ndarray:
        """(bands, rows, columns): the stored values at the centres of the window's pixels."""
        top, left, bottom, right = self.edges_on(grid)
        rows = _nearest(window.top, window.bottom, top, bottom, self.grid.rows)
        columns = _nearest(window.left, window.right, left, right, self.grid.columns)
        stored = Window.between(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
        with _decoding_here(), checked(_damaged(self.path)):
            dataset = _open(self.path)  # closed again at once, which frees its share of GDAL's block cache
            values = read_array(dataset, stored.box, self.dtype, band_list=list(bands))
        if (np.diff(columns) != 1).any():
            values = values.take(columns - stored.left, axis=2)
        if (np.diff(rows) != 1).any():
            values = values.take(rows - stored.top, axis=1)
        return values


def _nearest(start: int, stop: int, first_edge: float, last_edge: float, count: int) -> np.ndarray:
    """Which of `count` pixels between two edges holds the centre of each pixel from `start` to `stop`."""
    centres = np.arange(start, stop) + 0.5
    return np.clip(((centres - first_edge) * count / (last_edge - first_edge)).astype(np.intp), 0, count - 1)


@contextmanager
def _decoding_here() -> Iterator[None]:
    """Keep GDAL from starting threads of its own. The cores are busy already, and their errors would not be heard."""
    before = gdal.GetThreadLocalConfigOption("GDAL_NUM_THREADS")
    gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", "1")
    try:
        yield
    finally:
        gdal.SetThreadLocalConfigOption("GDAL_NUM_THREADS", before)


def _open(path: str) -> gdal.Dataset:
    with checked(_damaged(path)):
        return gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, allowed_drivers=_DRIVERS)


def _damaged(path: str) -> str:
    return f"Cannot read {posixpath.basename(path)}: it is damaged or cut short. Download the product again."
