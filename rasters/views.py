"""Reading an image at the resolution of a screen, and placing a picture in the screen's CRS."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ..core.monitor import Monitor
from .gdal_calls import checked, open_raster, read_array
from .grid import Grid, Window
from .image import Block, Image

_PIECE_BYTES = 32 << 20  # of the file under one read, which bounds GDAL's cache and the wait for a cancel


@dataclass(frozen=True, eq=False)
class View:
    """Evenly spaced pixels of a window of an image."""

    window: Window  # on the image's own grid
    grid: Grid  # of the pixels that were read
    block: Block


def read_view(image: Image, window: Window, step: int, monitor: Monitor) -> View:
    """About every `step`-th row and column of a window. They come from the file's overviews where it has them."""
    if step == 1:
        return View(window, image.grid.part(window), image.read(window))
    rows = math.ceil(window.rows / step)
    columns = math.ceil(window.columns / step)
    x, x_by_column, x_by_row, y, y_by_column, y_by_row = image.grid.part(window).transform
    across = window.columns / columns
    down = window.rows / rows
    transform = (x, x_by_column * across, x_by_row * down, y, y_by_column * across, y_by_row * down)
    grid = Grid(rows, columns, transform, image.grid.crs)

    with checked(f"Cannot read {image.name}."):
        source = open_raster(image.path, image.open_options)
        thinned = gdal.Translate("", source, format="VRT", srcWin=list(window.box), width=columns, height=rows)
        description = thinned.GetMetadata("xml:VRT")[0]
    coarse = replace(image, path=description, grid=grid, file_grid=grid, open_options=(), title=image.name)
    row_bytes = step * window.columns * len(image.all_bands) * image.dtype.itemsize
    with _reading_only_what_is_asked():
        strips = grid.window.split(max(_PIECE_BYTES // row_bytes, 1), columns)
        blocks = [coarse.read(strip) for strip in monitor.each(strips)]
    values = np.concatenate([block.values for block in blocks], axis=1)
    return View(window, grid, Block(values, np.concatenate([block.valid for block in blocks])))


@contextmanager
def _reading_only_what_is_asked() -> Iterator[None]:
    """On this thread, have GDAL read single rows of an uncompressed GeoTIFF rather than whole tiles."""
    gdal.SetThreadLocalConfigOption("GTIFF_DIRECT_IO", "YES")
    try:
        yield
    finally:
        gdal.SetThreadLocalConfigOption("GTIFF_DIRECT_IO", None)


def reprojected(cells: np.ndarray, grid: Grid, target: Grid) -> np.ndarray:
    """Cells of uint32, (rows, columns), on another grid by nearest neighbour; 0 where there is none."""
    with checked("Cannot show the preview in the project's CRS."):
        source = grid.in_memory(1, gdal.GDT_UInt32)
        result = target.in_memory(1, gdal.GDT_UInt32)
        grid.georeference(source)
        target.georeference(result)
        source.WriteRaster(*grid.window.box, cells.tobytes())
        gdal.Warp(result, source)
        return read_array(result, target.window.box, np.uint32)[0]
