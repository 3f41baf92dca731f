"""The live preview: a picture over the map canvas, which is no layer and is never saved."""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsVectorLayer, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QRectF
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QTransform

from ...algorithms.layers.vector_layers import wkt_of
from ...rasters.grid import Grid, Window
from ...rasters.image import Image
from ...workflows.interactive.preview import Colouring, Picture, Previewer
from ..parts.page import Page
from ..parts.project_layers import transformed

_Z = -5  # above the map, which is at -10, and below the tools' rubber bands
_MAX_OUTLINES = 500  # they are painted on the main thread, so more would slow panning
_EDGE_POINTS = 20  # along each side of the screen, which may be curved in the image's CRS


class _Overlay(QgsMapCanvasItem):
    """Draws a picture that is in the canvas's CRS."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.picture: Picture | None = None
        self.setZValue(_Z)

    def show_picture(self, picture: Picture | None) -> None:
        self.picture = picture
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.rect())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.picture is None:
            return
        grid = self.picture.grid
        corners = zip(*grid.to_map(np.array([0, 0, grid.rows]), np.array([0, grid.columns, 0])))
        origin, right, bottom = (self.toCanvasCoordinates(QgsPointXY(x, y)) for x, y in corners)
        across = (right - origin) / grid.columns
        down = (bottom - origin) / grid.rows
        painter.setTransform(QTransform(across.x(), across.y(), down.x(), down.y(), origin.x(), origin.y()), True)
        data = self.picture.colours.tobytes()
        painter.drawImage(0, 0, QImage(data, grid.columns, grid.rows, QImage.Format.Format_ARGB32_Premultiplied))


class Preview(QObject):
    """Classifies what is on screen whenever that, or the classifier, changes."""

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._canvas = page.canvas
        self._worker = page.new_worker()
        self._thumbnail_worker = page.new_worker()
        self._source: tuple[Previewer, Grid, QgsCoordinateReferenceSystem] | None = None
        self._colouring: Colouring | None = None
        self.overlay = _Overlay(self._canvas)
        self.overlay.hide()
        self._areas = QgsGeometry()
        self._areas_crs = QgsCoordinateReferenceSystem()
        self._outlines = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self._outlines.setFillColor(QColor(0, 0, 0, 0))
        self._outlines.setStrokeColor(QColor("white"))
        self._outlines.setZValue(_Z + 1)
        self._canvas.extentsChanged.connect(self._update)
        self._canvas.destinationCrsChanged.connect(self._start_afresh)

    def set_image(self, image: Image | None, crs: QgsCoordinateReferenceSystem) -> None:
        """The image to classify, and its layer's CRS."""
        self._thumbnail_worker.cancel()
        self._source = None if image is None else (Previewer(image), image.grid, crs)
        self.set_colouring(None)

    def read_ahead(self) -> None:
        """Start on the image's thumbnail, so that it is there by the time that two classes have examples."""
        if self._source is not None and not self._thumbnail_worker.is_busy:
            previewer = self._source[0]
            self._thumbnail_worker.add(lambda monitor: [previewer.thumbnail(monitor)], lambda _: None)

    def set_colouring(self, colouring: Colouring | None) -> None:
        """The classifier; None for no preview."""
        self._colouring = colouring
        self._update()

    def set_outlined(self, layer: QgsVectorLayer | None) -> None:
        """Outline a layer's polygons on top of the preview, which would otherwise dim them."""
        features = [] if layer is None or layer.featureCount() > _MAX_OUTLINES else layer.getFeatures()
        geometries = (feature.geometry() for feature in features)
        polygons = [each for each in geometries if each.type() == QgsWkbTypes.GeometryType.PolygonGeometry]
        self._areas = QgsGeometry.collectGeometry(polygons)
        if layer is not None:
            self._areas_crs = layer.crs()
        self._place_outlines()

    def set_shown(self, is_shown: bool) -> None:
        """A hidden preview does no work."""
        self.overlay.setVisible(is_shown)
        self._place_outlines()
        self._update()

    def remove(self) -> None:
        """Take the preview off the canvas for good."""
        sip.delete(self.overlay)
        sip.delete(self._outlines)
        sip.delete(self)

    def _place_outlines(self) -> None:
        areas = self._areas if self.overlay.isVisible() else QgsGeometry()
        crs = self._canvas.mapSettings().destinationCrs()
        self._outlines.setToGeometry(transformed(areas, self._areas_crs, crs), None)

    def _start_afresh(self) -> None:
        self._place_outlines()
        self.overlay.show_picture(None)
        self._update()

    def _update(self) -> None:
        if self._source is None or self._colouring is None or not self.overlay.isVisible():
            self._worker.cancel()
            self.overlay.show_picture(None)
            return
        previewer, grid, crs = self._source
        work = partial(previewer.pictures, self._visible_window(grid, crs), self._screen(), self._colouring)
        self._worker.replace(work, self.overlay.show_picture)

    def _visible_window(self, grid: Grid, crs: QgsCoordinateReferenceSystem) -> Window:
        screen = QgsGeometry.fromRect(self._canvas.extent()).densifyByCount(_EDGE_POINTS)
        on_image = transformed(screen, self._canvas.mapSettings().destinationCrs(), crs)
        box = on_image.boundingBox()
        if on_image.isEmpty() or not box.isFinite():  # zoomed out beyond what the image's CRS covers
            return grid.window
        return grid.covering(box.xMinimum(), box.xMaximum(), box.yMinimum(), box.yMaximum())

    def _screen(self) -> Grid:
        extent = self._canvas.extent()
        rows = max(self._canvas.height(), 1)
        columns = max(self._canvas.width(), 1)
        transform = (extent.xMinimum(), extent.width() / columns, 0, extent.yMaximum(), 0, -extent.height() / rows)
        return Grid(rows, columns, transform, wkt_of(self._canvas.mapSettings().destinationCrs()))
