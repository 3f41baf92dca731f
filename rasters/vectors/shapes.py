"""Which pixels lie under geometries. A pixel is under a polygon when its centre is inside."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal, ogr

from ..gdal_calls import checked, memory_source, read_array
from ..grid import Grid, Window
from .outline import Outline

_DETAILED_BYTES = 1 << 15  # of WKB, or 2,048 vertices; a smaller shape is rasterised as it is


@dataclass(frozen=True, eq=False)
class Shape:
    """A geometry placed on a grid: polygons as WKB, or the rows and columns of points."""

    window: Window  # the part of the grid that it may touch; empty if it is off the grid
    polygons: tuple[bytes, ...]
    points: np.ndarray  # (2, n)
    outline: Outline | None = None  # the polygons again, if they have very many vertices

    @classmethod
    def from_wkb(cls, wkb: bytes, grid: Grid) -> Shape:
        """From any geometry in the grid's CRS. Curves are straightened, heights dropped and lines ignored."""
        geometry = ogr.CreateGeometryFromWkb(wkb) if wkb else None
        if geometry is None or geometry.IsEmpty():
            return cls(Window(0, 0, 0, 0), (), np.empty((2, 0), np.int64))
        geometry = geometry.GetLinearGeometry()
        geometry.FlattenTo2D()
        parts = list(_parts(geometry))
        polygons = tuple(bytes(part.ExportToWkb(ogr.wkbNDR)) for part in parts if part.GetDimension() == 2)
        xy = np.array([part.GetPoint_2D() for part in parts if part.GetDimension() == 0]).reshape(-1, 2)
        outline = Outline(polygons) if sum(map(len, polygons)) > _DETAILED_BYTES else None
        return cls(grid.covering(*geometry.GetEnvelope()), polygons, pixels_at(grid, xy[:, 0], xy[:, 1])[0], outline)

    def polygons_on(self, grid: Grid) -> Sequence[bytes]:
        """Polygons, as WKB, that cover the same pixels of `grid`, which is usually one window's."""
        return self.polygons if self.outline is None else self.outline.polygons_for(grid.bounds)

    def mask(self, grid: Grid, window: Window) -> np.ndarray:
        """True under the shape, (rows, columns)."""
        return _burn([self] if (self.window & window).size else [], grid, window)


class Area:
    """Many shapes as one. A window looks only at those that it may touch."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self._shapes = [shape for shape in shapes if shape.window.size]
        windows = [shape.window for shape in self._shapes]
        self.window = Window.around(windows)  # the part of the grid that it may touch
        self._edges = np.array([(w.top, w.left, w.bottom, w.right) for w in windows]).reshape(-1, 4).T

    def near(self, window: Window) -> list[Shape]:
        """The shapes that may touch a window."""
        top, left, bottom, right = self._edges
        touching = (top < window.bottom) & (left < window.right) & (bottom > window.top) & (right > window.left)
        return [self._shapes[index] for index in np.flatnonzero(touching)]

    def mask(self, grid: Grid, window: Window) -> np.ndarray:
        """True under any of the shapes, (rows, columns)."""
        return _burn(self.near(window), grid, window)


def pixels_at(grid: Grid, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns, (2, n), of those points that are on the grid, and a mask of which they are."""
    cells = np.floor(grid.to_pixel(x, y))
    on_grid = (cells >= 0).all(axis=0) & (cells[0] < grid.rows) & (cells[1] < grid.columns)
    return cells[:, on_grid].astype(np.int64), on_grid


def point_wkb(x: float, y: float) -> bytes:
    """A point as WKB."""
    return struct.pack("<BIdd", 1, ogr.wkbPoint, x, y)


def coordinates_of_points(wkb: bytes) -> list[tuple[float, float]] | None:
    """The x and y of a point or of each part of a multipoint; None for any other kind of geometry."""
    if not wkb:
        return []
    geometry = ogr.CreateGeometryFromWkb(wkb)
    return None if geometry.GetDimension() else [part.GetPoint_2D() for part in _parts(geometry)]


def _burn(near: Sequence[Shape], grid: Grid, window: Window) -> np.ndarray:
    """True under any of the shapes."""
    part = grid.part(window)
    polygons = [polygon for shape in near for polygon in shape.polygons_on(part)]
    mask = _burn_polygons(polygons, part) if polygons else np.zeros(window.shape, bool)
    if points := [shape.points for shape in near if shape.points.size]:
        rows, columns = np.hstack(points) - [[window.top], [window.left]]
        inside = (rows >= 0) & (rows < window.rows) & (columns >= 0) & (columns < window.columns)
        mask[rows[inside], columns[inside]] = True
    return mask


def by_tile(shapes: Iterable[Shape], grid: Grid, rows: int, columns: int) -> dict[Window, list[int]]:
    """The tiles that shapes touch, in reading order, each with the positions of its shapes."""
    found: dict[tuple[int, int], list[int]] = {}
    for position, shape in enumerate(shapes):
        box = shape.window
        for top in range(box.top // rows * rows, box.bottom if box.size else 0, rows):
            for left in range(box.left // columns * columns, box.right, columns):
                found.setdefault((top, left), []).append(position)
    return {Window(top, left, rows, columns) & grid.window: found[top, left] for top, left in sorted(found)}


def _parts(geometry: ogr.Geometry) -> Iterator[ogr.Geometry]:
    if ogr.GT_IsSubClassOf(geometry.GetGeometryType(), ogr.wkbGeometryCollection):
        for index in range(geometry.GetGeometryCount()):
            yield from _parts(geometry.GetGeometryRef(index))
    elif not geometry.IsEmpty():
        yield geometry


def _burn_polygons(polygons: Sequence[bytes], grid: Grid) -> np.ndarray:
    with checked("Cannot find the pixels under a polygon."):
        source = memory_source()
        layer = source.CreateLayer("polygons")
        for polygon in polygons:
            feature = ogr.Feature(layer.GetLayerDefn())
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(polygon))
            layer.CreateFeature(feature)
        canvas = grid.in_memory()
        gdal.RasterizeLayer(canvas, [1], layer, burn_values=[1])
        return read_array(canvas, grid.window.box, np.uint8)[0] > 0
