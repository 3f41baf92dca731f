"""The Train tab."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qgis.core import QgsMapLayer, QgsRasterLayer, QgsVectorLayer, QgsWkbTypes
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QSlider

from ...algorithms.layers.raster_layers import raster_source
from ...core.errors import CovermapError
from ...core.monitor import Monitor
from ...workflows.definitions.train.grow import MAX_PIXELS
from ...workflows.interactive.live_training import LiveTraining, TrainingState
from ..parts.layer_box import LayerBox
from ..parts.page import row_of
from ..parts.project_layers import is_raster_file, load_raster, path_for
from ..parts.runner import Results
from .class_layer import ROLE, class_fields, make_layer
from .click_page import ClickPage
from .composite import show_infrared
from .spectra_plot import SpectraPlot
from .suggestions import Suggestions


class TrainPage(ClickPage):
    """From an image to training areas and a map."""

    map_made = pyqtSignal(QgsRasterLayer)

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface, counts=True, region_pixels=MAX_PIXELS)
        self.state: TrainingState | None = None
        self._live: LiveTraining | None = None
        self._state_worker = self.new_worker()
        self.suggestions = Suggestions(self)
        self.image_box = LayerBox(is_raster_file, "(choose an image)")
        self.layer_box = LayerBox(_can_hold_training, "(new layer)")
        self.field_box = QComboBox()
        self.field_box.setToolTip("The field that holds the class.")
        self.plot = SpectraPlot()
        self.preview_switch = QCheckBox("Preview")
        self.preview_switch.setToolTip("A quick classification of what is on screen, from the training areas so far.")
        self.preview_switch.setChecked(True)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setToolTip("The preview's opacity.")
        self.opacity.setRange(10, 100)
        self.infrared_button = self.button("Infrared", "Show the image in false colour.", self._show_infrared)
        self.next_button = self.button("Where Next", "Go to where one more example would help most.", self._suggest)
        self.map_button = self.button("Make Map", "Map the whole image with the automatic classifier.", self._make_map)
        self._lay_out()

        self.image_box.changed.connect(lambda: self.attempt(self._follow_image))
        self.image_box.altered.connect(lambda: self.attempt(self._follow_image_settings))
        self.layer_box.changed.connect(self._follow_layer)
        self.field_box.activated.connect(self._follow_field)
        self.editor.changed.connect(lambda: self.attempt(self._update_state))
        self.preview_switch.toggled.connect(self._show_preview)
        self.opacity.valueChanged.connect(lambda percent: self.preview.overlay.setOpacity(percent / 100))
        self.opacity.setValue(50)
        self._follow_layer()

    def training_layer(self) -> QgsVectorLayer | None:
        """The layer of training areas."""
        return self.layer_box.layer

    def make_layer(self) -> None:
        """A new training layer for the image."""
        image = self._require_image()
        self.layer_box.choose(make_layer(path_for(image, "training", ".gpkg"), image.crs(), "training"))

    def show_pixel(self, spectrum: np.ndarray | None) -> None:
        """Plot the values under the cursor."""
        self.plot.show_pixel(spectrum)

    def choose_layers(self) -> None:
        """The topmost image and training layer, where none is chosen."""
        self.image_box.choose_if_empty(lambda layer: layer.bandCount() > 1)
        self.layer_box.choose_if_empty(_is_likely_training)

    def follow_activity(self) -> None:
        """The preview and the ring show only while the tab does."""
        super().follow_activity()
        self._show_preview()
        self.suggestions.ring.hide()
        if self.is_active and not self.editor.classes:
            self.editor.name_box.setFocus()

    def shut_down(self) -> None:
        """Stop all work, and take every mark off the map."""
        super().shut_down()
        self.suggestions.remove()

    def _lay_out(self) -> None:
        self.form.addRow("Image", row_of(self.image_box, self.infrared_button))
        self.form.addRow("Training", row_of(self.layer_box, self.field_box))
        self.column.addWidget(self.editor, 3)
        self.column.addLayout(self.tool_row)
        self.column.addWidget(self.notice)
        self.column.addWidget(self.plot, 2)
        preview_row = row_of(self.preview_switch, self.opacity)
        preview_row.setStretch(0, 0)
        self.column.addLayout(preview_row)
        self.column.addWidget(self.runner)
        buttons = row_of(self.next_button, self.map_button)
        buttons.setStretch(1, 1)
        self.column.addLayout(buttons)

    def _require_image(self) -> QgsRasterLayer:
        if self.image_box.layer is None:
            raise CovermapError("Add an image to the project, and choose it above.")
        return self.image_box.layer

    def _follow_image(self) -> None:
        layer = self.image_box.layer
        self._live = None
        self.suggestions.forget()
        self._update_state()
        self.set_raster(layer)
        if layer is None or self.raster is None:
            return
        self._live = LiveTraining(self.raster.image)
        self.plot.set_bands(self.raster.image.bands.numbers, self.raster.image.bands.names)
        self.preview.read_ahead()
        self._update_state()

    def _follow_image_settings(self) -> None:
        """Read the image again if its pixels would differ, and not for a mere change of colours."""
        layer = self._require_image()
        if self.raster is None or (raster_source(layer), layer.crs()) != (self.raster.source, self.raster.crs):
            self._follow_image()

    def _follow_layer(self) -> None:
        layer = self.layer_box.layer
        self.field_box.clear()
        self.field_box.addItems([] if layer is None else class_fields(layer))
        self.field_box.setVisible(self.field_box.count() > 1)
        self._follow_field()

    def _follow_field(self) -> None:
        self.suggestions.forget()
        self.editor.use(self.layer_box.layer, self.field_box.currentText())

    def _update_state(self) -> None:
        self._state_worker.cancel()
        examples = self.editor.examples
        self.preview.set_outlined(None if examples is None else examples.layer)
        if self._live is None or self.raster is None or examples is None or self.editor.trouble:
            self._show_state(None)
            if self.editor.trouble:
                self.notice.warn(self.editor.trouble)
            return
        live = self._live
        grid = self.raster.image.grid
        classes = self.editor.classes
        features = examples.snapshot()

        def work(monitor: Monitor) -> Iterator[TrainingState]:
            yield live.update(classes, features(grid, monitor), monitor)

        self._state_worker.add(work, self._show_state)

    def _show_state(self, state: TrainingState | None) -> None:
        self.state = state
        colouring = None if state is None else state.colouring
        self.preview.set_colouring(colouring)
        self.next_button.setEnabled(colouring is not None)
        self.map_button.setEnabled(colouring is not None)
        self.infrared_button.setEnabled(self.image_box.layer is not None)
        self.suggestions.ring.hide()
        if state is None:
            self.plot.show_classes([])
            has_image = self.image_box.layer is not None
            self.notice.say("Type the name of a class." if has_image else "Add an image to the project.")
            return
        self.editor.table.show_amounts(state.amounts)
        spectra = zip(state.classes, state.spectra)
        self.plot.show_classes([(entry.colour, moments) for entry, moments in spectra if moments is not None])
        if state.look_alike is None:
            self.notice.say(state.advice)
        else:
            self.notice.warn(state.advice)

    def _show_preview(self) -> None:
        self.preview.set_shown(self.is_active and self.preview_switch.isChecked())

    def _show_infrared(self) -> None:
        if self.raster is not None:
            show_infrared(self._require_image(), self.raster.image.bands)

    def _training_inputs(self) -> dict[str, Any]:
        examples = self.editor.require_examples()
        return {"INPUT": self._require_image().id(), "TRAINING": examples.layer.id(), "CLASS_FIELD": examples.field}

    def _suggest(self) -> None:
        self.suggestions.go_to_next(self._require_image(), self._training_inputs())
        self.use_clicks()

    def _make_map(self) -> None:
        examples = self.editor.require_examples()
        if examples.layer.customProperty(ROLE):  # a layer of the user's own is theirs to save
            examples.save()
        output = path_for(self._require_image(), "map", ".tif")
        self.runner.run("automatic", {**self._training_inputs(), "OUTPUT": str(output)}, self._show_map)

    def _show_map(self, results: Results) -> None:
        layer = load_raster(results["OUTPUT"])
        self.preview_switch.setChecked(False)
        self.notice.say(f"The map is in {results['OUTPUT']}. To find how accurate it is, go to Label.")
        self.map_made.emit(layer)


def _can_hold_training(layer: QgsMapLayer) -> bool:
    kinds = (QgsWkbTypes.GeometryType.PolygonGeometry, QgsWkbTypes.GeometryType.PointGeometry)
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() in kinds and bool(class_fields(layer))


def _is_likely_training(layer: QgsVectorLayer) -> bool:
    """One that the panel made, or whose name says that it is training data."""
    if role := layer.customProperty(ROLE):
        return role == "training"
    return "train" in layer.name().casefold()
