"""Outputs that only QGIS can write: temporary layers, databases, and rows added to a layer."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...core.errors import CovermapError
from ...rasters.outputs.earlier_layers import refuse_losing_work, require_replaceable
from ...workflows.running.feature_output import FeatureOutput
from .styling import apply_style
from .vector_layers import make_fields, plain


def copy_to_sink(
    path: str,
    output: FeatureOutput,
    make_sink: Callable[..., tuple[QgsFeatureSink, str]],
    context: QgsProcessingContext,
) -> str:
    """Copy the GeoPackage that a workflow wrote to its real destination, and return the name of that.

    `make_sink` takes the fields, the geometry type and the CRS. It cannot be cancelled, so no table is left half full.
    """
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    written = QgsVectorLayer(path, "written", "ogr", options)
    fields = make_fields(output.columns)
    places = [written.fields().indexOf(name) for name in output.columns]
    crs = written.crs()
    if crs.description().startswith("Undefined"):
        crs = QgsCoordinateReferenceSystem()
    try:
        sink, destination = make_sink(fields, written.wkbType(), crs)
    except QgsProcessingException as error:
        raise CovermapError(str(error)) from None
    for feature in written.getFeatures():
        values = feature.attributes()
        feature.setFields(fields, False)
        feature.setAttributes([values[place] for place in places])
        if not sink.addFeature(feature):
            raise CovermapError(f"Cannot write {destination}: {sink.lastError()}")
    sink.flushBuffer()
    del sink  # which closes it
    if output.style and (layer := QgsProcessingUtils.mapLayerFromString(destination, context)):
        apply_style(output.style, layer)
    return destination


def as_file(destination: str) -> str | None:
    """A destination as workflows take it, if it is a file or 'Save to GeoPackage'; None for any other."""
    provider, colon, rest = destination.partition(":")
    if destination == "TEMPORARY_OUTPUT":
        return None
    if not colon or len(provider) < 2 or not provider.isalnum():  # a drive's letter is no provider
        return destination
    uri = QgsDataSourceUri(rest)
    if provider == "ogr" and uri.table() and uri.database().lower().endswith(".gpkg"):
        return f"{uri.database()}|layername={uri.table()}"
    return rest if provider == "ogr" and not uri.database() else None


def require_replaceable_table(destination: str) -> None:
    """Refuse a table of a database that holds anyone's work."""
    provider, _, source = destination.partition(":")
    uri = QgsDataSourceUri(source)
    if provider == "ogr":
        require_replaceable(Path(uri.database()), uri.table())
    elif uri.table():
        provider = "postgres" if provider == "postgis" else provider
        layer = QgsVectorLayer(source, "", provider, QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
        if layer.isValid():
            keys = layer.primaryKeyAttributes()
            fields = [name for index, name in enumerate(layer.fields().names()) if index not in keys]
            refuse_losing_work(
                f"The table '{uri.table()}'", fields, lambda name: (plain(row[name]) for row in layer.getFeatures())
            )
