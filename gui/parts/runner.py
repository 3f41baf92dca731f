"""Running an algorithm as a Processing task, with a progress bar that can cancel it."""

from __future__ import annotations

from typing import Any, Callable

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, QThread
from qgis.PyQt.QtWidgets import QHBoxLayout, QProgressBar, QPushButton, QWidget

from ...core.errors import CovermapError

Results = dict[str, Any]


class _Feedback(QgsProcessingFeedback):
    """Keeps the errors, which come on the task's thread."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []

    @property
    def first_error(self) -> str:
        return next(iter(self.errors), "The run failed. See QGIS's log messages.")

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error)


class Runner(QWidget):
    """Runs one algorithm at a time, and is in sight only while it does."""

    def __init__(self, show_error: Callable[[str], None]) -> None:
        super().__init__()
        self._show_error = show_error
        self._task: QgsProcessingAlgRunnerTask | None = None
        self._bar = QProgressBar()
        self.cancel_button = QPushButton("Cancel")
        self.cancel_button.clicked.connect(self.cancel)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._bar, 1)
        row.addWidget(self.cancel_button)
        self.hide()
        QgsProject.instance().cleared.connect(self.cancel)  # its result would land in the next project

    @property
    def is_busy(self) -> bool:
        """Whether an algorithm is running."""
        return self._task is not None

    def run(self, name: str, parameters: dict[str, Any], finish: Callable[[Results], None]) -> None:
        """Start the algorithm with this id. `finish` gets its results, unless it fails or is cancelled."""
        if self.is_busy:
            raise CovermapError("Wait for the run to end, or cancel it.")
        algorithm = QgsApplication.processingRegistry().algorithmById(f"covermap:{name}")
        self._context = QgsProcessingContext()  # the task needs this and the feedback, and owns neither
        self._context.setProject(QgsProject.instance())
        self._feedback = _Feedback()
        self._feedback.progressChanged.connect(self._show_progress)
        self._finish = finish
        self._task = QgsProcessingAlgRunnerTask(algorithm, parameters, self._context, self._feedback)
        if self._task.isCanceled():  # it could not be prepared, and will never report back
            self._task = None
            raise CovermapError(self._feedback.first_error)
        self._task.executed.connect(self._end)
        self._bar.setFormat(f"{algorithm.displayName()}: %p%")
        self._bar.setValue(0)
        self.show()
        QgsApplication.taskManager().addTask(self._task)

    def cancel(self) -> None:
        """Stop the run. It leaves no file."""
        if self._task is not None:
            self._feedback.cancel()
            self._task.cancel()

    def shut_down(self) -> None:
        """Cancel, and wait until the task has let go of the algorithm."""
        self.cancel()
        while self.is_busy:
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            QThread.msleep(5)

    def _show_progress(self, percent: float) -> None:
        self._bar.setValue(round(percent))

    def _end(self, succeeded: bool, results: Results) -> None:
        self._task = None
        self.hide()
        try:
            if self._feedback.isCanceled():
                self._show_error("Cancelled.")
            elif succeeded:
                self._finish(results)
            else:
                self._show_error(self._feedback.first_error)
        except CovermapError as error:
            self._show_error(str(error))
