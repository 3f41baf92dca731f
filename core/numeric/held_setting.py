"""Changing a library's process-wide setting for a moment, from any number of threads."""

from __future__ import annotations

import threading
from typing import Callable


class HeldSetting:
    """A context manager that sets `lowered(usual value)`. The last thread to leave restores the usual value."""

    def __init__(self, read: Callable[[], int], write: Callable[[int], object], lowered: Callable[[int], int]) -> None:
        self._read = read
        self._write = write
        self._lowered = lowered
        self._lock = threading.Lock()
        self._inside = 0  # the number of threads
        self._usual = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._usual = self._read()
                self._write(self._lowered(self._usual))
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._write(self._usual)
