"""What becomes of the file that an output replaces, and of the files beside it.

Covermap's own files go. So does all that would describe the new output wrongly: statistics, pyramids, attribute
tables. What a person or another program made is kept under a backup name.
"""

from __future__ import annotations

import hashlib
import zipfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal

from ...core.errors import CovermapError
from ..gdal_calls import checked, open_raster
from ..grid import TILE
from ..maps.legend_files import RASTER_ENDINGS, has_namesake, legend_text

_AFTER_NAME = (".aux.xml", ".aux", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".vat.dbf", ".vat.cpg", "-wal", "-shm")
_AFTER_RASTER_STEM = (".aux", ".rrd", ".tfw")
_AFTER_SHAPEFILE_STEM = (".shx", ".dbf", ".prj", ".qpj", ".cpg", ".qix", ".sbn", ".sbx")
_VECTOR_ENDINGS = (".gpkg", ".shp", ".geojson", ".gml", ".kml", ".fgb", ".sqlite", ".tab", ".csv", ".xlsx", ".ods")
_STYLE_MARK = b"<!-- Covermap "
_UNSIGNED_STYLE = b'<qgis version="3.22.0" styleCategories="Symbology"><pipe><rasterrenderer type="paletted"'  # 1.0.0's


class Replacement(NamedTuple):
    """The moves that put one output in place."""

    kept: dict[Path, Path]  # earlier files, and their backup names
    removed: list[Path]  # earlier files that go
    added: list[Path]  # staged files


def companions(path: Path) -> list[Path]:
    """The files beside an output that belong to it alone, whether they exist or not. Its style is not among them."""
    found = [path.with_name(path.name + ending) for ending in _AFTER_NAME]
    if path.suffix.lower() == ".shp":
        found += map(path.with_suffix, _AFTER_SHAPEFILE_STEM)
    elif _is_raster(path) and not has_namesake(path, RASTER_ENDINGS):
        found += map(path.with_suffix, _AFTER_RASTER_STEM)
    return found


def is_foreign_image(path: Path) -> bool:
    """Whether the file is another program's multiband image. Naming one as an output can only be a slip."""
    earlier = _opened(path)
    return earlier is not None and earlier.RasterCount > 1 and not _has_our_layout(earlier)


def plan_replacement(staged: Path, final: Path) -> Replacement:
    """How a staged file, with those beside it, takes the name `final`."""
    added = sorted(staged.parent.iterdir(), key=lambda path: path == staged)  # the output itself comes last
    style = final.with_suffix(".qml")
    new_style = staged.with_suffix(".qml")
    earlier = [final, *companions(final), *(final.with_name(path.name) for path in added if path != new_style)]
    earlier = [path for path in dict.fromkeys(earlier) if path.is_file()]
    foreign = list(earlier) if final.is_file() and _is_foreign(final, staged) else []
    if final.suffix.lower() == ".shp" and not final.is_file() and final.with_suffix(".dbf") in earlier:
        foreign.append(final.with_suffix(".dbf"))  # a table of its own, which only shares the name
    if style.is_file() and style != final:
        text = style.read_bytes()
        if _styles_another_layer(text, final) or (not _is_our_style(text) and _still_fits(text, staged, final)):
            added = [path for path in added if path != new_style]
        else:
            earlier.append(style)
            if not _is_our_style(text):
                foreign.append(style)
    return Replacement(_backup_names(foreign, final), [path for path in earlier if path not in foreign], added)


def sign(staged: Path) -> None:
    """Record checksums of an output's style, and of a class map itself, so that a later run can tell of changes."""
    style = staged.with_suffix(".qml")
    if style.is_file() and style != staged:
        style.write_bytes(_signed(style.read_bytes()))
        if (class_map := _opened(staged)) is not None:
            with checked(f"Cannot write {staged.name}: is the disk full?"):
                class_map.SetMetadataItem("CHECKSUM", file_checksum([staged]), "COVERMAP")  # it goes in the .aux.xml
                del class_map


def file_checksum(paths: Iterable[Path]) -> str:
    """The SHA-256 of those of the files that exist."""
    digest = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


