"""Temporary tiled copies of GeoTIFFs whose strips are too large to decode for each window, such as a single one."""

from __future__ import annotations

import html
import os
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.cancellation import checkpoint
from ..gdal_calls import checked, open_raster
from ..grid import TILE, Window
from .streaming import Strips

_MAX_STRIP_BYTES = 8 << 20  # decoded; half of what a window may hold
_STEP_BYTES = 8 << 20  # about how much is copied at a time
_TILE_ROW_UNIT = 16  # TIFF's tiles are multiples of this
_SOURCES_CHECKED = 32  # a VRT is left as it is if none of its first files needs unpacking
_SOURCE = re.compile(r"<(SourceFilename|SourceDataset)\b([^>]*)>([^<]*)</\1>")
_IN_USE: weakref.WeakValueDictionary[tuple[object, ...], Unpacker] = weakref.WeakValueDictionary()
_IN_USE_LOCK = threading.Lock()


def unpacker_for(path: str, open_options: Sequence[str] = ()) -> Unpacker:
    """The one unpacker that all readers of a file in this process share. Its copy goes when the last of them does."""
    status = os.stat(path) if os.path.isfile(path) else None
    key = (path, *open_options, status and (status.st_size, status.st_mtime_ns))
    with _IN_USE_LOCK:
        return _IN_USE.setdefault(key, Unpacker(path, open_options))


class Unpacker:
    """Stands for one raster, and makes its copy when that is first needed."""

    def __init__(self, path: str, open_options: Sequence[str]) -> None:
        self._path = path
        self._open_options = tuple(open_options)
        self._lock = threading.Lock()
        self._copy = ""
        self._sources: set[Unpacker] = set()  # those of a VRT, whose copies it keeps in being

    def __reduce__(self) -> tuple[object, ...]:
        return unpacker_for, (self._path, self._open_options)

    def readable_path(self, inside: Sequence[str] = ()) -> str:
        """What to open for the same pixels and masks: the raster itself, its copy, or a VRT's text naming copies.

        `inside` names the VRTs that led here. One that leads back to itself is left for GDAL to refuse.
        """
        if os.path.realpath(self._path) in inside:
            return self._path
        if any(option.upper().startswith("OVERVIEW_LEVEL") for option in self._open_options):
            return self._path
        with self._lock:
            if self._copy:
                return self._copy
            dataset = open_raster(self._path, self._open_options)
            if strips := large_strips(dataset):
                folder = tempfile.mkdtemp(prefix="covermap-")
                weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
                _unpack(dataset, strips, Path(folder, "unpacked.tif"))
                self._copy = str(Path(folder, "unpacked.tif"))
        if dataset.GetDriver().ShortName == "VRT":
            return self._with_unpacked_sources(dataset, [*inside, os.path.realpath(self._path)])
        return self._copy or self._path

    def _with_unpacked_sources(self, dataset: gdal.Dataset, inside: Sequence[str]) -> str:
        def source_path(match: re.Match[str]) -> str:
            is_relative = 'relativeToVRT="1"' in match[2]
            return os.path.join(os.path.dirname(self._path) if is_relative else "", html.unescape(match[3]))

        def readable(path: str) -> str:
            if not path.lower().endswith((".tif", ".tiff", ".vrt")) and not path.startswith("<VRTDataset"):
                return path
            if not path.startswith("<") and not os.path.isfile(path):  # it may be slow to open, or never be needed
                return path
            source = unpacker_for(path)
            self._sources.add(source)
            return source.readable_path(inside)

        def replaced(match: re.Match[str]) -> str:
            return f"<{match[1]}>{html.escape(readable(source_path(match)), quote=False)}</{match[1]}>"

        text = dataset.GetMetadata("xml:VRT")[0]
        paths = list(dict.fromkeys(map(source_path, _SOURCE.finditer(text))))
        if "<OpenOptions" in text or all(readable(path) == path for path in paths[:_SOURCES_CHECKED]):
            return self._path
        return _SOURCE.sub(replaced, text)


def large_strips(dataset: gdal.Dataset) -> Strips | None:
    """A GeoTIFF's strips, if it is to be read through a copy."""
    strips = Strips.from_dataset(dataset)
    has_band_masks = dataset.GetRasterBand(1).GetMaskFlags() == 0  # a GeoTIFF copy could not hold them
    return strips if strips and strips.rows * strips.row_bytes > _MAX_STRIP_BYTES and not has_band_masks else None


def _unpack(dataset: gdal.Dataset, strips: Strips, path: Path) -> None:
    """Write the same values, nodata and mask in uncompressed tiles."""
    trouble = f"Cannot unpack {Path(strips.path).name} in {path.parent.parent}: is that disk full?"
    step = int(np.clip(_STEP_BYTES // strips.row_bytes // _TILE_ROW_UNIT * _TILE_ROW_UNIT, _TILE_ROW_UNIT, TILE))
    whole = Window(0, 0, dataset.RasterYSize, dataset.RasterXSize)
    with checked(trouble):
        copy = _create_like(dataset, path, step)
        for first in range(1, dataset.RasterCount + 1, strips.samples):
            numbers = list(range(first, first + strips.samples))
            for index, strip in enumerate(whole.split(strips.rows, whole.columns)):
                with closing(strips.decode(dataset.GetRasterBand(first), index, step)) as decoded:
                    for count, values in enumerate(decoded):
                        checkpoint()
                        window = Window(strip.top + count * step, 0, *values.shape[1:])
                        copy.WriteRaster(*window.box, values.data.cast("B"), band_list=numbers)
                        for number in numbers:
                            copy.GetRasterBand(number).FlushCache()
        if dataset.GetRasterBand(1).GetMaskFlags() == gdal.GMF_PER_DATASET:
            copy.CreateMaskBand(gdal.GMF_PER_DATASET)
            source, target = (each.GetRasterBand(1).GetMaskBand() for each in (dataset, copy))
            for window in whole.split(TILE, whole.columns):
                checkpoint()
                target.WriteRaster(*window.box, source.ReadRaster(*window.box))
                target.FlushCache()
        copy.FlushCache()


def _create_like(dataset: gdal.Dataset, path: Path, tile_rows: int) -> gdal.Dataset:
    """An empty GeoTIFF with all that GDAL derives masks from."""
    options = ["TILED=YES", f"BLOCKYSIZE={tile_rows}", "INTERLEAVE=BAND", "BIGTIFF=YES", "SPARSE_OK=YES"]
    shape = (dataset.RasterXSize, dataset.RasterYSize, dataset.RasterCount)
    first = dataset.GetRasterBand(1)
    if first.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE"):
        options.append("PIXELTYPE=SIGNEDBYTE")
    copy = gdal.GetDriverByName("GTiff").Create(str(path), *shape, first.DataType, [*options, "PHOTOMETRIC=MINISBLACK"])
    copy.SetGeoTransform(dataset.GetGeoTransform())
    copy.SetMetadata(dataset.GetMetadata())
    for number in range(1, dataset.RasterCount + 1):
        band = dataset.GetRasterBand(number)
        if band.GetNoDataValue() is not None:
            copy.GetRasterBand(number).SetNoDataValue(band.GetNoDataValue())
        if band.GetColorInterpretation() == gdal.GCI_AlphaBand:
            copy.GetRasterBand(number).SetColorInterpretation(gdal.GCI_AlphaBand)
    return copy
