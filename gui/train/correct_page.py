"""The Correct tab: the same click corrects a finished map, or names a cluster."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import QgsGeometry, QgsMapLayer, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox

from ...core.errors import CovermapError
from ...core.monitor import SILENT, Monitor
from ...workflows.interactive.classes import ListedClass
from ...workflows.interactive.clicks import Spot
from ...workflows.interactive.cluster_names import are_clusters, cluster_colouring, clusters_under
from ...workflows.interactive.preview import Colouring
from ..parts.layer_box import LayerBox
from ..parts.project_layers import (
    classes_of_map,
    is_raster_file,
    is_single_band,
    load_raster,
    looks_like_class_map,
    path_for,
)
from ..parts.runner import Results
from .class_layer import CLASS_FIELD, ROLE, make_layer
from .click_page import Clickable, ClickPage
from .train_page import TrainPage

_REGION_PIXELS = 2_000  # a correction should cover a whole parcel, where a training area need only sample it
_MAX_HOLE = 3  # pixels; a larger hole may be a pond or a house
_MAP = "covermap/map"  # a layer property: the id of the map that its edits are for
_CORRECTIONS = "corrections"
_CLUSTER_NAMES = "cluster names"


class CorrectPage(ClickPage):
    """The edits gather in a layer of their own, and the map is left as it is: applying them makes a new one."""

    map_made = pyqtSignal(QgsRasterLayer)

    def __init__(self, iface: QgisInterface, train: TrainPage) -> None:
        super().__init__(iface, counts=False, region_pixels=_REGION_PIXELS)
        self._train = train
        self._names_worker = self.new_worker()
        self.map_box = LayerBox(is_single_band, "(choose a map)")
        self.mode_box = QComboBox()
        self.mode_box.addItem("Corrects a region", _CORRECTIONS)
        self.mode_box.addItem("Names a whole cluster", _CLUSTER_NAMES)
        self.image_box = LayerBox(is_raster_file, "(choose an image)")
        self.image_box.setToolTip("The image whose edges a region follows.")
        self.layer_box = LayerBox(self._holds_edits, "(new layer)")
        self.apply_button = self.button("Make New Map", "Apply the edits to a copy of the map.", self._apply)
        self.form.addRow("Map", self.map_box)
        self.form.addRow("A click", self.mode_box)
        self.form.addRow("Image", self.image_box)
        self.form.addRow("Edits", self.layer_box)
        self.column.addWidget(self.editor, 1)
        self.column.addLayout(self.tool_row)
        self.column.addWidget(self.notice)
        self.column.addWidget(self.runner)
        self.column.addWidget(self.apply_button)

        self.map_box.changed.connect(lambda: self.attempt(self._follow_map))
        self.mode_box.activated.connect(lambda: self.attempt(self._follow_mode))
        self.image_box.changed.connect(lambda: self.attempt(self._follow_image))
        self.image_box.altered.connect(lambda: self.attempt(self._follow_image))
        self.layer_box.changed.connect(lambda: self.attempt(self._follow_layer))
        self.editor.changed.connect(lambda: self.attempt(self._follow_edits))
        self._follow_edits()

    @property
    def adds_points(self) -> bool:
        """A cluster is named by a point in it."""
        return self.mode_box.currentData() == _CLUSTER_NAMES

    def make_layer(self) -> None:
        """A new layer for the edits of this map."""
        class_map = self._require_map()
        role = self.mode_box.currentData()
        layer = make_layer(path_for(class_map, role, ".gpkg"), class_map.crs(), role, self.adds_points)
        layer.setCustomProperty(_MAP, class_map.id())
        self.layer_box.choose(layer)

    def outline_of(self, spot: Spot, raster: Clickable) -> QgsGeometry:
        """Without the small holes that noisy pixels leave, which would stay on the map as specks of the wrong class."""
        outline = super().outline_of(spot, raster)
        if self.adds_points:
            return outline
        _, x_by_column, x_by_row, _, y_by_column, y_by_row = raster.image.grid.transform
        pixel_area = abs(x_by_column * y_by_row - x_by_row * y_by_column)
        return outline.removeInteriorRings((_MAX_HOLE + 0.5) * pixel_area)

    def replaced_by(self, spot: Spot) -> list[int]:
        """Naming a cluster again replaces its name."""
        if not self.adds_points or self.raster is None:
            return []
        points = self.editor.require_examples().snapshot()(self.raster.image.grid, SILENT)
        under = clusters_under(self.raster.image, points)
        return [point for point, cluster in under.items() if cluster == spot.spectrum[0]]

    def choose_layers(self) -> None:
        """The topmost map and the Train tab's image, where none is chosen."""
        self.image_box.choose_if_empty(lambda layer: layer is self._train.image_box.layer)
        self.map_box.choose_if_empty(looks_like_class_map)
        if self.editor.examples is None:
            self._follow_layer()

    def follow_activity(self) -> None:
        """Named clusters show only while the tab does."""
        super().follow_activity()
        self.preview.set_shown(self.is_active)

    def _holds_edits(self, layer: QgsMapLayer) -> bool:
        return isinstance(layer, QgsVectorLayer) and layer.customProperty(ROLE) == self.mode_box.currentData()

    def _require_map(self) -> QgsRasterLayer:
        if self.map_box.layer is None:
            raise CovermapError("Choose the map first.")
        return self.map_box.layer

    def _follow_map(self) -> None:
        classes = [] if self.map_box.layer is None else classes_of_map(self.map_box.layer)
        self.mode_box.setCurrentIndex(self.mode_box.findData(_CLUSTER_NAMES if are_clusters(classes) else _CORRECTIONS))
        self._follow_mode()

    def _follow_mode(self) -> None:
        for widget in (self.image_box, self.draw_button, self.region_size):
            widget.setEnabled(not self.adds_points)
        class_map = self.map_box.layer
        own = [
            layer for layer in self.layer_box.candidates() if class_map and layer.customProperty(_MAP) == class_map.id()
        ]
        self.layer_box.choose(next(iter(own), None))
        self._follow_image()
        self._follow_layer()

    def _follow_image(self) -> None:
        self.set_raster(self.map_box.layer if self.adds_points else self.image_box.layer)
        self._follow_edits()

    def _follow_layer(self) -> None:
        self.editor.use(self.layer_box.layer, CLASS_FIELD, self._starting_classes())

    def _starting_classes(self) -> list[ListedClass]:
        if self.map_box.layer is None:
            return []
        if self.adds_points:
            return [ListedClass(entry.name, entry.name, entry.colour) for entry in self._train.editor.classes]
        return classes_of_map(self.map_box.layer)

    def _follow_edits(self) -> None:
        examples = self.editor.examples
        self.apply_button.setEnabled(examples is not None and examples.layer.featureCount() > 0)
        self.notice.say(self._hint())
        self._names_worker.cancel()
        if examples is None or self.raster is None or not self.adds_points:
            self.preview.set_colouring(None)
            return
        clusters = self.raster.image
        classes = self.editor.classes
        points = examples.snapshot()

        def work(monitor: Monitor) -> Iterator[Colouring]:
            yield cluster_colouring(clusters, points(clusters.grid, monitor), classes)

        self._names_worker.add(work, self.preview.set_colouring)

    def _hint(self) -> str:
        if self.map_box.layer is None:
            return "Add a class map or a cluster map to the project, and choose it above."
        if self.adds_points:
            return "Pick a class and click a cluster of it. Clusters that you do not name stay unclassified."
        return "Pick the right class, and click or draw where the map is wrong."

    def _apply(self) -> None:
        class_map = self._require_map()
        examples = self.editor.require_examples()
        examples.save()
        if self.adds_points:
            algorithm, edits, title = "labelclusters", "TRAINING", "named"
        else:
            algorithm, edits, title = "editmap", "CORRECTIONS", "corrected"
        output = str(path_for(class_map, title, ".tif"))
        parameters = {"INPUT": class_map.id(), edits: examples.layer.id(), "CLASS_FIELD": CLASS_FIELD, "OUTPUT": output}
        self.runner.run(algorithm, parameters, self._show_map)

    def _show_map(self, results: Results) -> None:
        self.map_made.emit(load_raster(results["OUTPUT"]))
        self.notice.say(f"The new map is in {results['OUTPUT']}.")
