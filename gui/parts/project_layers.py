"""Kinds of layer, adding layers to the project, and moving between CRSs."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsLayerTree,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingUtils,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QStandardPaths

from ...algorithms.layers.raster_layers import raster_source
from ...algorithms.layers.styling import style_raster
from ...core.errors import CovermapError
from ...core.legend import Legend
from ...workflows.interactive.classes import ListedClass
from ...workflows.interactive.file_names import new_file


def is_raster_file(layer: QgsMapLayer) -> bool:
    """Whether it has pixel values, rather than the pictures of a web layer."""
    return isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"


def is_single_band(layer: QgsMapLayer) -> bool:
    """Whether it could be a class map."""
    return is_raster_file(layer) and layer.bandCount() == 1


def looks_like_class_map(layer: QgsMapLayer) -> bool:
    """Whether it is drawn as classes."""
    return is_raster_file(layer) and isinstance(layer.renderer(), QgsPalettedRasterRenderer)


def classes_of_map(layer: QgsRasterLayer) -> list[ListedClass]:
    """The classes in a class map's legend. Each stands by its name, unless another has the same."""
    stored = raster_source(layer).open_class_map().stored
    legend = Legend.from_names({code: name for code, name in stored.names.items() if code != stored.unclassified})
    keys = [entry.key for entry in legend]
    return [
        ListedClass(
            entry.name if keys.count(entry.key) == 1 else str(entry.code),
            entry.name,
            stored.colours.get(entry.code, entry.colour),
        )
        for entry in legend
    ]


def file_path(layer: QgsMapLayer) -> Path | None:
    """The file that a layer is in, if any."""
    path = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    return Path(path) if path else None


def is_temporary(layer: QgsMapLayer) -> bool:
    """Whether it would be gone after QGIS has closed."""
    path = file_path(layer)
    in_temporary_folder = path is not None and Path(QgsProcessingUtils.tempFolder()) in path.parents
    return layer.providerType() == "memory" or in_temporary_folder


def path_for(source: QgsMapLayer, what: str, suffix: str) -> Path:
    """A new file named after a layer: in the project's folder, else beside the layer, else among the documents."""
    folders = []
    if home := QgsProject.instance().homePath():
        folders.append(Path(home))
    if (path := file_path(source)) and path.is_file() and not is_temporary(source):
        folders.append(path.parent)
    folders.append(Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)))
    return new_file([*folders, Path.home()], f"{source.name()} {what}", suffix)


def load_raster(path: str) -> QgsRasterLayer:
    """Add a raster to the project, under the vector layers at the top, which it would otherwise hide."""
    nodes = QgsProject.instance().layerTreeRoot().children()
    is_vector = [QgsLayerTree.isLayer(node) and isinstance(node.layer(), QgsVectorLayer) for node in nodes]
    layer = _add(QgsRasterLayer(path, Path(path).stem), [*is_vector, False].index(False))
    style_raster(layer)
    return layer


def load_vector(path: str) -> QgsVectorLayer:
    """Add a vector file to the project, on top."""
    return _add(QgsVectorLayer(path, Path(path).stem, "ogr"), 0)


def _add(layer: QgsMapLayer, position: int) -> QgsMapLayer:
    if not layer.isValid():
        raise CovermapError(f"QGIS cannot open {layer.source()}.")
    QgsProject.instance().addMapLayer(layer, False)
    QgsProject.instance().layerTreeRoot().insertLayer(position, layer)
    return layer


def geometry_from(wkb: bytes) -> QgsGeometry:
    """The geometry that WKB describes."""
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def transformed(
    geometry: QgsGeometry, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    """A copy in another CRS; an empty geometry if it has no place there."""
    geometry = QgsGeometry(geometry)
    try:
        geometry.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
    except QgsCsException:
        return QgsGeometry()
    return geometry