def _signed(style: bytes) -> bytes:
    return style + _STYLE_MARK + hashlib.sha256(style).hexdigest()[:16].encode() + b" -->"


def _is_our_style(text: bytes) -> bool:
    style, mark, _ = text.rpartition(_STYLE_MARK)
    return text == _signed(style) if mark else text.startswith(_UNSIGNED_STYLE)


def _styles_another_layer(style: bytes, final: Path) -> bool:
    """QGIS finds a style by a name's stem alone, so scene.qml may belong to scene.jp2 rather than to scene.tif."""
    if b"<rasterrenderer" in style:
        return not _is_raster(final) or has_namesake(final, RASTER_ENDINGS)
    return final.suffix.lower() not in _VECTOR_ENDINGS or has_namesake(final, _VECTOR_ENDINGS)


def _still_fits(style: bytes, staged: Path, final: Path) -> bool:
    """Whether a person's style suits the new output: neither has classes, or the classes are as before."""
    if not staged.with_suffix(".qml").exists():
        return b"<paletteEntry" not in style
    earlier, new = _opened(final), _opened(staged)
    return earlier is not None and new is not None and legend_text(earlier) == legend_text(new)


def _is_foreign(final: Path, staged: Path) -> bool:
    """Whether the file at a destination holds someone else's work. Layers and tables were judged before the run."""
    if not final.stat().st_size or final.suffix.lower() in _VECTOR_ENDINGS:
        return False
    if _is_raster(final):
        earlier = _opened(final)
        if earlier is None or not _is_our_raster(earlier):
            return True
        recorded = earlier.GetMetadataItem("CHECKSUM", "COVERMAP")
        return bool(recorded) and recorded != file_checksum([final])  # someone has painted over the map
    return _kind_of_document(final) != _kind_of_document(staged)


def _kind_of_document(path: Path) -> tuple[bytes, bool]:
    """Its first character, and whether it names Covermap, as reports and saved classifiers do.

    For an archive, whether it holds only tables.
    """
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"PK", all(name.endswith(".csv") for name in archive.namelist())
    with path.open("rb") as file:
        start = file.read(1 << 24)
    return start[:1], b"covermap" in start.lower()


def _is_our_raster(dataset: gdal.Dataset) -> bool:
    """By its metadata, and by its layout too, since a clipped or filtered copy inherits the metadata."""
    return any(key.startswith("COVERMAP") for key in dataset.GetMetadata()) and _has_our_layout(dataset)


def _has_our_layout(dataset: gdal.Dataset) -> bool:
    """Named bands, each stored by itself in tiles, or else in a VRT. Many of version 1.0.0's have no other mark."""
    last = dataset.GetRasterBand(dataset.RasterCount)
    structure = dataset.GetMetadata("IMAGE_STRUCTURE")
    is_tiled = last.GetBlockSize() == [TILE, TILE] and structure.get("INTERLEAVE") == "BAND"
    is_uncompressed = "COMPRESSION" not in structure
    is_plain = "TIFFTAG_SOFTWARE" not in dataset.GetMetadata() and (dataset.RasterCount == 1 or is_uncompressed)
    is_named = bool(last.GetDescription()) or dataset.GetMetadataItem("COVERMAP") is not None
    return is_named and ((is_tiled and is_plain) or dataset.GetDriver().ShortName == "VRT")


def _is_raster(path: Path) -> bool:
    return path.suffix.lower() in RASTER_ENDINGS


def _opened(path: Path) -> gdal.Dataset | None:
    """None unless the file is a raster that can be read."""
    try:
        return open_raster(str(path)) if _is_raster(path) and path.is_file() else None
    except CovermapError:
        return None


def _backup_names(paths: list[Path], final: Path) -> dict[Path, Path]:
    """map.tif becomes map.backup.tif and map.qml map.backup.qml, or else map.backup-2.tif and so on."""
    for number in count(1):
        stem = f"{final.stem}.backup" if number == 1 else f"{final.stem}.backup-{number}"
        names = {path: path.with_name(stem + path.name.removeprefix(final.stem)) for path in paths}
        if not any(name.exists() for name in names.values()):
            break
    return names
