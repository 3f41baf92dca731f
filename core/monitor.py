"""How a job talks to whoever started it: log, progress and cancellation."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Callable, TypeVar

from .cancellation import MESSAGE, checkpoint
from .errors import Cancelled

T = TypeVar("T")
_LOGGER = logging.getLogger("covermap")


@dataclass(frozen=True)
class Monitor:
    """Call it from the job's own thread only: QGIS's log has no lock. Other threads have `cancellation.checkpoint`."""

    info: Callable[[str], None] = _LOGGER.info
    warn: Callable[[str], None] = _LOGGER.warning
    show_progress: Callable[[float], None] = lambda fraction: None
    is_cancelled: Callable[[], bool] = lambda: False

    def check(self) -> None:
        """Stop here if the user has cancelled."""
        checkpoint()
        if self.is_cancelled():
            raise Cancelled(MESSAGE)

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """The items, for a long loop that the user may cancel."""
        for item in items:
            self.check()
            yield item

    def progress(self, fraction: float) -> None:
        """Report the share of the work that is done, and stop here if the user has cancelled."""
        self.check()
        self.show_progress(fraction)

    def quiet(self) -> Monitor:
        """A monitor that shows progress and cancels, but logs nothing."""
        return replace(self, info=lambda _: None, warn=lambda _: None)

    def part(self, start: float, end: float) -> Monitor:
        """A monitor for the step that takes the progress bar from `start` to `end`."""
        return replace(self, show_progress=lambda fraction: self.show_progress(start + fraction * (end - start)))


SILENT = Monitor().quiet()
