"""A user of the QGIS desktop, for scripts that `desktop` runs: real mouse and key events, through the X server.

Nothing here sleeps and hopes. Each action returns once QGIS has received it and the panel has come to rest.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any, Callable

import qgis.utils
from qgis.core import QgsCoordinateTransform, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QEvent, QEventLoop, QObject, QPoint, QTimer
from qgis.PyQt.QtGui import QCursor
from qgis.PyQt.QtWidgets import QApplication, QDockWidget

_PATIENCE = float(os.environ.get("PATIENCE", 240))  # seconds; only a fault takes so long, even on a loaded machine


def pause(seconds: float) -> None:
    """Let QGIS run for a time."""
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait(until: Callable[[], object], what: str = "") -> None:
    """Let QGIS run until something is so."""
    end = time.monotonic() + _PATIENCE
    while not until():
        if time.monotonic() > end:
            windows = [each.windowTitle() for each in QApplication.topLevelWidgets() if each.isVisible()]
            raise TimeoutError(f"Still waiting for {what or until}. The open windows: {windows}")
        pause(0.002)


class _Arrivals(QObject):
    """Counts the mouse buttons and keys that come up in a window, and knows where it last saw the pointer."""

    def __init__(self) -> None:
        super().__init__()
        self.releases = 0
        self.pointer = QPoint()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.MouseButtonRelease, QEvent.Type.KeyRelease):
            self.releases += 1
        elif event.type() in (QEvent.Type.MouseMove, QEvent.Type.Enter):
            self.pointer = QCursor.pos()
        return False


class User:
    """`actions` counts clicks and key presses. `errors` gathers what QGIS would show as Python errors."""

    def __init__(self) -> None:
        self.iface = qgis.utils.iface
        self.window = self.iface.mainWindow()
        self.canvas = self.iface.mapCanvas()
        self.actions = 0
        self.errors: list[str] = []
        sys.excepthook = lambda *error: self.errors.append("".join(traceback.format_exception(*error)))
        wait(self.window.isVisible, "the main window")
        self.window.setGeometry(QApplication.primaryScreen().geometry())
        for dock in self.window.findChildren(QDockWidget):
            dock.setVisible(dock.objectName() == "Layers")
        self._arrivals = _Arrivals()
        self.window.windowHandle().installEventFilter(self._arrivals)
        self._watch = QTimer()
        self._watch.timeout.connect(self._dismiss_question)
        self._watch.start(500)
        self.iface.newProject(False)
        self.settle()

    @property
    def menu(self) -> Any:
        """Covermap's menu and toolbar button."""
        return qgis.utils.plugins["covermap"].menu

    @property
    def dock(self) -> Any:
        """The panel; None until it is opened."""
        return self.menu.dock if "covermap" in qgis.utils.plugins else None

    def settle(self) -> None:
        """Wait until the panel has shown all its results, and the layout has followed."""
        for _ in range(3):
            pause(0.01)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as QGIS's own event loop would
            wait(lambda: self.dock is None or not self.dock.is_busy, "the panel to come to rest")

    def move_to(self, widget: Any, point: QPoint | None = None) -> None:
        """Move the pointer to a place in a widget, or to its middle."""
        self.settle()
        if not widget.isVisible():
            raise RuntimeError(f"{widget} is not on the screen")
        place = widget.mapToGlobal(widget.rect().center() if point is None else point)
        if place != QCursor.pos():
            _xdotool("mousemove", place.x(), place.y())
            wait(lambda: self._arrivals.pointer == place, "the pointer")
        self.settle()

    def click(self, widget: Any, point: QPoint | None = None, button: int = 1, settle: bool = True) -> None:
        """Click a widget. Button 3 is the right one."""
        self.move_to(widget, point)
        self._send(1, "click", button)
        self.actions += 1
        if settle:
            self.settle()

    def on_map(self, x: float, y: float, crs: Any = None) -> tuple[Any, QPoint]:
        """The map's widget and a place in it, for `move_to` and `click`."""
        self.settle()
        point = QgsPointXY(x, y)
        if crs is not None:
            target = self.canvas.mapSettings().destinationCrs()
            point = QgsCoordinateTransform(crs, target, QgsProject.instance()).transform(point)
        place = self.canvas.getCoordinateTransform().transform(point)
        return self.canvas.viewport(), QPoint(round(place.x()), round(place.y()))

    def click_tab(self, title: str) -> None:
        """Click one of the panel's tabs."""
        bar = self.dock.tabs.tabBar()
        self.click(bar, bar.tabRect([bar.tabText(index) for index in range(bar.count())].index(title)).center())

    def press(self, key: str, settle: bool = True) -> None:
        """Press a key, by its X name: '1', 'Return', 'ctrl+z'."""
        self._send(key.count("+") + 1, "key", key)
        self.actions += 1
        if settle:
            self.settle()

    def enter(self, text: str) -> None:
        """Type lower-case text and Enter, which does not count as an action."""
        self._send(len(text) + 1, "key", *("space" if letter == " " else letter for letter in text), "Return")
        self.settle()

    def screenshot(self, path: Path, widget: Any = None) -> None:
        """Save a picture of the main window or of a widget, once the maps are drawn."""
        self.settle()
        self.iface.messageBar().clearWidgets()
        self.wait_for_maps()
        (widget or self.window).grab().save(str(path))

    def wait_for_maps(self) -> None:
        """Wait until QGIS has drawn every map."""
        for _ in range(2):
            pause(0.6)  # a canvas that was resized starts to draw after half a second
            wait(lambda: not any(canvas.isDrawing() for canvas in self.window.findChildren(type(self.canvas))))

    def _dismiss_question(self) -> None:
        """A modal dialog would wait for ever, so it counts as an error."""
        if (dialog := QApplication.activeModalWidget()) is not None:
            self.errors.append(f"QGIS asked: {dialog.windowTitle()}")
            dialog.close()

    def _send(self, releases: int, *command: object) -> None:
        if not self.window.isActiveWindow():  # there is no window manager to do this
            self.window.activateWindow()
            wait(self.window.isActiveWindow, "the keyboard")
        expected = self._arrivals.releases + releases
        _xdotool(*command)
        wait(lambda: self._arrivals.releases >= expected, f"xdotool {command}")


def _xdotool(*arguments: object) -> None:
    subprocess.run(["xdotool", *map(str, arguments)], check=True)
