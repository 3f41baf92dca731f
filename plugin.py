"""What QGIS loads: the plugin, and its Processing provider with the list of algorithms."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms import settings
from .algorithms.base import Algorithm, icon


def _algorithms() -> list[type[Algorithm]]:
    import importlib

    modules = [
        importlib.import_module(f"{__package__}.algorithms.{p.stem}")
        for p in sorted(Path(__file__).with_name("algorithms").glob("[a-z]*.py"))
    ]
    return [
        v
        for m in modules
        for v in vars(m).values()
        if isinstance(v, type) and v.__module__ == m.__name__ and "ID" in vars(v)
    ]


ALGORITHMS = _algorithms()


class Provider(QgsProcessingProvider):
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
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        settings.unregister()

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        for path in sorted(Path(__file__).with_name("models").glob("*.model3")):  # after the algorithms they use
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)


class Plugin:
    def __init__(self) -> None:
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("covermap")
            self._provider = None
