"""What QGIS loads: the plugin, and its Processing provider with the list of algorithms."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithms import settings
from .algorithms.areas import Areas, Compare
from .algorithms.assess import Assess
from .algorithms.base import icon
from .algorithms.clustering import FuzzyCMeans, Isodata, KMeans
from .algorithms.edit_signatures import EditSignatures
from .algorithms.evaluate import Evaluate
from .algorithms.fuse import Fuse
from .algorithms.indices import Indices
from .algorithms.learning import MachineLearning, NeuralNetwork
from .algorithms.neighbourhood import Cleanup, Texture
from .algorithms.objects import ClassifyObjects, Segment
from .algorithms.pca import PrincipalComponents
from .algorithms.recoding import Anderson, LabelClusters, Recode
from .algorithms.rules import Rules
from .algorithms.sample import Sample
from .algorithms.stack import Stack
from .algorithms.supervised import Classify, ExtractSignatures, Supervised

ALGORITHMS = (
    *(Stack, Indices, PrincipalComponents, Texture),
    *(ExtractSignatures, Evaluate, EditSignatures),
    *(Supervised, Classify, NeuralNetwork, MachineLearning, Rules, Fuse),
    *(KMeans, Isodata, FuzzyCMeans, LabelClusters),
    *(Segment, ClassifyObjects),
    *(Recode, Anderson, Cleanup),
    *(Sample, Assess, Areas, Compare),
)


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
        self._action: Any = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()  # only now can the models find their steps in the registry

    def initGui(self) -> None:
        from .algorithms.model_action import EditCopy

        self.initProcessing()
        self._action = EditCopy()
        self._action.register()

    def unload(self) -> None:
        if self._action is not None:
            self._action.unregister()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("covermap")
        self._provider = self._action = None
