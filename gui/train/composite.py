"""Showing an image in false colour, where covers are easiest to tell apart."""

from __future__ import annotations

from qgis.core import QgsContrastEnhancement, QgsMultiBandColorRenderer, QgsRasterLayer, QgsRasterMinMaxOrigin

from ...core.bands import Bands
from ...workflows.interactive.preview import infrared_bands


def show_infrared(layer: QgsRasterLayer, bands: Bands) -> None:
    """Draw the layer as an infrared composite, stretched between its 2nd and 98th percentiles."""
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), *infrared_bands(bands)))
    layer.setContrastEnhancement(
        QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum,
        QgsRasterMinMaxOrigin.Limits.CumulativeCut,
    )
    layer.triggerRepaint()
