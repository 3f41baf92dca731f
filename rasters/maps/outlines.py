"""The outlines of objects."""

from __future__ import annotations

import tempfile
from collections.abc import Generator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from ...core import limits
from ..blocks.engine import Engine
from ..gdal_calls import checked, open_raster
from ..grid import Window
from ..image import Image
from ..writer import Target
from .objects import Objects, read_objects

MAX_POLYGONS = 5_000_000


def outlines(
    image: Image, segments: Image, objects: Objects, folder: Path, engine: Engine
) -> Generator[bytes, None, None]:
    """A multipolygon as WKB for each object, in order. Working files go in `folder`.

    Parts that meet only at corners are kept apart, since a ring that touches itself is not valid.
    """
    count = len(objects.ids)
    monitor = engine.monitor
    limits.require_at_most(count, MAX_POLYGONS, "objects to outline", "Use larger objects, or skip the polygons.")
    with tempfile.TemporaryDirectory(dir=folder) as work:
        ids = Target(Path(work, "ids.tif"), np.int32, -1, ["Object"])
        _write_ids(image, segments, ids, engine.part(0, 0.1))
        raster = store = layer = band = None
        try:
            with checked("Cannot outline the objects: is the disk full?"):
                raster = open_raster(str(ids.path))
                store = ogr.GetDriverByName("GPKG").CreateDataSource(str(Path(work, "parts.gpkg")))
                layer = store.CreateLayer("parts", None, ogr.wkbPolygon, ["SPATIAL_INDEX=NO"])
                layer.CreateField(ogr.FieldDefn("object", ogr.OFTInteger))
                band = raster.GetRasterBand(1)

                def report_progress(done: float, *_: object) -> bool:
                    monitor.show_progress(0.1 + 0.5 * done)
                    return not monitor.is_cancelled()

                store.StartTransaction()
                try:
                    gdal.Polygonize(band, band.GetMaskBand(), layer, 0, callback=report_progress)
                finally:
                    monitor.check()
                store.CommitTransaction()
                layer = store.ExecuteSQL("SELECT geom, object FROM parts ORDER BY object")
            try:
                for done, (_, parts) in enumerate(groupby(layer, lambda part: part.GetField(0))):
                    if done % 1000 == 0:
                        monitor.progress(0.6 + 0.4 * done / count)
                    whole = ogr.Geometry(ogr.wkbMultiPolygon)
                    for part in parts:
                        whole.AddGeometry(part.GetGeometryRef())
                    yield bytes(whole.ExportToWkb())
            finally:
                store.ReleaseResultSet(layer)
        finally:
            raster = store = layer = band = None  # Windows cannot remove open files


def _write_ids(image: Image, segments: Image, target: Target, engine: Engine) -> None:
    """Write the objects' ids, on only as much of the grid as the area to map needs."""
    windows = engine.windows(image, 16)
    extent = Window.around(windows)

    def read(shifted: Window) -> tuple[list[np.ndarray], int]:
        window = replace(shifted, top=shifted.top + extent.top, left=shifted.left + extent.left)
        return [read_objects(image, segments, window)[1]], 0

    shifted = [replace(window, top=window.top - extent.top, left=window.left - extent.left) for window in windows]
    engine.write(read, shifted, image.grid.part(extent), [target])
