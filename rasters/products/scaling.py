"""The reflectance scale and offset of one band file, from its name, its folder's name and the metadata near it."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass

from . import landsat, safe, stac
from .scene import Scaling

_WITH_OFFSET = Scaling(1e-4, -0.1)
_WITHOUT_OFFSET = Scaling(1e-4, 0.0)
_FIRST_DAY_WITH_OFFSET = "20220126"  # baseline 04.00 came in during 25 January 2022
_SENTINEL_2_BAND = r"(?<![A-Z0-9])(B0[1-9]|B1[0-2]|B8A)(?![A-Z0-9])"


@dataclass(frozen=True)
class Unsettled:
    """A band of a known product whose scaling cannot be told."""

    reason: str  # sentences for the user, with what would settle it


def reflectance_scaling(path: str) -> Scaling | Unsettled | None:
    """How the whole numbers in a band file become reflectance; None if it is no reflectance band of a known product.

    `path` may be inside an archive (/vsizip/...), or only a name, such as a band's description. The file is not
    opened, so the caller must pass over bands that hold fractions or declare a scale: those are converted already.
    """
    path = (os.path.abspath(path) if os.path.isfile(path) else path).replace("\\", "/")
    folder, name = posixpath.split(path)
    return _landsat(folder, name.upper()) or _sentinel_2(folder, name)


def _landsat(folder: str, name: str) -> Scaling | Unsettled | None:
    product = re.search(landsat.PRODUCT_ID, name)
    if re.search(r"(?<![A-Z0-9])SR_B[1-7](?![A-Z0-9])", name):  # only Collection 2 names its bands so
        return landsat.LEVEL_2_SCALING
    if product is None:
        return None
    if re.match(r"_SR_BAND[1-7]", name[product.end() :]):  # Collection 1 surface reflectance
        return _WITHOUT_OFFSET
    band = re.match(r"_B(\d+)", name[product.end() :])
    thermal = ("10", "11") if product[0].startswith(("LC", "LO", "LT08", "LT09")) else ("6",)
    if band is None or band[1] in thermal or "_L1" not in product[0]:
        return None
    metadata = landsat.find_metadata(folder, product[0]) if folder else None
    if metadata is None:
        return Unsettled(
            f"{product[0]} is a Landsat Level-1 product, whose scale and offset differ from scene to scene. "
            "Put its MTL file beside the band files."
        )
    return landsat.Metadata(metadata).scaling(f"B{band[1]}")


def _sentinel_2(folder: str, name: str) -> Scaling | Unsettled | None:
    band = re.search(_SENTINEL_2_BAND, name.upper())
    if band is None or name.upper().startswith("MSK_"):
        return None
    tile = re.search(r"T\d\d[A-Z]{3}_((\d{8})T\d{6})_B", name.upper())
    if folder:
        items = [item for item in stac.find_items(folder) if item.asset(name)]
        if len({item.scaling(name) for item in items}) == 1:
            return items[0].scaling(name)
        path = safe.find_metadata(folder)
        metadata = safe.Metadata(path) if path else None
        if metadata and tile and tile[1] in (metadata.find("PRODUCT_URI") or ""):
            return metadata.scaling(band[1])
    whole = posixpath.join(folder, name).upper()
    product = re.search(rf"S2[A-D]_MSIL(?:1C|2A)_{tile[1] if tile else '[0-9T]{15}'}_N(\d{{4}})_", whole)
    if product:
        return _WITH_OFFSET if int(product[1]) / 100 >= safe.FIRST_BASELINE_WITH_OFFSET else _WITHOUT_OFFSET
    if tile and tile[2] >= _FIRST_DAY_WITH_OFFSET and whole.endswith(".JP2"):
        return _WITH_OFFSET
    if tile or re.search(r"S2[A-D]_T?\d\d?[A-Z]{3}_\d{8}(_\d+|T\d{6})_L(1C|2A)", whole):
        return Unsettled(
            f"{name} is a Sentinel-2 band, which has an offset of -0.1 or none, depending on when and by whom it was "
            "processed. Keep it in its .SAFE folder, or put its MTD_MSIL*.xml or STAC item beside it."
        )
    return None
