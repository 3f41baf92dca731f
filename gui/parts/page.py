"""The frame of a tab."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Callable

from qgis.core import QgsApplication, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QEvent, QObject, Qt, QTimer
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QFormLayout, QHBoxLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ...core.errors import CovermapError
from .runner import Runner
from .worker import Worker

Action = Callable[[], object]
_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier
)


class Notice(QLabel):
    """A line or two on what to do next, or on what went wrong. It never reads its text as HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.is_warning = False
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 10)  # so that the buttons stay where they are

    def say(self, text: str) -> None:
        """Show a hint."""
        self._show(text, is_warning=False)

    def warn(self, text: str) -> None:
        """Show something that needs attention."""
        self._show(text, is_warning=True)

    def _show(self, text: str, is_warning: bool) -> None:
        colours = "background: #ffe9b0; color: #3d2b00" if is_warning else "background: rgba(90, 140, 220, 35)"
        self.setStyleSheet(f"QLabel {{ {colours}; padding: 4px; border-radius: 3px }}")
        self.setText(text)
        self.is_warning = is_warning


class Page(QWidget):
    """A tab: a form, then whatever a subclass adds to `column`."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self.iface = iface
        self.canvas = iface.mapCanvas()
        self.is_active = False
        self.notice = Notice()
        self.runner = Runner(self.notice.warn)
        self._workers: list[Worker] = []
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(6, 6, 6, 6)
        self.form = QFormLayout()
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.column.addLayout(self.form)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.take_keys_from(self)
        self._new_layers = QTimer(self)  # a layer reaches the layer tree just after it reaches the project
        self._new_layers.setSingleShot(True)
        self._new_layers.timeout.connect(self._choose_layers_if_active)
        QgsProject.instance().layersAdded.connect(self._note_new_layers)
        QgsProject.instance().readProject.connect(self._note_new_layers)

    @property
    def is_busy(self) -> bool:
        """Whether any work is still to show its result."""
        return self._new_layers.isActive() or self.runner.is_busy or any(worker.is_busy for worker in self._workers)

    def set_active(self, is_active: bool) -> None:
        """Called when the tab comes into sight or leaves it."""
        if is_active != self.is_active:
            self.is_active = is_active
            with self.reporting():
                self._choose_layers_if_active()
                self.follow_activity()

    def choose_layers(self) -> None:
        """Make the obvious choices that are still open. Called on coming into sight, and when layers are added."""

    def follow_activity(self) -> None:
        """Bring the map's tools and marks into line with `is_active`."""

    def shut_down(self) -> None:
        """Stop all work for good."""
        self.runner.shut_down()
        self.set_active(False)
        for worker in self._workers:
            worker.shut_down()

    def new_worker(self) -> Worker:
        """A thread that ends with the page."""
        self._workers.append(Worker(self, self.notice.warn))
        return self._workers[-1]

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show an error that is the user's to put right in the notice."""
        try:
            yield
        except CovermapError as error:
            self.notice.warn(str(error))

    def button(self, text: str, tip: str, action: Action, theme_icon: str = "") -> QPushButton:
        """A button that leaves the keyboard where it is when clicked."""
        button = QPushButton(text)
        button.setToolTip(tip)
        button.setAccessibleName(text or tip)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if theme_icon:
            button.setIcon(QgsApplication.getThemeIcon(f"/{theme_icon}.svg"))
        button.clicked.connect(lambda: self.attempt(action))
        return button

    def attempt(self, action: Action) -> None:
        """Do something that the user asked for."""
        with self.reporting():
            action()

    def take_keys_from(self, widget: QWidget) -> None:
        """While the tab is in sight, its keys work in this widget too, ahead of QGIS's own shortcuts."""
        widget.installEventFilter(self)

    def action_for(self, key: QKeyEvent) -> Action | None:
        """What a key does; None if it is not one of the tab's."""
        return None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        if not self.is_active or event.modifiers() & _COMMAND_MODIFIERS or not watched.hasFocus():
            return False
        action = self.action_for(event)
        if action is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():  # a held key must not label many points
            self.attempt(action)
        return True

    def _note_new_layers(self) -> None:
        self._new_layers.start(0)

    def _choose_layers_if_active(self) -> None:
        if self.is_active:
            self.attempt(self.choose_layers)


def row_of(*widgets: QWidget) -> QHBoxLayout:
    """Widgets side by side. The first takes the spare room."""
    row = QHBoxLayout()
    row.setSpacing(4)
    for widget in widgets:
        row.addWidget(widget, 1 if widget is widgets[0] else 0)
    return row
