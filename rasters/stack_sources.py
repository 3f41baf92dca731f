"""One input of a stack, as a source in a virtual raster (VRT)."""

from __future__ import annotations

import math
import os
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import numpy as np
from osgeo import gdal

from ..core.errors import CovermapError
from .band_metadata import Band
from .gdal_calls import checked, gdal_type, open_raster
from .grid import Grid
from .image import Image


class StackSource:
    """One input as GDAL should see it: with the layer's settings and its masks, and on a grid that a VRT can place.

    Where the file itself will not do, it is wrapped in a VRT, whose text GDAL opens as it would a file name.
    """

    def __init__(self, image: Image, mask_zeros: bool) -> None:
        """With `mask_zeros`, pixels that are 0 in every band are masked."""
        if any(len(band.nodata) > 1 or any(low < high for low, high in band.nodata) for band in image.used):
            raise CovermapError(
                f"{image.name} has several nodata values or a range of them, and a stack can follow one a band. "
                "Keep one under the layer's Transparency settings, or export the layer first."
            )
        self.image = image
        self.grid = image.grid
        self.nodata = {band.number: band.nodata[0][0] if band.nodata else None for band in image.used}
        self.is_masked = image.alpha > 0 or any(band.mask for band in image.used)
        self._name = str(Path(image.path).resolve()) if os.path.isfile(image.path) else image.path
        self._open_options = image.open_options
        with checked(f"Cannot stack {image.name}."):
            if image.alpha and not self._open().GetRasterBand(1).GetMaskFlags() & gdal.GMF_ALPHA:
                # GDAL itself follows only an alpha band that is the second of two or the fourth of four.
                self._wrap(gdal.Translate("", self._open(), format="VRT", maskBand=image.alpha))
            elif mask_zeros and not self.is_masked:
                zeros = " ".join("0" for _ in image.file_bands)
                self._wrap(gdal.Translate("", self._open(), format="VRT", metadataOptions=[f"NODATA_VALUES={zeros}"]))
                self.is_masked = True
        if self.is_masked and any(value is not None for value in self.nodata.values()):
            self.declare_nodata()  # a VRT's source follows a mask or a nodata value, and not both

    def warp(self, crs: str, resampling: str) -> None:
        """Bring it to a north-up grid in a CRS, with NaN for nodata."""
        if self.is_masked or self.image.alpha or None in self.nodata.values():
            self.declare_nodata()
        values = " ".join(str(self.nodata.get(band.number, math.nan)) for band in self.image.file_bands)
        with checked(f"Cannot bring {self.image.name} to the stack's CRS."):
            warped = gdal.Warp(
                "",
                self._open(),
                options=["-nosrcalpha"],
                format="VRT",
                srcSRS=self.image.grid.crs or None,
                dstSRS=crs or None,
                resampleAlg=resampling,
                outputType=gdal.GDT_Float64,
                srcNodata=values,
                dstNodata="nan",
                warpOptions=["UNIFIED_SRC_NODATA=NO"],
            )
            self.grid = Grid.from_dataset(warped)
            self._wrap(warped)
        self.nodata = dict.fromkeys(self.nodata, math.nan)

    def box(self, grid: Grid) -> np.ndarray:
        """Top, left, bottom and right, in the pixels of `grid`."""
        corners = self.grid.to_map(np.array([0, self.grid.rows]), np.array([0, self.grid.columns]))
        rows, columns = grid.to_pixel(*corners)
        return np.array([rows[0], columns[0], rows[1], columns[1]]).round(6)

    def element(
        self, band: Band, grid: Grid, resampling: str = "near", home: Path | None = None
    ) -> ElementTree.Element:
        """The source of one band in a VRT on `grid`. A file under the folder `home` is named relative to it."""
        nodata = None if self.is_masked else self.nodata.get(band.number)
        is_plain = nodata is None and not self.is_masked
        element = ElementTree.Element("SimpleSource" if is_plain else "ComplexSource", resampling=resampling)
        is_relative = home is not None and os.path.isfile(self._name) and home in Path(self._name).parents
        name = Path(self._name).relative_to(home).as_posix() if home and is_relative else self._name
        ElementTree.SubElement(element, "SourceFilename", relativeToVRT=str(int(is_relative))).text = name
        if self._open_options:
            add_items(element, "OpenOptions", "OOI", dict(option.partition("=")[::2] for option in self._open_options))
        add_texts(element, SourceBand=band.number, NODATA=nodata, UseMaskBand="true" if self.is_masked else None)
        top, left, bottom, right = self.box(grid)
        for tag, box in (("SrcRect", self.grid.window.box), ("DstRect", (left, top, right - left, bottom - top))):
            ElementTree.SubElement(element, tag, dict(zip(("xOff", "yOff", "xSize", "ySize"), map(str, box))))
        return element

    def declare_nodata(self) -> None:
        """Wrap it so that each band declares its nodata value, or NaN, and has that where it is masked."""
        root = virtual_raster(self.grid)
        for band in self.image.file_bands:
            nodata = self.nodata.get(band.number)
            dtype = band.dtype if nodata is not None else np.result_type(band.dtype, np.float32)
            nodata = math.nan if nodata is None else nodata
            add_band(root, dtype, nodata).append(self.element(band, self.grid))
            if band.number in self.nodata:
                self.nodata[band.number] = nodata
        self._name = ElementTree.tostring(root, encoding="unicode")
        self._open_options = ()
        self.is_masked = False

    def _open(self) -> gdal.Dataset:
        self._dataset = open_raster(self._name, self._open_options)  # it must outlive what is derived from it
        return self._dataset

    def _wrap(self, dataset: gdal.Dataset) -> None:
        self._name = dataset.GetMetadata("xml:VRT")[0]
        self._open_options = ()


def virtual_raster(grid: Grid) -> ElementTree.Element:
    """A VRT with no bands yet."""
    root = ElementTree.Element("VRTDataset", rasterXSize=str(grid.columns), rasterYSize=str(grid.rows))
    add_texts(root, SRS=grid.crs, GeoTransform=", ".join(map(repr, grid.transform)))
    add_items(root, "Metadata", "MDI", {"COVERMAP": "1"})  # so that a rerun knows its own
    return root


def add_band(root: ElementTree.Element, dtype: np.dtype, nodata: float | None) -> ElementTree.Element:
    """A new last band of a VRT."""
    number = len(root.findall("VRTRasterBand")) + 1
    type_name = gdal.GetDataTypeName(gdal_type(dtype))
    element = ElementTree.SubElement(root, "VRTRasterBand", dataType=type_name, band=str(number))
    add_texts(element, NoDataValue=nodata)
    return element


def add_texts(parent: ElementTree.Element, **texts: object) -> None:
    """A child element for each text that is set."""
    for tag, text in texts.items():
        if text is not None and text != "":
            ElementTree.SubElement(parent, tag).text = str(text)


def add_items(parent: ElementTree.Element, tag: str, item_tag: str, items: dict[str, str]) -> None:
    """A list of keys and values, as a VRT holds metadata and open options."""
    holder = ElementTree.SubElement(parent, tag)
    for key, text in items.items():
        ElementTree.SubElement(holder, item_tag, key=key).text = text
