"""The outlines of a raster's patches by GDAL's Polygonize, and their ground areas."""

from __future__ import annotations

import queue
import struct
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, NamedTuple

import numpy as np
from osgeo import gdal, ogr

from ..blocks.engine import Engine
from ..gdal_calls import checked, memory_source, open_raster
from ..grid import Grid, Window
from ..image import Image
from ..pixel_area import PixelArea
from ..writer import Target

POLYGON = ogr.wkbPolygon
_COLUMN_KNOTS = 65  # the columns at which a varying pixel area is summed; it is interpolated between them


class Patch(NamedTuple):
    """Connected pixels of one value."""

    wkb: bytes  # a polygon
    value: int
    area: float  # in the unit of the `PixelArea`


def polygonize(
    read: Callable[[Window], np.ndarray], image: Image, dtype: type, nodata: int, pixel_area: PixelArea, engine: Engine
) -> Generator[Patch, None, None]:
    """The 4-connected patches of the whole numbers that `read` gives on the image's grid.

    GDAL traces on a thread of its own while the caller writes what is finished, so few outlines are ever held.
    """
    with TemporaryDirectory() as folder:
        target = Target(Path(folder, "patches.tif"), dtype, nodata, ["Patch"])
        engine.part(0, 0.05).write(lambda window: ([read(window)], 0), engine.windows(image, 6), image.grid, [target])
        finished: queue.Queue[tuple[list[ogr.Feature], float]] = queue.Queue()
        room = threading.Semaphore(2)  # for batches that wait to be written
        stop = threading.Event()
        measure = _Measure(pixel_area)

        def deliver(features: list[ogr.Feature], done: float) -> bool:
            finished.put((features, done))
            room.acquire()
            return not stop.is_set()

        with ThreadPoolExecutor(1, thread_name_prefix="covermap") as thread:
            tracing = thread.submit(_trace, target.path, deliver)
            try:
                while not (tracing.done() and finished.empty()):
                    engine.monitor.check()
                    with suppress(queue.Empty):
                        features, done = finished.get(timeout=0.02)
                        room.release()
                        engine.monitor.progress(0.05 + 0.95 * done)
                        yield from measure.patches(features)
                tracing.result()
            finally:
                stop.set()
                room.release(2)


def outline_of(mask: np.ndarray, grid: Grid) -> bytes:
    """The polygon, as WKB, of a mask (rows, columns) on the grid that holds one 4-connected patch."""
    with checked("Cannot trace the outline."):
        raster = grid.in_memory()
        band = raster.GetRasterBand(1)
        band.WriteRaster(*grid.window.box, mask.astype(np.uint8).tobytes())
        _store, layer = _patch_layer()
        gdal.Polygonize(band, band, layer, 0)
        feature = layer.GetNextFeature()
        return bytes(feature.GetGeometryRef().ExportToWkb(ogr.wkbNDR))


def _patch_layer() -> tuple[ogr.DataSource, ogr.Layer]:
    """A layer in memory for Polygonize to fill. It lives as long as the data source that comes with it."""
    store = memory_source()
    layer = store.CreateLayer("patches", None, POLYGON)
    layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
    return store, layer


def _trace(path: Path, deliver: Callable[[list[ogr.Feature], float], bool]) -> None:
    """Run Polygonize, and hand over its polygons at each step of its progress until `deliver` returns False."""
    with checked("Cannot trace the outlines."):
        raster = open_raster(str(path))
        band = raster.GetRasterBand(1)
        mask = band.GetMaskBand()
        _store, layer = _patch_layer()

        def drain(done: float, *_: object) -> bool:
            band.FlushCache()
            mask.FlushCache()
            features = list(layer)
            for feature in features:
                layer.DeleteFeature(feature.GetFID())
            return deliver(features, done)

        gdal.Polygonize(band, mask, layer, 0, callback=drain)
        drain(1)


class _Measure:
    """The ground areas of polygons that follow the pixels' edges."""

    def __init__(self, pixel_area: PixelArea) -> None:
        self._grid = grid = pixel_area.grid
        self._per_square_unit = pixel_area.nominal / abs(np.linalg.det(np.reshape(grid.transform, (2, 3))[:, 1:]))
        self._varies = pixel_area.lattice is not None
        if self._varies:
            knots = np.linspace(0, grid.columns - 1, _COLUMN_KNOTS)
            rows, columns = np.meshgrid(np.arange(grid.rows), knots, indexing="ij")
            areas = pixel_area.at(rows.ravel(), columns.ravel()).reshape(rows.shape)
            # (rows + 1, knots): the area of the column of pixels above each row
            self._above = np.vstack([np.zeros(_COLUMN_KNOTS), areas.cumsum(axis=0)])

    def patches(self, features: Sequence[ogr.Feature]) -> Iterator[Patch]:
        geometries = [feature.GetGeometryRef() for feature in features]
        polygons = [bytes(geometry.ExportToWkb(ogr.wkbNDR)) for geometry in geometries]
        if self._varies and polygons:
            areas = self._varying_areas(polygons).tolist()
        else:
            areas = [geometry.GetArea() * self._per_square_unit for geometry in geometries]
        return map(Patch, polygons, (feature.GetFieldAsInteger(0) for feature in features), areas)

    def _varying_areas(self, polygons: Sequence[bytes]) -> np.ndarray:
        """By Green's theorem: each edge along a row adds or takes away the area between it and the grid's top."""
        rings = []
        owners = []
        for owner, wkb in enumerate(polygons):
            start = 9  # after the byte order, the type and the number of rings
            while start < len(wkb):
                end = start + 4 + 16 * struct.unpack_from("<I", wkb, start)[0]
                rings.append(wkb[start + 4 : end])
                owners.append(owner)
                start = end
        x, y = np.frombuffer(b"".join(rings), "<f8").reshape(-1, 2).T
        rows, columns = np.rint(self._grid.to_pixel(x, y)).astype(np.intp)
        ends = np.cumsum([len(ring) // 16 for ring in rings])
        widths = np.diff(columns, append=0)
        widths[ends - 1] = 0  # no edge leads from one ring to the next
        strips = widths * self._area_above(rows, columns + widths / 2)
        ring_areas = np.abs(np.add.reduceat(strips, np.append(0, ends[:-1])))
        is_hole = np.diff(owners, prepend=-1) == 0
        return np.bincount(owners, np.where(is_hole, -ring_areas, ring_areas))

    def _area_above(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Of the column of pixels above each place."""
        place = (columns - 0.5) * (_COLUMN_KNOTS - 1) / max(self._grid.columns - 1, 1)
        left = np.clip(place.astype(int), 0, _COLUMN_KNOTS - 2)
        share = place - left
        return self._above[rows, left] * (1 - share) + self._above[rows, left + 1] * share
