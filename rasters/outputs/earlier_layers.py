"""Whether a vector layer or a table may be replaced: only if Covermap made it, and nobody has changed it since.

Covermap records a checksum of what it writes. A GeoPackage holds that as the table's description. Other formats have
no place for one, so it goes in a .aux.xml file beside them. A layer with no checksum is judged by its fields.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Callable

from osgeo import gdal

from ...core.errors import CovermapError, listed
from ...core.legend import is_blank
from ..gdal_calls import checked
from ..vectors.feature_files import STYLES_TABLE
from . import geopackages
from .earlier_files import file_checksum

_REMEDY = "Choose another name for the output, or delete the earlier one first."
_NOTE = '<PAMDataset><Metadata><MDI key="COVERMAP_CHECKSUM">{}</MDI></Metadata></PAMDataset>\n'
_LABEL_FIELD = "reference"

# The layers that version 1.0.0 wrote, with no checksum. These have just the fields that are listed...
_FIXED_FIELDS = (
    "code name pixels hectares share",
    "from_code from_name to_code to_name change pixels hectares share",
    "old_code new_code name colour purity pixels status",
    "code name subclass colour pixels band band_name mean deviation minimum maximum",
    "point reference stratum map_class map_name weight stratum_px frame_px pixel_ha design",
)
# ...and these have more, which depend on the input.
_TELLING_FIELDS = ("fit other other_name other_fit verdict rank", "id pixels area_ha perimeter compact smooth")


def record_checksum(path: Path) -> None:
    """Mark a file that has just been written as Covermap's own."""
    if geopackages.is_geopackage(path):
        geopackages.record_checksum(path, path.stem)
    else:
        _note_of(path).write_text(_NOTE.format(_checksum(path)), encoding="utf-8")


def require_replaceable(path: Path, table: str = "") -> None:
    """Refuse to replace a file, or one table of a GeoPackage, that holds anyone's work."""
    if not path.is_file() or not path.stat().st_size:
        return
    if not table and _is_unchanged(path):
        return
    kinds = gdal.OF_VECTOR | gdal.OF_RASTER if geopackages.is_geopackage(path) else gdal.OF_VECTOR
    with checked(f"{path} exists, and cannot be read to see what replacing it would lose. {_REMEDY}"):
        dataset = gdal.OpenEx(str(path), kinds | gdal.OF_VERBOSE_ERROR)
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
    names = [name for name in names if name != STYLES_TABLE]
    is_geopackage = dataset.GetDriver().ShortName == "GPKG"
    if table:
        names = [name for name in geopackages.contents(path) if name.casefold() == table.casefold()]
    else:
        _refuse_losing_others(path, geopackages.contents(path) if is_geopackage else names)
        if not names and not is_geopackage:
            refuse_losing_work(path.name, [], lambda _: (), _is_unchanged(path))
        elif is_geopackage:
            names = geopackages.contents(path)
    for name in names:
        layer = dataset.GetLayerByName(name)
        if layer is None:
            raise CovermapError(f"'{name}' in {path.name} is a raster, which would be lost. {_REMEDY}")
        refuse_losing_work(
            f"The table '{name}' of {path.name}" if table else path.name,
            [field.GetName() for field in layer.schema],
            lambda field, layer=layer: (feature.GetField(field) for feature in layer),  # type: ignore[misc]
            geopackages.is_unchanged(path, name) if is_geopackage else _is_unchanged(path),
        )


def refuse_losing_work(
    title: str, fields: Sequence[str], values: Callable[[str], Iterable[object]], is_unchanged: bool | None = None
) -> None:
    """Raise an error unless a layer is as Covermap wrote it.

    `values` gives the values of a field. `is_unchanged` is the verdict of its checksum, or None if it has none.
    """
    if is_unchanged:
        return
    label_fields = [field for field in fields if field.casefold() == _LABEL_FIELD]
    if labels := sum(not is_blank(value) for field in label_fields for value in values(field)):
        raise CovermapError(f"{title} holds {labels:,} reference labels, which would be lost. {_REMEDY}")
    if is_unchanged is not None:
        raise CovermapError(f"{title} has been edited since Covermap wrote it, and the edits would be lost. {_REMEDY}")
    names = {field.casefold() for field in fields} - {"fid", "ogc_fid"}
    is_fixed = any(names == set(known.split()) for known in _FIXED_FIELDS)
    if not is_fixed and not any(names >= set(known.split()) for known in _TELLING_FIELDS):
        raise CovermapError(f"{title} is not as Covermap writes it, so it may hold someone's work. {_REMEDY}")


def _refuse_losing_others(path: Path, held: list[str]) -> None:
    """Writing to a file's name replaces the whole file, and a GeoPackage or a workbook may hold much else."""
    others = [name for name in held if name != path.stem]
    if len(held) > 1 or geopackages.PROJECTS in others:
        remedy = ", or add a layer to this one with 'Save to GeoPackage'" if geopackages.is_geopackage(path) else ""
        kind = "sheets" if path.suffix.lower() in (".xlsx", ".ods") else "layers"
        raise CovermapError(
            f"Replacing {path.name} would lose its {kind} {listed(others)}. Choose another file{remedy}."
        )


def _note_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.aux.xml")


def _is_unchanged(path: Path) -> bool | None:
    """None if the file has no checksum."""
    note = _note_of(path).read_bytes() if _note_of(path).is_file() else b""
    return _checksum(path).encode() in note if b"COVERMAP_CHECKSUM" in note else None


def _checksum(path: Path) -> str:
    """Of a file, and of the one that holds its attributes if its format keeps them apart."""
    attributes = {".shp": ".dbf", ".tab": ".dat", ".mif": ".mid"}.get(path.suffix.lower())
    return file_checksum([path, path.with_suffix(attributes)] if attributes else [path])
