"""Sentinel-2 band files with a STAC item, as Earth Search serves them."""

from __future__ import annotations

import json
import posixpath
from typing import Any

from ...core.errors import CovermapError
from .files import as_number, damaged, matching, read_text
from .safe import FIRST_BASELINE_WITH_OFFSET
from .scene import Scaling

_SCALE = 1e-4
_OFFSET = -0.1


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
        self.assets = [_mapping(asset) for asset in _mapping(self.content.get("assets")).values()]

    @property
    def is_sentinel_2(self) -> bool:
        """Whether this is the item of a Sentinel-2 scene, and not some other JSON file."""
        return bool(self.assets) and str(self.properties.get("platform")).lower().startswith("sentinel-2")

    def asset(self, file_name: str) -> dict[str, Any]:
        """The asset that links to a file of this name, or an empty one."""
        named = (a for a in self.assets if posixpath.basename(str(a.get("href"))).lower() == file_name.lower())
        return next(named, {})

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


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
