"""A layer of sample points, as one interpreter sees it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsDataProvider,
    QgsEditorWidgetSetup,
    QgsGeometry,
    QgsProject,
    QgsValueMapFieldFormatter,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...algorithms.layers.vector_layers import make_fields, plain
from ...core.assess.labelling import CANNOT_TELL, FIRST_INTERPRETER, SECOND_INTERPRETER, AnswerFields
from ...core.errors import CovermapError
from ...core.labels import label_text
from ...workflows.interactive.classes import ListedClass, with_labels
from ...workflows.interactive.labelling import Answer, Labelling, is_cannot_tell, labelling_order

_NULL_CHOICE = QgsValueMapFieldFormatter.NULL_VALUE


def move_to_file(layer: QgsVectorLayer, path: Path) -> None:
    """Write a temporary layer to a GeoPackage, and make that the layer's source."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    context = QgsProject.instance().transformContext()
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context, options)
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise CovermapError(f"Cannot save the sample as {path}: {message}")
    widgets = {field.name(): field.editorWidgetSetup() for field in layer.fields()}
    layer.setDataSource(str(path), layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    for name, widget in widgets.items():
        layer.setEditorWidgetSetup(layer.fields().indexOf(name), widget)


def require_not_editing(layer: QgsVectorLayer) -> None:
    """Answers go past the edit buffer, where unsaved edits could later overwrite them."""
    if layer.isEditable():
        raise CovermapError(f"Switch editing off on '{layer.name()}' first. The panel saves each label itself.")


class SampleLayer:
    """Each answer is written straight to the layer's file, so a crash loses none."""

    def __init__(self, layer: QgsVectorLayer, fields: AnswerFields) -> None:
        self.layer = layer
        self._fields = fields
        self.places: dict[int, QgsGeometry] = {}  # by feature id, in the layer's CRS
        require_not_editing(layer)
        if missing := [name for name in fields if layer.fields().lookupField(name) < 0]:
            layer.dataProvider().addAttributes(make_fields(dict.fromkeys(missing, str)).toList())
            layer.updateFields()
        self._columns()

    def start(self) -> Labelling:
        """Read the points and this interpreter's answers, and no other field."""
        columns = self._columns()
        number = self.layer.fields().lookupField("point")
        numbers = {}
        answers = {}
        for feature in self.layer.getFeatures():
            if not feature.geometry().isEmpty():
                self.places[feature.id()] = feature.geometry().centroid()
                numbers[feature.id()] = plain(feature[number]) if number >= 0 else None
                values = (plain(feature[column]) for column in columns)
                answers[feature.id()] = Answer(*("" if value is None else label_text(value) for value in values))
        return Labelling(labelling_order(numbers), answers)

    def save(self, point: int, answer: Answer) -> None:
        """Write an answer."""
        require_not_editing(self.layer)
        provider = self.layer.dataProvider()
        provider.clearErrors()
        values = {column: text or None for column, text in zip(self._columns(), answer)}
        if not provider.changeAttributeValues({point: values}) or provider.hasErrors():
            raise CovermapError(
                f"The answer was not saved: '{self.layer.name()}' cannot be written to. {' '.join(provider.errors())}"
            )

    def classes(self, of_map: Sequence[ListedClass]) -> list[ListedClass]:
        """The map's classes, then those of the layer's drop-down, then any that an interpreter has added."""
        classes = list(of_map)
        fields = self.layer.fields()
        labels = [value for choice in self._choices() for value in choice.values() if value != _NULL_CHOICE]
        if not classes and not labels and (column := fields.lookupField("map_name")) >= 0:
            labels = sorted(map(plain, self.layer.uniqueValues(column)), key=str)
        for name in (FIRST_INTERPRETER.reference, SECOND_INTERPRETER.reference):
            if (column := fields.lookupField(name)) >= 0:
                labels += sorted(map(plain, self.layer.uniqueValues(column)), key=str)
        for label in labels:  # one at a time, so that each class keeps its key
            if not is_cannot_tell(label):
                classes = with_labels(classes, [label])
        return classes

    def offer(self, classes: Sequence[ListedClass]) -> None:
        """Put the classes in the drop-down of the layer's form, where they stay with the project."""
        choices = [*({entry.name: entry.value} for entry in classes), {CANNOT_TELL: CANNOT_TELL}]
        setup = QgsEditorWidgetSetup("ValueMap", {"map": choices})
        self.layer.setEditorWidgetSetup(self._columns()[0], setup)

    def _choices(self) -> list[dict[str, object]]:
        column = self.layer.fields().lookupField(FIRST_INTERPRETER.reference)
        choices = self.layer.editorWidgetSetup(column).config().get("map") if column >= 0 else None
        return [choices] if isinstance(choices, dict) else list(choices or [])

    def _columns(self) -> list[int]:
        columns = [self.layer.fields().lookupField(name) for name in self._fields]
        if min(columns) < 0:
            raise CovermapError(
                f"Cannot add the fields for the answers to '{self.layer.name()}'. Export it as a GeoPackage."
            )
        if self.layer.fields().at(columns[0]).isNumeric():
            raise CovermapError(
                f"The field '{self._fields.reference}' holds numbers, and the panel writes names. Rename that field."
            )
        return columns
