"""The Label tab."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer, QgsWkbTypes
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QKeyEvent
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QSpinBox, QWidget

from ...core import limits
from ...core.assess.labelling import FIRST_INTERPRETER, SECOND_INTERPRETER
from ...core.errors import CovermapError
from ...workflows.interactive.classes import in_order_of
from ..parts.layer_box import LayerBox
from ..parts.page import Action, Page, row_of
from ..parts.project_layers import (
    classes_of_map,
    is_raster_file,
    is_single_band,
    is_temporary,
    load_vector,
    looks_like_class_map,
    path_for,
)
from ..parts.runner import Results
from ..train.train_page import TrainPage
from .answer_form import AnswerForm
from .labeller import Labeller
from .sample_layer import SampleLayer, move_to_file, require_not_editing
from .views import VIEWS

_INTERPRETERS = {"First": FIRST_INTERPRETER, "Second": SECOND_INTERPRETER}


class LabelPage(Page):
    """From a map to a labelled sample and an accuracy report."""

    def __init__(self, iface: QgisInterface, train: TrainPage) -> None:
        super().__init__(iface)
        self._train = train
        self.map_box = LayerBox(is_single_band, "(choose a map)")
        self.sample_box = LayerBox(_is_points, "(draw one below)")
        self.sample_size = QSpinBox()
        self.sample_size.setRange(0, limits.FEATURES)
        self.sample_size.setSingleStep(50)
        self.sample_size.setSpecialValueText("Enough for ± 4 %")
        self.sample_size.setToolTip("The number of points. For other designs, use 'Draw accuracy sample'.")
        self.draw_button = self.button("Draw Sample", "A stratified random sample of the map.", self._draw_sample)
        self.interpreter = QComboBox()
        self.interpreter.addItems(list(_INTERPRETERS))
        self.interpreter.setToolTip("A second interpreter labels the same points, without seeing the first's answers.")
        self.view_boxes = [LayerBox(self._can_be_viewed, "(none)") for _ in range(VIEWS)]
        self.start_button = self.button("", "Step through the sample's points. Escape stops.", self._start_or_stop)
        self.report_button = self.button("Accuracy Report", "Assess the map with the labels so far.", self._assess)
        self.answers = AnswerForm(self)
        self._lay_out()

        self.answers.completed.connect(self._complete)
        self.map_box.changed.connect(self._abandon)
        self.sample_box.changed.connect(self._abandon)
        for box in self.view_boxes:
            box.changed.connect(self._show_layers)
        self._show_stage()

    @property
    def labeller(self) -> Labeller | None:
        """The sitting that is under way."""
        return self.answers.labeller

    def start(self) -> None:
        """Start labelling, or take it up where it stopped."""
        layer = self._require_sample()
        self._choose_views()
        shown = [box.layer for box in self.view_boxes if box.layer is not None]
        if not shown:
            raise CovermapError("Add the imagery to label from to the project, and choose it as a view.")
        class_map = self.map_box.layer
        pixels = class_map or next(filter(is_raster_file, shown), None)
        if pixels is None:
            raise CovermapError("Choose the map, so that its pixel can be outlined.")
        if is_temporary(layer):
            require_not_editing(layer)
            move_to_file(layer, path_for(pixels, "sample", ".gpkg"))
        sample = SampleLayer(layer, _INTERPRETERS[self.interpreter.currentText()])
        classes = sample.classes([] if class_map is None else classes_of_map(class_map))
        self.answers.table.show_classes(in_order_of(self._train.editor.classes, classes))
        self.answers.labeller = labeller = Labeller(self.canvas, sample, pixels)
        for view in labeller.views.views:
            self.take_keys_from(view.canvas)
        self._show_layers()
        labeller.views.show()
        self._show_stage()
        self.answers.show_point()

    def stop(self) -> None:
        """Stop labelling. A comment that is half typed is saved too."""
        try:
            if self.labeller is not None and self.answers.comment.isModified():
                self.answers.save_notes()
        finally:
            self._abandon()

    def action_for(self, key: QKeyEvent) -> Action | None:
        """While labelling, the keys of the answer form, and Escape."""
        if self.labeller is None:
            return None
        return self.stop if key.key() == Qt.Key.Key_Escape else self.answers.action_for(key)

    def choose_layers(self) -> None:
        """The topmost map, sample and imagery, where none is chosen."""
        if self.labeller is None:
            self.map_box.choose_if_empty(looks_like_class_map)
            self.sample_box.choose_if_empty(lambda layer: layer.fields().lookupField(FIRST_INTERPRETER.reference) >= 0)
            self._choose_views()

    def follow_activity(self) -> None:
        """Out of sight, uncover the main map."""
        if not self.is_active:
            self.stop()

    def _lay_out(self) -> None:
        self._setup = QWidget()
        setup = QFormLayout(self._setup)
        setup.setContentsMargins(0, 0, 0, 0)
        setup.addRow("Map", self.map_box)
        setup.addRow("Sample", self.sample_box)
        new_sample = row_of(self.sample_size, self.draw_button)
        setup.addRow("New sample", new_sample)
        setup.addRow("Interpreter", self.interpreter)
        self.column.insertWidget(0, self._setup)
        for number, box in enumerate(self.view_boxes, 1):
            self.form.addRow(f"View {number}", box)
            self.form.labelForField(box).setMinimumWidth(setup.labelForField(new_sample).sizeHint().width())
        self.column.addWidget(self.notice)
        self.column.addWidget(self.answers, 100)
        self.column.addWidget(self.runner)
        buttons = row_of(self.start_button, self.report_button)
        buttons.setStretch(1, 1)
        self.column.addLayout(buttons)
        self.column.addStretch(1)

    def _show_stage(self) -> None:
        is_labelling = self.labeller is not None
        has_map = self.map_box.layer is not None
        has_sample = self.sample_box.layer is not None
        self._setup.setVisible(not is_labelling)
        self.answers.setVisible(is_labelling)
        self.report_button.setVisible(not is_labelling)  # a running accuracy would sway the labels that follow
        self.start_button.setText("Stop" if is_labelling else "Start Labelling")
        self.start_button.setEnabled(has_sample)
        self.draw_button.setEnabled(has_map)
        self.report_button.setEnabled(has_map and has_sample)
        if has_sample:
            self.notice.say("Choose the imagery to label from, and start. Each label is saved as you give it.")
        else:
            self.notice.say("Draw a sample of the map, or choose one." if has_map else "Choose the map to assess.")

    def _start_or_stop(self) -> None:
        if self.labeller is None:
            self.start()
        else:
            self.stop()

    def _abandon(self) -> None:
        if self.labeller is not None:
            self.labeller.views.remove()
            self.answers.labeller = None
        self._show_stage()

    def _complete(self) -> None:
        self._abandon()
        self.notice.say("Every point is labelled. Make the accuracy report, or start again to look the labels over.")

    def _can_be_viewed(self, layer: QgsMapLayer) -> bool:
        return not isinstance(layer, QgsVectorLayer) and layer is not self.map_box.layer

    def _choose_views(self) -> None:
        """Never the map itself. If nothing is chosen: the topmost imagery, and a lone image twice."""
        for box in self.view_boxes:
            if box.layer is not None and not self._can_be_viewed(box.layer):
                box.choose(None)
        if all(box.layer is None for box in self.view_boxes):
            imagery = [layer for layer in self.view_boxes[0].candidates() if _is_imagery(layer)]
            for box, layer in zip(self.view_boxes, imagery * 2 if len(imagery) == 1 else imagery):
                box.choose(layer)

    def _show_layers(self) -> None:
        if self.labeller is not None:
            layers = [box.layer for box in self.view_boxes]
            self.labeller.views.set_layers(layers)
            self.setFocus()
            if all(layer is None for layer in layers):
                self._abandon()

    def _require_map(self) -> QgsRasterLayer:
        if self.map_box.layer is None:
            raise CovermapError("Choose the map first.")
        return self.map_box.layer

    def _require_sample(self) -> QgsVectorLayer:
        if self.sample_box.layer is None:
            raise CovermapError("Draw a sample first, or choose one.")
        return self.sample_box.layer

    def _draw_sample(self) -> None:
        class_map = self._require_map()
        training = self._train.training_layer()
        parameters = {
            "INPUT": class_map.id(),
            "SIZE": self.sample_size.value() or None,
            "TRAINING": None if training is None else training.id(),
            "OUTPUT": str(path_for(class_map, "sample", ".gpkg")),
        }
        self.runner.run("sample", parameters, self._take_sample)

    def _take_sample(self, results: Results) -> None:
        layer = load_vector(results["OUTPUT"])
        node = QgsProject.instance().layerTreeRoot().findLayer(layer)
        node.setItemVisibilityChecked(False)  # on top of the map, the points would show its answers
        self.sample_box.choose(layer)
        self.notice.say(f"{layer.featureCount():,} points are ready. Choose the imagery to label from, and start.")

    def _assess(self) -> None:
        class_map = self._require_map()
        report = str(path_for(class_map, "accuracy", ".html"))
        parameters = {"INPUT": class_map.id(), "REFERENCE": self._require_sample().id(), "REPORT": report}
        self.runner.run("assess", parameters, self._show_report)

    def _show_report(self, results: Results) -> None:
        self.notice.say(f"The report is in {results['REPORT']}.")
        QDesktopServices.openUrl(QUrl.fromLocalFile(results["REPORT"]))


def _is_points(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and layer.geometryType() == QgsWkbTypes.GeometryType.PointGeometry


def _is_imagery(layer: QgsMapLayer) -> bool:
    """A single band is more often a map or its confidence, which would give the answer away."""
    return not is_single_band(layer)
