"""Changing a library's process-wide setting for a moment, from any number of threads."""

from __future__ import annotations

import threading
from typing import Callable


class HeldSetting:
    """The setting is `lowered(usual)` while any thread is inside, and the last one out puts the usual value back."""

    def __init__(self, read: Callable[[], int], write: Callable[[int], object], lowered: Callable[[int], int]) -> None:
        self._read, self._write, self._lowered = read, write, lowered
        self._lock, self._inside, self._usual = threading.Lock(), 0, 0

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
