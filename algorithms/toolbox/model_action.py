"""The toolbox's menu entry for the ready-made models. Processing offers 'Edit Model' for users' own models only."""

from __future__ import annotations

from processing.gui.ContextAction import ContextAction
from processing.gui.ProviderActions import ProviderContextMenuActions
from qgis.core import QgsProcessingModelAlgorithm


class EditCopy(ContextAction):
    def __init__(self) -> None:
        super().__init__()
        self.name = "Edit a Copy in the Model Designer…"

    def register(self) -> None:
        ProviderContextMenuActions.registerProviderContextMenuActions([self])

    def unregister(self) -> None:
        ProviderContextMenuActions.deregisterProviderContextMenuActions([self])

    def isEnabled(self) -> bool:
        return isinstance(self.itemData, QgsProcessingModelAlgorithm) and self.itemData.provider().id() == "covermap"

    def execute(self) -> None:
        from processing.modeler.ModelerDialog import ModelerDialog

        copy = QgsProcessingModelAlgorithm()
        copy.loadVariant(self.itemData.toVariant())  # with no file of its own, saving asks for one
        dialog = ModelerDialog.create(copy)
        dialog.show()
        dialog.activate()
