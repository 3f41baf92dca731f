"""One sitting of labelling: the sample, the place in it, and the views of that place."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY, QgsRasterLayer
from qgis.gui import QgsMapCanvas

from ...algorithms.layers.raster_layers import raster_source
from ...core.errors import CovermapError
from ...workflows.interactive.labelling import Answer, pixel_corners
from ..parts.project_layers import transformed
from .sample_layer import SampleLayer
from .views import Views


class Labeller:
    """`pixels` is the raster whose pixel is outlined: the map, or else the imagery."""

    def __init__(self, canvas: QgsMapCanvas, sample: SampleLayer, pixels: QgsRasterLayer) -> None:
        self.sample = sample
        self.labelling = sample.start()
        self._grid = raster_source(pixels).open_image().grid
        self._grid_crs = pixels.crs()
        self.views = Views(canvas)

    def save(self, answer: Answer) -> None:
        """Write the answer for the point in hand, if it is new."""
        if answer != self.labelling.answer:
            self.sample.save(self.labelling.point, answer)
            self.labelling.record(answer)

    def show_point(self) -> None:
        """Centre the views on the point in hand."""
        place = transformed(self.sample.places[self.labelling.point], self.sample.layer.crs(), self._grid_crs)
        if place.isEmpty():
            raise CovermapError("This point has no place in the map's CRS. Skip it.")
        corners = pixel_corners(self._grid, place.asPoint().x(), place.asPoint().y())
        pixel = QgsGeometry.fromPolygonXY([[QgsPointXY(x, y) for x, y in corners]])
        pixel = transformed(pixel, self._grid_crs, self.views.crs)
        if pixel.isEmpty():
            raise CovermapError("This point has no place in the project's CRS. Stop, and choose another CRS.")
        self.views.go_to(pixel)
