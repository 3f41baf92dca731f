"""Stacking rasters into one image. A VRT defines the stack; a GeoTIFF is a copy of that VRT."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import numpy as np

from ..core import limits
from ..core.credentials import without_credentials
from ..core.errors import CovermapError
from ..core.validity import BandFacts, Fill, find_fill
from .blocks.engine import Engine
from .grid import Grid, Window
from .image import Image
from .inspection import FILL_KEY
from .reflectance import copied_metadata
from .stack_sources import StackSource, add_band, add_items, add_texts, virtual_raster
from .writer import Target


def stack_images(
    images: Sequence[Image], output: Path, engine: Engine, resampling: str = "near", home: Path | None = None
) -> None:
    """All bands, at the finest pixel size, in the first CRS, over every input's extent.

    A VRT refers to the files under `home`, the folder that it will be in, by relative paths.
    """
    if not images:
        raise CovermapError("There is nothing to stack. Choose at least one raster.")
    bands = [band for image in images for band in image.used]
    limits.require_at_most(len(bands), limits.BANDS, "bands to stack", "Choose fewer rasters.")
    crs = next((image.grid for image in images if image.grid.crs), images[0].grid)
    sources = [_source(image, images, crs, resampling) for image in images]
    grid = _common_grid(sources, crs.crs)
    dtype, nodata = _common_type(sources, grid)
    names = _band_names(images)
    engine.monitor.info(
        f"Stacking {len(bands)} bands as {dtype}, {grid.columns} x {grid.rows} pixels, nodata {nodata}."
    )

    def vrt(metadata: Sequence[dict[str, str]], folder: Path | None = None) -> str:
        root = virtual_raster(grid)
        pairs = ((source, band) for source in sources for band in source.image.used)
        for (source, band), name, items in zip(pairs, names, metadata):
            element = add_band(root, dtype, nodata)
            add_texts(element, Description=name, Scale=band.scale, Offset=band.offset)
            add_items(element, "Metadata", "MDI", items)
            element.append(source.element(band, grid, resampling, folder))
        return ElementTree.tostring(root, encoding="unicode")

    metadata = [items for image in images for items in copied_metadata(image)]
    fill = _fill(images, Image.open(vrt(metadata), fill=False))
    for items, record in zip(metadata, Fill.records(fill, len(bands))):
        items[FILL_KEY] = record
    if output.suffix.lower() == ".vrt":
        output.write_text(vrt(metadata, home), encoding="utf-8")
        return

    first = images[0]
    block = first.block if first.block[1] < first.grid.columns else (1, grid.columns)
    stack = replace(Image.open(vrt(metadata), fill=nodata is not None), block=block)
    scales = [(band.scale, band.offset) for band in bands] if stack.is_scaled else []

    def copy(window: Window) -> tuple[list[np.ndarray], int]:
        values = stack.read_stored(window)
        for places, marked in list(stack.fill_in(window, values)):  # so that other programs see it as nodata too
            for place in places:
                values[place, marked] = nodata
        return [values], 0

    target = Target(output, dtype, nodata, names, scales=scales, band_metadata=metadata)
    engine.write(copy, engine.windows(stack), grid, [target])


def _source(image: Image, images: Sequence[Image], crs: Grid, resampling: str) -> StackSource:
    """One of the images, in the stack's CRS."""
    is_black = (len(fill.bands) == len(image.file_bands) and fill.kind == "zero" for fill in image.fill)
    has_tag = any(band.is_tagged_alpha for band in image.used)  # GDAL would take that band for its own mask
    source = StackSource(image, mask_zeros=len(images) > 1 and any(is_black) and not has_tag)
    is_shared = all(image.grid.matches(other.grid) for other in images)
    is_resampled = not image.grid.same_crs(crs) or any(
        _pixel_size(other.grid) < _pixel_size(image.grid) for other in images if other.grid.same_crs(crs)
    )
    band = image.used[0]
    is_band_file = len(image.used) == 1 and band.identity.is_spectral and not source.is_masked
    if is_band_file and not band.nodata and is_resampled and resampling != "near":
        source.nodata[band.number] = 0  # or its border would be blended into the pixels beside it
        source.declare_nodata()
    if not image.grid.same_crs(crs) or not (image.grid.is_north_up or is_shared):
        source.warp(crs.crs, resampling)
    return source


