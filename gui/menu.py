"""The menu and the toolbar button. The panel itself is imported when it is first opened."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QMenu, QToolButton

from ..algorithms.toolbox.algorithm import icon
from ..algorithms.toolbox.manual import open_manual

if TYPE_CHECKING:
    from .dock import Dock


class Menu:
    """Raster > Covermap, and a toolbar button with the same entries."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.dock: Dock | None = None
        self._menu = QMenu("Covermap", iface.mainWindow())
        self._menu.setIcon(icon("covermap"))
        panel = self._menu.addAction(icon("covermap"), "Covermap Panel")
        panel.setToolTip("Covermap: train by clicking, and label an accuracy sample")
        panel.triggered.connect(lambda: self.open_panel())
        manual = self._menu.addAction(QgsApplication.getThemeIcon("/mActionHelpContents.svg"), "Manual")
        manual.triggered.connect(lambda: open_manual())
        iface.rasterMenu().addMenu(self._menu)

        self.button = QToolButton()
        self.button.setDefaultAction(panel)
        self.button.setMenu(self._menu)
        self.button.setPopupMode(QToolButton.ToolButtonPopupMode.MenuButtonPopup)
        self._toolbar_entry = iface.addToolBarWidget(self.button)

    def open_panel(self) -> Dock:
        """Show the panel, in front of any that share its place."""
        if self.dock is None:
            from .dock import Dock

            self.dock = Dock(self._iface)
            self._iface.addTabifiedDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock, [], True)
        self.dock.setUserVisible(True)
        return self.dock

    def remove(self) -> None:
        """Take everything out of QGIS. The objects are deleted at once, so that no later signal reaches them."""
        if self.dock is not None:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
            self.dock = None
        self._iface.removeToolBarIcon(self._toolbar_entry)
        sip.delete(self._toolbar_entry)
        sip.delete(self._menu)
