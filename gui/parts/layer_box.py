"""A drop-down of the project's layers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

from qgis.core import QgsMapLayer, QgsMapLayerModel, QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox


class LayerBox(QComboBox):
    """When its layer is removed it holds none. QGIS's own box would move on to a neighbour, which we might edit."""

    changed = pyqtSignal()  # another layer was chosen
    altered = pyqtSignal()  # the chosen layer has another file or CRS, or its properties were applied

    def __init__(self, accepts: Callable[[QgsMapLayer], bool], empty: str) -> None:
        super().__init__()
        self._accepts = accepts
        self._empty = empty
        self._chosen = ""  # a layer's id
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self._fill()
        self.activated.connect(self._follow_user)
        QgsProject.instance().layersWillBeRemoved.connect(self._forget)

    @property
    def layer(self) -> QgsMapLayer | None:
        """The chosen layer."""
        return QgsProject.instance().mapLayer(self._chosen)

    def candidates(self) -> list[QgsMapLayer]:
        """The layers on offer, from the top of the Layers panel down."""
        layers = (node.layer() for node in QgsProject.instance().layerTreeRoot().findLayers())
        return [layer for layer in layers if layer is not None and layer.isValid() and self._accepts(layer)]

    def choose(self, layer: QgsMapLayer | None) -> None:
        """Choose a layer, or none."""
        chosen = "" if layer is None else layer.id()
        is_new = chosen != self._chosen
        if is_new:
            for signal in _alterations(self.layer):
                signal.disconnect(self._note_alteration)
            for signal in _alterations(layer):
                signal.connect(self._note_alteration)
        self._chosen = chosen
        self._fill()
        if is_new:
            self.changed.emit()

    def choose_if_empty(self, is_likely: Callable[[QgsMapLayer], bool] = lambda _: True) -> None:
        """Choose the topmost likely layer, unless there is a choice already."""
        if self.layer is None:
            self.choose(next(filter(is_likely, self.candidates()), None))

    def showPopup(self) -> None:
        self._fill()
        super().showPopup()

    def _note_alteration(self) -> None:
        self.altered.emit()

    def _fill(self) -> None:
        self.clear()
        self.addItem(self._empty, "")
        for layer in self.candidates():
            self.addItem(QgsMapLayerModel.iconForLayer(layer), layer.name(), layer.id())
        self.setCurrentIndex(max(self.findData(self._chosen), 0))

    def _follow_user(self, index: int) -> None:
        self.choose(QgsProject.instance().mapLayer(self.itemData(index)))

    def _forget(self, removed: Sequence[str | QgsMapLayer]) -> None:
        if self._chosen in (layer if isinstance(layer, str) else layer.id() for layer in removed):
            self.choose(None)


def _alterations(layer: QgsMapLayer | None) -> list[Any]:
    return [] if layer is None else [layer.crsChanged, layer.dataSourceChanged, layer.styleChanged]
