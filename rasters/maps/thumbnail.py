"""A small picture of a class map, for reports."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from osgeo import gdal

from ...core.colours import to_rgb
from ...core.legend import CoverClass
from ...core.numeric.arrays import histogram
from ..blocks.engine import Engine
from ..gdal_calls import checked
from ..grid import Grid, Window
from .class_map import ClassMap

_SIDE = 560  # of the picture's longer side, in pixels


def thumbnail(class_map: ClassMap, engine: Engine) -> tuple[bytes, list[CoverClass]]:
    """The map as a PNG file, by nearest neighbour, and the classes that the map has. Nodata is transparent."""
    grid = class_map.grid
    rows, columns = _picked_pixels(grid)
    codes = np.empty((len(rows), len(columns)), np.uint16)

    def pick(window: Window) -> tuple[np.ndarray, tuple[slice, slice], np.ndarray]:
        values = class_map.read(window)
        down = slice(*np.searchsorted(rows, [window.top, window.bottom]))
        across = slice(*np.searchsorted(columns, [window.left, window.right]))
        return histogram(values), (down, across), values[np.ix_(rows[down] - window.top, columns[across] - window.left)]

    counts = np.zeros(class_map.value_count, np.int64)
    for more, place, values in engine.map(pick, engine.windows(class_map.image, 6)):
        counts += more
        codes[place] = values
    class_counts = class_map.counts_from_histogram(counts)
    classes = class_counts.legend.rows(True)
    colours = np.array([*((*to_rgb(entry.colour), 255) for entry in classes), (0, 0, 0, 0)], np.uint8)
    if grid.transform[5] > 0:  # its first row is its southernmost
        codes = codes[::-1]
    present = [entry for entry, count in zip(classes, class_counts.counts) if count]
    return _png(class_counts.table[codes], colours), present


def _picked_pixels(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The map's row for each row of the picture, and its column for each column."""
    _, across_x, down_x, _, across_y, down_y = grid.transform
    extents = np.array([grid.rows * math.hypot(down_x, down_y), grid.columns * math.hypot(across_x, across_y)])
    height, width = np.ceil(extents / extents.max() * _SIDE)
    rows = (np.arange(height) + 0.5) * grid.rows / height
    columns = (np.arange(width) + 0.5) * grid.columns / width
    return rows.astype(int), columns.astype(int)


def _png(indices: np.ndarray, colours: np.ndarray) -> bytes:
    """From indices (rows, columns) into colours (n, 4). A palette keeps the file small, where it can hold them."""
    has_palette = len(colours) <= 256
    planes = indices[None].astype(np.uint8) if has_palette else colours[indices].transpose(2, 0, 1)
    with checked("Cannot draw the map for the report."), TemporaryDirectory() as folder:
        picture = gdal.GetDriverByName("MEM").Create("", *indices.shape[::-1], len(planes))
        picture.WriteRaster(0, 0, *indices.shape[::-1], planes.tobytes())
        if has_palette:
            palette = gdal.ColorTable()
            for index, colour in enumerate(colours.tolist()):
                palette.SetColorEntry(index, tuple(colour))
            picture.GetRasterBand(1).SetColorTable(palette)
        path = Path(folder, "map.png")
        gdal.GetDriverByName("PNG").CreateCopy(str(path), picture)
        return path.read_bytes()
