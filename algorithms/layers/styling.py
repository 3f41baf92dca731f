"""Styling the outputs that Processing loads."""

from __future__ import annotations

from collections import deque
from typing import Any, Callable

from qgis.core import (
    QgsContrastEnhancement,
    QgsMapLayer,
    QgsMultiBandColorRenderer,
    QgsPalettedRasterRenderer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ...rasters.gdal_calls import open_raster
from ...rasters.maps.legend_files import legend_text, styled_rows
from ...rasters.uris import decode_uri
from .legend_rows import LEGEND_PROPERTY, hide_band_row

Style = Callable[[QgsMapLayer], None]
_COMPOSITES = (  # the bands to show as red, green and blue: natural colour if it can be had, else false colour
    ("red", "green", "blue"),
    ("nir", "red", "green"),
    ("swir1", "nir", "red"),
    ("swir2", "swir1", "nir"),
)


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


def style_raster(layer: QgsRasterLayer) -> None:
    """One row a class for a class map, and a colour composite for an image whose bands say what they are.

    Processing loads layers without their style files.
    """
    dataset = _dataset(layer)
    rows = styled_rows(dataset)
    if rows:
        classes = [QgsPalettedRasterRenderer.Class(row.code, QColor(row.colour), row.name) for row in rows]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
        layer.setCustomProperty(LEGEND_PROPERTY, legend_text(dataset))
        hide_band_row(layer)
        return
    layer.removeCustomProperty(LEGEND_PROPERTY)
    numbers = range(dataset.RasterCount, 0, -1)  # backwards, so that a stack of dates shows its first
    by_role = {(dataset.GetRasterBand(number).GetMetadataItem("ROLE") or "").lower(): number for number in numbers}
    roles = next((roles for roles in _COMPOSITES if set(roles) <= set(by_role)), None)
    if roles:
        layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), *(by_role[role] for role in roles)))
        layer.setContrastEnhancement(
            QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum,
            QgsRasterMinMaxOrigin.Limits.CumulativeCut,
        )


def has_stale_legend(layer: QgsRasterLayer) -> bool:
    """Whether the layer was styled for a class map that another has since replaced."""
    styled_for = layer.customProperty(LEGEND_PROPERTY)
    return bool(styled_for) and styled_for != legend_text(_dataset(layer))


def is_styled_for_its_file(layer: QgsRasterLayer) -> bool:
    """Whether the layer is one of Covermap's class maps, with a palette that was made for just these classes."""
    renderer = layer.renderer()
    if not layer.customProperty(LEGEND_PROPERTY) or has_stale_legend(layer):
        return False
    shown = {entry.value for entry in renderer.classes()} if isinstance(renderer, QgsPalettedRasterRenderer) else set()
    return shown == {row.code for row in styled_rows(_dataset(layer))}


def _dataset(layer: QgsRasterLayer) -> Any:
    uri = decode_uri(layer.source())
    return open_raster(uri.path, uri.open_options)


def style_of(layer: QgsMapLayer) -> str:
    """A layer's style as QML."""
    document = QDomDocument()
    layer.exportNamedStyle(document)
    return document.toString()


def apply_style(style: str, layer: QgsMapLayer) -> None:
    """Give a layer a style that is written as QML."""
    document = QDomDocument()
    document.setContent(style)
    layer.importNamedStyle(document)
