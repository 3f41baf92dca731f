"""A few small patches from all over an image: enough to judge its fill and its gaps, at next to no cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

import numpy as np

FIRST_LOOK = 5  # patches. Each costs the decoding of a whole tile or strip, so a clean image gets no more
CLOSE_LOOK = 100  # patches, which give a share to within about 5 %
_SIDE = 16
_READ_WHOLE = 1 << 20  # values
_STEPS = (0.7548776662, 0.5698402910)  # the R2 sequence, which spreads any number of points evenly over a square
_PIECE = (256, 4096)  # rows and columns


class Box(NamedTuple):
    """A rectangle of pixels."""

    top: int
    left: int
    rows: int
    columns: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """Its rows and its columns."""
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.columns)


# Gives the stored values (bands, rows, columns) of the bands at some indices, and which of them are declared valid.
Read = Callable[[Sequence[int], Box], tuple[np.ndarray, np.ndarray]]


def patches(extent: Box, bands: int, count: int) -> list[Box]:
    """`count` patches, always the same ones, or the whole extent if that is small."""
    if extent.rows * extent.columns * bands <= _READ_WHOLE:
        return [extent]
    rows = min(_SIDE, extent.rows)
    columns = min(_SIDE, extent.columns)
    places = (0.5 + np.outer(np.arange(count), _STEPS)) % 1 * (extent.rows - rows, extent.columns - columns)
    # Starting on a multiple of its side keeps a patch within one tile.
    return [
        Box(extent.top + top, extent.left + left, rows, columns)
        for top, left in (places.astype(int) // _SIDE * _SIDE).tolist()
    ]


def sample(read: Read, bands: Sequence[int], extent: Box, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The values in `count` patches, (bands, n), and which of them are valid."""
    parts = [read(bands, box) for box in patches(extent, len(bands), count)]
    values, valid = (np.hstack([array.reshape(len(bands), -1) for array in arrays]) for arrays in zip(*parts))
    return values, valid


def pieces(extent: Box, bands: int) -> Iterator[Box]:
    """Boxes that cover the extent, each small enough to hold whatever the number of bands."""
    rows, columns = _PIECE
    columns = max(columns // bands // rows, 1) * rows
    bottom = extent.top + extent.rows
    right = extent.left + extent.columns
    for top in range(extent.top, bottom, rows):
        for left in range(extent.left, right, columns):
            yield Box(top, left, min(rows, bottom - top), min(columns, right - left))
