"""The synchronised views. They cover the main map, and so hide its answer without changing the project."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from qgis.core import QgsGeometry, QgsMapLayer, QgsRectangle, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapToolPan, QgsRubberBand
from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

VIEWS = 3
_PIXELS_ACROSS = 21  # at first: the pixel is plain to see, and so are its neighbours
_WIDER = 5  # times, for a view that repeats the layer of an earlier one
_MARK = QColor("yellow")
_MARK_EDGE = QColor(0, 0, 0, 170)  # so that it shows on bright ground too


class View(QWidget):
    """One layer under its name, with the pixel outlined and a ring round it."""

    def __init__(self, main: QgsMapCanvas) -> None:
        super().__init__()
        self.widening = 1
        self.title = QLabel()
        self.title.setTextFormat(Qt.TextFormat.PlainText)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.canvas = QgsMapCanvas(self)
        self.canvas.setDestinationCrs(main.mapSettings().destinationCrs())
        self.canvas.setCanvasColor(QColor("#404040"))
        self.canvas.setPreviewJobsEnabled(False)
        self._pan = QgsMapToolPan(self.canvas)
        self.canvas.setMapTool(self._pan)
        self.outline = QgsRubberBand(self.canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self.ring = QgsRubberBand(self.canvas, QgsWkbTypes.GeometryType.PointGeometry)
        self.ring.setIconSize(70)
        for mark in (self.outline, self.ring):
            mark.setFillColor(QColor(0, 0, 0, 0))
            mark.setStrokeColor(_MARK)
            mark.setWidth(2)
            mark.setSecondaryStrokeColor(_MARK_EDGE)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.title)
        column.addWidget(self.canvas, 1)


class Views(QWidget):
    """Panning or zooming one view moves them all. The zoom is kept from one point to the next."""

    def __init__(self, main: QgsMapCanvas) -> None:
        super().__init__(main)
        self.crs = main.mapSettings().destinationCrs()
        self._extent: QgsRectangle | None = None
        self._is_moving = False
        self.views = [View(main) for _ in range(VIEWS)]
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(4)
        for view in self.views:
            row.addWidget(view, 1)
            view.canvas.extentsChanged.connect(partial(self._follow, view))
        self.setAutoFillBackground(True)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setGeometry(main.rect())
        main.installEventFilter(self)
        main.stopRendering()  # drawing what is covered would only hold the views up
        main.freeze(True)
        self._main = main

    def set_layers(self, layers: Sequence[QgsMapLayer | None]) -> None:
        """A layer for each view; None hides it."""
        for number, (view, layer) in enumerate(zip(self.views, layers)):
            view.widening = _WIDER ** list(layers[:number]).count(layer)
            view.canvas.setLayers([] if layer is None else [layer])
            view.setVisible(layer is not None)
            if layer is not None:
                view.title.setText(f" {layer.name()}" if view.widening == 1 else f" {layer.name()}, from further out")
        self._move()

    def go_to(self, pixel: QgsGeometry) -> None:
        """Centre on a pixel's outline, which is in the views' CRS."""
        box = pixel.boundingBox()
        size = box.scaled(_PIXELS_ACROSS) if self._extent is None else self._extent
        self._extent = QgsRectangle.fromCenterAndSize(box.center(), size.width(), size.height())
        self._move()
        for view in self.views:
            view.outline.setToGeometry(pixel, None)
            view.ring.setToGeometry(pixel.centroid(), None)

    def remove(self) -> None:
        """Uncover the main map. The views are deleted later, as one of their keys may have led here."""
        for view in self.views:
            view.canvas.freeze(True)
            view.canvas.stopRendering()
        self.hide()
        self.deleteLater()
        self._main.freeze(False)
        self._main.refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(watched.rect())
        return False

    def _follow(self, moved: View) -> None:
        if not self._is_moving and self._extent is not None and moved.isVisible():
            self._extent = moved.canvas.mapSettings().extent().scaled(1 / moved.widening)
            self._move(moved)

    def _move(self, apart_from: View | None = None) -> None:
        if self._extent is None:
            return
        self._is_moving = True
        for view in self.views:
            if view is not apart_from:
                view.canvas.setExtent(self._extent.scaled(view.widening))
                view.canvas.refresh()
        self._is_moving = False
