"""The plot of each class's spectrum, and of the pixel under the cursor."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from ...core.moments import Moments

_MAX_LABEL = 6  # characters of a band's name; with any longer, the bands go by their numbers


class SpectraPlot(QWidget):
    """A line for each class's mean, in a band of one standard deviation, and a dashed line for the pixel."""

    def __init__(self) -> None:
        super().__init__()
        self._labels: list[str] = []
        self.spectra: list[tuple[str, Moments]] = []
        self.pixel: np.ndarray | None = None
        self.setMinimumHeight(7 * self.fontMetrics().height())
        self.setToolTip("Each class's mean and standard deviation by band. Dashed: the pixel under the cursor.")

    def set_bands(self, numbers: Sequence[int], names: Sequence[str]) -> None:
        """Start on another image."""
        are_short = all(0 < len(name) <= _MAX_LABEL for name in names)
        self._labels = list(names) if are_short else [str(number) for number in numbers]
        self.pixel = None
        self.show_classes([])

    def show_classes(self, spectra: Sequence[tuple[str, Moments]]) -> None:
        """Each class's colour and statistics."""
        self.spectra = list(spectra)
        self.update()

    def show_pixel(self, pixel: np.ndarray | None) -> None:
        """The values under the cursor, or None."""
        self.pixel = pixel
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(self.rect(), self.palette().base())
        if self.spectra or self.pixel is not None:
            self._draw(painter)
        else:
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "The classes' spectra appear here")
        painter.end()

    def _draw(self, painter: QPainter) -> None:
        lines = [each.mean + sign * each.std for _, each in self.spectra for sign in (-1, 1)]
        if self.pixel is not None:
            lines.append(self.pixel)
        low = float(np.min(lines))
        high = float(np.max(lines))
        frame = self._draw_axes(painter, low, high)

        def points(values: np.ndarray) -> list[QPointF]:
            heights = (np.asarray(values, float) - low) / (high - low or 1)
            if len(heights) == 1:  # a single band is drawn as a level line
                heights = heights.repeat(2)
            across = np.linspace(frame.left(), frame.right(), len(heights))
            return [QPointF(x, frame.bottom() - height * frame.height()) for x, height in zip(across, heights)]

        for colour, each in self.spectra:
            tint = QColor(colour)
            tint.setAlpha(50)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            upper = points(each.mean + each.std)
            lower = points(each.mean - each.std)
            painter.drawPolygon(QPolygonF([*upper, *reversed(lower)]))
            painter.setPen(QPen(QColor(colour), 2))
            painter.drawPolyline(QPolygonF(points(each.mean)))
        if self.pixel is not None:
            painter.setPen(QPen(self.palette().text().color(), 1.5, Qt.PenStyle.DashLine))
            painter.drawPolyline(QPolygonF(points(self.pixel)))

    def _draw_axes(self, painter: QPainter, low: float, high: float) -> QRectF:
        """Label the ends of the values and as many bands as fit, and return the frame that is left for the lines."""
        font = painter.font()
        font.setPointSizeF(max(font.pointSizeF() * 0.85, 6))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        line = metrics.height()
        ends = [f"{value:,.0f}" if high - low >= 100 else f"{value:.3g}" for value in (low, high)]
        margin = max(map(metrics.horizontalAdvance, ends)) + 8
        label_width = max(map(metrics.horizontalAdvance, self._labels)) + 4
        frame = QRectF(self.rect()).adjusted(margin, line / 2 + 2, -label_width / 2 - 2, -line - 4)
        painter.setPen(self.palette().text().color())
        for text, y in zip(ends, (frame.bottom(), frame.top())):
            painter.drawText(QRectF(0, y - line / 2, margin - 4, line), Qt.AlignmentFlag.AlignRight, text)
        spacing = max(frame.width(), 1) / max(len(self._labels) - 1, 1)
        for band in range(0, len(self._labels), math.ceil(label_width / spacing)):
            place = QRectF(frame.left() + band * spacing - label_width / 2, frame.bottom() + 3, label_width, line)
            painter.drawText(place, Qt.AlignmentFlag.AlignHCenter, self._labels[band])
        painter.setPen(self.palette().mid().color())
        painter.drawLine(frame.bottomLeft(), frame.bottomRight())
        painter.drawLine(frame.bottomLeft(), frame.topLeft())
        return frame
