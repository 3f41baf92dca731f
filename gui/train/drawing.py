"""Drawing examples with QGIS's own digitising tool."""

from __future__ import annotations

from qgis.core import QgsDefaultValue, QgsEditFormConfig, QgsExpression, QgsProject
from qgis.gui import QgisInterface

from ...workflows.interactive.classes import ListedClass
from .class_layer import ClassLayer


class Drawing:
    """While it lasts, a new feature takes the chosen class without a form. Then the layer's settings are put back."""

    def __init__(self, iface: QgisInterface, examples: ClassLayer, entry: ListedClass) -> None:
        examples.start_editing()
        layer = examples.layer
        iface.setActiveLayer(layer)
        iface.actionAddFeature().trigger()
        self.tool = iface.mapCanvas().mapTool()
        self.examples = examples
        self._layer_id = layer.id()
        self._column = examples.column
        self._default = layer.defaultValueDefinition(self._column)
        self._suppress = layer.editFormConfig().suppress()
        self.set_class(entry)

    def set_class(self, entry: ListedClass) -> None:
        """The class of what is drawn from now on."""
        default = QgsDefaultValue(QgsExpression.quotedValue(entry.value))
        self._configure(default, QgsEditFormConfig.FeatureFormSuppress.SuppressOn)

    def end(self) -> None:
        """Put the layer's own settings back."""
        self._configure(self._default, self._suppress)

    def _configure(self, default: QgsDefaultValue, suppress: object) -> None:
        layer = QgsProject.instance().mapLayer(self._layer_id)
        if layer is not None:
            layer.setDefaultValueDefinition(self._column, default)
            form = layer.editFormConfig()
            form.setSuppress(suppress)
            layer.setEditFormConfig(form)
