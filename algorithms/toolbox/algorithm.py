"""The wrapper that presents a workflow as a Processing algorithm."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
)
from qgis.PyQt.QtGui import QIcon

from ...core.credentials import without_credentials
from ...core.errors import CovermapError
from ...workflows.definitions import Definition
from ...workflows.definitions.parameters import Kind
from .parameters import qgis_parameter

PLUGIN_FOLDER = Path(__file__).parents[2]


def icon(name: str) -> QIcon:
    """One of the plugin's icons."""
    return QIcon(str(PLUGIN_FOLDER / "icons" / f"{name}.svg"))


class Algorithm(QgsProcessingAlgorithm):
    """QGIS makes a new instance for each run. What a run needs is imported then, so that QGIS starts quickly."""

    def __init__(self, definition: Definition) -> None:
        super().__init__()
        self.definition = definition

    def name(self) -> str:
        return self.definition.id

    def displayName(self) -> str:
        return self.definition.title

    def group(self) -> str:
        return self.definition.group.value

    def groupId(self) -> str:
        return self.definition.group.id

    def tags(self) -> list[str]:
        return ["land cover", *self.definition.tags]

    def icon(self) -> QIcon:
        return icon(self.groupId())

    def shortHelpString(self) -> str:
        return "\n".join(escape(paragraph, quote=False) for paragraph in self.definition.help)

    def helpUrl(self) -> str:
        from .manual import manual_url

        return manual_url(self.definition.page).toString()

    def createInstance(self) -> Algorithm:
        return Algorithm(self.definition)

    def initAlgorithm(self, configuration: Any = None) -> None:
        for parameter in self.definition.parameters:
            self.addParameter(qgis_parameter(parameter))
        for result in self.definition.results:
            self.addOutput(QgsProcessingOutputNumber(result.name, result.label))

    def checkParameterValues(self, parameters: dict[str, Any], context: QgsProcessingContext) -> tuple[bool, str]:
        from ...rasters.gdal_calls import SMALL_CACHE

        with SMALL_CACHE:  # the check opens the layers
            if self._is_valid_without_loading(parameters, context):
                return True, ""
            is_valid, message = super().checkParameterValues(parameters, context)
            if is_valid and self.outputDefinition("REPORT"):
                self._name_report(parameters, context)
        return is_valid, without_credentials(message)

    def _is_valid_without_loading(self, parameters: dict[str, Any], context: QgsProcessingContext) -> bool:
        """True if some rasters are better not loaded as layers, and all the other parameters are acceptable."""
        from ..layers.raster_layers import is_costly_to_load

        rasters = [parameter.name for parameter in self.definition.parameters if parameter.kind is Kind.RASTER]
        unloaded = {name for name in rasters if is_costly_to_load(parameters.get(name), context)}
        others = [other for other in self.parameterDefinitions() if other.name() not in unloaded]
        return bool(unloaded) and all(
            other.checkValueIsAcceptable(parameters.get(other.name()), context) for other in others
        )

    def _name_report(self, parameters: dict[str, Any], context: QgsProcessingContext) -> None:
        """The Results Viewer lists a report by its description. The check is the dialog's last call before a run."""
        from ..layers.raster_layers import layer_name

        name = ""
        if self.definition.parameters[0].kind is Kind.RASTER:
            name = layer_name(self.parameterAsRasterLayer(parameters, "INPUT", context))
        self.outputDefinition("REPORT").setDescription(f"{self.displayName()}: {name}" if name else self.displayName())

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> bool:
        from .execution import Execution

        self._execution = Execution(self, parameters)
        self._execution.read_parameters(context, feedback or QgsProcessingFeedback())
        return True

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback | None
    ) -> dict[str, Any]:
        try:
            return self._execution.run(context, feedback or QgsProcessingFeedback())
        except CovermapError as error:
            raise QgsProcessingException(without_credentials(str(error))) from None

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> dict[str, Any]:
        self._execution.show_outputs(context)
        return {}
