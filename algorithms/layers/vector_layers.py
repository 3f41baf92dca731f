"""Reading a vector layer as plain values."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, datetime
from functools import partial
from pathlib import Path

import numpy as np
from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSource,
    QgsFields,
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from ...core.credentials import without_credentials
from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...rasters.maps.style_files import FieldLegend, read_field_legends
from ...rasters.vectors.feature_files import stored_legends
from ...rasters.vectors.features import Feature, Features, Fields, Reprojection, require_few_enough
from .styling import style_of

FIELD_TYPES: dict[type, str] = {  # as the address of a memory layer spells them
    str: "string(0)",
    int: "integer",
    np.int64: "long",
    float: "double(0,0)",
    bool: "boolean",
    date: "date",
    datetime: "datetime",
}


def features_of(
    source: QgsFeatureSource, layer: QgsVectorLayer | None, context: QgsCoordinateTransformContext, monitor: Monitor
) -> Features:
    """A copy of the features of `source`, which is `layer` or a part of it. Any thread may then use the copy."""
    require_few_enough(source.featureCount(), source.sourceName())
    if isinstance(source, QgsProcessingFeatureSource):  # invalid polygons too: which pixels they hold is clear enough
        found = source.getFeatures(QgsFeatureRequest(), QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks)
    else:
        found = source.getFeatures()
    known = dict(
        zip((field.type() for field in make_fields({name: kind for kind, name in FIELD_TYPES.items()})), FIELD_TYPES)
    )
    crs = source.sourceCrs()
    path = file_of(layer) if layer is not None else ""
    table = table_of(layer) if layer is not None else ""
    legends = stored_legends(path, table) if table and Path(path).exists() else {}  # Processing loads no style
    if layer is not None:
        for name, shown in read_field_legends(style_of(layer), layer.name()).items():
            stored = legends.get(name, shown)
            legends[name] = FieldLegend(stored.names | shown.names, stored.colours | shown.colours)
    return Features(
        without_credentials(source.sourceName()),
        {field.name(): known.get(field.type(), str) for field in source.fields()},
        _Rows(list(monitor.each(found))),
        _ogr_type(int(source.wkbType())),
        "" if crs.description().startswith("Undefined") else wkt_of(crs),  # a GeoPackage's way of having none
        path,
        csv_file=path if _is_whole_csv(source, layer) and Path(path).is_file() else "",
        reprojection=partial(_reprojection, source.sourceName(), crs, context),
        table=table,
        legends=legends,
    )


class _Rows:
    """Features that become plain values as they are read, so that the main thread need not wait for that."""

    def __init__(self, features: list[QgsFeature]) -> None:
        self._features = features

    def __len__(self) -> int:
        return len(self._features)

    def __contains__(self, row: object) -> bool:
        return any(row == own for own in self)

    def __iter__(self) -> Iterator[Feature]:
        for feature in self._features:
            yield Feature(feature.id(), wkb_of(feature.geometry()), [plain(value) for value in feature.attributes()])


def _ogr_type(wkb_type: int) -> int:
    """QGIS numbers geometry types as ISO does, and OGR too but for the plain ones with heights."""
    return wkb_type - 1000 - 2**31 if 1001 <= wkb_type <= 1007 else wkb_type


def _is_whole_csv(source: QgsFeatureSource, layer: QgsVectorLayer | None) -> bool:
    if layer is None or layer.providerType() != "ogr" or layer.storageType() != "CSV":
        return False
    return not layer.isModified() and not layer.subsetString() and source.featureCount() == layer.featureCount()


def _reprojection(
    name: str, own: QgsCoordinateReferenceSystem, context: QgsCoordinateTransformContext, _: str, target: str
) -> Reprojection:
    """By QGIS, so that the datum transformations chosen in the project are followed."""
    transform = QgsCoordinateTransform(own, QgsCoordinateReferenceSystem.fromWkt(target), context)
    if not transform.isValid():
        raise CovermapError(f"There is no way from the CRS of '{name}' to the raster's. Check both.")

    def reproject(wkb: bytes) -> bytes:
        geometry = QgsGeometry()
        geometry.fromWkb(wkb)
        geometry.convertToStraightSegment()
        try:
            geometry.transform(transform)
        except QgsCsException:
            return b""
        return wkb_of(geometry)

    return reproject


def plain(value: object) -> object:
    """An attribute as a Python value, with None for NULL."""
    if value is None or isinstance(value, (int, float, str)):
        return value
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    if isinstance(value, QByteArray):
        return bytes(value).hex()
    return None if isinstance(value, type(NULL)) and value == NULL else value


def make_fields(columns: Fields) -> QgsFields:
    """QGIS's fields. They come from a memory layer, as no constructor of QgsField suits every QGIS."""
    fields = QgsVectorLayer(
        "None?" + "&".join(f"field=f{i}:{FIELD_TYPES[kind]}" for i, kind in enumerate(columns.values())), "", "memory"
    ).fields()
    named = QgsFields()
    for name, field in zip(columns, fields):
        field.setName(name)
        named.append(field)
    return named


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    """A CRS as WKT; '' if it is not valid."""
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if crs.isValid() else ""


def wkb_of(geometry: QgsGeometry) -> bytes:
    """A geometry as WKB; b"" if it is empty."""
    return b"" if geometry.isEmpty() else bytes(geometry.asWkb())


def file_of(layer: QgsMapLayer) -> str:
    """The file that a layer is in; '' for a layer of another kind."""
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path") or ""


def table_of(layer: QgsVectorLayer) -> str:
    """A layer's name in its file; '' for a layer of another kind."""
    if layer.providerType() != "ogr" or not layer.isValid():
        return ""
    parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
    if name := plain(parts.get("layerName")):
        return str(name)
    held = [entry.split(layer.dataProvider().sublayerSeparator()) for entry in layer.dataProvider().subLayers()]
    number = str(plain(parts.get("layerId")) or 0)  # a file's name alone means its first layer
    return next((name for index, name, *_ in held if index == number), held[0][1] if held else "")
