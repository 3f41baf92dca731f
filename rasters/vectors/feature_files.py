"""Reading and writing vector files and tables with GDAL."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any, Callable

import numpy as np
from osgeo import gdal, ogr

from ...core.errors import CovermapError, listed
from ...core.monitor import Monitor
from ..gdal_calls import checked
from ..grid import spatial_reference
from .features import NO_GEOMETRY, POINT, Feature, Features, Fields, require_few_enough

STYLES_TABLE = "layer_styles"  # where QGIS keeps styles in a GeoPackage
_FIELD_TYPES: dict[type, tuple[int, int]] = {
    str: (ogr.OFTString, ogr.OFSTNone),
    int: (ogr.OFTInteger, ogr.OFSTNone),
    np.int64: (ogr.OFTInteger64, ogr.OFSTNone),
    float: (ogr.OFTReal, ogr.OFSTNone),
    bool: (ogr.OFTInteger, ogr.OFSTBoolean),
    date: (ogr.OFTDate, ogr.OFSTNone),
    datetime: (ogr.OFTDateTime, ogr.OFSTNone),
}
_LAYER_OPTIONS = {"ESRI Shapefile": ["ENCODING=UTF-8"], "GPKG": ["GEOMETRY_NAME=geom"]}


def read_features(source: str, monitor: Monitor) -> Features:
    """A file's only layer, or the one that is named as QGIS names it: 'file.gpkg|layername=areas'."""
    path, _, layer_name = source.partition("|layername=")
    with checked(f"Cannot read the features of {path}."):
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
        names = [name for name in names if name != STYLES_TABLE]
        if layer_name not in names and (layer_name or len(names) != 1):
            raise CovermapError(f"Name one of the layers of {path}, as in '{path}|layername=...': {listed(names)}.")
        layer = dataset.GetLayerByName(layer_name or names[0])
        name = layer_name or Path(path).stem
        require_few_enough(layer.GetFeatureCount(), name)
        columns = {field.GetName(): _python_type(field) for field in layer.schema}
        has_key = bool(layer.GetFIDColumn()) and layer.GetFIDColumn() not in columns  # QGIS shows it as a field
        rows = [_plain_feature(feature, len(columns), has_key) for feature in monitor.each(layer)]
        crs = layer.GetSpatialRef()
        has_crs = crs is not None and not (crs.GetName() or "").startswith("Undefined")
        return Features(
            name,
            {layer.GetFIDColumn(): np.int64, **columns} if has_key else columns,
            rows,
            layer.GetGeomType() or _first_geometry_type(rows),
            crs.ExportToWkt(["FORMAT=WKT2"]) if has_crs else "",
            path,
            csv_file=path if dataset.GetDriver().ShortName == "CSV" else "",
        )


def _python_type(field: ogr.FieldDefn) -> type:
    by_code = {code: kind for kind, code in _FIELD_TYPES.items()}
    return by_code.get((field.GetType(), field.GetSubType())) or by_code.get((field.GetType(), ogr.OFSTNone), str)


def _plain_feature(feature: ogr.Feature, fields: int, has_key: bool) -> Feature:
    geometry = feature.GetGeometryRef()
    wkb = b"" if geometry is None or geometry.IsEmpty() else bytes(geometry.ExportToIsoWkb())
    values = [feature.GetField(index) for index in range(fields)]
    return Feature(feature.GetFID(), wkb, [feature.GetFID(), *values] if has_key else values)


def _first_geometry_type(rows: Sequence[Feature]) -> int:
    """For a format that does not declare its type."""
    return next((ogr.CreateGeometryFromWkb(row.wkb).GetGeometryType() for row in rows if row.wkb), ogr.wkbUnknown)


def vector_driver(path: Path) -> gdal.Driver:
    """The driver that writes files with this extension."""
    for index in range(gdal.GetDriverCount()):
        driver = gdal.GetDriver(index)
        writes_vectors = driver.GetMetadataItem("DCAP_VECTOR") and driver.GetMetadataItem("DCAP_CREATE")
        if writes_vectors and path.suffix[1:].lower() in (driver.GetMetadataItem("DMD_EXTENSIONS") or "").split():
            return driver
    raise CovermapError(f"Cannot write {path.name} in that format. End its name with .gpkg, or a table's with .csv.")


