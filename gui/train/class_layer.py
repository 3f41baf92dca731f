"""The ordinary vector layer that holds examples of classes. Its categories are the class list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Callable

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsEditorWidgetSetup,
    QgsFeatureRequest,
    QgsFillSymbol,
    QgsGeometry,
    QgsMarkerSymbol,
    QgsProject,
    QgsRendererCategory,
    QgsSymbol,
    QgsVectorLayer,
    QgsVectorLayerUtils,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...algorithms.layers.vector_layers import features_of, plain, wkt_of
from ...core.errors import CovermapError
from ...core.labels import label_key
from ...core.legend import is_blank
from ...core.monitor import SILENT, Monitor
from ...rasters.grid import Grid
from ...rasters.training import LabelledFeature
from ...rasters.vectors.feature_files import write_features
from ...rasters.vectors.features import MULTIPOLYGON, POINT
from ...workflows.interactive.classes import ListedClass, with_labels
from ...workflows.train.inputs import labelled_features
from ..parts.project_layers import file_path, load_vector, transformed

CLASS_FIELD = "class"  # of the layers that the panel makes
ROLE = "covermap/role"  # a layer property: what the panel made it for


def make_layer(path: Path, crs: QgsCoordinateReferenceSystem, role: str, points: bool = False) -> QgsVectorLayer:
    """An empty GeoPackage with a class field, added to the project."""
    write_features(path, {CLASS_FIELD: str}, [], POINT if points else MULTIPOLYGON, wkt_of(crs))
    layer = load_vector(str(path))
    layer.setCrs(crs)
    layer.setCustomProperty(ROLE, role)
    return layer


def class_fields(layer: QgsVectorLayer) -> list[str]:
    """The fields that could hold the class, the likeliest first: the one it is coloured by, then by name and type."""
    renderer = layer.renderer()
    coloured_by = renderer.classAttribute() if isinstance(renderer, QgsCategorizedSymbolRenderer) else ""
    keys = layer.primaryKeyAttributes()
    fields = [field for index, field in enumerate(layer.fields()) if index not in keys]
    fields.sort(
        key=lambda field: (field.name() != coloured_by, CLASS_FIELD not in field.name().lower(), field.isNumeric())
    )
    return [field.name() for field in fields]


class ClassLayer(QObject):
    """Every change goes through the layer's edit buffer, so QGIS's Undo and Save work as on any layer."""

    changed = pyqtSignal()  # once after any burst of edits, whoever made them

    def __init__(self, parent: QObject, layer: QgsVectorLayer, field: str) -> None:
        super().__init__(parent)
        self.layer = layer
        self.field = field
        self.settling = QTimer(self)
        self.settling.setSingleShot(True)
        self.settling.timeout.connect(self.changed)
        for signal in (
            layer.layerModified,
            layer.afterRollBack,
            layer.afterCommitChanges,
            layer.dataChanged,
            layer.rendererChanged,
            layer.crsChanged,
            layer.subsetStringChanged,
        ):
            signal.connect(self._note_change)
        layer.afterCommitChanges.connect(self._store_style)

    @property
    def is_coded(self) -> bool:
        """Whether the class field holds numbers."""
        return self.layer.fields().at(self.column).isNumeric()

    @property
    def holds_points(self) -> bool:
        """Whether the examples are points rather than polygons."""
        return self.layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry

    @property
    def column(self) -> int:
        """The position of the class field."""
        column = self.layer.fields().indexOf(self.field)
        if column < 0:
            raise CovermapError(f"'{self.layer.name()}' no longer has the field '{self.field}'. Choose another.")
        return column

    def classes(self) -> list[ListedClass]:
        """The layer's categories, and after them any other value in the class field."""
        return with_labels(self._categories(), set(self._labels().values()))

    def set_classes(self, classes: Sequence[ListedClass]) -> None:
        """Make these the layer's categories, and the drop-down of its form."""
        categories = [QgsRendererCategory(entry.value, self._symbol(entry.colour), entry.name) for entry in classes]
        self.layer.setRenderer(QgsCategorizedSymbolRenderer(self.field, categories))
        choices = [{entry.name: entry.value} for entry in classes]
        self.layer.setEditorWidgetSetup(self.column, QgsEditorWidgetSetup("ValueMap", {"map": choices}))
        self.layer.triggerRepaint()
        QgsProject.instance().setDirty(True)

    def snapshot(self) -> Callable[[Grid, Monitor], list[LabelledFeature]]:
        """The features as they are now. Any thread may call the result, to have them in a grid's CRS."""
        features = features_of(self.layer, self.layer, QgsProject.instance().transformContext(), SILENT)
        field = self.field
        return lambda grid, monitor: labelled_features(features, grid, monitor, field)

    def add(
        self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem, entry: ListedClass, replacing: Iterable[int]
    ) -> None:
        """Add an example in place of the features with these ids, and of any with the very same outline."""
        geometry = transformed(geometry, crs, self.layer.crs())
        near = self.layer.getFeatures(QgsFeatureRequest(geometry.boundingBox()))
        same = [feature.id() for feature in near if feature.geometry().isGeosEqual(geometry)]
        feature = QgsVectorLayerUtils.createFeature(self.layer, geometry, {self.column: entry.value})
        with self._editing(f"Add {entry.name}"):
            self.layer.deleteFeatures([*{*same, *replacing}])
            self.layer.addFeatures(QgsVectorLayerUtils.makeFeatureCompatible(feature, self.layer))

    def delete(self, ids: Sequence[int]) -> None:
        """Delete features."""
        if ids:
            with self._editing("Delete examples"):
                self.layer.deleteFeatures(list(ids))

    def relabel(self, old: object, new: object) -> None:
        """Give another value to the features of a class."""
        if old != new and (ids := self.ids_of(old)):
            with self._editing("Rename class"):
                for feature_id in ids:
                    self.layer.changeAttributeValue(feature_id, self.column, new)

    def ids_of(self, value: object) -> list[int]:
        """The features of a class."""
        key = label_key(value)
        return [feature_id for feature_id, label in self._labels().items() if label_key(label) == key]

    def ids_touching(self, geometry: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> list[int]:
        """The features that a geometry touches."""
        geometry = transformed(geometry, crs, self.layer.crs())
        near = self.layer.getFeatures(QgsFeatureRequest(geometry.boundingBox()))
        return [feature.id() for feature in near if feature.geometry().intersects(geometry)]

    def start_editing(self) -> None:
        """Put the layer in edit mode."""
        if not self.layer.isEditable() and not self.layer.startEditing():
            raise CovermapError(f"'{self.layer.name()}' cannot be edited. Export it as a GeoPackage, and choose that.")

    def save(self) -> None:
        """Write the edits to the layer's file, and stay in edit mode."""
        if self.layer.isModified() and not self.layer.commitChanges(False):
            raise CovermapError(f"Cannot save '{self.layer.name()}': {' '.join(self.layer.commitErrors())}")

    @contextmanager
    def _editing(self, title: str) -> Iterator[None]:
        self.start_editing()
        self.layer.beginEditCommand(title)
        try:
            yield
        finally:
            self.layer.endEditCommand()
        self.layer.triggerRepaint()

    def _labels(self) -> dict[int, object]:
        """By feature id. The layer's `uniqueValues` would include those that unsaved edits have removed."""
        column = self.column
        request = QgsFeatureRequest().setSubsetOfAttributes([column]).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        return {feature.id(): plain(feature[column]) for feature in self.layer.getFeatures(request)}

    def _categories(self) -> list[ListedClass]:
        renderer = self.layer.renderer()
        if not isinstance(renderer, QgsCategorizedSymbolRenderer) or renderer.classAttribute() != self.field:
            return []
        return [
            ListedClass(value, category.label() or str(value), category.symbol().color().name())
            for category in renderer.categories()
            if not is_blank(value := plain(category.value())) and not isinstance(value, list)
        ]

    def _symbol(self, colour: str) -> QgsSymbol:
        """Outlined in white, to stand out from a preview of the same colour. A correction looks like the map."""
        if self.holds_points:
            return QgsMarkerSymbol.createSimple({"color": colour, "outline_color": "white", "size": "2.6"})
        width = "0.1" if self.layer.customProperty(ROLE) == "corrections" else "0.5"
        return QgsFillSymbol.createSimple({"color": colour, "outline_color": "white", "outline_width": width})

    def _note_change(self) -> None:
        self.settling.start(0)

    def _store_style(self) -> None:
        """Keep the class list beside the panel's own files, where QGIS finds it in any project."""
        if self.layer.customProperty(ROLE) and (path := file_path(self.layer)):
            self.layer.saveNamedStyle(str(path.with_suffix(".qml")))
