"""Listing and reading a product's files through GDAL, so that folders and archives are alike."""

from __future__ import annotations

import math
import posixpath
import re

from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked

MAX_METADATA_BYTES = 1 << 24  # the largest real metadata file, a Sentinel-2 tile's, has about 0.7 MB


def matching(folder: str, pattern: str) -> list[str]:
    """The paths of the folder's entries whose whole name matches a regular expression, in any letter case."""
    names = sorted(gdal.ReadDir(folder) or ())
    return [posixpath.join(folder, name) for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]


def read_text(path: str) -> str:
    """The content of a metadata file."""
    with checked(f"Cannot read {path}: download the product again."):
        status = gdal.VSIStatL(path)
        if status and status.size > MAX_METADATA_BYTES:
            raise CovermapError(f"{path} is over {MAX_METADATA_BYTES >> 20} MB, so it is not a product's metadata.")
        handle = gdal.VSIFOpenL(path, "rb") if status else None
        if handle is None:
            raise CovermapError(f"Cannot read {path}. Check that it exists and that you may open it.")
        try:
            content = gdal.VSIFReadL(1, status.size, handle) or b""
        finally:
            gdal.VSIFCloseL(handle)
    return bytes(content).decode("utf-8-sig", errors="replace")


def damaged(path: str, cause: str) -> CovermapError:
    """The error for a metadata file that cannot be used."""
    return CovermapError(f"The metadata in {posixpath.basename(path)} is damaged: {cause}. Download the product again.")


def as_number(value: object, name: str, path: str, positive: bool = False) -> float:
    """The metadata entry `name` of the file `path` as a finite number."""
    if value is None:
        raise damaged(path, f"{name} is missing")
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (positive and number <= 0):
        raise damaged(path, f"{name} is '{str(value)[:40]}', not a {'positive ' if positive else ''}number")
    return number
