"""Reading and writing vector files and tables with GDAL."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Callable

import numpy as np
from osgeo import gdal, ogr

from ...core.credentials import without_credentials
from ...core.errors import CovermapError, listed
from ...core.labels import label_key
from ...core.monitor import Monitor
from ...core.tables import as_spreadsheet_text
from ..gdal_calls import checked, decoded
from ..grid import spatial_reference
from ..maps.style_files import FieldLegend, read_field_legends, style_beside
from ..uris import decode_uri
from .features import NO_GEOMETRY, POINT, Feature, Features, Fields, require_few_enough

STYLES_TABLE = "layer_styles"  # where QGIS keeps styles in a GeoPackage
_STYLE_DESCRIPTION = "Made by Covermap"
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


def split_source(source: str) -> tuple[str, str]:
    """The file and the layer, or '', of a source as QGIS writes it: 'file.gpkg|layername=areas'."""
    path, *settings = source.split("|")
    return path, next((each.partition("=")[2] for each in settings if each.startswith("layername=")), "")


def read_features(source: str, monitor: Monitor) -> Features:
    """A file's only layer, or the one that is named as QGIS names it: 'file.gpkg|layername=areas'.

    The source may also have QGIS's '|layerid=', '|option:' and, last, '|subset='.
    """
    source, _, subset = source.partition("|subset=")
    path, layer_name = split_source(source)
    uri = decode_uri(source)
    if unknown := set(uri.settings) - {"layername", "layerid"}:
        raise CovermapError(f"Cannot follow '{listed(unknown)}' in the source of {path}. Save that part as a layer.")
    with checked(f"Cannot read the features of {path}."):
        dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR, open_options=list(uri.open_options))
        if not layer_name and uri.settings.get("layerid", "") in map(str, range(dataset.GetLayerCount())):
            layer_name = dataset.GetLayer(int(uri.settings["layerid"])).GetName()
        names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
        names = [name for name in names if name != STYLES_TABLE]
        if layer_name not in names and (layer_name or len(names) != 1):
            raise CovermapError(f"Name one of the layers of {path}, as in '{path}|layername=...': {listed(names)}.")
        layer = dataset.GetLayerByName(layer_name or names[0])
        layer.SetAttributeFilter(subset or None)
        name = layer_name or Path(without_credentials(path)).stem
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
            csv_file=path if dataset.GetDriver().ShortName == "CSV" and not subset else "",
            table=layer.GetName(),
            legends=_stored_legends(dataset, layer),
        )


def stored_legends(path: str, table: str) -> dict[str, FieldLegend]:
    """By field, the names and colours that are stored with a layer of a file; none if GDAL cannot open it."""
    try:
        with checked(""):
            dataset = gdal.OpenEx(path, gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
            layer = dataset.GetLayerByName(table)
    except CovermapError:
        return {}
    return {} if layer is None else _stored_legends(dataset, layer)


def _stored_legends(dataset: gdal.Dataset, layer: ogr.Layer) -> dict[str, FieldLegend]:
    """From the layer's default style, in the file or beside it, and from its fields' coded domains."""
    styles = [
        row["styleQML"]
        for row in _style_rows(dataset)
        if row["f_table_name"] == layer.GetName() and row["useAsDefault"] and row["styleQML"]
    ]
    legends = read_field_legends(styles[-1] if styles else style_beside(dataset.GetDescription()), layer.GetName())
    for field in layer.schema:
        domain = dataset.GetFieldDomain(field.GetDomainName()) if field.GetDomainName() else None
        if domain is not None and domain.GetDomainType() == ogr.OFDT_CODED:
            names = legends.setdefault(field.GetName(), FieldLegend()).names
            for code, name in domain.GetEnumeration().items():
                if name:
                    names.setdefault(label_key(code), name)
    return legends


def _style_rows(dataset: gdal.Dataset) -> list[ogr.Feature]:
    layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
    return [row for layer in layers if layer.GetName() == STYLES_TABLE for row in layer]


def _python_type(field: ogr.FieldDefn) -> type:
    by_code = {code: kind for kind, code in _FIELD_TYPES.items()}
    return by_code.get((field.GetType(), field.GetSubType())) or by_code.get((field.GetType(), ogr.OFSTNone), str)


def _plain_feature(feature: ogr.Feature, fields: int, has_key: bool) -> Feature:
    geometry = feature.GetGeometryRef()
    wkb = b"" if geometry is None or geometry.IsEmpty() else bytes(geometry.ExportToIsoWkb())
    values = [feature.GetField(index) for index in range(fields)]
    values = [decoded(value) if isinstance(value, (str, bytes)) else value for value in values]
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
    raise _unsuitable_format(path)


def require_writable_format(path: Path, is_table: bool) -> None:
    """Refuse a format that cannot hold such a layer. An unusual one is tried, in a folder beside `path`."""
    if vector_driver(path).ShortName in ("GPKG", "CSV", "ESRI Shapefile", "GeoJSON"):
        return
    row = (b"" if is_table else bytes(ogr.CreateGeometryFromWkt("POINT (0 0)").ExportToWkb()), [1])
    try:
        with TemporaryDirectory(dir=path.parent) as folder:
            write_features(Path(folder, path.name), {"code": int}, [row], NO_GEOMETRY if is_table else POINT, "")
    except CovermapError as error:
        raise _unsuitable_format(path) from error


def _unsuitable_format(path: Path) -> CovermapError:
    return CovermapError(f"Cannot write {path.name} in that format. End its name with .gpkg, or a table's with .csv.")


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
        options = ["GEOMETRY=AS_XY"] if is_csv and geometry_type == POINT else _LAYER_OPTIONS.get(driver.ShortName, [])
        layer = dataset.CreateLayer(path.stem, reference, geometry_type, options)
        count = _fill(
            layer, columns, ((wkb, list(map(as_spreadsheet_text, values))) for wkb, values in rows) if is_csv else rows
        )
        has_style = style and layer.GetGeomType() != NO_GEOMETRY
        if has_style and driver.ShortName == "GPKG":
            store_style(dataset, path.stem, style)
        elif has_style:
            path.with_suffix(".qml").write_text(style, encoding="utf-8")
        if hasattr(dataset, "Close"):  # GDAL 3.8 and later, which would lose an error raised by deleting the dataset
            dataset.Close()
        del layer, dataset
        if not path.is_file():  # the driver wrote it under another name
            raise _unsuitable_format(path)
        # Some formats do not report a failure on closing.
        written = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR) if count else None
        if written is not None and written.GetLayerCount() and written.GetLayer(0).GetFeatureCount() < count:
            raise CovermapError(trouble)


def _add_fields(layer: ogr.Layer, columns: Fields) -> None:
    for name, kind in columns.items():
        field = ogr.FieldDefn(name, _FIELD_TYPES[kind][0])
        field.SetSubType(_FIELD_TYPES[kind][1])
        layer.CreateField(field)


def _fill(layer: ogr.Layer, columns: Fields, rows: Iterable[tuple[bytes, Sequence[Any]]]) -> int:
    """Give a new layer its fields and its features, and return their number."""
    _add_fields(layer, columns)
    setters = [_setter(kind) for kind in columns.values()]
    definition = layer.GetLayerDefn()
    has_geometry = definition.GetGeomFieldCount() > 0  # a CSV file has none
    count = 0
    layer.StartTransaction()
    for wkb, values in rows:
        feature = ogr.Feature(definition)
        for index, value in enumerate(values):
            if value is None:
                feature.SetFieldNull(index)  # GeoJSON would leave out a field that is merely unset
            else:
                setters[index](feature, index, value)
        if wkb and has_geometry:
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


def store_style(dataset: gdal.Dataset, layer_name: str, style: str) -> None:
    """Make it the default style of a GeoPackage's layer, in the table that QGIS reads, in place of our earlier one."""
    record = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": layer_name,
        "f_geometry_column": "geom",
        "styleName": layer_name,
        "styleQML": style,
        "styleSLD": "",
        "useAsDefault": True,
        "description": _STYLE_DESCRIPTION,
        "owner": "",
    }
    table = dataset.GetLayerByName(STYLES_TABLE)
    if table is None:
        table = dataset.CreateLayer(STYLES_TABLE, None, NO_GEOMETRY, ["FID=id"])
        _add_fields(table, {**dict.fromkeys(record, str), "useAsDefault": bool, "ui": str, "update_time": datetime})
    for row in _style_rows(dataset):
        if row["f_table_name"] == layer_name and row["description"] == _STYLE_DESCRIPTION:
            table.DeleteFeature(row.GetFID())
    row = ogr.Feature(table.GetLayerDefn())
    for name, value in record.items():
        row[name] = value
    table.CreateFeature(row)
