"""Styling the outputs that Processing loads."""

from __future__ import annotations

from collections import deque
from typing import Callable

from qgis.core import (
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...rasters.gdal_calls import open_raster
from ...rasters.maps.legend_files import styled_rows

Style = Callable[[QgsMapLayer], None]


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self._style = style

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        self._style(layer)
        layer.triggerRepaint()


_STYLERS: deque[_Styler] = deque(maxlen=10_000)  # a post-processor does nothing once Python has let go of it


def style_on_loading(context: QgsProcessingContext, layer: str, style: Style) -> None:
    """Have `style` called on an output if Processing loads it."""
    if context.willLoadLayerOnCompletion(layer):
        _STYLERS.append(_Styler(style))
        context.layerToLoadOnCompletionDetails(layer).setPostProcessor(_STYLERS[-1])


def show_legend(layer: QgsRasterLayer) -> None:
    """One row a class, if the layer is a class map. Processing loads layers without their style files."""
    rows = styled_rows(open_raster(layer.source()))
    if rows:
        classes = [QgsPalettedRasterRenderer.Class(row.code, QColor(row.colour), row.name) for row in rows]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))


def apply_style(style: str, layer: QgsMapLayer) -> None:
    """Give a layer a style that is written as QML."""
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document)
