"""The widgets and keys that take an interpreter's answers."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout, QLineEdit, QProgressBar, QVBoxLayout, QWidget

from ...core.assess.labelling import CANNOT_TELL
from ...core.errors import CovermapError
from ...workflows.interactive.classes import index_of, with_class
from ...workflows.interactive.labelling import CONFIDENCES, Answer, Labelling, is_cannot_tell
from ..parts.class_table import ClassTable
from ..parts.page import Action, Page, row_of
from .labeller import Labeller


class _TextBox(QLineEdit):
    """Keeps its keys to itself. The Enter that ends a comment would otherwise reach the page, and start one."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        event.accept()


class AnswerForm(QWidget):
    """It shows progress and this interpreter's own answers, and nothing of the map's or of the other's."""

    completed = pyqtSignal()

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self.labeller: Labeller | None = None
        self.progress = QProgressBar()
        self.progress.setFormat("%v of %m labelled")
        self.table = ClassTable(counts=False)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.cellClicked.connect(lambda row: page.attempt(partial(self._label_as, row)))
        self.name_box = _TextBox()
        self.name_box.setPlaceholderText("A class that the map lacks: type it, press Enter")
        self.name_box.returnPressed.connect(lambda: page.attempt(self._add_class))
        self.confidence = QComboBox()
        self.confidence.addItems(CONFIDENCES)
        self.confidence.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.confidence.setToolTip("The minus key steps through these.")
        self.confidence.activated.connect(lambda: page.attempt(self.save_notes))
        self.comment = _TextBox()
        self.comment.setPlaceholderText("Enter starts it and ends it")
        self.comment.returnPressed.connect(lambda: page.attempt(self._end_comment))
        self.back_button = page.button("← Back", "The previous point (Left or Backspace)", self._back)
        self.unsure_button = page.button("Cannot Tell (?)", "The imagery does not show it (? or /)", self._cannot_tell)
        self.skip_button = page.button("Skip →", "Leave it for later (Right or Space)", self._skip)

        notes = QFormLayout()
        notes.addRow("Confidence (-)", self.confidence)
        notes.addRow("Comment", self.comment)
        buttons = row_of(self.back_button, self.unsure_button, self.skip_button)
        buttons.setStretch(2, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.progress)
        column.addWidget(self.table, 1)
        column.addWidget(self.name_box)
        column.addLayout(notes)
        column.addLayout(buttons)

    def action_for(self, key: QKeyEvent) -> Action | None:
        """What a key does; None if it is not one of the form's."""
        if (row := self.table.row_for(key)) is not None:
            return partial(self._label_as, row)
        actions = {
            Qt.Key.Key_Left: self._back,
            Qt.Key.Key_Backspace: self._back,
            Qt.Key.Key_Right: self._skip,
            Qt.Key.Key_Space: self._skip,
            Qt.Key.Key_Question: self._cannot_tell,
            Qt.Key.Key_Slash: self._cannot_tell,
            Qt.Key.Key_Minus: self._lower_confidence,
            Qt.Key.Key_Return: self.comment.setFocus,
            Qt.Key.Key_Enter: self.comment.setFocus,
        }
        return actions.get(key.key())

    def show_point(self) -> None:
        """Show the point in hand, with any answer that it has."""
        labelling = self._require().labelling
        answer = labelling.answer
        self.progress.setRange(0, len(labelling))
        self.progress.setValue(labelling.labelled)
        self.confidence.setCurrentIndex(max(self.confidence.findText(answer.confidence), 0))
        self.comment.setText(answer.comment)
        self.table.clearSelection()
        if (row := index_of(self.table.classes, answer.label)) is not None:
            self.table.selectRow(row)
        said = f"You said '{answer.label}'." if answer.label else "Press the key of the outlined pixel's class."
        self._page.notice.say(f"Point {labelling.position + 1:,}. {said}")
        self._page.setFocus()
        self._require().show_point()

    def save_notes(self) -> None:
        """Save the confidence and the comment as they stand."""
        self._save(self._require().labelling.answer.label)

    def _require(self) -> Labeller:
        if self.labeller is None:
            raise CovermapError("Start labelling first.")
        return self.labeller

    def _save(self, label: str) -> None:
        confidence = self.confidence.currentText() if label and not is_cannot_tell(label) else ""
        self._require().save(Answer(label, confidence, self.comment.text().strip()))

    def _label(self, label: str) -> None:
        labelling = self._require().labelling
        was_complete = labelling.is_complete
        self._save(label)
        if labelling.is_complete and not was_complete:
            self.completed.emit()
        else:
            labelling.advance()
            self.show_point()

    def _label_as(self, row: int) -> None:
        self._label(str(self.table.classes[row].value))

    def _cannot_tell(self) -> None:
        self._label(CANNOT_TELL)

    def _move(self, step: Callable[[Labelling], None]) -> None:
        labeller = self._require()
        labeller.save(labeller.labelling.answer._replace(comment=self.comment.text().strip()))
        step(labeller.labelling)
        self.show_point()

    def _back(self) -> None:
        self._move(Labelling.back)

    def _skip(self) -> None:
        self._move(Labelling.skip)

    def _lower_confidence(self) -> None:
        self.confidence.setCurrentIndex((self.confidence.currentIndex() + 1) % self.confidence.count())
        self.save_notes()

    def _end_comment(self) -> None:
        self.save_notes()
        self._page.setFocus()

    def _add_class(self) -> None:
        self.table.show_classes(with_class(self.table.classes, self.name_box.text(), is_coded=False))
        self._require().sample.offer(self.table.classes)
        self.name_box.clear()
        self._page.setFocus()
