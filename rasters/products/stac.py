"""Sentinel-2 band files with a STAC item, as Earth Search serves them."""

from __future__ import annotations

import json
import posixpath
import re
from typing import Any

from osgeo import osr

from ...core.errors import CovermapError
from ..gdal_calls import checked
from ..grid import Grid
from .files import as_date, as_number, damaged, matching, read_text
from .safe import BANDS, FIRST_BASELINE_WITH_OFFSET, LEVEL_2_BANDS
from .scene import DeliveredBand, QualityLayer, Scaling, Scene

_SCALE = 1e-4
_OFFSET = -0.1
_ASSET_KEYS = {"watervapour": "nir09", "swir1": "swir16", "swir2": "swir22"}  # where they differ from the roles


class Item:
    """A STAC item. Its assets are only ever looked for beside it: nothing is downloaded."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            content = json.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise damaged(path, f"it is not complete JSON ({error})") from None
        self.content = _mapping(content)
        self.properties = _mapping(self.content.get("properties"))
        self.assets = {key: _mapping(asset) for key, asset in _mapping(self.content.get("assets")).items()}

    @property
    def is_sentinel_2(self) -> bool:
        """Whether this is the item of a Sentinel-2 scene, and not some other JSON file."""
        return bool(self.assets) and str(self.properties.get("platform")).lower().startswith("sentinel-2")

    def asset(self, file_name: str) -> dict[str, Any]:
        """The asset that links to a file of this name, or an empty one."""
        return next((asset for asset in self.assets.values() if _file_name(asset).lower() == file_name.lower()), {})

    def find_file(self, band: str, role: str) -> str | None:
        """The path of a band's file beside the item: the one that its asset links to, or else one named B04.tif."""
        key = _ASSET_KEYS.get(role, role)
        linked = [_file_name(self.assets[each]) for each in (key, band, f"{key}-jp2") if each in self.assets]
        names = [*linked, f"{band}.tif", f"{key}.tif"]
        folder = posixpath.dirname(self.path)
        return next((path for name in names for path in matching(folder, re.escape(name))), None)

    def extent(self) -> Grid | None:
        """The grid of the whole tile, if the item gives it."""
        asset = next((asset for asset in self.assets.values() if {"proj:shape", "proj:transform"} <= set(asset)), None)
        code = self.properties.get("proj:epsg") or str(self.properties.get("proj:code")).removeprefix("EPSG:")
        if asset is None or not str(code).isdecimal():
            return None
        try:
            rows, columns = map(int, asset["proj:shape"])
            width, _, west, _, height, north = map(float, asset["proj:transform"][:6])
        except (TypeError, ValueError, KeyError, OverflowError):
            raise damaged(self.path, "proj:shape or proj:transform is not a list of numbers") from None
        reference = osr.SpatialReference()
        with checked(str(damaged(self.path, f"EPSG:{code} is not a known CRS"))):
            reference.ImportFromEPSG(int(code))
            return Grid(rows, columns, (west, width, 0, north, 0, height), reference.ExportToWkt())

    def scaling(self, file_name: str) -> Scaling:
        """The scaling of a band file."""
        bands = self.asset(file_name).get("raster:bands")
        listed = _mapping(bands[0]) if isinstance(bands, list) and bands else {}
        scale = as_number(listed.get("scale", _SCALE), f"the scale of {file_name}", self.path, positive=True)
        # Earth Search takes the offset off its GeoTIFFs, yet still lists it. Its JPEG 2000 files are ESA's own.
        applied = self.properties.get("earthsearch:boa_offset_applied") or self.properties.get(
            "sentinel:boa_offset_applied"
        )
        if applied is True and not file_name.lower().endswith(".jp2"):
            return Scaling(scale, 0.0)
        if "offset" in listed:
            return Scaling(scale, as_number(listed["offset"], f"the offset of {file_name}", self.path))
        key = "s2:processing_baseline"
        baseline = as_number(self.properties.get(key), key, self.path)
        return Scaling(scale, _OFFSET if baseline >= FIRST_BASELINE_WITH_OFFSET else 0.0)


def find_items(folder: str) -> list[Item]:
    """The Sentinel-2 items in a folder. A damaged JSON file is an error only if it is named as an item is."""
    items = []
    for path in matching(folder, r".*\.json"):
        try:
            items.append(Item(path))
        except CovermapError:
            if posixpath.basename(path).upper().startswith(("S2", "ITEM")):
                raise
    return [item for item in items if item.is_sentinel_2]


def read_scene(path: str) -> Scene:
    """The scene whose item is at `path`."""
    item = Item(path)
    is_surface = "1C" not in str(item.properties.get("s2:product_type"))
    bands = LEVEL_2_BANDS if is_surface else BANDS
    paths = {band: item.find_file(band.name, band.kind.role) for band in bands}
    return Scene(
        name=str(item.content.get("id") or posixpath.basename(path)),
        date=as_date(item.properties.get("datetime"), "datetime", path),
        is_surface=is_surface,
        sensor_bands=bands,
        delivered={
            band: DeliveredBand(file, item.scaling(posixpath.basename(file))) for band, file in paths.items() if file
        },
        quality=QualityLayer.SCL,
        quality_path=item.find_file("SCL", "scl"),
        comes_whole=False,
        extent=item.extent(),
    )


def _file_name(asset: dict[str, Any]) -> str:
    return posixpath.basename(str(asset.get("href")).partition("?")[0].replace("\\", "/"))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
