"""The latest decoded rows of an image, kept on disk for the windows that lie along them.

A strip can only be decoded whole, so every square window would otherwise cost the full width of the image. The rows
are kept in a temporary file, as in memory they would grow with the width. The file is a ring of *slabs* of a few
rows. A slab is stored in pieces of `TILE` columns, so that a window's part of it is one read.
"""

from __future__ import annotations

import math
import tempfile
import threading
import weakref
from typing import Callable

import numpy as np

from ..grid import TILE, Window

Decode = Callable[[Window], np.ndarray]  # the values (planes, rows, columns) of some whole rows
_SLAB_BYTES = 4 << 20
_MAX_SLAB_ROWS = 64


class RowCache:
    """Holds at least `rows` rows of a grid whose extent is `whole`. Any thread may use it."""

    def __init__(self, whole: Window, planes: int, dtype: np.dtype, strip_rows: int, rows: int) -> None:
        self.rows = rows
        self._whole = whole
        self._dtype = dtype
        wanted_rows = min(_SLAB_BYTES // (whole.columns * planes * dtype.itemsize), _MAX_SLAB_ROWS)
        self._slab_rows = max(wanted_rows // strip_rows, 1) * strip_rows
        self._piece_shape = (planes, self._slab_rows, TILE)
        self._pieces_across = math.ceil(whole.columns / TILE)
        slots = math.ceil(rows / self._slab_rows) + 1
        self._held: list[Window | None] = [None] * slots
        self._slot_locks = [threading.Lock() for _ in range(slots)]
        self._file_lock = threading.Lock()
        self._file = tempfile.TemporaryFile(prefix="covermap-")  # noqa: SIM115  closed with this object
        weakref.finalize(self, self._file.close)

    def read(self, window: Window, decode: Decode) -> np.ndarray:
        """The values (planes, rows, columns) in a window. `decode` is called for the rows that are not held."""
        values = np.empty((self._piece_shape[0], *window.shape), self._dtype)
        rows = Window(window.top, 0, window.rows, self._whole.columns).snapped(self._slab_rows, 1) & self._whole
        slabs = rows.split(self._slab_rows, rows.columns)
        # Neighbouring windows want the same slabs. By passing over those that are busy, threads share the decoding.
        busy = [slab for slab in slabs if not self._copy(slab, window, values, decode, wait=False)]
        for slab in busy:
            self._copy(slab, window, values, decode, wait=True)
        return values

    def _copy(self, slab: Window, window: Window, values: np.ndarray, decode: Decode, wait: bool) -> bool:
        """Fill in a slab's part of the window's values. False if another thread has its slot, unless `wait`."""
        slot = slab.top // self._slab_rows % len(self._held)
        if not self._slot_locks[slot].acquire(blocking=wait):
            return False
        try:
            if self._held[slot] != slab:
                self._held[slot] = None
                self._store(slot, decode(slab))
                self._held[slot] = slab
            first = window.left // TILE
            pieces = self._load(slot, first, math.ceil(window.right / TILE) - first)
        finally:
            self._slot_locks[slot].release()
        for number, piece in enumerate(pieces, first):
            place = Window(slab.top, number * TILE, slab.rows, TILE)
            shared = place & window
            values[(..., *shared.within(window))] = piece[(..., *shared.within(place))]
        return True

    def _store(self, slot: int, decoded: np.ndarray) -> None:
        pieces = np.empty((self._pieces_across, *self._piece_shape), self._dtype)
        for number, piece in enumerate(pieces):
            part = decoded[:, :, number * TILE : (number + 1) * TILE]
            piece[:, : part.shape[1], : part.shape[2]] = part
        with self._file_lock:
            self._seek(slot, 0)
            self._file.write(pieces.data)

    def _load(self, slot: int, first: int, count: int) -> np.ndarray:
        pieces = np.empty((count, *self._piece_shape), self._dtype)
        with self._file_lock:
            self._seek(slot, first)
            self._file.readinto(pieces.data)
        return pieces

    def _seek(self, slot: int, piece: int) -> None:
        self._file.seek((slot * self._pieces_across + piece) * math.prod(self._piece_shape) * self._dtype.itemsize)
