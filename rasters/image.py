"""Reading an image a window at a time, with the pixels that count marked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from osgeo import osr

from ..core import limits
from ..core.bands import Bands
from ..core.credentials import without_credentials
from ..core.errors import CovermapError, listed
from ..core.quality import MaskRule
from ..core.validity import Fill, is_declared, is_measured
from .band_metadata import Band, Ranges, describe_bands
from .gdal_calls import files_behind, open_raster
from .grid import Grid, Window, spatial_reference
from .inspection import Inspection, holds_data
from .reader import Reader, Request, block_shape
from .vectors.shapes import Area

__all__ = ["Band", "Block", "Exclusion", "Image", "Ranges"]


@dataclass(frozen=True, eq=False)
class Block:
    """The pixels of a window."""

    values: np.ndarray  # (bands, rows, columns); anything at all where they are not valid
    valid: np.ndarray  # (rows, columns)
    fill: np.ndarray | None = None  # the pixels, if any, that are not valid for being undeclared fill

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
class Exclusion:
    """A mask on an image's grid, with a rule for each of its bands in use."""

    mask: Image
    rules: tuple[MaskRule, ...]

    def marks(self, window: Window) -> np.ndarray:
        """The pixels to leave out, (rows, columns)."""
        marked = np.zeros(window.shape, bool)
        for rule, plane, valid in zip(self.rules, *self.mask.read_bands(window)):
            marked |= valid & rule.marks(plane)
        return marked


