"""'Where next': going to the places that the `suggest` algorithm finds."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsProcessingUtils, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgsVertexMarker
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor

from ...core.errors import CovermapError
from ..parts.page import Page
from ..parts.project_layers import transformed
from ..parts.runner import Results

_BATCH = 5  # places that are found at once; the next batch learns from what was added at these
_MAX_PIXELS_ACROSS = 300  # with more of the image on screen, one pixel cannot be made out


class Suggestions:
    """Visits the places of a batch one at a time, and marks each with a ring."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._places: list[QgsGeometry] = []  # still to visit, in the image's CRS
        self._crs = QgsCoordinateReferenceSystem()
        self._pixel_size = 0.0
        self.ring = QgsVertexMarker(page.canvas)
        self.ring.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self.ring.setIconSize(34)
        self.ring.setPenWidth(3)
        self.ring.setColor(QColor("#ff00c8"))
        self.ring.hide()

    def go_to_next(self, image: QgsRasterLayer, parameters: dict[str, Any]) -> None:
        """Go to the next place. If none is left, find more with these inputs of `suggest`."""
        if self._places:
            self._visit()
            return
        self._crs = image.crs()
        self._pixel_size = image.rasterUnitsPerPixelX()
        output = QgsProcessingUtils.generateTempFilename("places.gpkg")
        self._page.runner.run("suggest", {**parameters, "COUNT": _BATCH, "OUTPUT": output}, partial(self._take, output))

    def forget(self) -> None:
        """Drop the batch, which was for other data."""
        self._places = []
        self.ring.hide()

    def remove(self) -> None:
        """Take the ring off the canvas for good."""
        sip.delete(self.ring)

    def _take(self, path: str, _: Results) -> None:
        found = sorted(QgsVectorLayer(path, "places", "ogr").getFeatures(), key=lambda feature: feature["rank"])
        self._places = [feature.geometry() for feature in found]
        if not self._places:
            raise CovermapError("No place is left in doubt.")
        self._visit()

    def _visit(self) -> None:
        canvas = self._page.canvas
        crs = canvas.mapSettings().destinationCrs()
        place = self._places.pop(0)
        around = transformed(place.buffer(self._pixel_size * _MAX_PIXELS_ACROSS / 2, 2), self._crs, crs)
        if around.isEmpty():
            raise CovermapError("The place cannot be shown in the project's CRS.")
        if canvas.extent().height() > around.boundingBox().height():
            canvas.setExtent(around.boundingBox())
        centre = transformed(place, self._crs, crs).asPoint()
        canvas.setCenter(centre)
        canvas.refresh()
        self.ring.setCenter(centre)
        self.ring.setVisible(self._page.is_active)
        self._page.notice.say("An example from the middle of the ring would help most. Pick its class and click it.")
