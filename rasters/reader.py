"""Raw reading: the values that a file stores, and its own masks. What they mean is left to `image`."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal

from ..core.cancellation import checkpoint
from .gdal_calls import checked, gdal_type, open_raster, read_array
from .gdal_options import thread_option
from .grid import TILE, Grid, Window
from .strips.row_cache import RowCache
from .strips.unpacking import Unpacker, large_strips, unpacker_for

_REOPEN_AFTER = 1 << 26  # bytes read from a VRT
_MAX_FLUSHED_BLOCK = 1 << 22  # pixels
_HEAVY_TILE = 8 << 20  # bytes in all the bands of a tile
_PATCH_PIXELS = 64 * 64  # windows this small are scattered looks at the image, and no neighbour will follow
_FEW_ROWS = 2048  # as many as `sample_patches` reads, so that in a shorter image its patches do share rows


@dataclass(frozen=True)
class Request:
    """Which bands to read, and which masks go with them. Bands are numbered from 1."""

    numbers: Sequence[int]
    dtype: np.dtype
    masks: Sequence[int] = ()  # the bands whose GDAL masks apply
    alpha: int = 0  # the band that is 0 where there is no pixel; 0 for none


class _Handles(threading.local):
    """A GDAL dataset serves one thread. A copy sent to another process starts with none."""

    dataset: gdal.Dataset | None = None
    bytes_read = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Handles, ()


class _Shared:
    """What the threads of one reader have in common. A copy sent to another process starts afresh."""

    def __init__(self, unpacker: Unpacker) -> None:
        self.unpacker = unpacker
        self.readable_path = ""
        self.row_caches: dict[tuple[object, ...], RowCache] = {}
        self.lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Unpacker]]:
        return _Shared, (self.unpacker,)


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads windows of one file. Any thread or cluster worker can use it."""

    path: str
    grid: Grid  # the file's own
    block: tuple[int, int]  # rows and columns of the pieces that the file is stored in
    open_options: tuple[str, ...] = ()
    _handles: _Handles = field(default_factory=_Handles, init=False, repr=False)
    _shared: _Shared = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_shared", _Shared(unpacker_for(self.path, self.open_options)))

    def read(self, grid: Grid, window: Window, request: Request, valid: np.ndarray) -> np.ndarray:
        """The stored values (bands, rows, columns) in a window of `grid`.

        On a grid other than the file's they are the nearest neighbours. `valid` (rows, columns) is cleared where the
        masks or the alpha band say so, and off the file's extent.
        """
        is_masked = bool(request.masks or request.alpha) or grid is not self.grid

        def decode(part: Window) -> np.ndarray:
            return self._decode(grid, part, request, is_masked)

        if self._splits_strips(grid, window):
            planes = self._row_cache(grid, window, request, is_masked).read(window, decode)
        elif grid is self.grid and self._has_heavy_tiles(request):
            planes = np.empty((len(request.numbers) + is_masked, *window.shape), request.dtype)
            for tile in window.snapped(*self.block).split(*self.block):
                planes[(..., *(tile & window).within(window))] = decode(tile & window)
        else:
            planes = decode(window)
        checkpoint()
        if is_masked:
            valid &= planes[-1] > 0
        return planes[: len(request.numbers)]

    def _decode(self, grid: Grid, window: Window, request: Request, is_masked: bool) -> np.ndarray:
        """The bands from the file, and with `is_masked` one more plane, which is 0 where there is no pixel."""
        checkpoint()
        dataset = self._dataset()
        with checked(f"Cannot read rows {window.top} to {window.bottom} of {self.path}: is it damaged or cut short?"):
            if grid is not self.grid:
                planes = self._warped(dataset, grid, window, request)
            else:
                planes = read_array(dataset, window.box, request.dtype, band_list=list(request.numbers))
                if is_masked:
                    masks = [dataset.GetRasterBand(number).GetMaskBand() for number in request.masks]
                    masks += [dataset.GetRasterBand(request.alpha)] if request.alpha else []
                    present = np.all([read_array(mask, window.box, np.uint8) for mask in masks], axis=0)
                    planes = np.concatenate([planes, present])
            self._release(dataset, window.size * dataset.RasterCount * request.dtype.itemsize)
        return planes

    def _has_heavy_tiles(self, request: Request) -> bool:
        """Whether to read a tile at a time. GDAL holds every tile under a window, and a halo touches up to nine."""
        pixels = self.block[0] * self.block[1]
        is_heavy = pixels * len(request.numbers) * request.dtype.itemsize > _HEAVY_TILE
        return is_heavy and self.block[1] < self.grid.columns and pixels <= _MAX_FLUSHED_BLOCK

    def _splits_strips(self, grid: Grid, window: Window) -> bool:
        """Whether a window needs only part of the strips under it, so that other windows will need them again."""
        strip_rows, strip_columns = self.block
        if strip_columns < self.grid.columns or (window.size <= _PATCH_PIXELS and grid.rows > _FEW_ROWS):
            return False
        if grid.columns <= 2 * TILE:
            return False  # decoding such short rows again costs no more than keeping them
        if strip_rows * strip_columns > _MAX_FLUSHED_BLOCK:
            return False  # they stay in GDAL's own cache
        if grid is not self.grid and (grid.columns > 2 * self.grid.columns or not grid.same_crs(self.grid)):
            return False  # whole rows of such a grid would cost more than the strips do
        return window.columns < 0.75 * grid.columns or window.rows < strip_rows // 2

    def _row_cache(self, grid: Grid, window: Window, request: Request, is_masked: bool) -> RowCache:
        """One with room for two rows of such windows, as threads work on both when they pass from one to the next."""
        key = (grid, *request.numbers)
        caches = self._shared.row_caches
        with self._shared.lock:
            if key not in caches or caches[key].rows < min(1.5 * window.rows, grid.rows):
                planes = len(request.numbers) + int(is_masked)
                rows = grid.rows if window.size <= _PATCH_PIXELS else 2 * window.rows
                caches[key] = RowCache(grid.window, planes, request.dtype, self.block[0], rows)
            return caches[key]

    def _dataset(self) -> gdal.Dataset:
        """The calling thread's own handle on the file."""
        handles = self._handles
        if handles.dataset is None:
            shared = self._shared
            shared.readable_path = shared.readable_path or shared.unpacker.readable_path()
            options = self.open_options if shared.readable_path == self.path else ()
            # Uncompressed tiles then bypass the block cache, which saves about a tenth of maximum likelihood's time.
            with thread_option("GTIFF_DIRECT_IO", "YES" if self._has_local_tiles() else None):
                handles.dataset = open_raster(shared.readable_path, options)
            handles.bytes_read = 0
        return handles.dataset

    def _has_local_tiles(self) -> bool:
        return self.block[1] < self.grid.columns and os.path.isfile(self.path)

    def _release(self, dataset: gdal.Dataset, bytes_read: int) -> None:
        """Drop what was read from GDAL's block cache, which is shared and may grow to 5 % of memory."""
        if self.block[0] * self.block[1] > _MAX_FLUSHED_BLOCK and self._shared.readable_path == self.path:
            return  # a huge piece that could not be unpacked would be decoded again for every window
        dataset.FlushCache()
        # A VRT keeps its sources open, and some of their blocks too, until it is closed.
        self._handles.bytes_read += bytes_read
        if self._handles.bytes_read > _REOPEN_AFTER and dataset.GetDriver().ShortName == "VRT":
            self._handles.dataset = None

    def _warped(self, dataset: gdal.Dataset, grid: Grid, window: Window, request: Request) -> np.ndarray:
        """The bands on the window's grid, and after them one that is 0 where the file has no pixel."""
        numbers = [*request.numbers, request.alpha] if request.alpha else list(request.numbers)
        mask = f"mask,{request.masks[0]}" if request.masks and not request.alpha else "none"
        view = gdal.Translate("", dataset, format="VRT", bandList=numbers, noData="none", maskBand=mask)
        target = grid.part(window).in_memory(len(request.numbers) + 1, gdal_type(request.dtype))
        view.SetGeoTransform(self.grid.transform)
        reproject = not grid.same_crs(self.grid)
        view.SetProjection(self.grid.crs if reproject else "")
        target.SetProjection(grid.crs if reproject else "")
        options = ["-r", "near", "-ovr", "NONE", "-et", "0.001", "-dstalpha", "-wo", "DST_ALPHA_MAX=1"]
        # Left to itself, GDAL takes a last band that is tagged alpha for a mask, even if it holds measurements.
        options += ["-srcalpha", "-wo", "SRC_ALPHA_MAX=1"] if request.alpha else ["-nosrcalpha"]
        gdal.Warp(target, view, options=options)
        return read_array(target, (0, 0, window.columns, window.rows), request.dtype)


def block_shape(dataset: gdal.Dataset) -> tuple[int, int]:
    """The rows and columns of the pieces that a raster is stored in, or that it will be unpacked into."""
    if large_strips(dataset):
        return TILE, TILE
    columns, rows = dataset.GetRasterBand(1).GetBlockSize()
    sources = (dataset.GetFileList() or [])[1:] if dataset.GetDriver().ShortName == "VRT" else []
    first = next((path for path in sources[:5] if gdal.IdentifyDriver(path)), None)
    if first:  # a VRT's own blocks say nothing of how its sources are stored
        source = open_raster(first)
        if large_strips(source):
            return TILE, TILE
        columns, rows = source.GetRasterBand(1).GetBlockSize()
        if columns >= source.RasterXSize >= dataset.RasterXSize // 8:
            columns = dataset.RasterXSize
    return rows, columns
