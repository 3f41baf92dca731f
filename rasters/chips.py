"""Reading scattered pixels together with their surroundings, as small windows called chips."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from .grid import TILE, Window
from .image import Block, Image

_CELL = 16  # the pixels in a square of this side share a chip
_BYTES_AT_ONCE = 16 << 20
_MOSAIC_PIXELS = 1 << 16
_MOSAIC_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class Chip:
    """A window around some nearby pixels."""

    window: Window
    pixels: np.ndarray  # indices into the caller's pixels
    rows: np.ndarray  # in the image
    columns: np.ndarray


def chips_around(rows: np.ndarray, columns: np.ndarray, margin: int) -> list[Chip]:
    """Chips that hold each of these pixels once, with at least `margin` pixels on every side of it."""
    cells = rows // _CELL * (columns.max() // _CELL + 1) + columns // _CELL
    order = np.argsort(cells, kind="stable")
    chips = []
    for pixels in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
        own_rows = rows[pixels]
        own_columns = columns[pixels]
        window = Window.between(own_rows.min(), own_columns.min(), own_rows.max() + 1, own_columns.max() + 1)
        chips.append(Chip(window.grown(margin), pixels, own_rows, own_columns))
    return chips


def in_batches(image: Image, chips: Sequence[Chip]) -> list[list[Chip]]:
    """The chips in groups that are small enough for `read_mosaic`, with those that are read together side by side."""
    limit = min(_MOSAIC_PIXELS, _MOSAIC_VALUES // len(image.used))
    batches: list[list[Chip]] = []
    room = 0
    for chip in sorted(chips, key=lambda chip: _tile(image, chip)):
        if room <= 0:
            batches.append([])
            room = limit
        batches[-1].append(chip)
        room -= chip.window.size
    return batches


def read_mosaic(image: Image, chips: Sequence[Chip]) -> tuple[Block, np.ndarray]:
    """The chips one below another, with nodata between them, and where their pixels lie in the flattened block."""
    width = max(chip.window.columns for chip in chips)
    height = sum(chip.window.rows + 1 for chip in chips)
    values = np.zeros((len(image.used), height, width), image.dtype)
    valid = np.zeros((height, width), bool)
    places = []
    top = 0
    for _, group in groupby(chips, lambda chip: _tile(image, chip)):
        nearby = list(group)
        corners = np.array([(c.window.top, c.window.left, c.window.bottom, c.window.right) for c in nearby])
        outer = Window.between(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
        block = image.read(outer)
        for chip in nearby:
            window = chip.window
            source = window.within(outer)
            target = np.s_[top : top + window.rows, : window.columns]
            values[(..., *target)] = block.values[(..., *source)]
            valid[target] = block.valid[source]
            places.append((top + chip.rows - window.top) * width + chip.columns - window.left)
            top += window.rows + 1
    return Block(values, valid), np.concatenate(places)


def _tile(image: Image, chip: Chip) -> tuple[int, int]:
    """Chips in one tile are read with one call, as each call decodes whole blocks of the file."""
    side = min(math.isqrt(_BYTES_AT_ONCE // (len(image.used) * image.dtype.itemsize)), TILE)
    return int(chip.rows[0]) // side, int(chip.columns[0]) // side
