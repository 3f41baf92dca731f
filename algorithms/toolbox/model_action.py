"""The toolbox's menu entry for the ready-made models. Processing offers 'Edit Model' for users' own models only."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from qgis.core import QgsProcessingModelAlgorithm


class EditCopy:
    """QGIS 4.4 deprecates the classes that the entry rests on. Where they are gone, there is just no entry."""

    def __init__(self) -> None:
        self.action: Any = None
        self._menu: Any = None

    def register(self) -> None:
        """Add the entry to the toolbox's context menu."""
        with suppress(ImportError):
            from processing.gui.ProviderActions import ProviderContextMenuActions

            self.action = _make_action()
            self._menu = ProviderContextMenuActions
            self._menu.registerProviderContextMenuActions([self.action])

    def unregister(self) -> None:
        """Take it out again."""
        if self._menu is not None:
            self._menu.deregisterProviderContextMenuActions([self.action])


def _make_action() -> Any:
    from processing.gui.ContextAction import ContextAction
    from processing.modeler.ModelerDialog import ModelerDialog

    class Action(ContextAction):
        def isEnabled(self) -> bool:
            model = self.itemData
            return isinstance(model, QgsProcessingModelAlgorithm) and model.provider().id() == "covermap"

        def execute(self) -> None:
            copy = QgsProcessingModelAlgorithm()
            copy.loadVariant(self.itemData.toVariant())  # with no file of its own, saving asks for one
            dialog = ModelerDialog.create(copy)
            dialog.show()
            dialog.activate()

    action = Action()
    action.name = "Edit a Copy in the Model Designer…"
    return action