def write_features(
    path: Path,
    columns: Fields,
    rows: Iterable[tuple[bytes, Sequence[Any]]],
    geometry_type: int = NO_GEOMETRY,
    crs: str = "",
    style: str = "",
) -> None:
    """Write a new file in the format of its extension. A row is WKB and attributes, and `style` is QML."""
    driver = vector_driver(path)
    is_csv = driver.ShortName == "CSV"
    trouble = f"Cannot write {path.name}: is the disk full?"
    if driver.ShortName == "ESRI Shapefile" and geometry_type == NO_GEOMETRY:
        geometry_type = POINT  # all null; otherwise only a .dbf would be written
    with checked(trouble):
        dataset = driver.Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
        reference = spatial_reference(crs) if crs else None
        layer = dataset.CreateLayer(path.stem, reference, geometry_type, _LAYER_OPTIONS.get(driver.ShortName, []))
        count = _fill(
            layer, columns, ((wkb, list(map(as_spreadsheet_text, values))) for wkb, values in rows) if is_csv else rows
        )
        has_style = style and layer.GetGeomType() != NO_GEOMETRY
        if has_style and driver.ShortName == "GPKG":
            _store_style(dataset, path.stem, style)
        elif has_style:
            path.with_suffix(".qml").write_text(style, encoding="utf-8")
        del layer, dataset  # which closes the file
        if not path.is_file():  # the driver wrote it under another name
            raise CovermapError(
                f"Cannot write {path.name} in that format. End its name with .gpkg, or a table's with .csv."
            )
        # Some formats do not report a failure on closing.
        written = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR) if count else None
        if written is not None and written.GetLayer(0).GetFeatureCount() < count:
            raise CovermapError(trouble)


def _fill(layer: ogr.Layer, columns: Fields, rows: Iterable[tuple[bytes, Sequence[Any]]]) -> int:
    """Give a new layer its fields and its features, and return their number."""
    for name, kind in columns.items():
        field = ogr.FieldDefn(name, _FIELD_TYPES[kind][0])
        field.SetSubType(_FIELD_TYPES[kind][1])
        layer.CreateField(field)
    setters = [_setter(kind) for kind in columns.values()]
    definition = layer.GetLayerDefn()
    count = 0
    layer.StartTransaction()
    for wkb, values in rows:
        feature = ogr.Feature(definition)
        for index, value in enumerate(values):
            if value is not None:
                setters[index](feature, index, value)
        if wkb:
            feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(wkb))
        if layer.CreateFeature(feature):
            raise RuntimeError("a feature was refused")  # `checked` puts GDAL's own reason first
        count += 1
    layer.CommitTransaction()
    return count


def _setter(kind: type) -> Callable[[ogr.Feature, int, Any], None]:
    if kind in (int, np.int64, bool):
        return lambda feature, index, value: feature.SetFieldInteger64(index, int(value))
    if kind is float:
        return lambda feature, index, value: feature.SetField(index, float(value))
    return lambda feature, index, value: feature.SetFieldString(index, str(value))


def _store_style(dataset: gdal.Dataset, layer_name: str, style: str) -> None:
    """Make it the layer's default style, in the table that QGIS reads."""
    record = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": layer_name,
        "f_geometry_column": "geom",
        "styleName": layer_name,
        "styleQML": style,
        "styleSLD": "",
        "useAsDefault": True,
        "description": "",
        "owner": "",
        "ui": None,
    }
    columns = {**dict.fromkeys(record, str), "useAsDefault": bool, "update_time": datetime}
    table = dataset.CreateLayer(STYLES_TABLE, None, NO_GEOMETRY, ["FID=id"])
    _fill(table, columns, [(b"", list(record.values()))])


def as_spreadsheet_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def geopackage_contents(path: Path) -> list[str]:
    """The names of its layers, tables and rasters; none if it cannot be read."""
    try:
        with checked(""):
            source = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
            rows = source.ExecuteSQL("SELECT table_name FROM gpkg_contents")
            names = [row.GetField(0) for row in rows]
            source.ReleaseResultSet(rows)
    except CovermapError:
        return []
    return names
