"""Drawing pixels from a class map.

Pixels are numbered within fixed cells of the grid, whatever the file's layout or the engine's block size, so a seed
always gives the same points. One pass counts each cell; the second reads only the cells that were drawn.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.errors import CovermapError
from ...core.numeric.arrays import histogram
from ...rasters.blocks.engine import Engine
from ...rasters.grid import Window
from ...rasters.maps.class_map import ClassCounts, ClassMap
from ...rasters.vectors.shapes import Area

_CELL = (256, 1024)
_STRIP = (256, 16 * 1024)  # cells that are read together


@dataclass(frozen=True, eq=False)
class Frame:
    """The pixels that may be drawn: valid in the map and the strata, and under none of the shapes to avoid."""

    map: ClassMap
    strata: ClassMap  # on the map's grid; it may be the map itself
    avoid: Area | None = None

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The map; the strata; and the strata again, with nodata wherever a pixel may not be drawn."""
        classes = strata = self.map.read(window)
        if self.strata is not self.map:
            strata = self.strata.read(window)
            strata[classes == self.map.nodata] = self.strata.nodata
        eligible = strata
        if self.avoid and self.avoid.near(window):
            eligible = strata.copy()
            eligible[self.avoid.mask(self.map.grid, window)] = self.strata.nodata
        return classes, strata, eligible


class Points(NamedTuple):
    """Drawn pixels. Each array is (points,)."""

    rows: np.ndarray
    columns: np.ndarray
    classes: np.ndarray  # the map's values
    strata: np.ndarray  # indices into `CountedFrame.values`


@dataclass(frozen=True, eq=False)
class CountedFrame:
    """A frame whose pixels have been counted by cell and stratum, so that any of them can be found by its rank."""

    frame: Frame
    classes: ClassCounts
    strata: ClassCounts
    values: np.ndarray  # of the strata that have pixels, unclassified included
    sizes: np.ndarray  # their pixels, avoided ones included
    cells: list[Window]
    cell_counts: np.ndarray  # (cells, strata): pixels that may be drawn

    @classmethod
    def from_frame(cls, frame: Frame, engine: Engine) -> CountedFrame:
        """Count the frame in one pass."""

        def count(strip: Window) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
            classes, strata, eligible = frame.read(strip)
            cells = [histogram(eligible[cell.within(strip)]) for cell in strip.split(*_CELL)]
            whole = np.sum(cells, axis=0) if eligible is strata else histogram(strata)
            return (
                whole if classes is strata else histogram(classes),
                whole,
                [(c.nonzero()[0], c[c > 0]) for c in cells],
            )

        strips = frame.map.grid.window.split(*_STRIP)
        classes = np.zeros(frame.map.value_count, np.int64)
        strata = np.zeros(frame.strata.value_count, np.int64)
        sparse = []
        for more_classes, more_strata, cells in engine.map(count, strips):
            classes += more_classes
            strata += more_strata
            sparse += cells
            frame.strata.check_class_count(strata)
        class_counts = frame.map.counts_from_histogram(classes), frame.strata.counts_from_histogram(strata)
        values = np.setdiff1d(np.flatnonzero(strata), [frame.strata.nodata])
        counts = np.zeros((len(sparse), len(values)), np.int32)
        for row, (found, amounts) in zip(counts, sparse):
            row[np.searchsorted(values, found[found != frame.strata.nodata])] = amounts[found != frame.strata.nodata]
        if not counts.any():
            raise CovermapError("Every pixel of the map lies in the areas to leave out, so none can be drawn.")
        return cls(frame, *class_counts, values, strata[values], [c for s in strips for c in s.split(*_CELL)], counts)

    @property
    def available(self) -> np.ndarray:
        """The pixels of each stratum that may be drawn."""
        return self.cell_counts.sum(axis=0, dtype=np.int64)

    def draw_at_random(self, counts: np.ndarray, rng: np.random.Generator, engine: Engine) -> Points:
        """That many pixels of each stratum, each as likely as any other, without replacement."""
        wanted: dict[Window, list[tuple[Window, int, np.ndarray]]] = {}
        for stratum, (count, cells) in enumerate(zip(counts, self.cell_counts.T)):
            ends = np.cumsum(cells, dtype=np.int64)
            ranks = np.sort(rng.choice(ends[-1], count, replace=False))
            owners, starts = np.unique(np.searchsorted(ends, ranks, side="right"), return_index=True)
            for owner, chosen in zip(owners, np.split(ranks, starts[1:])):
                cell = self.cells[owner]
                strip = Window(cell.top, cell.left // _STRIP[1] * _STRIP[1], *_STRIP)
                wanted.setdefault(strip, []).append((cell, stratum, chosen - (ends[owner] - cells[owner])))
        frame = self.frame
        values = self.values

        def find(picks: list[tuple[Window, int, np.ndarray]]) -> np.ndarray:
            cells = [cell for cell, _, _ in picks]
            window = Window.between(
                cells[0].top, min(c.left for c in cells), cells[0].bottom, max(c.right for c in cells)
            )
            classes, _, eligible = frame.read(window)
            found = []
            for cell, stratum, ranks in picks:
                place = cell.within(window)
                rows, columns = np.divmod(np.flatnonzero(eligible[place] == int(values[stratum]))[ranks], cell.columns)
                found.append(
                    [rows + cell.top, columns + cell.left, classes[place][rows, columns], np.full(len(rows), stratum)]
                )
            return np.hstack(found)

        return _shuffled(list(engine.map(find, list(wanted.values()))), rng)

    def draw_on_lattice(self, size: int, aligned: bool, rng: np.random.Generator, engine: Engine) -> Points:
        """A point in each square of a lattice, spaced to give about `size`. Every pixel has the same chance.

        Unaligned, a point's offset across is fixed along each row of squares, and its offset down along each column.
        """
        frame = self.frame
        values = self.values
        grid = frame.map.grid
        spacing = max(math.sqrt(self.available.sum() / size), 1)
        across, down = (rng.random(1 if aligned else int(side / spacing) + 2) for side in grid.window.shape)

        def find(strip: Window) -> np.ndarray:
            ranges = ((strip.top, strip.bottom), (strip.left, strip.right))
            i, j = np.meshgrid(
                *(np.arange(int(low / spacing), int(high / spacing) + 1) for low, high in ranges), indexing="ij"
            )
            rows = ((i + down[j % len(down)]) * spacing).astype(np.int64).ravel() - strip.top
            columns = ((j + across[i % len(across)]) * spacing).astype(np.int64).ravel() - strip.left
            inside = (rows >= 0) & (rows < strip.rows) & (columns >= 0) & (columns < strip.columns)
            if not inside.any():
                return np.empty((4, 0), np.int64)
            # Unaligned neighbours may fall in one pixel, which is drawn once.
            rows, columns = np.divmod(np.unique(rows[inside] * strip.columns + columns[inside]), strip.columns)
            classes, _, eligible = (layer[rows, columns] for layer in frame.read(strip))
            found = np.array([rows + strip.top, columns + strip.left, classes, np.searchsorted(values, eligible)])
            return found[:, eligible != frame.strata.nodata]

        points = _shuffled(list(engine.map(find, grid.window.split(*_STRIP))), rng)
        if not len(points.rows):
            raise CovermapError("No point of the lattice fell on the map. Ask for more points, or use a random design.")
        return points


def _shuffled(parts: list[np.ndarray], rng: np.random.Generator) -> Points:
    found = np.hstack(parts).astype(np.int64)
    found = found[:, np.lexsort(found[1::-1])]
    return Points(*found[:, rng.permutation(found.shape[1])])
