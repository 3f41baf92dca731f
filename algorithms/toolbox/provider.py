"""The Processing provider."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ...workflows.definitions import definitions
from . import settings
from .algorithm import PLUGIN_FOLDER, Algorithm, icon


class Provider(QgsProcessingProvider):
    """An algorithm for every definition, and the ready-made models."""

    def id(self) -> str:
        return "covermap"

    def name(self) -> str:
        return "Covermap"

    def icon(self) -> QIcon:
        return icon("covermap")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff", "vrt"]

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def load(self) -> bool:
        settings.register(self)
        return True

    def unload(self) -> None:
        settings.unregister()

    def loadAlgorithms(self) -> None:
        for definition in definitions().values():
            self.addAlgorithm(Algorithm(definition))
        for path in sorted((PLUGIN_FOLDER / "models").glob("*.model3")):  # after the algorithms they use
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)
