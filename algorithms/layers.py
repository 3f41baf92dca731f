"""From QGIS's layers to the plain values that the rest of Covermap works on."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPalettedRasterRenderer,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from ..core.errors import CovermapError, listed
from ..core.legend import as_code, as_number, name_key
from ..core.monitor import Monitor
from ..rasters.grid import Grid
from ..rasters.image import Image, Ranges
from ..rasters.maps.class_map import ClassMap


def image_of(layer: QgsRasterLayer, fill: bool = True) -> Image:
    """The layer as QGIS shows it, with its own CRS and nodata settings."""
    if layer.providerType() != "gdal":
        raise CovermapError(
            f"'{layer.name()}' is a web or other non-file layer ({layer.providerType()}), which gives pictures rather "
            "than pixel values. Use an image file, or export the layer as a GeoTIFF first."
        )
    provider = layer.dataProvider()
    nodata: dict[int, Ranges] = {}
    for number in range(1, layer.bandCount() + 1):
        added = provider.userNoDataValues(number)
        declared, followed = provider.sourceHasNoDataValue(number), provider.useSourceNoDataValue(number)
        if added or (declared and not followed):
            ranges = [(provider.sourceNoDataValue(number),) * 2] if declared and followed else []
            scale, offset = provider.bandScale(number), provider.bandOffset(number)
            for span in added:  # these are in shown values, and NaN is an open end
                ends = (
                    -math.inf if math.isnan(span.min()) else span.min(),
                    math.inf if math.isnan(span.max()) else span.max(),
                )
                low, high = sorted(
                    end if (scale, offset) == (1, 0) else round((end - offset) / scale, 6) for end in ends
                )
                ranges.append((low, high))
            nodata[number] = tuple(dict.fromkeys(ranges))
    crs = None if layer.crs() == provider.crs() or not layer.crs().isValid() else wkt_of(layer.crs())
    image = Image.open(layer.source(), crs, nodata, fill)
    return image if layer.name() in ("", image.path, Path(image.path).stem) else replace(image, title=layer.name())


def class_map_of(layer: QgsRasterLayer) -> ClassMap:
    """Names and colours set in the layer's paletted style come before those in the file."""
    class_map, renderer = ClassMap.open(image_of(layer)), layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return class_map
    stored = class_map.stored
    names, colours, unclassified = dict(stored.names), dict(stored.colours), stored.unclassified
    for entry in renderer.classes():
        code, label = as_code(entry.value), entry.label.strip()
        if code is None or code == stored.unclassified:
            continue
        colours[code] = entry.color.name()
        if name_key(label) == "unclassified" and unclassified is None and not stored.is_ours:
            unclassified = code
        elif label and not _spells(label, code) and (code in names or not stored.is_ours):
            names[code] = label
    return replace(class_map, stored=replace(stored, names=names, colours=colours, unclassified=unclassified))


def _spells(label: str, code: int) -> bool:
    """Whether a label is only the code, perhaps as QGIS writes it for a locale: 1,200 or 1 200 or 12,000 for 12.000."""
    digits = re.sub(r"[\s,.'\N{RIGHT SINGLE QUOTATION MARK}]", "", label)
    return as_number(label) == code or (digits != label and re.fullmatch(f"{code}0*", digits) is not None)


def file_of(layer: QgsVectorLayer) -> str:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path") or ""


def table_of(layer: QgsVectorLayer) -> tuple[Path, str]:
    """The file that a layer is in, and its name there without case; '' for a layer of another kind."""
    name = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("layerName")
    if not name and (held := layer.dataProvider().subLayers()):  # a file's name alone means its first layer
        name = held[0].split(layer.dataProvider().sublayerSeparator())[1]
    return Path(file_of(layer)).resolve(), (name or "").casefold()


def lie_apart(layer: QgsRasterLayer, other: QgsRasterLayer, context: QgsCoordinateTransformContext) -> bool:
    """True only if the extents meet in neither CRS, since one of the whole globe may not survive the way across."""

    def meets(one: QgsRasterLayer, target: QgsRasterLayer) -> bool:
        transform = QgsCoordinateTransform(one.crs(), target.crs(), context)
        try:
            return transform.transformBoundingBox(one.extent()).intersects(target.extent())
        except QgsCsException:
            return False

    return not meets(other, layer) and not meets(layer, other)


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED) if crs.isValid() else ""


def crs_of(grid: Grid) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(grid.crs) if grid.crs else QgsCoordinateReferenceSystem()


def plain(value: object) -> object:
    """An attribute as a Python value, with None for NULL."""
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate) or None
    return None if value is None or (isinstance(value, type(NULL)) and value == NULL) else value


def field_index(source: QgsProcessingFeatureSource, name: str) -> int:
    index = source.fields().lookupField(name)
    if index < 0:
        raise CovermapError(
            f"'{source.sourceName()}' has no field '{name}'. It has: {listed(source.fields().names(), 30)}."
        )
    return index


def all_features(source: QgsProcessingFeatureSource, monitor: Monitor) -> Iterator[QgsFeature]:
    """Invalid geometries too: which pixel centres they hold is clear enough."""
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        monitor.check()
        yield feature


def placed_features(
    source: QgsProcessingFeatureSource, grid: Grid, context: QgsCoordinateTransformContext, monitor: Monitor
) -> Iterator[tuple[QgsFeature, QgsGeometry]]:
    """Each feature, and its geometry in the grid's CRS: null if it has none or cannot be brought there."""
    own, target = source.sourceCrs(), crs_of(grid)
    has_crs = own.isValid() and not own.description().startswith("Undefined")  # a GeoPackage's way of having none
    if has_crs != target.isValid():
        lacking = "The raster" if has_crs else f"'{source.sourceName()}'"
        monitor.warn(f"{lacking} has no CRS, so the features' and the raster's coordinates are taken to agree.")
    transform = QgsCoordinateTransform(own, target, context) if has_crs and target.isValid() and own != target else None
    if transform is not None and not transform.isValid():
        raise CovermapError(f"There is no way from the CRS of '{source.sourceName()}' to the raster's. Check both.")
    for feature in all_features(source, monitor):
        geometry = feature.geometry()
        if transform is not None and not geometry.isNull():
            try:
                geometry.convertToStraightSegment()
                geometry.transform(transform)
            except QgsCsException:
                geometry = QgsGeometry()
        yield feature, geometry


def wkb_of(geometry: QgsGeometry) -> bytes:
    return b"" if geometry.isEmpty() else bytes(geometry.asWkb())
