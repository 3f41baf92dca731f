"""Reading several images of one region on a grid that covers them all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal

from ..core.errors import CovermapError
from .blocks.engine import Engine
from .gdal_calls import checked
from .grid import TILE, Grid, Window, window_shape
from .image import Image

MAX_PIXELS = 1 << 35  # of the common grid; about 280 Sentinel-2 tiles
_MAX_OPEN_FILES = 64  # for each thread. With more images, each is opened anew for every window.
_MAX_WINDOW_BYTES = 1 << 26


@dataclass(frozen=True)
class _Placed:
    image: Image
    extent: Window  # on the common grid
    is_aligned: bool  # whether the image's pixels are the grid's, so that `extent` is its own window


@dataclass(frozen=True)
class Mosaic:
    """Images with the same bands, on one grid. Any thread or cluster worker can use it."""

    grid: Grid
    layers: tuple[_Placed, ...]
    dtype: np.dtype

    @classmethod
    def from_images(cls, images: Sequence[Image], grid: Grid) -> Mosaic:
        """An image on another grid is read by nearest neighbour."""
        layers = []
        for image in images:
            extent = _extent(_in_crs(image, grid), grid)
            is_aligned = image.grid.matches(grid.part(extent))
            layers.append(_Placed(image if is_aligned else _resampled(image, grid), extent, is_aligned))
        return cls(grid, tuple(layers), float_type(images))

    @property
    def band_count(self) -> int:
        """The number of bands that each image has."""
        return len(self.layers[0].image.used)

    def windows(self, engine: Engine) -> list[Window]:
        """Windows of whole tiles or strips of the first image, or smaller ones where those would not fit in memory."""
        first = self.layers[0].image
        pixel_bytes = len(self.layers) * self.band_count * self.dtype.itemsize
        max_pixels = max(_MAX_WINDOW_BYTES // pixel_bytes, 1)
        pixels = min(max(engine.block_bytes // pixel_bytes, TILE * TILE), max_pixels)
        block = (first.block[0], self.grid.columns) if first.block[1] >= first.file_grid.columns else first.block
        shape = window_shape(self.grid.columns, block, pixels)
        if math.prod(shape) > max_pixels:
            shape = window_shape(self.grid.columns, (TILE, TILE), pixels, square=True)
        return self.grid.window.split(*shape)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The values, (images, bands, pixels), and which are valid, (images, pixels), of the images that reach it."""
        near = [layer for layer in self.layers if (layer.extent & window).size]
        values = np.empty((len(near), self.band_count, *window.shape), self.dtype)
        valid = np.empty((len(near), *window.shape), bool)
        for index, layer in enumerate(near):
            image = replace(layer.image) if len(self.layers) > _MAX_OPEN_FILES else layer.image
            own = replace(window, top=window.top - layer.extent.top, left=window.left - layer.extent.left)
            block = image.read(own if layer.is_aligned else window)
            with np.errstate(over="ignore"):  # nodata may be beyond the range of float32
                values[index] = block.values
            valid[index] = block.valid
        return values.reshape(len(near), self.band_count, window.size), valid.reshape(len(near), window.size)


def float_type(images: Sequence[Image]) -> np.dtype:
    """The smaller floating-point type that holds all that the images store."""
    return np.result_type(np.float32, *{band.dtype for image in images for band in image.used})


def covering_grid(images: Sequence[Image]) -> Grid:
    """The grid over all the images, in the first one's CRS, with the finest pixels of those in that CRS."""
    first = images[0].grid
    for image in images:
        if bool(image.grid.crs) != bool(first.crs):
            lacking = images[0] if image.grid.crs else image
            raise CovermapError(f"{lacking.name} has no CRS, unlike other images. Set it in the layer's properties.")
    alike = [image.grid for image in images if image.grid.same_crs(first)]
    finest = min(alike, key=lambda grid: abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:])))
    window = Window.around([_extent(_in_crs(image, finest), finest) for image in images])
    if window.size > MAX_PIXELS:
        raise CovermapError(
            f"Together the images span {window.columns:,} x {window.rows:,} pixels; the limit is {MAX_PIXELS:,}. "
            "Check that they are of one region, and that their CRSs are right."
        )
    return finest.part(window)


def _resampled(image: Image, grid: Grid) -> Image:
    exclude = image.exclude and replace(image.exclude, mask=image.exclude.mask.on(grid))
    return replace(image.on(grid), exclude=exclude)


def _in_crs(image: Image, grid: Grid) -> Grid:
    """The image's grid, or the one that GDAL would warp it to if it is in another CRS."""
    if image.grid.same_crs(grid):
        return image.grid
    with checked(f"Cannot bring {image.name} to the first image's CRS."):
        empty = gdal.GetDriverByName("VRT").Create("", image.grid.columns, image.grid.rows, 1)
        image.grid.georeference(empty)
        return Grid.from_dataset(gdal.AutoCreateWarpedVRT(empty, None, grid.crs))


def _extent(part: Grid, grid: Grid) -> Window:
    """The pixels of `grid`, carried on past its edges, whose centres are within the bounds of `part`."""
    corners = np.array([0, 0, part.rows, part.rows]), np.array([0, part.columns, 0, part.columns])
    rows, columns = grid.to_pixel(*part.to_map(*corners))
    return Window.between(*np.floor(np.array([rows.min(), columns.min(), rows.max(), columns.max()]) + 0.5))
