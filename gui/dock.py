"""The panel."""

from __future__ import annotations

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtWidgets import QFrame, QScrollArea, QStyle, QTabWidget

from .label.label_page import LabelPage
from .train.correct_page import CorrectPage
from .train.train_page import TrainPage


class Dock(QgsDockWidget):
    """A tab for each slow part of the job. Only the tab that is in sight takes clicks and keys."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__("Covermap", iface.mainWindow())
        self.setObjectName("CovermapPanel")
        self.train = TrainPage(iface)
        self.correct = CorrectPage(iface, self.train)
        self.label = LabelPage(iface, self.train)
        self.pages = (self.train, self.correct, self.label)
        self.tabs = QTabWidget()
        for page, title in zip(self.pages, ("Train", "Correct", "Label")):
            scroller = QScrollArea()
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            scroller.setWidgetResizable(True)
            scroller.setWidget(page)
            self.tabs.addTab(scroller, title)
        self.setWidget(self.tabs)
        widest = max(widget.minimumSizeHint().width() for widget in (*self.pages, self.label.answers))
        self.tabs.setMinimumWidth(widest + 2 * self.style().pixelMetric(QStyle.PixelMetric.PM_ScrollBarExtent))

        self.train.map_made.connect(self.correct.map_box.choose)
        self.train.map_made.connect(self.label.map_box.choose)
        self.correct.map_made.connect(self.label.map_box.choose)
        self.tabs.currentChanged.connect(self._activate_page)
        self.openedStateChanged.connect(self._activate_page)
        self.visibilityChanged.connect(self._activate_page)

    @property
    def is_busy(self) -> bool:
        """Whether any work is still to show its result."""
        return any(page.is_busy for page in self.pages)

    def shut_down(self) -> None:
        """Stop all work, and take the panel's marks and tools off the map."""
        self.blockSignals(True)
        self.tabs.blockSignals(True)
        for page in self.pages:
            page.shut_down()

    def _activate_page(self, *_: object) -> None:
        current = self.pages[self.tabs.currentIndex()] if self.isUserVisible() else None
        for page in self.pages:
            if page is not current:
                page.set_active(False)
        if current is not None:
            current.set_active(True)
