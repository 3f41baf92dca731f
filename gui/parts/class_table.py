"""The list of classes, each with its key and colour."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from qgis.PyQt.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from ...workflows.interactive.classes import KEYS, ListedClass
from ...workflows.interactive.live_training import ClassAmount

KEY, NAME, AREAS, PIXELS = range(4)
_TOO_FEW = QColor("#c25e00")  # legible on light and dark themes


class ClassTable(QTableWidget):
    """A row a class. With `counts`, it also shows how much training data each has."""

    def __init__(self, counts: bool) -> None:
        titles = ["Key", "Class", "Areas", "Pixels"] if counts else ["Key", "Class"]
        super().__init__(0, len(titles))
        self.classes: list[ListedClass] = []
        self.setHorizontalHeaderLabels(titles)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setHighlightSections(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMinimumHeight(6 * self.verticalHeader().defaultSectionSize())

    def show_classes(self, classes: Sequence[ListedClass]) -> None:
        """List these classes."""
        self.classes = list(classes)
        self.setRowCount(len(classes))
        for row, entry in enumerate(classes):
            swatch = QPixmap(14, 14)
            swatch.fill(QColor(entry.colour))
            icon = QIcon(swatch)
            icon.addPixmap(swatch, QIcon.Mode.Selected)  # or the selection would tint it
            self.setItem(row, KEY, QTableWidgetItem(icon, KEYS[row : row + 1].upper()))
            self.setItem(row, NAME, QTableWidgetItem(entry.name))

    def show_amounts(self, amounts: Sequence[ClassAmount]) -> None:
        """Show each class's counts, as '2 of 5' while they are below the minimum."""
        for row, amount in enumerate(amounts):
            self.setItem(row, AREAS, _count(amount.areas, amount.areas_wanted))
            self.setItem(row, PIXELS, _count(amount.pixels, amount.pixels_wanted))

    def row_for(self, key: QKeyEvent) -> int | None:
        """The row of the class that a key stands for."""
        keys = list(KEYS[: len(self.classes)])
        return keys.index(key.text().lower()) if key.text().lower() in keys else None


def _count(count: int, wanted: int) -> QTableWidgetItem:
    item = QTableWidgetItem(f"{count:,}" if count >= wanted else f"{count:,} of {wanted:,}")
    item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    item.setToolTip(f"The textbook minimum is {wanted:,}.")
    if count < wanted:
        item.setForeground(_TOO_FEW)
    return item
