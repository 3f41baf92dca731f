"""How work that has no monitor, such as a block on another thread, notices that it should stop.

Whoever starts the work says when, with `stopping_when`. The work calls `checkpoint` in every loop that can run for
more than a fraction of a second. `numeric.arrays.chunks` and every read of an image do so already.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Callable

from .errors import Cancelled

MESSAGE = "Cancelled. No output was written."
_SHOULD_STOP: ContextVar[Callable[[], bool]] = ContextVar("should_stop", default=lambda: False)


def checkpoint() -> None:
    """Raise `Cancelled` if this thread's work is no longer wanted. Any thread may call it, and it costs little."""
    if _SHOULD_STOP.get()():
        raise Cancelled(MESSAGE)


@contextmanager
def stopping_when(should_stop: Callable[[], bool]) -> Iterator[None]:
    """Inside, `checkpoint` asks `should_stop`. This holds for the calling thread only."""
    token = _SHOULD_STOP.set(should_stop)
    try:
        yield
    finally:
        _SHOULD_STOP.reset(token)
