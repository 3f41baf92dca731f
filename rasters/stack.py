"""Stacking rasters into one image. A VRT defines the stack; a GeoTIFF is a copy of that VRT."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import numpy as np
from osgeo import gdal

from ..core import limits
from ..core.errors import CovermapError
from .blocks.engine import Engine
from .gdal_calls import checked, gdal_type
from .grid import Grid, Window
from .image import Band, Image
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
    views = [_View(image, crs, resampling, images) for image in images]
    grid = _common_grid(views, crs.crs)
    dtype, nodata = _common_type(views, grid)
    names = _band_names(images)
    engine.monitor.info(
        f"Stacking {len(bands)} bands as {dtype}, {grid.columns} x {grid.rows} pixels, nodata {nodata}."
    )

    is_vrt = output.suffix.lower() == ".vrt"
    root = ElementTree.Element("VRTDataset", rasterXSize=str(grid.columns), rasterYSize=str(grid.rows))
    _children(root, SRS=grid.crs, GeoTransform=", ".join(map(repr, grid.transform)))
    for number, (view, band) in enumerate((v, b) for v in views for b in v.image.used):
        element = ElementTree.SubElement(
            root, "VRTRasterBand", dataType=gdal.GetDataTypeName(gdal_type(dtype)), band=str(number + 1)
        )
        _children(element, Description=names[number], NoDataValue=nodata, Scale=band.scale, Offset=band.offset)
        metadata = ElementTree.SubElement(element, "Metadata")
        for key, value in band.metadata.items():
            ElementTree.SubElement(metadata, "MDI", key=key).text = value
        element.append(view.source(band, grid, resampling, home if is_vrt else None))
    text = ElementTree.tostring(root, encoding="unicode")
    if is_vrt:
        output.write_text(text, encoding="utf-8")
        return

    stack = replace(
        Image.open(text), block=images[0].block if images[0].block[1] < images[0].grid.columns else (1, grid.columns)
    )
    scales = [(band.scale, band.offset) for band in bands] if stack.is_scaled else []
    target = Target(output, dtype, nodata, names, scales=scales, band_metadata=[band.metadata for band in bands])
    engine.write(lambda window: ([stack.read_stored(window)], 0), engine.windows(stack), grid, [target])


class _View:
    """One input as GDAL should see it: with the layer's settings, north up and in the stack's CRS."""

    def __init__(self, image: Image, crs: Grid, resampling: str, images: Sequence[Image]) -> None:
        self.image, self.grid, self.name = image, image.grid, image.path
        self.nodata = {band.number: band.nodata[0][0] if band.nodata else None for band in image.used}
        self.masked = image.alpha > 0 or any(band.mask for band in image.used)
        if any(len(band.nodata) > 1 or any(low < high for low, high in band.nodata) for band in image.used):
            raise CovermapError(
                f"{image.name} has several nodata values or a range of them, and a stack can follow one a band. "
                "Keep one under the layer's Transparency settings, or export the layer first."
            )
        if image.zero_is_fill and len(images) > 1:  # beside other bands, its fill would no longer be all zeros
            self._describe(
                gdal.Translate("", self.name, format="VRT", metadataOptions=["NODATA_VALUES=" + "0 " * len(image.used)])
            )
            self.masked = True
        if not image.grid.same_crs(crs) or not (
            image.grid.is_north_up or all(image.grid.matches(i.grid) for i in images)
        ):
            with checked(f"Cannot bring {image.name} to the stack's CRS."):
                values = (
                    " ".join(str(value) for value in self.nodata.values()) if None not in self.nodata.values() else None
                )
                warped = gdal.Warp(
                    "", self.name, format="VRT", srcSRS=image.grid.crs or None, dstSRS=crs.crs or None,
                    resampleAlg=resampling, outputType=gdal.GDT_Float64, srcNodata=values, dstNodata="nan",
                )  # fmt: skip
                self.grid = Grid.from_dataset(warped)
                self._describe(warped)
            self.nodata = dict.fromkeys(self.nodata, math.nan)
            self.masked = False

    def _describe(self, dataset: gdal.Dataset) -> None:
        self.name = dataset.GetMetadata("xml:VRT")[0]  # GDAL opens a VRT's text as it would a file name

    def box(self, grid: Grid) -> np.ndarray:
        """Top, left, bottom and right, in the pixels of `grid`."""
        rows, columns = grid.to_pixel(
            *self.grid.to_map(np.array([0, self.grid.rows]), np.array([0, self.grid.columns]))
        )
        return np.array([rows[0], columns[0], rows[1], columns[1]]).round(6)

    def source(self, band: Band, grid: Grid, resampling: str, home: Path | None) -> ElementTree.Element:
        nodata = self.nodata[band.number]
        plain = nodata is None and not self.masked
        element = ElementTree.Element("SimpleSource" if plain else "ComplexSource", resampling=resampling)
        path = Path(self.name).resolve() if os.path.isfile(self.name) else None
        relative = path.relative_to(home).as_posix() if path and home and home in path.parents else None
        ElementTree.SubElement(element, "SourceFilename", relativeToVRT=str(int(bool(relative)))).text = (
            relative or str(path or self.name)
        )
        _children(
            element,
            SourceBand=band.number,
            NODATA=None if self.masked else nodata,
            UseMaskBand="true" if self.masked else None,
        )
        top, left, bottom, right = self.box(grid)
        for tag, box in (("SrcRect", self.grid.window.box), ("DstRect", (left, top, right - left, bottom - top))):
            ElementTree.SubElement(element, tag, dict(zip(("xOff", "yOff", "xSize", "ySize"), map(str, box))))
        return element


def _children(parent: ElementTree.Element, **texts: object) -> None:
    for tag, text in texts.items():
        if text is not None and text != "":
            ElementTree.SubElement(parent, tag).text = str(text)


def _common_grid(views: Sequence[_View], crs: str) -> Grid:
    unwarped = [view for view in views if view.grid is view.image.grid] or views
    finest = min((view.grid for view in unwarped), key=lambda grid: abs(grid.transform[1] * grid.transform[5]))
    boxes = np.array([view.box(finest) for view in views])
    for view, box in zip(views, boxes):
        if (np.maximum(box[:2], boxes[0, :2]) >= np.minimum(box[2:], boxes[0, 2:])).any():
            raise CovermapError(
                f"{view.image.name} does not overlap {views[0].image.name}. A stack is bands of one place: check their "
                "CRSs, or join neighbouring scenes with GDAL's Build Virtual Raster."
            )
    window = Window.between(*boxes[:, :2].min(axis=0).round(), *boxes[:, 2:].max(axis=0).round())
    return replace(finest.part(window), crs=crs)


def _common_type(views: Sequence[_View], grid: Grid) -> tuple[np.dtype, float | None]:
    """A GeoTIFF has one type and one nodata value. Where the inputs' differ, only NaN is sure to be no one's data."""
    dtype = np.result_type(*{band.dtype for view in views for band in view.image.used})
    values = {value for view in views for value in view.nodata.values()}
    whole = all(np.abs(view.box(grid) - [0, 0, grid.rows, grid.columns]).max() < 0.5 for view in views)
    if values == {None} and whole and not any(view.masked for view in views):
        return dtype, None
    shared = values.pop() if len(values) == 1 else None
    if shared is not None and dtype.kind != "f" and np.iinfo(dtype).min <= shared <= np.iinfo(dtype).max:
        return dtype, shared
    return np.result_type(dtype, np.float32), math.nan


def _band_names(images: Sequence[Image]) -> list[str]:
    """A band keeps its own name unless it has none or shares it; then it is named after its file."""
    own = [band.name for image in images for band in image.used]
    names: list[str] = []
    for image in images:
        for band in image.used:
            name = band.name
            if not name or own.count(name) > 1:
                name = Path(image.path).stem + (f"_{band.name or band.number}" if len(image.all_bands) > 1 else "")
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
    return names
