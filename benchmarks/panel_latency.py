"""Times the panel from inside the QGIS desktop. `cases/panel.py` runs it, with an image, its training and its truth.

A time runs from the moment that Qt hands over an event until the result has been painted.
"""

from __future__ import annotations

import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np
import processing
from desktop_user import User, pause, wait
from qgis.core import QgsPointXY, QgsProject, QgsRectangle
from qgis.PyQt.QtCore import QEvent, Qt, QTimer
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QApplication

PIXELS_ACROSS = (300, 1_000, 3_000, 6_000, 10_980)


class Heartbeat:
    """The longest that the main thread went without serving a 5 ms timer."""

    def __init__(self) -> None:
        self.longest = 0.0
        self._last = time.perf_counter()
        self._timer = QTimer()
        self._timer.timeout.connect(self._beat)
        self._timer.start(5)

    def _beat(self) -> None:
        now = time.perf_counter()
        self.longest = max(self.longest, now - self._last)
        self._last = now


def report(what: str, seconds: list[float]) -> None:
    """Print the median and the maximum."""
    print(f"latency: {what} {np.median(seconds):.2f} s (worst {max(seconds):.2f})")


class Session:
    """The panel, open on the tile with its training areas."""

    def __init__(self, image: str, training: str) -> None:
        self.user = User()
        self.canvas = self.user.canvas
        self.folder = Path(os.environ["TMPDIR"])
        QgsProject.instance().setPresetHomePath(str(self.folder))
        self.image = self.user.iface.addRasterLayer(image, "tile")
        self.user.iface.addVectorLayer(shutil.copy(training, self.folder), "training", "ogr")
        self.random = np.random.default_rng(0)
        self.user.settle()
        self.zoom(PIXELS_ACROSS[0])
        self.rest()
        start = time.perf_counter()
        self.dock = self.user.menu.open_panel()
        self.page = self.dock.train
        print(f"latency: opening the panel {time.perf_counter() - start:.2f} s")
        self.user.settle()
        print(f"latency: thumbnail read after {time.perf_counter() - start:.1f} s")

    def start_training(self) -> None:
        """Go back to the Train tab."""
        self.dock.tabs.setCurrentIndex(self.dock.pages.index(self.page))
        self.page.use_clicks()
        self.rest()

    def rest(self) -> None:
        """Wait for the panel, and up to two seconds for QGIS's own drawing, which is slow without overviews."""
        self.user.settle()
        end = time.perf_counter() + 2
        wait(lambda: not self.canvas.isDrawing() or time.perf_counter() > end)
        self.canvas.stopRendering()
        pause(0.1)

    def zoom(self, pixels: int) -> None:
        """Show that many pixels, somewhere on the tile."""
        whole = self.image.extent()
        side = pixels * self.image.rasterUnitsPerPixelX()
        west = whole.xMinimum() + self.random.random() * (whole.width() - side)
        south = whole.yMinimum() + self.random.random() * (whole.height() - side)
        self.canvas.setExtent(QgsRectangle(west, south, west + side, south + side))
        self.canvas.refresh()

    def somewhere(self) -> QgsPointXY:
        """A place on screen that is on the tile."""
        box = self.canvas.extent().intersect(self.image.extent())
        return QgsPointXY(*self.random.uniform((box.xMinimum(), box.yMinimum()), (box.xMaximum(), box.yMaximum())))

    def painted_after(self, start: float, until: Callable[[], object]) -> float:
        """The seconds since `start`, once something is so and the map shows it."""
        wait(until)
        self.canvas.viewport().repaint()
        return time.perf_counter() - start

    def time_growing(self) -> None:
        """From a move of the cursor to the outline."""
        seconds = []
        for _ in range(30):
            self.page.tool.hide_region()
            start = time.perf_counter()
            self.page.tool.moved.emit(self.somewhere())
            seconds.append(self.painted_after(start, self.page.tool.outline.numberOfVertices))
        report("region", seconds)

    def time_preview(self, pixels: int) -> None:
        """From a zoom to the first picture and to the sharp one, and from a click to the new picture."""
        overlay = self.page.preview.overlay
        first, sharp, edited = [], [], []
        for _ in range(2):
            overlay.picture = None
            start = time.perf_counter()
            self.zoom(pixels)
            first.append(self.painted_after(start, lambda: overlay.picture))
            sharp.append(self.painted_after(start, lambda: not self.page.is_busy))
            self.rest()
            overlay.picture = None
            start = time.perf_counter()
            self.page.tool.clicked.emit(self.somewhere())
            edited.append(self.painted_after(start, lambda: overlay.picture))
            self.rest()
        print(
            f"latency: preview of {pixels:,} px at worst {max(edited):.2f} s after a click, "
            f"{max(first):.2f} s after a zoom, sharp {max(sharp):.2f} s"
        )

    def start_labelling(self, truth: str) -> None:
        """Open a sample of the true map."""
        class_map = self.user.iface.addRasterLayer(truth, "map")
        output = str(self.folder / "sample.gpkg")
        processing.runAndLoadResults("covermap:sample", {"INPUT": class_map.id(), "SIZE": 400, "OUTPUT": output})
        self.dock.tabs.setCurrentIndex(self.dock.pages.index(self.dock.label))
        self.dock.label.map_box.choose(class_map)
        self.dock.label.start()
        self.user.click(self.dock.label.notice)
        pause(1)
        self.rest()

    def time_labelling(self) -> None:
        """From a key to the next point, saved and drawn in two views."""
        page = self.dock.label
        drawn: set[Any] = set()
        canvases = [view.canvas for view in page.labeller.views.views if view.isVisible()]
        for canvas in canvases:
            canvas.mapCanvasRefreshed.connect(lambda canvas=canvas: drawn.add(canvas))
        seconds = []
        for _ in range(20):
            drawn.clear()
            start = time.perf_counter()
            key = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1")
            QApplication.sendEvent(page, key)
            wait(lambda: len(drawn) == len(canvases))
            page.labeller.views.repaint()
            seconds.append(time.perf_counter() - start)
        report("next point", seconds)


def main(image: str, training: str, truth: str) -> None:
    """Take every figure."""
    session = Session(image, training)
    session.start_labelling(truth)  # first, as QGIS goes on drawing a zoomed-out tile long after it is told to stop
    heartbeat = Heartbeat()
    session.time_labelling()
    session.start_training()
    session.time_growing()
    for pixels in PIXELS_ACROSS:
        session.time_preview(pixels)
    print(f"latency: longest pause of the interface {heartbeat.longest:.2f} s")
    if session.user.errors:
        raise RuntimeError("\n".join(session.user.errors))


if __name__ == "__main__":
    main(*sys.argv[1:])
