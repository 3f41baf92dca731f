"""The Processing provider."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ...workflows.definitions import definitions
from ..layers import legend_rows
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

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this instead."""
        return [("GTiff", "tif"), ("GTiff", "tiff"), ("VRT", "vrt")]

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def load(self) -> bool:
        settings.register(self)
        legend_rows.watch_project()
        return True

    def unload(self) -> None:
        settings.unregister()
        legend_rows.stop_watching()

    def loadAlgorithms(self) -> None:
        for definition in definitions().values():
            self.addAlgorithm(Algorithm(definition))
        for path in sorted((PLUGIN_FOLDER / "models").glob("*.model3")):  # after the algorithms they use
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)