@dataclass(frozen=True, eq=False)
class Image:
    """A description of what to read. Any thread or cluster worker can use it."""

    path: str
    grid: Grid  # what windows refer to
    file_grid: Grid
    block: tuple[int, int]  # rows and columns of the pieces that the file is stored in
    files: tuple[str, ...]
    all_bands: tuple[Band, ...]  # without those that serve as alpha
    used: tuple[Band, ...]
    alpha: int  # a band number, or 0
    zero_is_fill: bool  # whether `fill` applies
    area: Area | None = None
    exclude: Exclusion | None = None
    title: str = ""  # what users call it, if not by its file's name
    open_options: tuple[str, ...] = ()  # GDAL's, each as KEY=VALUE
    file_bands: tuple[Band, ...] = ()  # every one, in the file's order
    fill: tuple[Fill, ...] = ()  # whose bands are indices into `file_bands`
    is_chosen: bool = False  # whether the user picked the bands in use
    blank: tuple[int, ...] = ()  # the numbers of the bands that are known to be nodata throughout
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
        """`crs` and `nodata` (by band number) replace what the file says, as a layer's settings in QGIS do.

        With `fill`, pixels that are plainly fill count as nodata although the file does not declare them.
        """
        dataset = open_raster(str(path), open_options)
        if dataset.GetGeoTransform(can_return_null=True) is None and (
            dataset.GetGCPCount() or dataset.GetMetadata("RPC")
        ):
            raise CovermapError(
                f"{path} is placed by control points and has no pixel grid. Run GDAL's Warp on it first."
            )
        grid = Grid.from_dataset(dataset) if crs is None else replace(Grid.from_dataset(dataset), crs=crs)
        described = tuple(describe_bands(dataset, without_credentials(str(path)), nodata or {}))
        count = sum(not band.is_tagged_alpha for band in described)
        limits.require_at_most(count, limits.BANDS, f"bands in {path}", "Pick the useful ones with GDAL's Translate.")
        block = block_shape(dataset)
        look = Inspection(Reader(str(path), grid, block, tuple(open_options)), described)
        alphas = [band.number for band in described if band.is_tagged_alpha and look.is_true_alpha(band.number - 1)]
        bands = tuple(band for band in described if band.number not in alphas)
        return cls(
            path=str(path),
            grid=grid,
            file_grid=grid,
            block=block,
            files=tuple(files_behind(dataset)),
            all_bands=bands,
            used=bands,
            alpha=max(alphas, default=0),
            zero_is_fill=fill,
            open_options=tuple(open_options),
            file_bands=described,
            fill=look.fill(alphas) if fill else (),
        )

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.title or Path(without_credentials(self.path)).name

    @cached_property
    def bands(self) -> Bands:
        """The bands in use."""
        bands = _as_bands(self.used, len(self.all_bands))
        if self.is_chosen:
            return replace(bands, is_chosen=True)
        # A model may have been trained on bands that are left out here, or without the one that is tagged alpha.
        untagged = [band for band in self.all_bands if not band.is_tagged_alpha]
        others = [
            _as_bands([band for band in each if band.number not in self.blank], len(each))
            for each in (self.all_bands, untagged)
        ]
        return replace(bands, alternatives=tuple(other for other in others if other and other != bands))

    @property
    def is_scaled(self) -> bool:
        """Whether any band in use has a scale or an offset, which `read` applies."""
        return any((band.scale, band.offset) != (1, 0) for band in self.used)

    @property
    def dtype(self) -> np.dtype:
        """The type of the values that `read` gives."""
        return np.dtype(np.float64) if self.is_scaled else np.result_type(*{band.dtype for band in self.used})

    def select(self, numbers: Sequence[int]) -> Image:
        """The image with these bands in use, in this order. An alpha band among them is data, and no longer a mask."""
        known = {band.number: band for band in (*self.file_bands, *self.all_bands)}
        unknown = [number for number in numbers if number not in known]
        if unknown:
            raise CovermapError(
                f"Cannot use band {unknown[0]} of {self.name}: it is not among its bands ({listed(known)})."
            )
        kept = sorted({*numbers, *(band.number for band in self.all_bands)})
        return replace(
            self,
            all_bands=tuple(known[number] for number in kept),
            used=tuple(known[number] for number in dict.fromkeys(numbers)),
            alpha=0 if self.alpha in numbers else self.alpha,
        )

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
        values[:, rows, columns] = block.values
        valid[rows, columns] = block.valid
        fill = np.zeros(window.shape, bool)
        fill[rows, columns] = False if block.fill is None else block.fill
        return Block(values, valid, fill)

    def inspect(self, bands: Sequence[Band]) -> Inspection:
        """A look at the stored values of some of the file's bands."""
        return Inspection(self._reader, bands)

    def read_stored(self, window: Window) -> np.ndarray:
        """The values as the file holds them: not scaled, and with nodata in place."""
        return self._stored(window, self.used, np.ones(window.shape, bool))

    def read_bands(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The values, and which of them are valid in their own band. Both are (bands, rows, columns).

        `read` gives the pixels that are valid in every band.
        """
        part = window & self.grid.window
        if part != window:
            values = np.zeros((len(self.used), *window.shape), self.dtype)
            valid = np.zeros(values.shape, bool)
            if part.size:
                inside = (slice(None), *part.within(window))
                values[inside], valid[inside] = self.read_bands(part)
            return values, valid
        wanted = self._wanted(window)
        if len({band.mask for band in self.used}) == 1:
            values = self._stored(window, self.used, wanted)
            valid = holds_data(values, self.used) & wanted
        else:
            valid = np.repeat(wanted[None], len(self.used), axis=0)
            values = np.vstack([self._stored(window, [band], own) for band, own in zip(self.used, valid)])
            valid &= holds_data(values, self.used)
        for places, marked in self.fill_in(window, values):
            valid[places] &= ~marked
        return self._scaled(values), valid

    def _read(self, window: Window) -> Block:
        valid = self._wanted(window)
        if (self.area is not None or self.exclude is not None) and not valid.any():
            return Block(np.zeros((len(self.used), *window.shape), self.dtype), valid)
        values = self._stored(window, self.used, valid)
        for plane, band in zip(values, self.used):
            for low, high in band.nodata:
                valid &= plane != low if low == high else ~is_declared(plane, [(low, high)])
        if values.dtype.kind == "f":
            valid &= is_measured(values)
        fill = None
        for _, marked in self.fill_in(window, values):
            fill = valid & marked if fill is None else fill | (valid & marked)
        if fill is not None:
            valid &= ~fill
        return Block(self._scaled(values), valid, fill)

    def _wanted(self, window: Window) -> np.ndarray:
        """The pixels that are inside the area and not excluded."""
        wanted = np.ones(window.shape, bool) if self.area is None else self.area.mask(self.grid, window)
        if self.exclude is not None and wanted.any():
            wanted &= ~self.exclude.marks(window)
        return wanted

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        if self.is_scaled:
            with np.errstate(over="ignore"):
                values = values * np.array([band.scale for band in self.used])[:, None, None]
            values += np.array([band.offset for band in self.used])[:, None, None]
        return values

    def fill_in(self, window: Window, values: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
        """For each group of bands with fill among a window's stored values: its places in `used`, and the pixels."""
        places = {band.number - 1: place for place, band in enumerate(self.used)}

        def planes(indices: Sequence[int]) -> Iterator[np.ndarray]:
            """A group's bands. Those that are not in use come last, as they must be read."""
            yield from (values[places[index]] for index in indices if index in places)
            for index in indices:
                if index not in places:
                    yield self._stored(window, [self.file_bands[index]], np.ones(window.shape, bool))[0]

        for fill in self.fill if self.zero_is_fill else ():
            in_use = [places[index] for index in fill.bands if index in places]
            marked = fill.marks(planes(fill.bands), partial(self._in_file, window)) if in_use else None
            if marked is not None:
                yield in_use, marked

    def _in_file(self, window: Window, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The file's rows and columns of some pixels of a window."""
        if self.grid is self.file_grid:
            return rows + window.top, columns + window.left
        x, y = self.grid.to_map(rows + window.top + 0.5, columns + window.left + 0.5)
        if not self.grid.same_crs(self.file_grid):
            across = osr.CoordinateTransformation(*map(spatial_reference, (self.grid.crs, self.file_grid.crs)))
            x, y = np.array(across.TransformPoints(np.column_stack([x, y]).tolist())).T[:2]
        rows, columns = np.floor(self.file_grid.to_pixel(x, y)).astype(np.int64)
        return rows, columns

    def _stored(self, window: Window, bands: Sequence[Band], valid: np.ndarray) -> np.ndarray:
        """The values as the file holds them. Clears `valid` where the file's masks say so."""
        dtype = np.result_type(*{band.dtype for band in bands})
        masks = sorted({band.mask for band in bands} - {0})
        request = Request([band.number for band in bands], dtype, masks, self.alpha)
        return self._reader.read(self.grid, window, request, valid)


def _as_bands(bands: Sequence[Band], total: int) -> Bands:
    numbers = tuple(band.number for band in bands)
    return Bands(numbers, tuple(band.name for band in bands), total, tuple(band.identity for band in bands))
