"""What QGIS loads: the plugin, which registers the Processing provider and adds the menu."""

from __future__ import annotations

import sys
from typing import Any

from qgis.core import QgsApplication

from .algorithms.toolbox.provider import Provider


class Plugin:
    """`qgis_process` calls `initProcessing` alone, and the desktop `initGui`."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self.menu: Any = None
        self._provider: Provider | None = None
        self._action: Any = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()  # only now can the models find their steps in the registry

    def initGui(self) -> None:
        from .algorithms.toolbox.model_action import EditCopy
        from .gui.menu import Menu

        self.initProcessing()
        self._action = EditCopy()
        self._action.register()
        if self._iface is not None:  # a script may start the plugin with no desktop
            self.menu = Menu(self._iface)

    def unload(self) -> None:
        if self.menu is not None:
            self.menu.remove()
            self.menu = None
        if self._action is not None:
            self._action.unregister()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider("covermap")
        self._provider = self._action = None
        if self._iface is not None:
            _forget_modules()


def _forget_modules() -> None:
    """QGIS forgets only the modules that an import statement loaded.

    The definitions and workflows, which are loaded by name, would survive an upgrade and mix with the new code.
    """
    for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
        del sys.modules[name]
