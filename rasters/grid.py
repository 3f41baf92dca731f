"""Pixel grids and windows on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, osr

from ..core.errors import CovermapError
from .gdal_calls import checked

TILE = 256  # the side of the tiles of every raster written


@dataclass(frozen=True)
class Window:
    """A rectangle of pixels. It may reach off the grid."""

    top: int
    left: int
    rows: int
    columns: int

    @classmethod
    def between(cls, top: int, left: int, bottom: int, right: int) -> Window:
        """From its edges. It is empty if they cross."""
        return cls(int(top), int(left), max(int(bottom - top), 0), max(int(right - left), 0))

    @classmethod
    def around(cls, windows: Sequence[Window]) -> Window:
        """The smallest window that holds all of them; an empty one if there are none."""
        top = min((window.top for window in windows), default=0)
        left = min((window.left for window in windows), default=0)
        bottom = max((window.bottom for window in windows), default=0)
        right = max((window.right for window in windows), default=0)
        return cls.between(top, left, bottom, right)

    @property
    def bottom(self) -> int:
        """The first row below it."""
        return self.top + self.rows

    @property
    def right(self) -> int:
        """The first column to its right."""
        return self.left + self.columns

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.rows, self.columns

    @property
    def size(self) -> int:
        """Its number of pixels."""
        return self.rows * self.columns

    @property
    def box(self) -> tuple[int, int, int, int]:
        """In the order that GDAL takes."""
        return self.left, self.top, self.columns, self.rows

    def grown(self, margin: int) -> Window:
        """With `margin` more pixels on every side."""
        return Window(self.top - margin, self.left - margin, self.rows + 2 * margin, self.columns + 2 * margin)

    def __and__(self, other: Window) -> Window:
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Window.between(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that covers `outer`."""
        top, left = self.top - outer.top, self.left - outer.left
        return slice(top, top + self.rows), slice(left, left + self.columns)

    def split(self, rows: int, columns: int) -> list[Window]:
        """Pieces of at most that shape, in reading order."""
        tops, lefts = range(self.top, self.bottom, rows), range(self.left, self.right, columns)
        return [Window(top, left, rows, columns) & self for top in tops for left in lefts]

    def snapped(self, rows: int, columns: int) -> Window:
        """Grown outward to multiples of `rows` and `columns`."""
        bottom = math.ceil(self.bottom / rows) * rows
        right = math.ceil(self.right / columns) * columns
        return Window.between(self.top // rows * rows, self.left // columns * columns, bottom, right)


@dataclass(frozen=True)
class Grid:
    """The pixels of a raster, and where they lie."""

    rows: int
    columns: int
    transform: tuple[float, ...]  # GDAL's six numbers
    crs: str = ""  # WKT; '' if there is none

    @classmethod
    def from_dataset(cls, dataset: gdal.Dataset) -> Grid:
        """The grid of an open raster."""
        # QGIS draws an image with no georeferencing downward from the origin, and users digitise on what they see.
        transform = dataset.GetGeoTransform(can_return_null=True) or (0, 1, 0, 0, 0, -1)
        return cls(dataset.RasterYSize, dataset.RasterXSize, tuple(transform), dataset.GetProjection())

    @property
    def window(self) -> Window:
        """The whole grid."""
        return Window(0, 0, self.rows, self.columns)

    @property
    def is_north_up(self) -> bool:
        """Whether rows run west to east, with the first in the north."""
        return self.transform[2] == self.transform[4] == 0 and self.transform[1] > 0 > self.transform[5]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north: the minimum x and y, then the maximum."""
        x, y = self.to_map(*self._corners)
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @property
    def _corners(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([0, 0, self.rows, self.rows]), np.array([0, self.columns, 0, self.columns])

    def to_map(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """x and y. Whole numbers are the pixels' corners; add a half for their centres."""
        t = self.transform
        return t[0] + columns * t[1] + rows * t[2], t[3] + columns * t[4] + rows * t[5]

    def to_pixel(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns."""
        t = self.transform
        east = x - t[0]
        north = y - t[3]
        area = t[1] * t[5] - t[2] * t[4]
        return (north * t[1] - east * t[4]) / area, (east * t[5] - north * t[2]) / area

    def covering(self, west: float, east: float, south: float, north: float) -> Window:
        """The part of the grid under a rectangle."""
        rows, columns = self.to_pixel(np.array([west, west, east, east]), np.array([south, north, south, north]))
        if not np.isfinite([rows, columns]).all():
            return Window(0, 0, 0, 0)
        edges = (rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
        return Window.between(*map(math.floor, edges)) & self.window

    def part(self, window: Window) -> Grid:
        """A window as a grid of its own."""
        x, y = self.to_map(np.array(window.top), np.array(window.left))
        transform = (float(x), *self.transform[1:3], float(y), *self.transform[4:])
        return replace(self, rows=window.rows, columns=window.columns, transform=transform)

    def same_crs(self, other: Grid) -> bool:
        """Also true where either has none: their coordinates are then taken to agree."""
        if not self.crs or not other.crs or self.crs == other.crs:
            return True
        return bool(spatial_reference(self.crs).IsSame(spatial_reference(other.crs)))

    def matches(self, other: Grid) -> bool:
        """Whether the pixels are the same, to a thousandth of their size."""
        if self.window != other.window or not self.same_crs(other):
            return False
        return np.allclose(other.to_pixel(*self.to_map(*self._corners)), self._corners, rtol=0, atol=1e-3)

    def overlaps(self, other: Grid) -> bool:
        """Whether the extents meet in either CRS. An extent of the whole globe may not survive the way across."""
        return self._reaches(other) or other._reaches(self)

    def _reaches(self, other: Grid) -> bool:
        west, south, east, north = self.bounds
        if not self.same_crs(other):
            try:
                with checked(""):
                    transformation = osr.CoordinateTransformation(*map(spatial_reference, (self.crs, other.crs)))
                    west, south, east, north = transformation.TransformBounds(west, south, east, north, 21)
            except CovermapError:
                return False
        left, bottom, right, top = other.bounds
        crosses_180 = west > east
        return (crosses_180 or (west <= right and east >= left)) and south <= top and north >= bottom

    def georeference(self, dataset: gdal.Dataset) -> None:
        """Place a raster on this grid."""
        dataset.SetGeoTransform(self.transform)
        if self.crs:
            dataset.SetProjection(self.crs)

    def in_memory(self, bands: int = 1, data_type: int = gdal.GDT_Byte) -> gdal.Dataset:
        """A raster of zeros on this grid, without the CRS."""
        dataset = gdal.GetDriverByName("MEM").Create("", self.columns, self.rows, bands, data_type)
        dataset.SetGeoTransform(self.transform)
        return dataset


def spatial_reference(wkt: str) -> osr.SpatialReference:
    """A CRS that takes coordinates as x, y."""
    reference = osr.SpatialReference(wkt)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def window_shape(columns: int, block: tuple[int, int], pixels: int, square: bool = False) -> tuple[int, int]:
    """Rows and columns of windows of about `pixels` that fit the input's blocks and the output's tiles.

    Work with a halo asks for `square` ones, as thin strips would be mostly halo.
    """
    if block[1] >= columns and not square:  # strips
        rows = max(pixels // columns, 1)
        return (rows // TILE * TILE if rows >= TILE else 1 << rows.bit_length() - 1), columns
    if pixels < TILE * TILE:
        rows = 1 << math.isqrt(pixels).bit_length() - 1
        return rows, 1 << (pixels // rows).bit_length() - 1
    high, wide = (side if side % TILE == 0 and side <= 4 * TILE else TILE for side in block)
    rows = max(math.isqrt(pixels) // high, 1) * high
    return rows, max(pixels // rows // wide, 1) * wide
