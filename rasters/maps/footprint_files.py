"""Where files keep their training footprints: a raster in its metadata, and a JSON document in its last entry."""

from __future__ import annotations

import os
from pathlib import Path

from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked, open_raster

_METADATA_KEY = "COVERMAP_TRAINED_ON"
# `core.documents` writes an entry a line, so one entry can be added or read without parsing a large model again.
_DOCUMENT_START = b'"format": "covermap-'
_DOCUMENT_ENTRY = b'  "trained_on": '
_HEAD_BYTES = 64


def read_from_raster(path: str) -> str:
    """A raster's footprints as text; '' if it has none, or is a product that GDAL does not open as one raster."""
    try:
        return open_raster(path).GetMetadataItem(_METADATA_KEY) or ""
    except CovermapError:
        return ""


def read_from_document(path: str | Path) -> str:
    """The footprints of a file of signatures or a model, as text; '' if it has none or is another kind of file."""
    if not _is_document(Path(path)):
        return ""
    with open(path, "rb") as file:
        entry = next((line for line in file if line.startswith(_DOCUMENT_ENTRY)), b"")
    return entry.removeprefix(_DOCUMENT_ENTRY).decode(errors="replace").strip().rstrip(",")


def write_footprints(path: Path, text: str) -> None:
    """Add footprints to a finished GeoTIFF, file of signatures or model. Any other file is left alone."""
    if path.suffix.lower() in (".tif", ".tiff") and path.is_file():
        with checked(f"Cannot write {path.name}: is the disk full?"):
            dataset = gdal.OpenEx(str(path), gdal.OF_RASTER | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
            dataset.SetMetadataItem(_METADATA_KEY, text)
            del dataset  # which closes the file
    elif _is_document(path):
        with path.open("rb+") as file:
            tail_start = file.seek(-min(_HEAD_BYTES, path.stat().st_size), os.SEEK_END)
            last_entry = file.read().rpartition(b"}")[0].rstrip()
            file.seek(tail_start + len(last_entry))
            file.write(b",\n" + _DOCUMENT_ENTRY + text.encode() + b"\n}\n")


def _is_document(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return head.startswith(b"{") and _DOCUMENT_START in head
