"""The map tool that reports where the cursor is and where it clicks, and outlines what a click would add."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QObject, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor


class ClickTool(QgsMapTool):
    """Its points are in the canvas's CRS."""

    moved = pyqtSignal(QgsPointXY)
    clicked = pyqtSignal(QgsPointXY)
    right_clicked = pyqtSignal(QgsPointXY)
    entered = pyqtSignal()
    left = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.outline = QgsRubberBand(canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self.outline.setStrokeColor(QColor("yellow"))
        self.outline.setSecondaryStrokeColor(QColor(0, 0, 0, 150))
        self.outline.setWidth(2)

    def show_region(self, region: QgsGeometry, crs: QgsCoordinateReferenceSystem, colour: str) -> None:
        """Outline a region, tinted with a class's colour."""
        fill = QColor(colour)
        fill.setAlpha(110)
        self.outline.setFillColor(fill)
        self.outline.setToGeometry(region, crs)

    def hide_region(self) -> None:
        """Take the outline away."""
        self.outline.reset(QgsWkbTypes.GeometryType.PolygonGeometry)

    def remove(self) -> None:
        """Take the tool off the canvas for good."""
        self.canvas().unsetMapTool(self)
        sip.delete(self.outline)
        sip.delete(self)

    def activate(self) -> None:
        self.canvas().viewport().installEventFilter(self)
        super().activate()

    def deactivate(self) -> None:
        self.canvas().viewport().removeEventFilter(self)
        self.left.emit()
        super().deactivate()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Enter:
            self.entered.emit()
        elif event.type() == QEvent.Type.Leave:
            self.left.emit()
        return False

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        self.moved.emit(event.mapPoint())

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.mapPoint())
        elif event.button() == Qt.MouseButton.RightButton:
            self.right_clicked.emit(event.mapPoint())
