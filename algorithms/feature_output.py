"""Writing vector layers and tables."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..core.errors import CovermapError, listed
from ..rasters.gdal_calls import checked
from ..rasters.vectors.feature_files import geopackage_contents
from .job import Job
from .layers import table_of
from .styling import Style

_TYPES = {int: "integer", float: "double(0,0)", str: "string(0)", "long": "long"}


def make_fields(columns: Mapping[str, object]) -> QgsFields:
    """From each field's name and type: int, float, str or 'long'. No constructor of QgsField suits every QGIS."""
    fields = QgsVectorLayer(
        "None?" + "&".join(f"field=f{i}:{_TYPES[kind]}" for i, kind in enumerate(columns.values())), "", "memory"
    ).fields()
    named = QgsFields()
    for name, field in zip(columns, fields):
        field.setName(name)
        named.append(field)
    return named


class FeatureOutput:
    """A feature sink. A file is staged like any other output; a temporary layer or a database is written directly."""

    def __init__(self, job: Job, name: str) -> None:
        self._job, self._name, self._staged = job, name, None
        self.wanted = job.has(name)
        value = job.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = (
                value.sink.valueAsString(job.context.expressionContext())[0] if not value.useRemapping() else "append:"
            )
        uri = QgsDataSourceUri(str(value)[4:] if str(value).startswith("ogr:") else "")
        self._table = (Path(uri.database()).resolve(), uri.table().casefold()) if uri.table() else None
        if self.wanted and value != "TEMPORARY_OUTPUT" and not re.match(r"\w{2,}:", str(value)):
            path = job.results[name] = job.algorithm.parameterAsOutputLayer(job.parameters, name, job.context)
            self._staged = job.staging.stage(path)
            self._replaced = Path(path)

    def write(
        self,
        fields: QgsFields,
        rows: Iterable[tuple[QgsGeometry | None, Sequence[object]]],
        geometry_type: int = QgsWkbTypes.Type.NoGeometry,
        crs: QgsCoordinateReferenceSystem | None = None,
        style: Style | None = None,
    ) -> None:
        """Each row is a geometry and its attributes. Nothing happens if the output is not wanted."""
        if not self.wanted:
            return
        job, name, staged = self._job, self._name, self._staged
        if self._table and self._table in map(table_of, job.vector_inputs):
            raise CovermapError(f"The layer for {job.label(name)} is also an input. Choose another name for it.")
        if staged:
            _refuse_losing_layers(self._replaced)
        parameters = {name: str(staged)} if staged else job.parameters
        if staged and staged.suffix.lower() == ".shp" and geometry_type == QgsWkbTypes.Type.NoGeometry:
            geometry_type = QgsWkbTypes.Type.Point  # all null; otherwise only a .dbf would be written
        crs = crs or QgsCoordinateReferenceSystem()
        sink, destination = job.algorithm.parameterAsSink(parameters, name, job.context, fields, geometry_type, crs)
        is_csv, count = destination.lower().endswith(".csv"), 0
        # Adding a table to an existing GeoPackage makes GDAL report a failure that is none.
        with checked(f"Cannot write {job.label(name)}.") if staged else nullcontext():
            for geometry, attributes in rows:
                job.monitor.check()
                feature = QgsFeature(fields)
                feature.setAttributes([_as_text(value) for value in attributes] if is_csv else list(attributes))
                if geometry is not None:
                    feature.setGeometry(geometry)
                if not sink.addFeature(feature):
                    raise CovermapError(f"Cannot write {job.label(name)}: {sink.lastError()}")
                count += 1
            sink.flushBuffer()
            del sink  # which closes the file
        if staged:
            _finish_file(staged, count, style)
        else:
            job.results[name] = destination
            if style and (layer := QgsProcessingUtils.mapLayerFromString(destination, job.context)):
                style(layer)
        if style:
            job.styles[job.results[name]] = style


def _refuse_losing_layers(path: Path) -> None:
    """Writing to a file's name replaces the whole file, and a GeoPackage may hold much else."""
    names = geopackage_contents(path) if path.is_file() and path.suffix.lower() == ".gpkg" else []
    if others := [name for name in names if name not in (path.stem, "layer_styles")]:
        raise CovermapError(
            f"Replacing {path.name} would lose its layers {listed(others)}. Choose another file, or add a layer "
            "to this one with 'Save to GeoPackage'."
        )


def _finish_file(path: Path, count: int, style: Style | None) -> None:
    if not path.is_file():  # QGIS wrote it under another name
        raise CovermapError(
            f"Cannot write {path.name} in that format. End its name with .gpkg, or a table's with .csv."
        )
    layer = QgsVectorLayer(str(path), path.stem, "ogr")
    if count and (not layer.isValid() or 0 <= layer.featureCount() < count):  # a failure on closing is not reported
        raise CovermapError(f"Cannot write {path.name}: is the disk full?")
    if style and layer.isSpatial():
        style(layer)
        if path.suffix.lower() == ".gpkg":
            layer.saveStyleToDatabase(path.stem, "", True, "")
            if layer.listStylesInDatabase()[0] < 1:
                raise CovermapError(f"Cannot write the style of {path.name}: is the disk full?")
        else:
            layer.saveNamedStyle(str(path.with_suffix(".qml")))


def _as_text(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. An apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
