"""Reading an image a window at a time, with the pixels that count marked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..core import limits
from ..core.bands import Bands
from ..core.credentials import without_credentials
from ..core.errors import CovermapError, listed
from ..core.validity import is_fill, is_measured, may_have_fill
from .band_metadata import Band, Ranges, describe_bands
from .gdal_calls import files_behind, open_raster
from .grid import Grid, Window
from .reader import Reader, Request, block_shape
from .vectors.shapes import Area

__all__ = ["Band", "Block", "Image", "Ranges"]


@dataclass(frozen=True, eq=False)
class Block:
    """The pixels of a window."""

    values: np.ndarray  # (bands, rows, columns); anything at all where they are not valid
    valid: np.ndarray  # (rows, columns)
    fill: np.ndarray | None = None  # the pixels, if any, that are not valid for being 0 in every band

    def pixels(self) -> np.ndarray:
        """(bands, n): the valid pixels."""
        flat = self.values.reshape(len(self.values), -1)
        return flat if self.valid.all() else flat.compress(self.valid.ravel(), axis=1)

    def spread(self, results: np.ndarray, nodata: float) -> np.ndarray:
        """The inverse of `pixels`: from (..., n) to (..., rows, columns)."""
        shape = (*results.shape[:-1], *self.valid.shape)
        if results.shape[-1] == self.valid.size:
            return results.reshape(shape)
        spread = np.full(shape, nodata, results.dtype)
        for plane, values in zip(spread.reshape(-1, *self.valid.shape), np.atleast_2d(results)):
            plane[self.valid] = values
        return spread


@dataclass(frozen=True, eq=False)
class Image:
    """A description of what to read. Any thread or cluster worker can use it."""

    path: str
    grid: Grid  # what windows refer to
    file_grid: Grid
    block: tuple[int, int]  # rows and columns of the pieces that the file is stored in
    files: tuple[str, ...]
    all_bands: tuple[Band, ...]  # without alpha
    used: tuple[Band, ...]
    alpha: int  # a band number, or 0
    zero_is_fill: bool
    area: Area | None = None
    exclude: Image | None = None
    title: str = ""  # what users call it, if not by its file's name
    open_options: tuple[str, ...] = ()  # GDAL's, each as KEY=VALUE
    _reader: Reader = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_reader", Reader(self.path, self.file_grid, self.block, self.open_options))

    @classmethod
    def open(
        cls,
        path: str | Path,
        crs: str | None = None,
        nodata: Mapping[int, Ranges] | None = None,
        fill: bool = True,
        open_options: Sequence[str] = (),
    ) -> Image:
        """`crs` and `nodata` (by band number) replace what the file says, as a layer's settings in QGIS do."""
        dataset = open_raster(str(path), open_options)
        if dataset.GetGeoTransform(can_return_null=True) is None and (
            dataset.GetGCPCount() or dataset.GetMetadata("RPC")
        ):
            raise CovermapError(
                f"{path} is placed by control points and has no pixel grid. Run GDAL's Warp on it first."
            )
        grid = Grid.from_dataset(dataset) if crs is None else replace(Grid.from_dataset(dataset), crs=crs)
        found = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        alphas = [band.GetBand() for band in found[1:] if band.GetColorInterpretation() == gdal.GCI_AlphaBand]
        described = describe_bands(dataset, Path(without_credentials(str(path))).name, nodata or {})
        bands = tuple(band for band in described if band.number not in alphas)
        limits.require_at_most(
            len(bands), limits.BANDS, f"bands in {path}", "Pick the useful ones with GDAL's Translate."
        )
        fill = fill and may_have_fill(len(bands), bool(alphas) or any(band.nodata for band in bands))
        files = tuple(files_behind(dataset))
        return cls(
            str(path),
            grid,
            grid,
            block_shape(dataset),
            files,
            bands,
            bands,
            max(alphas, default=0),
            fill,
            open_options=tuple(open_options),
        )

    @property
    def name(self) -> str:
        return self.title or Path(without_credentials(self.path)).name

    @property
    def bands(self) -> Bands:
        return Bands(
            tuple(b.number for b in self.used),
            tuple(b.name for b in self.used),
            len(self.all_bands),
            tuple(b.identity for b in self.used),
        )

    @property
    def is_scaled(self) -> bool:
        return any((band.scale, band.offset) != (1, 0) for band in self.used)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float64) if self.is_scaled else np.result_type(*{band.dtype for band in self.used})

    def select(self, numbers: Sequence[int]) -> Image:
        known = {band.number: band for band in self.all_bands}
        unknown = [number for number in numbers if number not in known]
        if unknown:
            cause = "is an alpha band" if unknown[0] == self.alpha > 0 else f"is not among its bands ({listed(known)})"
            raise CovermapError(f"Cannot use band {unknown[0]} of {self.name}: it {cause}.")
        return replace(self, used=tuple(known[number] for number in dict.fromkeys(numbers)))

    def on(self, grid: Grid) -> Image:
        """The same image read on another grid, by nearest neighbour."""
        return replace(self, grid=self.file_grid if self.file_grid.matches(grid) else grid)

    def read(self, window: Window) -> Block:
        """Any part of the window that is off the grid is not valid."""
        part = window & self.grid.window
        if part == window:
            return self._read(window)
        values = np.zeros((len(self.used), *window.shape), self.dtype)
        valid = np.zeros(window.shape, bool)
        if not part.size:
            return Block(values, valid)
        block = self._read(part)
        (rows, columns) = part.within(window)
        values[:, rows, columns], valid[rows, columns] = block.values, block.valid
        fill = np.zeros(window.shape, bool)
        fill[rows, columns] = False if block.fill is None else block.fill
        return Block(values, valid, fill)

    def read_stored(self, window: Window) -> np.ndarray:
        """The values as the file holds them: not scaled, and with nodata in place."""
        return self._stored(window, self.used, np.ones(window.shape, bool))

    def _read(self, window: Window) -> Block:
        valid = np.ones(window.shape, bool) if self.area is None else self.area.mask(self.grid, window)
        if self.area is not None and not valid.any():
            return Block(np.zeros((len(self.used), *window.shape), self.dtype), valid)
        values = self._stored(window, self.used, valid)
        for plane, band in zip(values, self.used):
            for low, high in band.nodata:
                valid &= plane != low if low == high else ~((plane >= low) & (plane <= high))
        if values.dtype.kind == "f":
            valid &= is_measured(values)
        if self.exclude is not None:
            excluded = self.exclude.read(window)
            valid &= ~(excluded.valid & (excluded.values[0] != 0))
        fill = self._drop_fill(window, values, valid) if self.zero_is_fill and not values[0].all() else None
        if self.is_scaled:
            with np.errstate(over="ignore"):
                values = values * np.array([band.scale for band in self.used])[:, None, None]
            values += np.array([band.offset for band in self.used])[:, None, None]
        return Block(values, valid, fill)

    def _drop_fill(self, window: Window, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
        fill = valid & is_fill(values)
        for band in self.all_bands:
            if band not in self.used and fill.any():
                fill &= self._stored(window, [band], valid.copy())[0] == 0
        valid &= ~fill
        return fill

    def _stored(self, window: Window, bands: Sequence[Band], valid: np.ndarray) -> np.ndarray:
        """The values as the file holds them. Clears `valid` where the file's masks say so."""
        dtype = np.result_type(*{band.dtype for band in bands})
        masks = sorted({band.mask for band in bands} - {0})
        request = Request([band.number for band in bands], dtype, masks, self.alpha)
        return self._reader.read(self.grid, window, request, valid)
