"""The class list of a tab, with the controls that change it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from qgis.core import QgsVectorLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QColorDialog, QInputDialog, QLineEdit, QMenu, QToolButton, QVBoxLayout, QWidget

from ...core.errors import CovermapError
from ...workflows.interactive.classes import ListedClass, renamed, with_anderson, with_class
from ..parts.class_table import KEY, ClassTable
from ..parts.page import Page, row_of
from .class_layer import ClassLayer


class ClassEditor(QWidget):
    """Edits the classes of a `ClassLayer`. Until there is one, it shows the classes that a new one will start with."""

    changed = pyqtSignal()  # the classes or their examples
    picked = pyqtSignal()  # the user chose or added a class

    def __init__(self, page: Page, make_layer: Callable[[], None], counts: bool) -> None:
        """`make_layer` is called when a layer is first needed, and must lead to a call of `use`."""
        super().__init__()
        self._page = page
        self._make_layer = make_layer
        self.examples: ClassLayer | None = None
        self.trouble = ""  # why the layer's classes cannot be listed
        self.table = ClassTable(counts)
        self.table.setToolTip("Double-click a colour or a name to change it.")
        self.table.cellClicked.connect(self.pick)
        self.table.cellDoubleClicked.connect(self._edit_cell)
        page.take_keys_from(self.table)
        self.name_box = QLineEdit()
        self.name_box.setPlaceholderText("New class: type a name, press Enter")
        self.name_box.returnPressed.connect(lambda: page.attempt(self._add_typed))

        self.menu = QMenu(self)
        for title, action in (
            ("Rename Class…", self._ask_for_name),
            ("Change Colour…", self._ask_for_colour),
            ("Remove Class and Its Examples", self.remove),
            ("Add Anderson's Level I Classes", self.add_anderson),
        ):
            self.menu.addAction(title).triggered.connect(lambda _=False, action=action: page.attempt(action))
        more = QToolButton()
        more.setText("Classes")
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(row_of(self.name_box, more))
        column.addWidget(self.table)

    @property
    def classes(self) -> list[ListedClass]:
        """The classes in the list."""
        return self.table.classes

    @property
    def current(self) -> ListedClass | None:
        """The class that a click adds to."""
        return self.classes[self.table.currentRow()] if self.table.currentRow() >= 0 else None

    def require_current(self) -> ListedClass:
        """The class that a click adds to, which there must be."""
        if self.current is None:
            raise CovermapError("Add a class first: type its name and press Enter.")
        return self.current

    def use(self, layer: QgsVectorLayer | None, field: str = "", starting: Sequence[ListedClass] = ()) -> None:
        """Follow this layer's classes or, with no layer, show the `starting` ones."""
        if self.examples is not None:
            sip.delete(self.examples)
        self.examples = None
        self.table.show_classes(starting)
        if layer is not None:
            self.examples = ClassLayer(self, layer, field)
            self.examples.changed.connect(self._refresh)
        self._refresh()

    def require_examples(self) -> ClassLayer:
        """The layer, which is made now if there is none."""
        if self.trouble:
            raise CovermapError(self.trouble)
        classes = self.classes
        row = self.table.currentRow()
        if self.examples is None:
            self._make_layer()
            self._set_classes(classes)
            self.table.selectRow(row)
        if self.examples is None:
            raise CovermapError("Choose a layer for the examples.")
        return self.examples

    def pick(self, row: int) -> None:
        """Make a class the one that a click adds to."""
        self.table.selectRow(row)
        self.picked.emit()

    def add(self, name: str) -> None:
        """Add a class, and pick it."""
        classes = with_class(self.classes, name, self.examples is not None and self.examples.is_coded)
        self.require_examples()
        self._set_classes(classes)
        self.pick(len(classes) - 1)

    def add_anderson(self) -> None:
        """Add Anderson's nine Level I classes."""
        is_coded = self.require_examples().is_coded
        self._set_classes(with_anderson(self.classes, is_coded))
        self.pick(0)

    def rename(self, name: str) -> None:
        """Rename the current class, in its examples too."""
        old = self.require_current()
        examples = self.require_examples()
        new = renamed(self.classes, self.table.currentRow(), name, examples.is_coded)
        examples.relabel(old.value, new.value)
        self._replace(old, new)

    def remove(self) -> None:
        """Remove the current class and its examples. Undo brings them back."""
        old = self.require_current()
        examples = self.require_examples()
        examples.delete(examples.ids_of(old.value))
        self._set_classes([entry for entry in self.classes if entry != old])

    def _replace(self, old: ListedClass, new: ListedClass) -> None:
        self._set_classes([new if entry == old else entry for entry in self.classes])

    def _set_classes(self, classes: Sequence[ListedClass]) -> None:
        if self.examples is not None:
            self.examples.set_classes(classes)
            self._refresh()

    def _refresh(self) -> None:
        self.trouble = ""
        if self.examples is not None:
            try:
                self.table.show_classes(self.examples.classes())
            except CovermapError as error:
                self.table.show_classes([])
                self.trouble = str(error)
        if self.table.currentRow() < 0:
            self.table.selectRow(0)
        self.changed.emit()

    def _add_typed(self) -> None:
        self.add(self.name_box.text())
        self.name_box.clear()

    def _edit_cell(self, row: int, column: int) -> None:
        self._page.attempt(self._ask_for_colour if column == KEY else self._ask_for_name)

    def _ask_for_name(self) -> None:
        name, is_given = QInputDialog.getText(self, "Rename Class", "Name", text=self.require_current().name)
        if is_given:
            self.rename(name)

    def _ask_for_colour(self) -> None:
        old = self.require_current()
        colour = QColorDialog.getColor(QColor(old.colour), self)
        if colour.isValid():
            self.require_examples()
            self._replace(old, replace(old, colour=colour.name()))