def _fill(images: Sequence[Image], stack: Image) -> list[Fill]:
    """The fill of the stack's bands. Each multiband input has its own, and the band files are judged as one."""
    fills = []
    band_files = defaultdict(list)  # indices in the stack, by whether they declare nodata
    by_grid = defaultdict(list)  # one scene's bands of 10 m and of 20 m end at different pixels
    start = 0
    for image in images:
        places = {band.number - 1: start + place for place, band in enumerate(image.used)}
        for fill in image.fill:
            fills.append(replace(fill, bands=tuple(places[index] for index in fill.bands if index in places)))
        band = image.used[0]
        if len(image.file_bands) == 1 and image.zero_is_fill:
            band_files[bool(band.nodata)].append(start)
            if not band.nodata and band.identity.date and band.identity.role and band.identity.sensor_band:
                by_grid[band.identity.date, image.grid].append(start)
        start += len(places)
    for is_declared, indices in band_files.items():
        bands = [stack.used[index] for index in indices]
        facts = [BandFacts(band.identity, is_declared, band.is_bad) for band in bands]
        look = stack.inspect(bands)
        for fill in find_fill(facts, look.read, look.extent, is_one_source=len(bands) == len(stack.used)):
            if fill.kind != "sentinel":  # each file has its own
                fills.append(replace(fill, bands=tuple(indices[index] for index in fill.bands)))
    known = {fill.bands for fill in fills if fill.kind == "zero"}
    groups = [tuple(group) for group in by_grid.values() if len(group) > 1]
    return fills + [Fill(group, (0,)) for group in groups if group not in known]


def _pixel_size(grid: Grid) -> float:
    return abs(grid.transform[1] * grid.transform[5])


def _common_grid(sources: Sequence[StackSource], crs: str) -> Grid:
    unwarped = [source for source in sources if source.grid is source.image.grid] or sources
    finest = min((source.grid for source in unwarped), key=_pixel_size)
    boxes = np.array([source.box(finest) for source in sources])
    for source, box in zip(sources, boxes):
        if (np.maximum(box[:2], boxes[0, :2]) >= np.minimum(box[2:], boxes[0, 2:])).any():
            raise CovermapError(
                f"{source.image.name} does not overlap {sources[0].image.name}. A stack is bands of one place: "
                "check their CRSs, or join neighbouring scenes with GDAL's Build Virtual Raster."
            )
    window = Window.between(*boxes[:, :2].min(axis=0).round(), *boxes[:, 2:].max(axis=0).round())
    return replace(finest.part(window), crs=crs)


def _common_type(sources: Sequence[StackSource], grid: Grid) -> tuple[np.dtype, float | None]:
    """A GeoTIFF has one type and one nodata value. Where the inputs' differ, only NaN is sure to be no one's data."""
    dtype = np.result_type(*{band.dtype for source in sources for band in source.image.used})
    values = {value for source in sources for value in source.nodata.values()}
    whole = all(np.abs(source.box(grid) - [0, 0, grid.rows, grid.columns]).max() < 0.5 for source in sources)
    if values == {None} and whole and not any(source.is_masked for source in sources):
        return dtype, None
    shared = values.pop() if len(values) == 1 else None
    is_small_integer = dtype.kind != "f" and dtype.itemsize < 8  # GDAL's virtual rasters hold nodata as a double
    if shared is not None and is_small_integer and np.iinfo(dtype).min <= shared <= np.iinfo(dtype).max:
        return dtype, shared
    return np.result_type(dtype, np.float32), math.nan


def _band_names(images: Sequence[Image]) -> list[str]:
    """A band keeps its own name unless it has none or shares it; then it is named by its date or its file."""
    own = [band.name for image in images for band in image.used]
    names: list[str] = []
    for image in images:
        for band in image.used:
            name = band.name
            if name and own.count(name) > 1 and "DATE" in band.items and band.identity.date:
                name = f"{name}_{band.identity.date}"
            elif not name or own.count(name) > 1:
                stem = Path(without_credentials(image.path)).stem
                name = f"{stem}_{band.name or band.number}" if len(image.all_bands) > 1 else stem
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names
