"""What the peers' scripts share: the stopwatch, and getting pixels in and out with GDAL as a careful user would."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Callable

import numpy as np
from osgeo import gdal, ogr, osr

gdal.UseExceptions()
_ROWS = 256  # one row of the scenes' tiles


@contextmanager
def stopwatch() -> Iterator[None]:
    """Time the work, from opening the inputs to closing the outputs. Import everything before."""
    osr.SpatialReference().ImportFromEPSG(32632)  # PROJ's start is not work
    started = time.perf_counter()
    yield
    print(f"work seconds: {time.perf_counter() - started}", flush=True)


def open_image(scene: str | Path) -> gdal.Dataset:
    """The image in a scene's folder."""
    return gdal.Open(str(Path(scene, "image.tif")))


def training_pixels(scene: str | Path) -> tuple[np.ndarray, np.ndarray]:
    """The pixels under a scene's training areas, (n, bands), and their classes, (n,). The areas are rectangles."""
    image = open_image(scene)
    to_pixel = gdal.InvGeoTransform(image.GetGeoTransform())
    source = ogr.Open(str(Path(scene, "training.gpkg")))
    pixels = []
    labels = []
    for feature in source.GetLayer():
        west, east, south, north = feature.GetGeometryRef().GetEnvelope()
        left, top = map(round, gdal.ApplyGeoTransform(to_pixel, west, north))
        right, bottom = map(round, gdal.ApplyGeoTransform(to_pixel, east, south))
        values = image.ReadAsArray(left, top, right - left, bottom - top).reshape(image.RasterCount, -1).T
        pixels.append(values)
        labels.append(np.full(len(values), feature["class_id"]))
    return np.concatenate(pixels), np.concatenate(labels)


def sampled_pixels(image: gdal.Dataset, side: int = 316) -> np.ndarray:
    """(side², bands): a regular sample of the image, of about 100,000 pixels by default."""
    return image.ReadAsArray(buf_xsize=side, buf_ysize=side).reshape(image.RasterCount, -1).T


def write_map(image: gdal.Dataset, predict: Callable[[np.ndarray], np.ndarray], path: str = "out.tif") -> None:
    """Write an uncompressed class map. `predict` takes pixels (n, bands) and gives their classes."""
    rows = image.RasterYSize
    columns = image.RasterXSize
    output = gdal.GetDriverByName("GTiff").Create(path, columns, rows, 1, gdal.GDT_Byte)
    output.SetSpatialRef(image.GetSpatialRef())
    output.SetGeoTransform(image.GetGeoTransform())
    for top in range(0, rows, _ROWS):
        bands = image.ReadAsArray(0, top, columns, min(_ROWS, rows - top))
        classes = predict(bands.reshape(image.RasterCount, -1).T)
        output.WriteArray(np.asarray(classes, np.uint8).reshape(-1, columns), 0, top)
    output.FlushCache()
