"""Listing and reading a product's files through GDAL, so that folders and archives are alike."""

from __future__ import annotations

import datetime
import math
import posixpath
import re
import zipfile
import zlib
from pathlib import Path

from osgeo import gdal

from ...core.cancellation import checkpoint
from ...core.errors import CovermapError
from ..gdal_calls import checked

MAX_METADATA_BYTES = 1 << 24  # the largest real metadata file, a Sentinel-2 tile's, has about 0.7 MB
MAX_FILES = 10_000  # a Sentinel-2 product has about 150
MAX_FILE_BYTES = 1 << 31  # a band file has at most about 0.25 GB
_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/", ".tar.gz": "/vsitar/", ".tgz": "/vsitar/"}
_COPY_BYTES = 1 << 22


def archive_root(path: str) -> str | None:
    """The folder that GDAL shows an archive as; None if the name is not an archive's."""
    return next((prefix + path for ending, prefix in _ARCHIVES.items() if path.lower().endswith(ending)), None)


def all_under(folder: str) -> list[str]:
    """The paths of the files in a folder and in its subfolders, without hidden ones."""
    paths: list[str] = []
    waiting = [folder]
    entries = 0
    while waiting:
        for path in matching(waiting.pop(), r"(?!\.|__MACOSX).+"):
            status = gdal.VSIStatL(path)
            (waiting if status and status.IsDirectory() else paths).append(path)
            entries += 1
            if entries > MAX_FILES:
                raise CovermapError(f"{folder} holds over {MAX_FILES:,} files. Choose one product's folder or archive.")
    return sorted(paths)


def unpacked(path: str, folder: Path) -> str:
    """The path of a copy in `folder` if the file is in a zip; else `path`.

    Seeking in a zip can be slow, and GDAL does not test the checksum that shows a damaged download.
    """
    in_zip = re.fullmatch(r"/vsizip/(.+\.zip)/(.+)", path, re.IGNORECASE)
    if in_zip is None:
        return path
    copy = folder / posixpath.basename(path)
    try:
        with zipfile.ZipFile(in_zip[1]) as archive:
            entries = {posixpath.normpath(each.filename.replace("\\", "/")): each for each in archive.infolist()}
            entry = entries[in_zip[2]]
            if entry.file_size > MAX_FILE_BYTES:
                raise CovermapError(f"{copy.name} is over {MAX_FILE_BYTES >> 30} GB, so it is not a product's band.")
            with archive.open(entry) as source, copy.open("wb") as file:
                while content := source.read(_COPY_BYTES):
                    checkpoint()
                    file.write(content)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
        raise CovermapError(
            f"Cannot unpack {copy.name} from {in_zip[1]}: {error}. Download it again, or unpack it yourself."
        ) from None
    return str(copy)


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


def as_date(value: object, name: str, path: str) -> datetime.date:
    """The day of the metadata entry `name` of the file `path`, which is an ISO date or time."""
    if value is None:
        raise damaged(path, f"{name} is missing")
    try:
        return datetime.date.fromisoformat(str(value)[:10])
    except ValueError:
        raise damaged(path, f"{name} is '{str(value)[:40]}', not a date") from None
