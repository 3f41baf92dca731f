"""Collars: margins that hold one extreme value in every band, such as the white one around an orthophoto.

A white roof has the same values, so a collar is told by its place: it starts at a corner, and is reached from the edge.
Saturated snow or cloud may lie there too, but it fades into the image, where a collar ends at once.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from .probes import FIRST_LOOK, Box, Read, pieces, sample
from .values import MIN_DIFFERENT_VALUES

_LONGER_THAN_A_ROOF = 200  # pixels along the two edges of a corner
_CROSSINGS = 16  # places on each side at which a collar's inner edge is examined
_CROSSING_PIXELS = 12  # from the collar inwards: more than JPEG's blocks of 8, within which it blurs an edge
_MIN_STEP = 0.3  # of the whole change along a crossing. An edge that resampling has blended still has 0.5


@dataclass(frozen=True, eq=False)
class Footprint:
    """Where an image lies within its collar. Its size grows with the image's sides, and not with its area."""

    columns: np.ndarray  # (2, rows): the first and the last column of each row that is not collar
    rows: np.ndarray  # (2, columns): the same for each column

    @classmethod
    def trace(cls, read: Read, bands: Sequence[int], extent: Box, value: float) -> Footprint:
        """Find the footprint in one pass over the bands."""
        columns = np.tile([[extent.columns], [-1]], extent.rows)
        rows = np.tile([[extent.rows], [-1]], extent.columns)
        for box in pieces(extent, len(bands)):
            values, valid = read(bands, box)
            inside = ((values != value) & valid).any(axis=0)
            down, across = box.slices
            _widen(columns[:, down], inside, box.left)
            _widen(rows[:, across], inside.T, box.top)
        return cls(columns, rows)

    @property
    def is_empty(self) -> bool:
        """Whether the whole image has the collar's value."""
        return bool((self.columns[1] < 0).all())

    def is_outside(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Whether nothing but collar lies between each of these pixels and an edge, along its row or its column."""
        rows = rows.clip(0, self.columns.shape[1] - 1)
        columns = columns.clip(0, self.rows.shape[1] - 1)
        beside = (columns < self.columns[0, rows]) | (columns > self.columns[1, rows])
        return beside | (rows < self.rows[0, columns]) | (rows > self.rows[1, columns])

    def fades(self, read: Read, bands: Sequence[int], value: float) -> bool:
        """Whether the image leaves `value` gradually, as it does round saturated snow or cloud."""
        steps = []
        for box in self._crossings():
            values, valid = read(bands, box)
            if valid.all():
                depths = np.abs(values.astype(np.float64) - value).mean(axis=0).ravel()
                if depths.any():
                    steps.append(np.abs(np.diff(depths)).max() / depths.max())
        return bool(steps) and bool(np.median(steps) < _MIN_STEP)

    def _crossings(self) -> Iterator[Box]:
        """Short runs of pixels, along rows and columns, that have one end in the collar and the rest in the image."""
        length = _CROSSING_PIXELS + 1
        for limits, size in ((self.columns, self.rows.shape[1]), (self.rows, self.columns.shape[1])):
            first, last = limits
            for starts, has_collar in ((first - 1, first > 0), (last + 2 - length, last < size - 1)):
                lines = np.flatnonzero(has_collar & (last - first >= length))
                for line in lines[:: len(lines) // _CROSSINGS + 1].tolist():
                    start = int(starts[line])
                    yield Box(line, start, 1, length) if limits is self.columns else Box(start, line, length, 1)


def is_drawing(read: Read, bands: Sequence[int], extent: Box) -> bool:
    """Whether an image has only a few colours. White is then one of them, and not a collar."""
    values, _ = sample(read, bands, extent, FIRST_LOOK)
    if len(np.unique(values[0])) >= MIN_DIFFERENT_VALUES:  # the quick answer for a photograph
        return False
    return 2 < np.unique(values, axis=1).shape[1] < MIN_DIFFERENT_VALUES


def _widen(limits: np.ndarray, inside: np.ndarray, start: int) -> None:
    """Stretch each row's first and last column, (2, rows), over the pixels of `inside`, which begins at `start`."""
    occupied = inside.any(axis=1)
    first = start + inside.argmax(axis=1)
    last = start + inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
    np.minimum(limits[0], first, out=limits[0], where=occupied)
    np.maximum(limits[1], last, out=limits[1], where=occupied)


def corners(extent: Box) -> list[tuple[int, int]]:
    """The row and column of each corner pixel."""
    return list(product((0, extent.rows - 1), (0, extent.columns - 1)))


def collar_value(
    read: Read, bands: Sequence[int], extent: Box, corner_values: np.ndarray, extremes: Collection[float]
) -> float | None:
    """The value of the bands' collar; None if they have none. `corner_values` is (bands, 4), NaN for nodata."""
    for corner, values in zip(corners(extent), corner_values.T):
        value = float(values[0])
        if value in extremes and (values == value).all() and _spreads_from(corner, read, bands, extent, value):
            return value
    return None


def _spreads_from(corner: tuple[int, int], read: Read, bands: Sequence[int], extent: Box, value: float) -> bool:
    """Whether the patch of `value` in a corner is larger than an object on the ground that the edges happen to cut."""
    rows = min(extent.rows, _LONGER_THAN_A_ROOF)
    columns = min(extent.columns, _LONGER_THAN_A_ROOF)
    box = Box(extent.rows - rows if corner[0] else 0, extent.columns - columns if corner[1] else 0, rows, columns)
    same = (read(bands, box)[0] == value).all(axis=0)[:: -1 if corner[0] else 1, :: -1 if corner[1] else 1]
    down, across = (int(np.append(edge, False).argmin()) for edge in (same[:, 0], same[0]))
    if down + across < 16:  # too few pixels to tell by
        return False
    if down == rows or across == columns or down + across >= _LONGER_THAN_A_ROOF:
        return True
    # A roof fills the rectangle between its ends, where a slanting collar fills half of it.
    half_perimeter = extent.rows + extent.columns
    return down + across >= half_perimeter / (2 if same[:down, :across].mean() > 0.9 else 6)
