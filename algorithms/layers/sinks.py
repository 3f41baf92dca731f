"""Outputs that are not plain files: temporary layers, databases, and tables in an existing GeoPackage."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeatureSink,
    QgsProcessingContext,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ...core.errors import CovermapError
from ...workflows.running.feature_output import FeatureOutput
from .styling import apply_style
from .vector_layers import make_fields


def copy_to_sink(
    path: str,
    output: FeatureOutput,
    make_sink: Callable[..., tuple[QgsFeatureSink, str]],
    context: QgsProcessingContext,
) -> str:
    """Copy the GeoPackage that a workflow wrote to its real destination, and return the name of that.

    `make_sink` takes the fields, the geometry type and the CRS.
    """
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    written = QgsVectorLayer(path, "written", "ogr", options)
    fields = make_fields(output.columns)
    places = [written.fields().indexOf(name) for name in output.columns]
    crs = written.crs()
    if crs.description().startswith("Undefined"):
        crs = QgsCoordinateReferenceSystem()
    sink, destination = make_sink(fields, written.wkbType(), crs)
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


def geopackage_table(destination: str) -> tuple[Path, str] | None:
    """The file and the table, without case, that 'Save to GeoPackage' names; None for any other destination."""
    uri = QgsDataSourceUri(destination[len("ogr:") :] if destination.startswith("ogr:") else "")
    return (Path(uri.database()).resolve(), uri.table().casefold()) if uri.table() else None
