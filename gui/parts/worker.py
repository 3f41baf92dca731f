"""Small pieces of work off the main thread."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Callable, TypeVar

from qgis.PyQt.QtCore import QObject, QTimer

from ...core.errors import CovermapError
from ...core.monitor import SILENT, Monitor

T = TypeVar("T")
_POLL_MILLISECONDS = 5


@dataclass(eq=False)
class _Request:
    show: Callable[[Any], None]
    results: queue.SimpleQueue = field(default_factory=queue.SimpleQueue)
    cancelled: threading.Event = field(default_factory=threading.Event)


class Worker(QObject):
    """One thread, which works through requests in order.

    The thread touches no layer and no widget: the main thread fetches its results. So whatever QGIS deletes in the
    meantime, the worst that can happen is that a result is thrown away.
    """

    def __init__(self, parent: QObject, show_error: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._show_error = show_error
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="covermap-panel")
        self._pending: list[tuple[_Request, Future]] = []
        self._timer = QTimer(self)
        self._timer.setInterval(_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._deliver)

    @property
    def is_busy(self) -> bool:
        """Whether a result is still to be shown."""
        return bool(self._pending)

    def add(self, work: Callable[[Monitor], Iterable[T]], show: Callable[[T], None]) -> None:
        """Run `work` after the earlier requests, and call `show` on the main thread with each thing that it yields."""
        request = _Request(show)
        future = self._executor.submit(_run, work, request.results, request.cancelled)
        self._pending.append((request, future))
        self._timer.start()

    def replace(self, work: Callable[[Monitor], Iterable[T]], show: Callable[[T], None]) -> None:
        """Like `add`, but the earlier requests no longer matter."""
        self.cancel()
        self.add(work, show)

    def cancel(self) -> None:
        """Drop all requests. None of their results will be shown."""
        for request, future in self._pending:
            request.cancelled.set()
            future.cancel()
        self._pending = []
        self._timer.stop()

    def shut_down(self) -> None:
        """Cancel, and wait for the thread to end."""
        self.cancel()
        self._executor.shutdown()

    def _deliver(self) -> None:
        request, future = self._pending[0]
        is_done = future.done()
        if is_done:
            del self._pending[0]
        if not self._pending:
            self._timer.stop()
        try:
            while not request.results.empty() and not request.cancelled.is_set():
                request.show(request.results.get())
            if is_done:
                future.result()
        except CovermapError as error:
            self._show_error(str(error))


def _run(work: Callable[[Monitor], Iterable[Any]], results: queue.SimpleQueue, cancelled: threading.Event) -> None:
    monitor = replace(SILENT, is_cancelled=cancelled.is_set)
    for result in monitor.each(work(monitor)):
        results.put(result)
