"""Calling GDAL so that a failure is always an error of ours, whether its process-wide exception switch is on or off."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from osgeo import gdal, ogr

from ..core.errors import CovermapError
from ..core.numeric.held_setting import HeldSetting

_TYPE_NAMES = ("Byte", "Int8", "UInt16", "Int16", "UInt32", "Int32", "UInt64", "Int64", "Float32", "Float64")
_TYPES = {np.dtype(name.lower().replace("byte", "uint8")): gdal.GetDataTypeByName(name) for name in _TYPE_NAMES}

# To open a raster from its path, QGIS works out statistics for display. On a VRT that would fill GDAL's block cache.
SMALL_CACHE = HeldSetting(gdal.GetCacheMax, gdal.SetCacheMax, lambda limit: min(limit, gdal.GetCacheUsed() + (1 << 26)))


@contextmanager
def checked(trouble: str) -> Iterator[None]:
    """Raise `trouble`, with GDAL's own words, if a call inside fails. GDAL's handlers belong to the thread."""
    failures: list[str] = []
    gdal.PushErrorHandler(lambda level, _, message: failures.append(message) if level >= gdal.CE_Failure else None)
    try:
        yield
    except RuntimeError as error:
        failures.append(str(error))
    except (AttributeError, TypeError):
        if not failures:  # otherwise it came of using the None that the failed call returned
            raise
    finally:
        gdal.PopErrorHandler()
    if failures:
        raise CovermapError(f"{trouble} GDAL says: {failures[0].strip()}")


def decoded(text: str | bytes) -> str:
    """Text from GDAL, which hands over what is not UTF-8 as bytes or with surrogates. Such bytes become U+FFFD."""
    return (text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")).decode("utf-8", "replace")


def open_raster(path: str, open_options: Sequence[str] = ()) -> gdal.Dataset:
    """A raster, for reading. Each of GDAL's open options is written as KEY=VALUE."""
    with checked(f"Cannot open {path} as a raster."):
        dataset = gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, open_options=list(open_options))
    if not dataset.RasterCount:
        raise CovermapError(f"{path} has no bands of its own. If it holds several rasters, load the one that you want.")
    return dataset


def memory_source() -> ogr.DataSource:
    """An empty vector data source in memory. Its layers live only as long as it does."""
    driver = ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")  # renamed in GDAL 3.11
    return driver.CreateDataSource("")


def files_behind(dataset: gdal.Dataset) -> set[str]:
    """Every file that a raster reads. GDAL's own list stops at a VRT inside a VRT, be that a file or text."""
    files = set[str]()
    waiting = [dataset]
    while waiting:
        dataset = waiting.pop()
        new = set(dataset.GetFileList() or ()) - files
        files |= new
        if dataset.GetDriver().ShortName == "VRT":
            texts = re.findall(r">(&lt;VRTDataset[^<]*)<", dataset.GetMetadata("xml:VRT")[0])
            inner = {*map(html.unescape, texts), *(path for path in new if path.lower().endswith(".vrt"))}
            waiting += [open_raster(name) for name in inner - {dataset.GetDescription()}]
    return files


def gdal_type(dtype: np.dtype | type) -> int:
    """GDAL's code for a NumPy type."""
    return _TYPES[np.dtype(dtype)]


def numpy_type(band: gdal.Band) -> np.dtype:
    """The NumPy type that a band is read as."""
    if gdal.DataTypeIsComplex(band.DataType):
        raise CovermapError("The raster holds complex numbers. Convert it to amplitude or intensity first.")
    return next((dtype for dtype, code in _TYPES.items() if code == band.DataType), np.dtype(np.float32))


def read_array(
    source: gdal.Dataset | gdal.Band, box: tuple[int, ...], dtype: np.dtype | type, **more: object
) -> np.ndarray:
    """(bands, rows, columns) from the box (left, top, columns, rows)."""
    data = source.ReadRaster(*box, buf_type=gdal_type(dtype), **more)
    if data is None:  # a decoder that fails on a thread of its own, as JPEG 2000's does, tells no handler
        raise RuntimeError("a block could not be decoded")
    return np.frombuffer(data, dtype).reshape(-1, box[3], box[2])
